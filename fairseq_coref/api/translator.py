"""Translate raw documents, and score candidate translations in their context."""

from __future__ import annotations

import logging
import math
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count, islice, tee
from typing import Any, NamedTuple, overload

import numpy as np
import torch

from fairseq_coref._importing import root_logger_kept
from fairseq_coref.api.resolver import Resolver
from fairseq_coref.augment import MAX_CONTEXT, Passage, PreparedFolder, Resolving, Window, make_windows
from fairseq_coref.augment.resolution import Encoder
from fairseq_coref.augment.subwords.masking import Masked
from fairseq_coref.devices import FLOAT_PRECISIONS, bf16_autocast, check_precision, usable_device
from fairseq_coref.documents.layouts import read_layout
from fairseq_coref.errors import InputError, SentenceTooLongError
from fairseq_coref.translation.mending import Draft, Mender

with root_logger_kept():
    from fairseq_coref.translation.compatibility import require_same_resolver
    from fairseq_coref.translation.decoding import Decoding, Progress, best_ids
    from fairseq_coref.translation.examples import ExampleMaker, SentenceExample
    from fairseq_coref.translation.export import export_folder
    from fairseq_coref.translation.folders import read_model
    from fairseq_coref.translation.loading import build_decoding, load_ensemble
    from fairseq_coref.translation.spec import TranslatorSpec

__all__ = ["Passage", "Translator", "export_translator"]

log = logging.getLogger(__name__)

_Path = str | os.PathLike[str]
Report = Callable[[int, int, str], object]

_SENTENCES_AT_ONCE = 2048  # enough to fill batches of similar length; more would only take memory
_MAX_LENGTH = {"max_len_a": 2, "max_len_b": 20}  # in subwords: a * source + b
_MORE_ROOM = 4  # times that, for a second try


class _Job(NamedTuple):
    place: tuple[int, int]  # the document and the sentence, from 1
    text: str
    example: SentenceExample


def _log_fault(document: int, sentence: int, fault: str) -> None:
    log.warning("sentence %d of document %d: %s", sentence, document, fault)


