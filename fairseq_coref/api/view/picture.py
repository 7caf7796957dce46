"""What is shown of a document, whichever way it is drawn."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from fairseq_coref.api.view.lettering import Lettering
from fairseq_coref.documents import Document, Mention
from fairseq_coref.documents.writing import checked
from fairseq_coref.metrics import Tally

Verdict = Literal["missed", "extra", "misplaced", "unscored"]


@dataclass(slots=True, eq=False)
class Mark:
    """A mention as it is shown."""

    mention: Mention
    number: int  # of its entity, from 1; gold and predicted entities that correspond share one
    is_alone: bool  # its entity has no other mention
    verdict: Verdict | None = None  # None if it is right, or if nothing is compared
    partner: Mark | None = None  # the same mention on the other side
    remark: str = ""  # the verdict, as it stands beside the mention


@dataclass(frozen=True)
class Layer:
    """One annotation of a text."""

    document: Document
    marks: list[Mark]  # entity by entity

    @classmethod
    def of(cls, document: Document) -> Layer:
        entities = enumerate(checked(document).entities, 1)
        marks = [Mark(mention, number, len(e.mentions) == 1) for number, e in entities for mention in e.mentions]
        return cls(document, marks)

    @cached_property
    def lettering(self) -> Lettering:
        return Lettering(self.document)


@dataclass(frozen=True)
class Picture:
    """A document's own entities, or its gold and its predicted ones, with their scores."""

    layers: tuple[Layer, ...]
    tally: Tally | None = None
    faults: dict[int, list[str]] | None = None  # by an entity's number, such as missed or split

    @classmethod
    def of(cls, document: Document) -> Picture:
        return cls((Layer.of(document),))

    @property
    def document(self) -> Document:
        return self.layers[0].document
