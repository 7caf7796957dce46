"""Writes CoNLL-U with CorefUD's entities."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, count, pairwise

from fairseq_coref.documents.document import NO_SPEAKER, ROOT, Document, Entity, Mention
from fairseq_coref.documents.formats.conllu.corefud import ID_FIELDS, STANDARD_FIELDS, Attributes, entity_values
from fairseq_coref.documents.formats.conllu.empty_nodes import spell_links
from fairseq_coref.documents.formats.conllu.reader import ConlluOriginal, is_newdoc, parse_comment, without_items
from fairseq_coref.documents.reduction import as_cells, carry_over, map_mentions, without_crossing

_LINKS = ("Bridge=", "SplitAnte=", "Split=")  # these name entities by their ids
_FRESH_ID = re.compile(r"e([1-9][0-9]{0,17})")
_USABLE_ID = re.compile(r"[^\W\d][\w.]*")
_ESCAPES = str.maketrans({"%": "%25", "|": "%7C", "=": "%3D", " ": "%20"})


def write_conllu(documents: Iterable[Document], losses: Counter[str]) -> Iterator[list[str]]:
    return map(_Writer(losses).lines_of, documents)


class _Writer:
    """Keeps what must hold across a file: one layout of `Entity=`, and ids that no two documents share."""

    def __init__(self, losses: Counter[str]) -> None:
        self._losses = losses
        self._fields: tuple[str, ...] | None = None
        self._kept_ids: set[str | None] = set()
        self._fresh_count = 0  # e1, e2 and so on are taken; a set of them would grow with the corpus
        self._sentence_numbers = count(1)
        self._is_first = True

    def lines_of(self, document: Document) -> list[str]:
        original, was_declared = document.original, self._fields is not None
        keeps_name = False
        if not isinstance(original, ConlluOriginal) or not original.has_text_of(document):
            self._fields = self._fields or STANDARD_FIELDS
            lines, word_lines = _fresh_lines(document, self._sentence_numbers, self._losses)
            self._annotate(lines, word_lines, document, document.entities, {})
        elif self._can_copy(document, original):
            self._fields = self._fields or original.fields or (STANDARD_FIELDS if document.entities else None)
            self._kept_ids.update(entity.name for entity in document.entities)
            lines = list(original.lines)
            keeps_name = document.name == original.name and (self._is_first or any(map(is_newdoc, lines)))
        else:
            has_heads = original.fields and {"eid", "head"} <= set(original.fields)
            self._fields = self._fields or (original.fields if has_heads else STANDARD_FIELDS)
            lines = list(original.lines)
            entities = map_mentions(document.entities, lambda mention: self._in_one_sentence(document, mention))
            self._annotate(lines, original.word_lines, document, entities, original.attributes)
            keeps_name = document.name == original.name and any(map(is_newdoc, lines))
        self._is_first = False
        return self._with_headers(lines, None if keeps_name else document.name, was_declared)

    def _can_copy(self, document: Document, original: ConlluOriginal) -> bool:
        if not original.has_entities_of(document):
            return False
        fields = original.fields or STANDARD_FIELDS
        has_free_ids = "eid" not in fields or not any(self._is_taken(entity.name) for entity in document.entities)
        return not document.entities or (self._fields in (None, fields) and has_free_ids)

    def _with_headers(self, lines: list[str], new_name: str | None, was_declared: bool) -> list[str]:
        declaration = f"# global.Entity = {'-'.join(self._fields or ())}"
        declared_at = [
            i for i, line in enumerate(lines) if line[:1] == "#" and parse_comment(line)[0] == "global.Entity"
        ]
        for index in declared_at:
            lines[index] = declaration
        if new_name is not None:
            name = as_cells([new_name], self._losses)[0]
            lines = [f"# newdoc id = {name}", *(line for line in lines if not is_newdoc(line))]
        if self._fields and not declared_at and (new_name is not None or not was_declared):
            lines.insert(next((index + 1 for index, line in enumerate(lines) if is_newdoc(line)), 0), declaration)
        return lines

    def _in_one_sentence(self, document: Document, mention: Mention) -> Mention:
        if mention.last_word < document.sentence_range_at(mention.first_word)[1]:
            return mention
        self._losses["mentions cut at a sentence end, which CorefUD does not let them cross"] += 1
        start, stop = document.sentence_range_at(document.head_of(mention))
        ranges = [(max(first, start), min(last, stop - 1)) for first, last in mention.word_ranges]
        return replace(mention, word_ranges=tuple((first, last) for first, last in ranges if first <= last))

    def _annotate(
        self, lines: list[str], word_lines: list[int], document: Document, entities: list[Entity], known: Attributes
    ) -> None:
        """Put `entities` in the MISC column, in place of those that stand there."""
        assert self._fields
        mentions, kept_ids = [], set()
        for entity in without_crossing(entities, self._losses):
            name = self._claim_id(entity.name)
            if name == entity.name:
                kept_ids.add(name)
            for mention in entity.mentions:
                values = known.get((entity.name, mention), {})
                self._losses["attributes of mentions dropped"] += len(values.keys() - {*self._fields, *ID_FIELDS})
                self._losses["mention heads dropped"] += mention.head_word is not None and "head" not in self._fields
                # A guessed head would pass for a stated one. udapi takes no empty head before another field, though.
                if mention.head_word is not None or document.parents or values or self._fields != STANDARD_FIELDS:
                    values = {**values, "head": str(_head_position(document, mention))}
                mentions.append((name, mention, values))
        values_by_word = entity_values(mentions, self._fields)
        for word, index in enumerate(word_lines):
            columns, _, misc = lines[index].rpartition("\t")
            if misc != "_" or word in values_by_word:
                lines[index] = f"{columns}\t{self._new_misc(misc, values_by_word.get(word), kept_ids)}"

    def _claim_id(self, name: str | None) -> str:
        if name is not None and _USABLE_ID.fullmatch(name) and not self._is_taken(name):
            self._kept_ids.add(name)
            return name
        while True:
            self._fresh_count += 1
            if (name := f"e{self._fresh_count}") not in self._kept_ids:
                return name

    def _is_taken(self, name: str | None) -> bool:
        fresh = _FRESH_ID.fullmatch(name or "")
        return name in self._kept_ids or (fresh is not None and int(fresh[1]) <= self._fresh_count)

    def _new_misc(self, misc: str, value: str | None, kept_ids: set[str]) -> str:
        items = []
        for item in without_items(misc, ("Entity=",)).split("|"):
            if item.startswith(_LINKS) and not kept_ids.issuperset(_linked_ids(item)):
                self._losses["Bridge and SplitAnte links dropped with the entities that they name"] += 1
            elif item != "_":
                items.append(item)
        if value:
            place = next((index for index, item in enumerate(items) if item.lower() > "entity="), len(items))
            items.insert(place, f"Entity={value}")
        return "|".join(items) or "_"


def _head_position(document: Document, mention: Mention) -> int:
    """Counted from 1 over the mention's words."""
    head = document.head_of(mention)
    return sum(min(last, head) - first + 1 for first, last in mention.word_ranges if first <= head)


