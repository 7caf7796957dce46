"""A zero's relation and place as the numbers that the network reads and gives."""

from typing import Any

from fairseq_coref.documents.zeros import Zero

RELATIONS = ("nsubj", "obj", "iobj", "obl", "nmod", "dep")  # of Universal Dependencies; the last stands for any other
UNKNOWN = -1  # the relation of a zero that states no dependency, as those of annotation tools
PLACES = 8  # with 0 to 6 words between the zero and its parent after it, or else just after the parent


def relation_number(relation: str) -> int:
    universal = relation.partition(":")[0]
    return RELATIONS.index(universal if universal in RELATIONS else "dep") if relation else UNKNOWN


def place_number(parent: int, gap: int) -> int:
    return min(parent - gap, PLACES - 2) if gap <= parent else PLACES - 1


def zero_code(relation: Any, place: Any) -> Any:
    """Both in one number, or tensor. 0 is left for a span of the text."""
    return 1 + relation * PLACES + place


def zero_of(code: int, parent: int, sentence_start: int) -> Zero:
    relation, place = divmod(code - 1, PLACES)
    return Zero(parent, RELATIONS[relation], parent + 1 if place == PLACES - 1 else max(sentence_start, parent - place))
