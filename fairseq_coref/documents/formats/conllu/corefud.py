"""CorefUD's notation for mentions: the value of `Entity=` in the MISC column of CoNLL-U."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from fairseq_coref.documents.builder import InputFile, collect_entities, shorten
from fairseq_coref.documents.document import Entity, Mention
from fairseq_coref.documents.reduction import merge_ranges

STANDARD_FIELDS = ("eid", "etype", "head", "other")
ID_FIELDS = ("eid", "GRP")  # an eid is unique in its file, a GRP only in its document
_BRACKET = re.compile(r"(\(?)([^()]+)(\)?)")
_PART = re.compile(r"([^\[\]]+)\[(\d{1,6})/(\d{1,6})\]")

Attributes = dict[tuple[str | None, Mention], dict[str, str]]  # a mention's other fields, under its entity's id


@dataclass
class _Draft:
    """A mention that has not reached its last bracket."""

    line: int
    values: dict[str, str]
    part_count: int
    ranges: list[tuple[int, int]] = field(default_factory=list)


class MentionReader:
    """Pairs the brackets of one document, word by word."""

    def __init__(self, file: InputFile) -> None:
        self.attributes: Attributes = {}
        self._file = file
        self._mentions: dict[str, list[Mention]] = {}
        self._open: dict[str, list[tuple[int, int, _Draft]]] = defaultdict(list)  # by id with part: word, line, draft
        self._waiting: dict[str, list[_Draft]] = defaultdict(list)  # by the id with part that continues them

    def read(self, value: str, declared: tuple[str, ...] | None, word: int, line: int) -> None:
        fields = declared or STANDARD_FIELDS
        position = 0
        while position < len(value):
            match = _BRACKET.match(value, position)
            if not match or not (match[1] or match[3]):
                raise self._file.error(line, f"expected brackets such as '(e1' or 'e1)', found Entity={shorten(value)}")
            position = match.end()
            label = match[2]
            if match[1] or "-" in label:  # early releases of GUM repeat the type in a closing bracket
                values = dict(zip(fields, label.split("-", len(fields) - 1), strict=False))
                label = values.pop("eid", "") or values.pop("GRP", "")
                if not label:
                    raise self._file.error(line, f"a bracket has no entity id: Entity={shorten(value)}")
                if not declared and values.get("etype", "").isdigit():  # or all persons would be one entity
                    cause = f"Entity={shorten(value)} needs its layout declared, as in '# global.Entity = etype-GRP'"
                    raise self._file.error(line, cause)
                if match[1] and not self._open_part(label, values, word, line):
                    continue
            if match[3]:
                self._close_part(label, word, line)

    def finish(self) -> list[Entity]:
        faults = [
            (line, f"a mention of entity {label} opens here and is never closed")
            for label, parts in self._open.items()
            for _, line, _ in parts
        ]
        faults += [
            (draft.line, f"a discontinuous mention starts here, but its part {label} never comes")
            for label, drafts in self._waiting.items()
            for draft in drafts
        ]
        for line, cause in sorted(faults):
            self._file.faulty_bracket(line, cause)
        entities = collect_entities(self._mentions)
        for entity in entities:
            entity.type = self.attributes.get((entity.name, entity.mentions[0]), {}).get("etype")
        return entities

    def _open_part(self, label: str, values: dict[str, str], word: int, line: int) -> bool:
        part = _PART.fullmatch(label)
        if part is None or int(part[2]) == 1 <= int(part[3]):
            draft = _Draft(line, values, int(part[3]) if part else 1)
            self._mentions.setdefault(part[1] if part else label, [])
        elif self._waiting[label]:
            draft = self._waiting[label].pop()
            draft.values.update((name, value) for name, value in values.items() if value)
        else:
            self._file.faulty_bracket(line, f"{label} continues a discontinuous mention that lacks the part before")
            return False
        self._open[label].append((word, line, draft))
        return True

    def _close_part(self, label: str, word: int, line: int) -> None:
        if not self._open[label]:
            self._file.faulty_bracket(line, f"a mention of entity {label} was never opened")
            return
        first_word, _, draft = self._open[label].pop()
        draft.ranges.append((first_word, word))
        name = part[1] if (part := _PART.fullmatch(label)) else label
        if len(draft.ranges) < draft.part_count:
            self._waiting[f"{name}[{len(draft.ranges) + 1}/{draft.part_count}]"].append(draft)
            return
        ranges = merge_ranges(draft.ranges)
        mention = Mention(ranges, self._head_word(draft.values.pop("head", ""), ranges, draft.line))
        self._mentions[name].append(mention)
        if values := {key: value for key, value in draft.values.items() if value}:
            self.attributes[name, mention] = values

    def _head_word(self, head: str, ranges: tuple[tuple[int, int], ...], line: int) -> int | None:
        if not head:
            return None
        offset = int(head) - 1 if head.isdecimal() and len(head) < 10 else -1
        for first, last in ranges:
            if 0 <= offset <= last - first:
                return first + offset
            offset -= last - first + 1
        self._file.faulty_bracket(line, f"the head {shorten(head)} is not the position of a word in its mention")
        return None


def entity_values(mentions: list[tuple[str, Mention, dict[str, str]]], fields: tuple[str, ...]) -> dict[int, str]:
    """Each word's `Entity=` value, given every mention with its entity's id and its other fields."""
    parts = []
    for name, mention, values in mentions:
        count = len(mention.word_ranges)
        for number, (first, last) in enumerate(mention.word_ranges, 1):
            label = f"{name}[{number}/{count}]" if count > 1 else name
            opening = "-".join(label if each in ID_FIELDS else values.get(each, "") for each in fields).rstrip("-")
            parts.append((first, last, label, opening))
    parts.sort(key=lambda part: (part[0], -part[1]))
    closings: dict[int, str] = defaultdict(str)
    openings: dict[int, str] = defaultdict(str)
    singles: dict[int, str] = defaultdict(str)
    for first, last, _, opening in parts:
        if first == last:
            singles[first] += f"({opening})"
        else:
            openings[first] += f"({opening}"
    for first, last, label, _ in reversed(parts):
        if first < last:
            closings[last] += f"{label})"
    # Nothing separates brackets, so a closing one must not follow an opening one.
    return {
        word: closings[word] + openings[word] + singles[word] if openings[word] else singles[word] + closings[word]
        for word in {*closings, *openings, *singles}
    }
