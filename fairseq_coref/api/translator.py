"""Translate raw documents, and score candidate translations in their context."""

from __future__ import annotations

import logging
import math
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, count, tee
from typing import Any, NamedTuple, overload

import torch

from fairseq_coref._importing import root_logger_kept
from fairseq_coref.api.inputs import check_characters
from fairseq_coref.api.resolver import Resolver
from fairseq_coref.augment import MAX_CONTEXT, Passage, PreparedFolder, Resolving, Window, make_windows
from fairseq_coref.augment.resolution import Encoder
from fairseq_coref.devices import FLOAT_PRECISIONS, check_precision, usable_device
from fairseq_coref.documents.builder import shorten
from fairseq_coref.documents.layouts import read_layout
from fairseq_coref.errors import AnyPath, InputError, SentenceTooLongError
from fairseq_coref.languages import language
from fairseq_coref.languages.choice import PronounChoice
from fairseq_coref.pretrained.names import DEFAULT_RESOLVER

with root_logger_kept():
    from fairseq_coref.translation.checkpoints import Checkpoint
    from fairseq_coref.translation.compatibility import require_same_resolver
    from fairseq_coref.translation.decoding import Progress
    from fairseq_coref.translation.engine import Engine
    from fairseq_coref.translation.examples import SentenceExample
    from fairseq_coref.translation.export import export_folder
    from fairseq_coref.translation.folders import read_model
    from fairseq_coref.translation.loading import load_ensemble
    from fairseq_coref.translation.pronouns.antecedents import REACH, Place
    from fairseq_coref.translation.pronouns.chooser import PronounChooser
    from fairseq_coref.translation.spec import TranslatorSpec

__all__ = ["Passage", "Translator", "export_translator"]

log = logging.getLogger(__name__)

Report = Callable[[int, int, str], object]

_SENTENCES_AT_ONCE = 2048  # enough to fill batches of similar length; more would only take memory
_LOADING = threading.Lock()  # from Python 3.12, `cached_property` lets several threads load at once


class _Job(NamedTuple):
    place: tuple[int, int]  # the document and the sentence, from 1
    text: str
    example: SentenceExample


def _log_fault(document: int, sentence: int, fault: str) -> None:
    log.warning("sentence %d of document %d: %s", sentence, document, fault)


