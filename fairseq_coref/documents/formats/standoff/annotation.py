"""From a tool's spans and links to a document's entities."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from fairseq_coref.disjoint_sets import DisjointSets
from fairseq_coref.documents.builder import InputFile, shorten
from fairseq_coref.documents.document import Document, Entity, Mention, Original
from fairseq_coref.documents.formats.standoff.offsets import Parts
from fairseq_coref.documents.formats.standoff.words import Words, cut_words, find_words, with_zeros
from fairseq_coref.documents.reduction import merge_ranges
from fairseq_coref.documents.text import CharSpan, covering_words

log = logging.getLogger(__name__)

MENTION, COREFERENCE = "Mention", "Coreference"  # the labels that we write
LABEL = "label"  # the feature that a span's label is, where the tool has no name for it

_IDENTITY = re.compile(
    r"[ck]o-?r+[eé]f|(?:an|[ck]at)[aá](?:ph|f)(?:or|er)|ant[eé][cz][eé]d|(?<![a-z])ident|equiv|alias|кореф|анафор"
    r"|^(?:ana|cata|same(?:.?as|.?entity)?|refers?.?to|)$",
    re.IGNORECASE,
)
_NO_IDENTITY = re.compile(
    r"bridg|split|assoc|part(?!icip)|member|subset|instance|expletive|^near|^non|^not(?!ion)", re.IGNORECASE
)
_NUMBERED = re.compile(r".*\d")
_EMPTY_WORD = "_"  # as in CoNLL-U


class ToolOriginal(Original):
    """`content` is what the format's writer needs to write the document back."""

    def __init__(self, document: Document, file: InputFile, content: Any, extras: Counter[str]) -> None:
        super().__init__(document)
        self.format, self.content, self._extras = file.format, content, extras
        self._has_chosen_links = bool(file.options.linked_by)  # so the file would be read otherwise without that option

    def fits(self, document: Document) -> bool:
        return not self._has_chosen_links and self.has_text_of(document) and self.has_entities_of(document)

    def extras(self) -> Counter[str]:
        return self._extras


def as_read(document: Document, format: str) -> Any:
    """The content of the document's original, if that is in this format and still says what the document says."""
    original = document.original
    is_usable = isinstance(original, ToolOriginal) and original.format == format and original.fits(document)
    return original.content if isinstance(original, ToolOriginal) and is_usable else None


class Doubts:
    """What was read in a way that the user may not expect: one warning for each kind in a file."""

    def __init__(self) -> None:
        self._examples: dict[str, Counter[str]] = defaultdict(Counter)

    def add(self, kind: str, example: str) -> None:
        self._examples[kind][example] += 1

    def report(self, path: str) -> None:
        for kind, examples in self._examples.items():
            listed = ", ".join(shorten(example) for example, _ in examples.most_common(5))
            log.warning("%s: %s: %s (%s%s)", path, kind, f"{examples.total():,}", listed, ", ..." * (len(examples) > 5))


