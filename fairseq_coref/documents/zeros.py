"""Zeros: pronouns that the text leaves out, as Spanish does with subjects. Each is an empty node of the document."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from fairseq_coref.documents.document import ROOT, Document, EmptyNode, Entity, Mention
from fairseq_coref.documents.reduction import count_before, without_nodes

T = TypeVar("T")
ZERO_FORM = "_"


class Zero(NamedTuple):
    parent: int  # the word that it depends on
    relation: str  # such as "nsubj"
    gap: int  # it stands before this word of its parent's sentence, or at that sentence's end


def has_zeros(document: Document) -> bool:
    return bool(document.empty_words) and any(
        document.is_zero(mention) for entity in document.entities for mention in entity.mentions
    )


def add_zeros(document: Document, zeros: Sequence[Zero]) -> tuple[Document, list[int], list[int]]:
    """A document that had no empty nodes, with one for each zero; and the new index of each old word and each zero."""
    if not zeros:
        return document, list(range(len(document.words))), []
    starts = document.sentence_starts
    sentences = [bisect_right(starts, zero.parent) - 1 for zero in zeros]
    order = sorted(range(len(zeros)), key=lambda index: (zeros[index].gap, sentences[index]))
    gaps = [zeros[index].gap for index in order]
    moved = [word + bisect_right(gaps, word) for word in range(len(document.words))]
    zero_words, nodes = [0] * len(zeros), {}
    new_starts = [moved[start] for start in starts]
    in_gap: Counter[tuple[int, int]] = Counter()
    for earlier, index in enumerate(order):
        (parent, relation, gap), sentence = zeros[index], sentences[index]
        zero_words[index] = word = gap + earlier
        new_starts[sentence] = min(new_starts[sentence], word)
        in_gap[sentence, gap] += 1
        dependency = str(parent - starts[sentence] + 1), relation
        nodes[word] = EmptyNode(f"{gap - starts[sentence]}.{in_gap[sentence, gap]}", (dependency,), is_added=True)

    def merged(of_words: Sequence[T], of_zeros: Sequence[T]) -> list[T]:
        by_index = dict(zip([*moved, *zero_words], [*of_words, *of_zeros], strict=True))
        return [by_index[word] for word in range(len(by_index))]

    speakers, spans, parents = document.speakers, document.char_spans, document.parents
    if spans is not None:
        offsets = [spans[gap][0] if gap <= parent else spans[gap - 1][1] for parent, _, gap in zeros]
        spans = merged(spans, [(offset, offset) for offset in offsets])
    if parents is not None:
        parents = merged([ROOT if p == ROOT else moved[p] for p in parents], [moved[zero.parent] for zero in zeros])
    with_nodes = replace(
        document,
        words=merged(document.words, [ZERO_FORM] * len(zeros)),
        sentence_starts=new_starts,
        entities=[replace(each, mentions=_moved(each, moved)) for each in document.entities],
        speakers=speakers and merged(speakers, [speakers[zero.parent] for zero in zeros]),
        char_spans=spans,
        empty_words=frozenset(nodes),
        empty_nodes=nodes,
        parents=parents,
    )
    return _with_fitting_original(with_nodes, document), moved, zero_words


def without_empty_nodes(document: Document) -> Document:
    """The text alone, with its overt mentions and all else that its file held."""
    return _with_fitting_original(without_nodes(document, document.empty_words), document)


def without_added_zeros(document: Document) -> Document:
    """The document in the words of its input, with the mentions that those have."""
    return _with_fitting_original(without_nodes(document, document.added_words), document)


def with_nodes_as(document: Document, *, added: bool) -> Document:
    """The same document, in which all empty nodes count as added, or all as words of the input."""
    nodes = {word: document.empty_nodes.get(word, EmptyNode("0.0")) for word in document.empty_words}
    return replace(document, empty_nodes={word: replace(node, is_added=added) for word, node in nodes.items()})


def _with_fitting_original(changed: Document, document: Document) -> Document:
    original = document.original
    if changed is document or original is None or not original.has_text_of(document):
        return changed
    return replace(changed, original=original.with_empty_nodes_of(changed))


def _moved(entity: Entity, moved: list[int]) -> list[Mention]:
    return [
        Mention(
            tuple((moved[first], moved[last]) for first, last in mention.word_ranges),
            None if mention.head_word is None else moved[mention.head_word],
        )
        for mention in entity.mentions
    ]


def read_zeros(document: Document) -> dict[int, Zero]:
    """Each empty node, by word. One that depends on no word of the text gets the next one as its parent."""
    zeros = {}
    for start, stop in document.sentence_ranges if document.empty_words else ():
        real = [word for word in range(start, stop) if word not in document.empty_words]
        by_id = {str(number): word for number, word in enumerate(real, 1)}
        for word in range(start, stop):
            if word in document.empty_words and real:
                links = document.empty_nodes[word].dependencies if word in document.empty_nodes else ()
                following = real[min(bisect_right(real, word), len(real) - 1)]
                known = ((by_id[parent], relation) for parent, relation in links if parent in by_id)
                zeros[word] = Zero(*next(known, (following, links[0][1] if links else "")), word)
    return zeros


def zeros_in_text(document: Document) -> dict[int, Zero]:
    """As `read_zeros`, but counted without the empty nodes, so that `add_zeros` can put them back."""
    before = count_before(document, document.empty_words) if document.empty_words else []
    return {word: Zero(before[each.parent], each.relation, before[word]) for word, each in read_zeros(document).items()}


def spoken_starts(document: Document) -> set[int]:
    """Each sentence's first word that is no empty node."""
    words = (range(start, stop) for start, stop in document.sentence_ranges)
    return {next((word for word in each if word not in document.empty_words), each.start) for each in words}
