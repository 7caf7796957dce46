"""The task of `translate` on JSON lines."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from fairseq_coref.api.batches.entries import Entry, Input
from fairseq_coref.api.batches.task import Done, Outcome, Task, Worker
from fairseq_coref.documents import ReadOptions
from fairseq_coref.documents.formats.jsonl.records import Record
from fairseq_coref.documents.layouts import Layout, read_layout
from fairseq_coref.errors import AnyPath, FormatError, InputError, SentenceTooLongError

if TYPE_CHECKING:
    from fairseq_coref.api.translator import Translator

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Translate(Task):
    """Translate each record's text, as one document."""

    ensemble: Sequence[AnyPath] = ()  # more models to translate with
    layout: str = "text"
    output_field: str | None = None  # by default the text field itself

    doing = "translating"

    def __post_init__(self) -> None:
        self.refuse_replacing_ids(self.output_field)

    def load(self) -> Worker:
        from fairseq_coref.api.translator import Translator

        translator = Translator.load([self.model, *self.ensemble], **self.loading)
        if translator.needs_clusters and not self.loading.get("resolver"):
            hint = f"; it was trained with the resolver {translator.resolver_name}" if translator.resolver_name else ""
            raise InputError(f"{self.model} reads coreference clusters: give --resolver MODEL{hint}")
        return partial(self._work, translator)

    def models(self) -> list[AnyPath]:
        return [self.model, *self.ensemble, *filter(None, map(self.loading.get, ["resolver", "data"]))]

    @property
    def max_tokens(self) -> int:
        return self.loading.get("max_tokens", 4096)

    def options_for(self, file: Input) -> ReadOptions:
        return replace(self.reading, format="jsonl")

    def check(self, entry: Entry) -> None:
        self._source(entry)

    def _source(self, entry: Entry) -> Layout:
        assert isinstance(entry.content, Record)
        return read_layout(self.text_of(entry.content), self.layout)

    def _work(self, translator: Translator, entries: Sequence[Entry]) -> Iterator[Outcome]:
        sources = [self.attempt(self._source, entry) for entry in entries]
        outcomes: dict[int, Outcome] = {i: each for i, each in enumerate(sources) if isinstance(each, FormatError)}
        source, target = translator.languages
        sentences = {i: each.sentences(source) for i, each in enumerate(sources) if i not in outcomes}
        while waiting := [index for index in sentences if index not in outcomes]:

            def report(document: int, sentence: int, fault: str) -> None:
                log.warning("%s", self.blamed(entries[waiting[document - 1]], f"sentence {sentence}: {fault}"))

            documents = ([sentence.text for sentence in sentences[index]] for index in waiting)
            try:
                for index, texts in zip(waiting, translator.translate(documents, report=report), strict=True):
                    text = sources[index].rebuilt(sentences[index], texts, translator.translate_phrases, target)
                    outcomes[index] = self._written(entries[index], text)
            except SentenceTooLongError as error:  # found before its batch is translated, so little is done twice
                index = waiting[error.document - 1]
                outcomes[index] = self.blamed(entries[index], f"sentence {error.sentence} {error.cause}")
        return (outcomes[index] for index in range(len(entries)))

    def _written(self, entry: Entry, text: str) -> Done:
        assert isinstance(entry.content, Record)
        return Done(entry.content.with_fields({self.output_field or self.text_field or "text": text}) + "\n")