class Translator:
    """A translation model, or an ensemble of them, ready for raw text. Get one from `Translator.load`."""

    def __init__(self, spec: TranslatorSpec, decoding: Decoding, resolver: Any, bf16: bool) -> None:
        self._spec, self._decoding, self._resolver, self._bf16 = spec, decoding, resolver, bf16
        self._maker = ExampleMaker(spec.inputs, spec.vocabulary, spec.languages[0])
        self._masker, self._lock = spec.masker, threading.RLock()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy gets a lock of its own."""
        return type(self), (self._spec, self._decoding, self._resolver, self._bf16)

    @classmethod
    def load(
        cls,
        checkpoint: _Path | Sequence[_Path],
        *,
        resolver: Any = None,
        data: _Path | None = None,
        languages: tuple[str, str] | None = None,
        device: str | torch.device | None = None,
        precision: str = "fp32",
        beam: int = 4,
        length_penalty: float = 0.6,
        max_tokens: int = 4096,
    ) -> Translator:
        """Load one model, or several as an ensemble: checkpoints, exported folders or Hugging Face models.

        `languages` tells a Hugging Face model its source and target: by default its own, or English and German.
        `resolver` is a `Resolver` or the path of one, for models that read clusters. `data` is a prepared folder; only
        a stock fairseq checkpoint needs it, for its subwords. `precision` is fp32, fp16 or bf16. `max_tokens` bounds
        the subwords that go through the model at once.
        """
        if beam < 1 or max_tokens < 1:
            raise InputError(f"the beam and max_tokens must be at least 1, not {beam} and {max_tokens}")
        if not math.isfinite(length_penalty):
            raise InputError(f"the length penalty must be a finite number, not {length_penalty}")
        check_precision(precision, FLOAT_PRECISIONS)
        place, paths = usable_device(device), [checkpoint] if isinstance(checkpoint, str | os.PathLike) else checkpoint
        prepared = None if data is None else TranslatorSpec.of_folder(PreparedFolder(data))
        spec, models = load_ensemble((read_model(path, prepared or languages) for path in paths), prepared)
        if languages is not None and tuple(languages) != spec.languages:
            raise InputError(f"the model translates {' to '.join(spec.languages)}, not {' to '.join(languages)}")
        for model in models:
            model.to(place, torch.float16 if precision == "fp16" else torch.float32).make_generation_fast_()
        if not spec.inputs.needs_clusters:
            resolver = None
        elif isinstance(resolver, str | os.PathLike):
            resolver = Resolver.load(resolver, device=device, precision=precision)
        if spec.inputs.vector_dim and isinstance(resolver, Resolver):
            require_same_resolver(spec, resolver.signature(), "the given one")
        decoding = build_decoding(spec, models, {"beam": beam, "lenpen": length_penalty, **_MAX_LENGTH}, max_tokens)
        return cls(spec, decoding, resolver, bf16=precision == "bf16")

    @property
    def languages(self) -> tuple[str, str]:
        """The source and the target language."""
        return self._spec.languages

    @property
    def context(self) -> int:
        """How many earlier sentences can influence a translation."""
        return self._spec.inputs.window_context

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
        sentences = [each.sentences(self.languages[0]) for each in sources]
        translations = self.translate([sentence.text for sentence in each] for each in sentences)
        rows = zip(sources, sentences, translations, strict=True)
        joined = [source.rebuilt(own, texts, self.translate_phrases) for source, own, texts in rows]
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
        pending: list[list[_Job]] = []
        ids, sentences = count(), 0
        passages, again = tee(map(self._passage, documents))
        rows = zip(passages, self._windows(again, self._masker, last_only=False), strict=True)
        for number, (passage, windows) in enumerate(rows, start=1):
            pending.append(
                [
                    _Job((number, place), text, self._example(next(ids), window, (number, place)))
                    for place, (text, window) in enumerate(zip(passage.sentences, windows, strict=True), start=1)
                ]
            )
            sentences += len(windows)
            if sentences >= _SENTENCES_AT_ONCE:
                yield from self._translate(pending, progress, report)
                pending, sentences = [], 0
        yield from self._translate(pending, progress, report)

    def translate_last(
        self,
        passages: Iterable[Passage | Sequence[str]],
        target_contexts: Iterable[Sequence[str]] | None = None,
        *,
        report: Report = _log_fault,
    ) -> list[str]:
        """Translate each passage's last sentence. The arguments are as in `score_last` and `translate`."""
        groups = self._last_jobs(passages, self._masker, target_contexts, None)
        return [text for jobs in groups for texts in self._translate([jobs], None, report) for text in texts]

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
        """
        scores = []
        for jobs in self._last_jobs(passages, self._spec.vocabulary.source_tokenizer, target_contexts, candidates):
            with self._running() as decoding:
                sums = decoding.log_probabilities([job.example for job in jobs])
            scores += [[-total for total in totals] for totals in sums]
        return scores

    @contextmanager
    def _running(self) -> Iterator[Decoding]:
        """Threads take turns, since a search keeps its state in the generator and in hooks on the model."""
        with self._lock, bf16_autocast(self._decoding.models[0], self._bf16):
            yield self._decoding

    def _translate(
        self, documents: Sequence[Sequence[_Job]], progress: Progress | None, report: Report
    ) -> Iterator[list[str]]:
        jobs = [job for document in documents for job in document]
        mend = Mender(self._masker, self._spec.speller, self._drafts_alone)
        translations = mend([job.text for job in jobs], self._drafts([job.example for job in jobs], progress))
        for job, translation in zip(jobs, translations, strict=True):
            for fault in translation.faults:
                report(*job.place, fault)
        texts = (translation.text for translation in translations)
        for document in documents:
            yield list(islice(texts, len(document)))

    def _drafts(self, examples: Sequence[SentenceExample], progress: Progress | None = None) -> list[Draft]:
        readable = [example for example in examples if len(example.sentence) > 1]
        with self._running() as decoding:
            results = decoding.translate(readable, progress)
        ids, drafts = best_ids(results), {}
        for each in readable:
            had_context = bool(each.source_context) or len(each.source.ids) > len(each.sentence)
            is_cut = results[each.id][0]["is_cut"]
            drafts[each.id] = Draft(ids[each.id][:-1].tolist(), len(each.sentence) - 1, is_cut, had_context)
        return [drafts.get(example.id, Draft((), 0)) for example in examples]

    def _drafts_alone(self, sentences: Sequence[Masked], has_more_room: bool) -> list[Draft]:
        tokenizer, room = self._spec.vocabulary.source_tokenizer, _MORE_ROOM if has_more_room else 1
        windows = (Window((np.array(each.encode(tokenizer).ids, dtype=np.int64),)) for each in sentences)
        return self._drafts([replace(self._maker(id, window), room=room) for id, window in enumerate(windows)])

    def _last_jobs(
        self,
        passages: Iterable[Passage | Sequence[str]],
        encoder: Encoder,
        target_contexts: Iterable[Sequence[str]] | None,
        candidates: Iterable[Sequence[str]] | None,
    ) -> Iterator[list[_Job]]:
        checked = [self._passage(each) for each in passages]
        texts = [[()] * len(checked) if each is None else list(each) for each in (target_contexts, candidates)]
        for name, given in zip(("target contexts", "lists of candidates"), texts, strict=True):
            if len(given) != len(checked):
                raise InputError(f"there are {len(checked)} passages, but {len(given)} {name}")
            if any(isinstance(each, str) for each in given):
                raise TypeError(f"expected {name} as lists of sentences, but got a string")
        jobs = []
        rows = zip(self._windows(checked, encoder, last_only=True), *texts, strict=True)
        for number, (windows, context, choices) in enumerate(rows, start=1):
            if not windows:
                raise InputError(f"passage {number} has no sentence")
            id = (MAX_CONTEXT + 1) * number  # with gaps, so that no passage continues another
            sentences = checked[number - 1].sentences
            place = number, len(sentences)
            jobs.append(_Job(place, sentences[-1], self._example(id, windows[0], place, context or (), choices)))
            if len(jobs) == _SENTENCES_AT_ONCE:
                yield jobs
                jobs = []
        yield jobs

    def _windows(self, passages: Iterable[Passage], encoder: Encoder, last_only: bool) -> Iterator[list[Window]]:
        language = self.languages[0]
        return make_windows(passages, encoder, self.context, self._resolver, language, last_only, self.resolving)

    def _passage(self, document: Passage | Sequence[str]) -> Passage:
        if isinstance(document, str):
            raise TypeError("expected a document as a list of sentences, but got a string")
        passage = document if isinstance(document, Passage) else Passage(list(document))
        if self.needs_clusters and self._resolver is None and passage.clusters is None:
            raise InputError("this model reads coreference clusters: give it a resolver, or the clusters")
        return passage

    def _example(
        self, id: int, window: Window, place: tuple[int, int], context: Sequence[str] = (), choices: Sequence[str] = ()
    ) -> SentenceExample:
        """`place` is the document and the sentence, for an error."""
        inputs, tokenizer = self._spec.inputs, self._spec.vocabulary.target_tokenizer
        translations, targets = (
            [np.array(tokenizer.encode(text).ids, dtype=np.int64) for text in texts] for texts in (context, choices)
        )
        checks = [(distance, ids, inputs.max_source_positions) for distance, ids in enumerate(window.sentences[::-1])]
        checks += [(0, ids, inputs.max_target_positions) for ids in targets]
        checks += [(distance, ids, inputs.max_target_positions) for distance, ids in enumerate(translations[::-1], 1)]
        for distance, ids, limit in checks:
            if len(ids) >= limit and distance <= self.context:
                raise SentenceTooLongError(place[0], place[1] - distance, len(ids) + 1, limit)
        if inputs.vector_dim and any(len(vector) != inputs.vector_dim for vector in window.vectors.values()):
            raise InputError(
                "this model reads the mention vectors of another resolver: the one that it was trained with"
            )
        return self._maker(id, window, translations, targets)


def export_translator(checkpoint: _Path, folder: _Path) -> None:
    """Write a model that rests on a `pretrained_seq2seq` into a new or empty folder, for transformers and for us."""
    export_folder(read_model(checkpoint), folder)