class Translator:
    """A translation model, or an ensemble of them, ready for raw text. Get one from `Translator.load`."""

    def __init__(self, engine: Engine, resolver: Any, chooser: PronounChooser | None) -> None:
        self._engine, self._spec, self._resolver, self._chooser = engine, engine.spec, resolver, chooser

    @classmethod
    def load(
        cls,
        checkpoint: AnyPath | Sequence[AnyPath],
        *,
        resolver: Any = None,
        coreference: bool = True,
        data: AnyPath | None = None,
        languages: tuple[str, str] | None = None,
        device: str | torch.device | None = None,
        precision: str = "fp32",
        beam: int = 4,
        length_penalty: float = 0.6,
        max_tokens: int = 4096,
    ) -> Translator:
        """Load one model, or several as an ensemble: checkpoints, exported folders or Hugging Face models.

        `languages` tells a Hugging Face model its source and target: by default its own, or English and German.
        `resolver` is a `Resolver` or the name of one. A model that reads clusters gets them from it; one that reads
        single sentences has its pronouns chosen with it. An untouched Hugging Face model has `en` for that, unless
        `coreference` is false. `data` is a prepared folder; only a stock fairseq checkpoint needs it, for its subwords.
        `precision` is fp32, fp16 or bf16. `max_tokens` bounds the subwords that go through the model at once.
        """
        if beam < 1 or max_tokens < 1:
            raise InputError(f"the beam and max_tokens must be at least 1, not {beam} and {max_tokens}")
        if not math.isfinite(length_penalty):
            raise InputError(f"the length penalty must be a finite number, not {length_penalty}")
        if resolver is not None and not coreference:
            raise InputError("a resolver is of no use without coreference; give only one of the two")
        check_precision(precision, FLOAT_PRECISIONS)
        place, paths = usable_device(device), [checkpoint] if isinstance(checkpoint, str | os.PathLike) else checkpoint
        prepared = None if data is None else TranslatorSpec.of_folder(PreparedFolder(data))
        are_untouched = []

        def read(path: AnyPath) -> Checkpoint:
            are_untouched.append((found := read_model(path, prepared or languages)).is_untouched)
            return found

        spec, models = load_ensemble(map(read, paths), prepared)
        if languages is not None and tuple(languages) != spec.languages:
            raise InputError(f"the model translates {' to '.join(spec.languages)}, not {' to '.join(languages)}")
        for model in models:
            model.to(place, torch.float16 if precision == "fp16" else torch.float32).make_generation_fast_()
        engine = Engine(spec, models, {"beam": beam, "lenpen": length_penalty}, max_tokens, precision == "bf16")
        if spec.inputs.needs_clusters and not coreference:
            raise InputError("this model reads coreference clusters, so it cannot do without coreference")
        choice = None
        if not spec.inputs.needs_clusters and (resolver is not None or (coreference and all(are_untouched))):
            choice = _pronoun_choice(spec)
        if isinstance(resolver, str | os.PathLike) and (choice or spec.inputs.needs_clusters):
            resolver = Resolver.load(resolver, device=device, precision=precision)
        if spec.inputs.vector_dim and isinstance(resolver, Resolver):
            require_same_resolver(spec, resolver.signature(), "the given one")
        chooser = PronounChooser(engine, choice, resolver or _ReadyResolver(place, precision)) if choice else None
        return cls(engine, resolver if spec.inputs.needs_clusters else None, chooser)

    @property
    def languages(self) -> tuple[str, str]:
        """The source and the target language."""
        return self._spec.languages

    @property
    def context(self) -> int:
        """How many earlier sentences can influence a translation."""
        return REACH if self._chooser else self._spec.inputs.window_context

    @property
    def chooses_pronouns(self) -> bool:
        """Whether coreference may change the pronouns that the model wrote."""
        return self._chooser is not None

    @property
    def target_context(self) -> int:
        """How many earlier translations the model reads."""
        return self._spec.inputs.target_context

    @property
    def uses_target_context(self) -> bool:
        return self.target_context > 0

    @property
    def needs_clusters(self) -> bool:
        """If so, give `load` a resolver, or give each passage its clusters."""
        return self._spec.inputs.needs_clusters

    @property
    def resolver_name(self) -> str | None:
        """The resolver that made the training data's clusters, if one did."""
        return self._spec.resolver

    @property
    def resolving(self) -> Resolving:
        """What is asked of the resolver: the same as for the training data."""
        return replace(self._spec.resolving, vectors=self._spec.inputs.vector_dim > 0)

    @overload
    def __call__(self, text: str, *, layout: str = ...) -> str: ...  # type: ignore[overload-overlap]

    @overload
    def __call__(self, text: Iterable[str], *, layout: str = ...) -> list[str]: ...

    def __call__(self, text: str | Iterable[str], *, layout: str = "prose") -> str | list[str]:
        """Translate a text as one document, or each of several. `layout` is as for the command, such as "markdown".

        By default paragraphs stay, and each becomes one line.
        """
        sources = [read_layout(each, layout) for each in ([text] if isinstance(text, str) else text)]
        for each in sources:
            check_characters(each.source, "the text")
        sentences = [each.sentences(self.languages[0]) for each in sources]
        translations = self.translate([sentence.text for sentence in each] for each in sentences)
        rows = zip(sources, sentences, translations, strict=True)
        joined = [source.rebuilt(own, texts, self.translate_phrases, self.languages[1]) for source, own, texts in rows]
        return joined[0] if isinstance(text, str) else joined

    def translate_phrases(self, phrases: Sequence[str]) -> list[str]:
        """Each alone and in silence: they only show where a sentence's tags belong."""
        return [text for (text,) in self.translate((Passage([each], []) for each in phrases), report=lambda *_: None)]

    def translate(
        self,
        documents: Iterable[Passage | Sequence[str]],
        *,
        progress: Progress | None = None,
        report: Report = _log_fault,
    ) -> Iterator[list[str]]:
        """Translate each document's sentences in order. A blank sentence gets an empty translation.

        `progress` is called with the number of sentences that have just been finished. `report` is told the document
        and the sentence, both from 1, and the fault, wherever a translation may lack something; by default it logs.
        """
        passages: list[Passage] = []
        jobs: list[_Job] = []
        ids, first = count(), 1
        given, again = tee(map(self._passage, documents))
        rows = zip(given, self._windows(again, self._spec.masker, last_only=False), strict=True)
        for number, (passage, windows) in enumerate(rows, start=1):
            passages.append(passage)
            for place, (text, window) in enumerate(zip(passage.sentences, windows, strict=True), start=1):
                jobs.append(_Job((number, place), text, self._engine.example(next(ids), window, (number, place))))
            if len(jobs) >= _SENTENCES_AT_ONCE:
                yield from self._documents(passages, first, jobs, progress, report)
                passages, jobs, first = [], [], number + 1
        yield from self._documents(passages, first, jobs, progress, report)

    def translate_some(
        self, documents: Sequence[Sequence[str]], places: Sequence[Place], report: Report = _log_fault
    ) -> tuple[list[str], list[str]]:
        """Internal: what `translate` gives at these places, counted from 0; and that before pronouns are chosen."""
        if self.target_context:
            whole = list(self.translate(documents, report=report))
            return ([whole[number][place] for number, place in places],) * 2
        context = self._spec.inputs.window_context
        windows = [self._passage(documents[number][max(0, place - context) : place + 1]) for number, place in places]
        try:
            groups = list(self._last_jobs(windows, self._spec.masker, None, None))
        except SentenceTooLongError as error:
            number, place = places[error.document - 1]
            raise SentenceTooLongError(number + 1, max(0, place - context) + error.sentence, *error.args[2:]) from None
        jobs = [
            job._replace(place=(number + 1, place + 1))
            for job, (number, place) in zip(chain.from_iterable(groups), places, strict=True)
        ]
        plain = self._texts(jobs, None, report)
        chosen = self._chosen(list(map(self._passage, documents)), dict(zip(places, plain, strict=True)))
        return list(chosen.values()), plain

    def translate_last(
        self,
        passages: Iterable[Passage | Sequence[str]],
        target_contexts: Iterable[Sequence[str]] | None = None,
        *,
        report: Report = _log_fault,
    ) -> list[str]:
        """Translate each passage's last sentence. The arguments are as in `score_last` and `translate`."""
        checked = list(map(self._passage, passages))
        groups = self._last_jobs(checked, self._spec.masker, target_contexts, None)
        texts = (text for jobs in groups for text in self._texts(jobs, None, report))
        by_place = {(number, len(checked[number].sentences) - 1): text for number, text in enumerate(texts)}
        return list(self._chosen(checked, by_place).values())

    def score_last(
        self,
        passages: Iterable[Passage | Sequence[str]],
        target_contexts: Iterable[Sequence[str]] | None,
        candidates: Iterable[Sequence[str]],
    ) -> list[list[float]]:
        """Each candidate's negative log-probability as the translation of its passage's last sentence.

        Scores are natural logarithms summed over subwords, EOS included; lower is better. A passage's `target_contexts`
        are the translations of its nearest earlier sentences, oldest first. Those that are missing are translated
        one by one, without context. A CADec's draft is its base's translation, and never sees a candidate.
        Where pronouns are chosen, the scores hold their bonus.
        """
        checked, choices = list(map(self._passage, passages)), list(candidates)
        groups = self._last_jobs(checked, self._spec.vocabulary.source_tokenizer, target_contexts, choices)
        sums = [totals for jobs in groups for totals in self._engine.log_probabilities([job.example for job in jobs])]
        bonuses = self._chooser.bonuses(checked, choices) if self._chooser else [[0.0] * len(each) for each in sums]
        return [[-total - bonus for total, bonus in zip(*row, strict=True)] for row in zip(sums, bonuses, strict=True)]

    def _documents(
        self, passages: Sequence[Passage], first: int, jobs: Sequence[_Job], progress: Progress | None, report: Report
    ) -> Iterator[list[str]]:
        """`first` is the number that the jobs give the first of the passages."""
        places = ((number - first, sentence - 1) for (number, sentence), *_ in jobs)
        texts = self._chosen(passages, dict(zip(places, self._texts(jobs, progress, report), strict=True)))
        for number, passage in enumerate(passages):
            yield [texts[number, sentence] for sentence in range(len(passage.sentences))]

    def _texts(self, jobs: Sequence[_Job], progress: Progress | None, report: Report) -> list[str]:
        translations = self._engine.translate([job.text for job in jobs], [job.example for job in jobs], progress)
        for job, translation in zip(jobs, translations, strict=True):
            for fault in translation.faults:
                report(*job.place, fault)
        return [translation.text for translation in translations]

    def _chosen(self, passages: Sequence[Passage], texts: Mapping[Place, str]) -> Mapping[Place, str]:
        return self._chooser.choose(passages, texts) if self._chooser else texts

    def _last_jobs(
        self,
        checked: Sequence[Passage],
        encoder: Encoder,
        target_contexts: Iterable[Sequence[str]] | None,
        candidates: Iterable[Sequence[str]] | None,
    ) -> Iterator[list[_Job]]:
        texts = [[()] * len(checked) if each is None else list(each) for each in (target_contexts, candidates)]
        for name, given in zip(("target contexts", "lists of candidates"), texts, strict=True):
            if len(given) != len(checked):
                raise InputError(f"there are {len(checked)} passages, but {len(given)} {name}")
            if any(isinstance(each, str) for each in given):
                raise TypeError(f"expected {name} as lists of sentences, but got a string")
            for text in chain.from_iterable(each or () for each in given):
                check_characters(text, f"the translation {shorten(text)}")
        jobs = []
        rows = zip(self._windows(checked, encoder, last_only=True), *texts, strict=True)
        for number, (windows, context, choices) in enumerate(rows, start=1):
            if not windows:
                raise InputError(f"passage {number} has no sentence")
            id = (MAX_CONTEXT + 1) * number  # with gaps, so that no passage continues another
            sentences = checked[number - 1].sentences
            place = number, len(sentences)
            jobs.append(_Job(place, sentences[-1], self._engine.example(id, windows[0], place, context or (), choices)))
            if len(jobs) == _SENTENCES_AT_ONCE:
                yield jobs
                jobs = []
        yield jobs

    def _windows(self, passages: Iterable[Passage], encoder: Encoder, last_only: bool) -> Iterator[list[Window]]:
        context, source = self._spec.inputs.window_context, self.languages[0]
        return make_windows(passages, encoder, context, self._resolver, source, last_only, self.resolving)

    def _passage(self, document: Passage | Sequence[str]) -> Passage:
        if isinstance(document, str):
            raise TypeError("expected a document as a list of sentences, but got a string")
        passage = document if isinstance(document, Passage) else Passage(list(document))
        if self.needs_clusters and self._resolver is None and passage.clusters is None:
            raise InputError("this model reads coreference clusters: give it a resolver, or the clusters")
        for sentence in passage.sentences:
            if not isinstance(sentence, str):
                raise TypeError(f"expected a sentence as a string, but got {shorten(sentence)}")
            check_characters(sentence, f"the sentence {shorten(sentence)}")
        for mention in chain.from_iterable(passage.clusters or ()):
            if not 0 <= mention.sentence < len(passage.sentences):
                raise InputError(f"the mention {mention[:3]} is in none of {len(passage.sentences)} sentences")
        return passage


def _pronoun_choice(spec: TranslatorSpec) -> PronounChoice | None:
    source, target = map(language, spec.languages)
    if spec.inputs.window_context:
        log.warning("the model reads earlier sentences itself, so the resolver is not used")
    elif source.code != "en" or target.pronoun_choice is None:
        log.warning("pronouns are not chosen from %s to %s, so each sentence is translated alone", *spec.languages)
    else:
        return target.pronoun_choice
    return None


@dataclass(frozen=True)
class _ReadyResolver:
    """`en`, loaded for the first text that has a pronoun to choose."""

    device: torch.device
    precision: str

    def predict(self, *arguments: Any, **options: Any) -> Any:
        with _LOADING:
            resolver = self._resolver
        return resolver.predict(*arguments, **options)

    @cached_property
    def _resolver(self) -> Resolver:
        try:
            return Resolver.load(DEFAULT_RESOLVER, self.device, self.precision)
        except InputError as error:
            raise InputError(f"{error}; or translate with --no-coreference") from error


def export_translator(checkpoint: AnyPath, folder: AnyPath) -> None:
    """Write a model that rests on a `pretrained_seq2seq` into a new or empty folder, for transformers and for us."""
    export_folder(read_model(checkpoint), folder)
