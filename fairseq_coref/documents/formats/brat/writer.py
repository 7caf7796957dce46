"""Writes brat, with each entity as one equivalence, so that a mention can be deleted without cutting a chain."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from fairseq_coref.documents.document import Document
from fairseq_coref.documents.formats.brat.reader import EQUIVALENCE, RELATION, SPAN, Pair
from fairseq_coref.documents.formats.standoff.annotation import COREFERENCE, MENTION, as_read
from fairseq_coref.documents.formats.standoff.marking import as_marked, drop_all_but_text, trimmed
from fairseq_coref.documents.formats.standoff.offsets import Parts

ANNOTATION_CONF = "annotation.conf"

_WITHIN_LINE = re.compile("[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")  # brat ends a line at any of these
_EQUIVALENT = "Arg1:<ENTITY>, Arg2:<ENTITY>, <REL-TYPE>:symmetric-transitive"


def write_brat(documents: Iterable[tuple[str, Document]], losses: Counter[str]) -> Iterator[tuple[str, str]]:
    """The name and the content of each file, for documents that come with their files' stem."""
    labels: dict[str, None] = {}
    relations: dict[str, str] = {}
    for stem, document in documents:
        if (pair := as_read(document, "brat")) is None:
            pair = _fresh_pair(document, losses)
            labels[MENTION], relations[COREFERENCE] = None, _EQUIVALENT
        for line in pair.lines:
            if found := SPAN.fullmatch(line):
                labels[found[2]] = None
            elif found := RELATION.fullmatch(line):
                relations[found[1]] = f"{found[2]}:<ENTITY>, {found[4]}:<ENTITY>"
            elif found := EQUIVALENCE.fullmatch(line):
                relations[found[1]] = _EQUIVALENT
        yield f"{stem}.ann", "".join(f"{line}\n" for line in pair.lines)
        yield f"{stem}.txt", pair.text
    relations["<OVERLAP>"] = "Arg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"  # or nested mentions are shown as faults
    declared = (f"{label}\t{arguments}" for label, arguments in relations.items())
    lines = ["[entities]", *(labels or [MENTION]), "", "[relations]", *declared, "", "[events]", "", "[attributes]"]
    yield ANNOTATION_CONF, "\n".join(lines) + "\n"


def _fresh_pair(document: Document, losses: Counter[str]) -> Pair:
    drop_all_but_text(document, losses)
    text, _, _, entities = as_marked(document, losses, keeps_zeros=True, keeps_gaps=True)
    mentions = sorted((parts, entity) for entity, each in enumerate(entities) for parts in each)
    lines, ids = [], [list[str]() for _ in entities]
    for number, (parts, entity) in enumerate(mentions, 1):
        fragments = _fragments(text, parts)
        offsets = ";".join(f"{start} {end}" for start, end in fragments)
        lines.append(f"T{number}\t{MENTION} {offsets}\t" + " ".join(text[start:end] for start, end in fragments))
        ids[entity].append(f"T{number}")
    return Pair(text, lines + [f"*\t{COREFERENCE} {' '.join(each)}" for each in ids if len(each) > 1])


def _fragments(text: str, parts: Parts) -> Parts:
    """A line of the annotation quotes the text, so no fragment may hold a line break."""
    found = (trimmed(text, *line.span()) for part in parts for line in _WITHIN_LINE.finditer(text, *part))
    return tuple((start, end) for start, end in found if start < end) or parts
