"""From a user's documents to what a model reads: the input is checked, resolved and cut into examples."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, tee
from typing import Any, NamedTuple

from fairseq_coref.api.inputs import check_characters
from fairseq_coref.augment import MAX_CONTEXT, Passage, Resolving, Window, make_windows
from fairseq_coref.augment.resolution import Encoder
from fairseq_coref.documents.builder import shorten
from fairseq_coref.errors import InputError, SentenceTooLongError
from fairseq_coref.translation.engine import Engine
from fairseq_coref.translation.examples import SentenceExample
from fairseq_coref.translation.pronouns.antecedents import Place

AnyPassage = Passage | Sequence[str]

_SENTENCES_AT_ONCE = 2048  # enough to fill batches of similar length; more would only take memory


class Job(NamedTuple):
    place: tuple[int, int]  # the document and the sentence, from 1
    text: str
    example: SentenceExample


@dataclass(frozen=True)
class JobMaker:
    """`resolver` is for a model that reads clusters."""

    engine: Engine
    resolver: Any

    @property
    def resolving(self) -> Resolving:
        return replace(self.engine.spec.resolving, vectors=self.engine.spec.inputs.vector_dim > 0)

    def passage(self, document: AnyPassage) -> Passage:
        if isinstance(document, str):
            raise TypeError("expected a document as a list of sentences, but got a string")
        passage = document if isinstance(document, Passage) else Passage(list(document))
        if self.engine.spec.inputs.needs_clusters and self.resolver is None and passage.clusters is None:
            raise InputError("this model reads coreference clusters: give it a resolver, or the clusters")
        _check_texts(passage.sentences, "sentence")
        for mention in chain.from_iterable(passage.clusters or ()):
            if not 0 <= mention.sentence < len(passage.sentences):
                raise InputError(f"the mention {mention[:3]} is in none of {len(passage.sentences)} sentences")
        return passage

    def whole(self, documents: Iterable[AnyPassage]) -> Iterator[tuple[list[Passage], list[Job]]]:
        """Some documents at a time, with a job for each of their sentences."""
        passages: list[Passage] = []
        jobs: list[Job] = []
        ids = count()
        given, again = tee(map(self.passage, documents))
        rows = zip(given, self._windows(again, self.engine.spec.masker, last_only=False), strict=True)
        for number, (passage, windows) in enumerate(rows, start=1):
            passages.append(passage)
            for place, (text, window) in enumerate(zip(passage.sentences, windows, strict=True), start=1):
                jobs.append(Job((number, place), text, self.engine.example(next(ids), window, (number, place))))
            if len(jobs) >= _SENTENCES_AT_ONCE:
                yield passages, jobs
                passages, jobs = [], []
        yield passages, jobs

    def some(self, documents: Sequence[Sequence[str]], places: Sequence[Place]) -> list[Job]:
        """For the sentences at these places, counted from 0."""
        context = self.engine.spec.inputs.window_context
        windows = [self.passage(documents[number][max(0, place - context) : place + 1]) for number, place in places]
        try:
            jobs = list(chain.from_iterable(self.last(windows)))
        except SentenceTooLongError as error:
            number, place = places[error.document - 1]
            raise SentenceTooLongError(number + 1, max(0, place - context) + error.sentence, *error.args[2:]) from None
        return [job._replace(place=(number + 1, place + 1)) for job, (number, place) in zip(jobs, places, strict=True)]

    def last(
        self,
        passages: Sequence[Passage],
        target_contexts: Iterable[Sequence[str]] | None = None,
        candidates: Iterable[Sequence[str]] | None = None,
    ) -> Iterator[list[Job]]:
        """Some jobs at a time, one for each passage's last sentence. One that has `candidates` is not masked."""
        texts = [[()] * len(passages) if each is None else list(each) for each in (target_contexts, candidates)]
        for name, given in zip(("target contexts", "lists of candidates"), texts, strict=True):
            if len(given) != len(passages):
                raise InputError(f"there are {len(passages)} passages, but {len(given)} {name}")
            if any(isinstance(each, str) for each in given):
                raise TypeError(f"expected {name} as lists of sentences, but got a string")
            _check_texts(chain.from_iterable(each or () for each in given), "translation")
        spec, jobs = self.engine.spec, []
        encoder = spec.masker if candidates is None else spec.vocabulary.source_tokenizer
        rows = zip(passages, self._windows(passages, encoder, last_only=True), *texts, strict=True)
        for number, (passage, windows, context, choices) in enumerate(rows, start=1):
            if not windows:
                raise InputError(f"passage {number} has no sentence")
            id = (MAX_CONTEXT + 1) * number  # with gaps, so that no passage continues another
            place = number, len(passage.sentences)
            example = self.engine.example(id, windows[0], place, context or (), choices)
            jobs.append(Job(place, passage.sentences[-1], example))
            if len(jobs) == _SENTENCES_AT_ONCE:
                yield jobs
                jobs = []
        yield jobs

    def _windows(self, passages: Iterable[Passage], encoder: Encoder, last_only: bool) -> Iterator[list[Window]]:
        context, source = self.engine.spec.inputs.window_context, self.engine.spec.languages[0]
        return make_windows(passages, encoder, context, self.resolver, source, last_only, self.resolving)


def _check_texts(texts: Iterable[str], kind: str) -> None:
    for text in texts:
        if not isinstance(text, str):
            raise TypeError(f"expected a {kind} as a string, but got {shorten(text)}")
        try:
            text.encode()
        except UnicodeEncodeError:
            check_characters(text, f"the {kind} {shorten(text)}")