def _linked_ids(item: str) -> list[str]:
    """`Bridge=e1<e2:part,e3<e2` names e1, e2 and e3."""
    return [each.partition(":")[0] for each in re.split("[,<]", item.partition("=")[2])]


def _fresh_lines(document: Document, sentence_ids: Iterator[int], losses: Counter[str]) -> tuple[list[str], list[int]]:
    """The lines of a document from another format, with no name and no entities, and each word's index in them."""
    starts = _uncrossed_starts(document)
    joined = len(document.sentence_starts) - len(starts)
    losses["sentence breaks dropped, since CorefUD lets no mention cross one"] += joined
    losses["raw texts dropped, with their character offsets"] += document.text is not None
    carried = carry_over(document, ["LEMMA", "XPOS", "FEATS", "HEAD", "DEPREL"], losses)
    words = as_cells(document.words, losses)
    speakers = as_cells(document.speakers or [NO_SPEAKER] * len(words), losses)
    metadata = {"genre": document.genre, "language": document.language}
    lines = [f"# meta::{key} = {as_cells([value], losses)[0]}" for key, value in metadata.items() if value]
    word_lines, glued = [], _glued_words(document)
    for start, stop in zip(starts, [*starts[1:], len(words)], strict=False):
        ids = _node_ids(document, start, stop)
        text = "".join(words[word] + " " * (word not in glued) for word in ids if word not in document.empty_words)
        lines.append(f"# sent_id = {next(sentence_ids)}")
        if speakers[start] != NO_SPEAKER:
            lines.append(f"# speaker = {speakers[start]}")
        lines.append(f"# text = {text.rstrip()}")
        for word, node_id in ids.items():
            lemma, tag, features, relation = (
                carried[name][word] if name in carried else "_" for name in ["LEMMA", "XPOS", "FEATS", "DEPREL"]
            )
            head, links = ids.get(document.parents[word] if document.parents else ROOT, "0"), "_"
            if word in document.empty_words:
                head, links = "_", spell_links(_dependencies(document, word, ids))
            misc = ["SpaceAfter=No"] if word in glued else []
            if speakers[word] != speakers[start]:
                misc.append(f"Speaker={speakers[word].translate(_ESCAPES)}")
            word_lines.append(len(lines))
            row = [node_id, words[word], lemma, "_", tag, features, head, relation, links, "|".join(misc) or "_"]
            lines.append("\t".join(row))
        lines.append("")
    return lines if starts else [*lines, ""], word_lines


def _uncrossed_starts(document: Document) -> list[int]:
    changes = [0] * (len(document.words) + 1)
    for entity in document.entities:
        for mention in entity.mentions:
            changes[mention.first_word + 1] += 1
            changes[mention.last_word + 1] -= 1
    mentions_running_into = list(accumulate(changes))
    return [start for start in document.sentence_starts if not mentions_running_into[start]]


def _node_ids(document: Document, start: int, stop: int) -> dict[int, str]:
    ids, number, empty_number = {}, 0, 0
    for word in range(start, stop):
        number, empty_number = (number, empty_number + 1) if word in document.empty_words else (number + 1, 0)
        ids[word] = f"{number}.{empty_number}" if empty_number else str(number)
    return ids


def _dependencies(document: Document, word: int, ids: dict[int, str]) -> list[tuple[str, str]]:
    """Those of an empty node, by the `ids` of a sentence that may have been joined from several."""
    new_ids = {old: ids[each] for each, old in _node_ids(document, *document.sentence_range_at(word)).items()}
    links = document.empty_nodes[word].dependencies if word in document.empty_nodes else ()
    return [(new_ids.get(parent, parent), relation) for parent, relation in links]


def _glued_words(document: Document) -> set[int]:
    """The words of raw text that the next one follows with no space."""
    spans = [(word, span) for word, span in enumerate(document.char_spans or ()) if word not in document.empty_words]
    return {word for (word, (_, end)), (_, (start, _)) in pairwise(spans) if end == start}
