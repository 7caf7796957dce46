"""What the benchmarks share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from fairseq_coref.documents import Document, Entity, Mention, document_from_text
from fairseq_coref.documents.text import CharSpan, covering_words
from fairseq_coref.documents.zeros import without_added_zeros

Report = dict[str, Any]


@dataclass(frozen=True)
class Benchmark(ABC):
    """Short texts to resolve, and the way to score the result."""

    kind: ClassVar[str]
    name: str
    documents: list[Document]

    def score(self, responses: Sequence[Document]) -> Report:
        """The report, as plain data, on the resolved `documents` in their order."""
        responses = list(map(without_added_zeros, responses))  # no benchmark marks any
        return {"benchmark": self.kind, "name": self.name, "documents": len(responses), **self._scores(responses)}

    @abstractmethod
    def _scores(self, responses: Sequence[Document]) -> Report: ...


@dataclass(frozen=True)
class Question:
    """A pronoun and two candidates, of which it means one, both or none."""

    document: Document
    pronoun: Mention
    candidates: tuple[Mention, ...]
    key: tuple[bool, ...]

    @classmethod
    def from_text(
        cls, name: str, text: str, pronoun: CharSpan, candidates: list[CharSpan], key: list[bool]
    ) -> "Question":
        """The text is cut as a user's would be, with no help from the offsets."""
        document = document_from_text(text, name, "en")
        anaphor, *named = (mention_at(document, span) for span in [pronoun, *candidates])
        meant = {anaphor, *(mention for mention, is_meant in zip(named, key, strict=True) if is_meant)}
        entities = [Entity(sorted(meant)), *(Entity([mention]) for mention in sorted({*named} - meant))]
        return cls(replace(document, entities=entities), anaphor, tuple(named), tuple(key))

    def answer(self, response: Document) -> tuple[bool, ...]:
        """For each candidate, whether a mention of the pronoun's entity holds it or lies within it."""
        mentions = next((entity.mentions for entity in response.entities if self.pronoun in entity.mentions), [])
        return tuple(any(_holds(m, each) or _holds(each, m) for m in mentions) for each in self.candidates)


def mention_at(document: Document, span: CharSpan) -> Mention:
    return Mention.span(*covering_words(document.char_spans or [], *span))


def _holds(outer: Mention, inner: Mention) -> bool:
    return set(outer.word_indices).issuperset(inner.word_indices)