@dataclass
class Annotation:
    """One document's, while it is read. Every span that is added is a mention."""

    file: InputFile
    doubts: Doubts
    extras: Counter[str] = field(default_factory=Counter)  # what a `Document` has no place for
    _spans: dict[Hashable, Parts] = field(default_factory=dict)
    _groups: list[Sequence[Hashable]] = field(default_factory=list)
    _namesakes: dict[tuple[str, str], list[Hashable]] = field(default_factory=lambda: defaultdict(list))
    _other_links: list[str] = field(default_factory=list)

    def add_span(self, key: Hashable, parts: Parts, features: Mapping[str, str]) -> None:
        self._spans[key] = parts
        for feature in features.items():
            self._namesakes[feature].append(key)
        self.extras["labels and features of mentions"] += len(set(features.values()) - {MENTION})

    def takes_link(self, label: str, layer: str = "", joins_equals: bool = False) -> bool:
        """Whether a link says that two spans corefer. One that does not is counted as left out.

        `joins_equals` is for the kinds of link that tools offer for coreference: chains and equivalences.
        """
        names = [label, layer] if layer else [label]
        if wanted := self.file.options.linked_by:
            is_taken = any(name in wanted for name in names)
        elif any(map(_NO_IDENTITY.search, names)):
            self.extras["links other than coreference"] += 1
            return False
        else:
            is_taken = joins_equals or any(map(_IDENTITY.search, filter(None, names) if any(names) else names))
        if not is_taken:
            self.extras["links other than coreference"] += 1
            self._other_links.append(label or layer)
        return is_taken

    def link(self, keys: Sequence[Hashable]) -> None:
        self._groups.append(keys)

    def document(
        self, line: int, name: str | None, text: str, content: Any, tokens: Words | None = None, **more: Any
    ) -> Document:
        """`tokens` are the tool's own. `content` is for `ToolOriginal`, and `more` for `InputFile.document`."""
        options = self.file.options
        groups = self._coreferent_groups()
        whole = tokens or find_words(text, more.get("language") or options.language, options.transcript)
        words = cut_words(whole, {edge for parts in self._spans.values() for part in parts for edge in part})
        if tokens is None:
            self._doubt_cut_words(text, whole, words)
        points = {key: parts[0][0] for key, parts in self._spans.items() if all(start == end for start, end in parts)}
        words, zeros = with_zeros(words, points)
        mentions = {key: Mention.span(word, word) for key, word in zeros.items()}
        for key, parts in self._spans.items():
            ranges = merge_ranges([covering_words(words.char_spans, start, end) for start, end in _joined(parts, text)])
            if ranges:
                mentions[key] = Mention(ranges)
            elif key not in zeros:
                self.doubts.add("spans left out because they cover no word", text[parts[0][0] : parts[-1][1]])
        document = self.file.document(
            line,
            name,
            [text[start:end] or _EMPTY_WORD for start, end in words.char_spans],
            words.speakers,
            sentence_starts=words.sentence_starts,
            entities=self._entities(mentions, groups),
            text=text,
            char_spans=words.char_spans,
            empty_words=frozenset(zeros.values()),
            **more,
        )
        document.original = ToolOriginal(document, self.file, content, +self.extras)
        return document

    def _coreferent_groups(self) -> list[Sequence[Hashable]]:
        wanted = self.file.options.linked_by
        groups = [*self._groups, *(keys for (feature, _), keys in self._namesakes.items() if feature in wanted)]
        for label in self._other_links if not (wanted and groups) else ():
            self.doubts.add("links not read as coreference, unless --linked-by names them", label)
        for (feature, value), keys in self._namesakes.items() if not groups else ():
            if len(keys) > 1 and _NUMBERED.fullmatch(value):
                self.doubts.add(f"values that several spans share, which --linked-by {feature} would join", value)
        return groups

    def _doubt_cut_words(self, text: str, whole: Words, cut: Words) -> None:
        starts = {start for start, _ in whole.char_spans}
        for (before, edge), (start, end) in zip(cut.char_spans, cut.char_spans[1:], strict=False):
            if start not in starts and text[edge - 1 : edge + 1].isalpha():
                self.doubts.add("words cut where a mention starts or ends", f"{text[before:edge]}|{text[start:end]}")

    def _entities(self, mentions: dict[Hashable, Mention], groups: Iterable[Sequence[Hashable]]) -> list[Entity]:
        """A span that is stacked on another mention, and linked to nothing, only adds a label to that mention."""
        sets = DisjointSets(self._spans)
        for group in groups:
            for key in group[1:]:
                sets.merge(group[0], key)
        found = [sorted({mentions[key] for key in keys if key in mentions}) for keys in sets.subsets()]
        chains = [each for each in found if len(each) > 1]
        alone = {each[0] for each in found if len(each) == 1} - {mention for each in chains for mention in each}
        entities = sorted([*chains, *([mention] for mention in alone)])
        self.extras["spans stacked on another mention"] += len(mentions) - sum(map(len, entities))
        return [Entity(each) for each in entities]


def _joined(parts: Parts, text: str) -> list[CharSpan]:
    """The parts that have a width. White space makes no gap: brat starts a new part on each line."""
    joined: list[CharSpan] = []
    for start, end in sorted(part for part in parts if part[0] < part[1]):
        if joined and not text[joined[-1][1] : start].strip():
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined
