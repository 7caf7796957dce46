"""Translate raw documents, and score candidate translations in their context."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np
import torch

from fairseq_coref.augment import MAX_CONTEXT, Passage, PreparedFolder, Window, make_windows
from fairseq_coref.errors import InputError
from fairseq_coref.plugin import repairs
from fairseq_coref.plugin.translation import compatibility
from fairseq_coref.plugin.translation.checkpoints import Checkpoint, TaskState, model_arguments
from fairseq_coref.plugin.translation.config import CorefTranslationConfig
from fairseq_coref.plugin.translation.decoding import Decoding, Progress, best_ids
from fairseq_coref.plugin.translation.inputs import Example, ExampleMaker, InputOptions, SentenceTooLongError
from fairseq_coref.plugin.translation.task import CorefTranslationTask

__all__ = ["Passage", "Translator"]

_Path = str | os.PathLike[str]

_PRECISIONS = ("fp32", "fp16", "bf16")
_SENTENCES_AT_ONCE = 2048  # enough to fill batches of similar length; more would only take memory
_MAX_LENGTH = {"max_len_a": 2, "max_len_b": 20}  # in pieces: a * source + b


class Translator:
    """A translation checkpoint, or an ensemble of them, ready for raw text. Get one from `Translator.load`."""

    def __init__(self, state: TaskState, decoding: Decoding, resolver: Any, bf16: bool) -> None:
        self._state, self._decoding, self._resolver, self._bf16 = state, decoding, resolver, bf16
        self._maker = ExampleMaker(state.inputs, state.vocabulary)

    @classmethod
    def load(
        cls,
        checkpoint: _Path | Sequence[_Path],
        *,
        resolver: Any = None,
        data: _Path | None = None,
        device: str | torch.device | None = None,
        precision: str = "fp32",
        beam: int = 4,
        length_penalty: float = 0.6,
        max_tokens: int = 4096,
    ) -> Translator:
        """Load one checkpoint, or several as an ensemble.

        `resolver` is a `Resolver` or the path of one, for models that read clusters. `data` is a prepared folder; only
        a stock fairseq checkpoint needs it, for its subwords. `precision` is fp32, fp16 or bf16. `max_tokens` bounds
        the pieces that go through the model at once.
        """
        if beam < 1 or max_tokens < 1:
            raise InputError(f"the beam and max_tokens must be at least 1, not {beam} and {max_tokens}")
        if precision not in _PRECISIONS:
            raise InputError(f"the precision must be one of {', '.join(_PRECISIONS)}, not {precision!r}")
        place = _device(device)
        task, models = _load_ensemble([checkpoint] if isinstance(checkpoint, str | os.PathLike) else checkpoint, data)
        for model in models:
            model.to(place, torch.float16 if precision == "fp16" else torch.float32).make_generation_fast_()
        if not task.inputs.needs_clusters:
            resolver = None
        elif isinstance(resolver, str | os.PathLike):
            from fairseq_coref.api.resolver import Resolver

            resolver = Resolver.load(resolver, device=device)
        decoding = task.build_decoding(models, {"beam": beam, "lenpen": length_penalty, **_MAX_LENGTH}, max_tokens)
        return cls(task.stored, decoding, resolver, bf16=precision == "bf16")

    @property
    def languages(self) -> tuple[str, str]:
        """The source and the target language."""
        return self._state.languages

    @property
    def context(self) -> int:
        """How many earlier sentences can influence a translation."""
        return self._state.inputs.window_context

    @property
    def uses_target_context(self) -> bool:
        return self._state.inputs.target_context > 0

    @property
    def needs_clusters(self) -> bool:
        """If so, give `load` a resolver, or give each passage its clusters."""
        return self._state.inputs.needs_clusters

    def translate(
        self, documents: Iterable[Passage | Sequence[str]], *, progress: Progress | None = None
    ) -> Iterator[list[str]]:
        """Translate each document's sentences in order. A blank sentence gets an empty translation.

        `progress` is called with the number of sentences that have just been finished.
        """
        pending: list[list[Example]] = []
        ids, sentences = count(), 0
        for number, windows in enumerate(self._windows(documents, last_only=False), start=1):
            pending.append([self._example(next(ids), each, (number, place)) for place, each in enumerate(windows, 1)])
            sentences += len(windows)
            if sentences >= _SENTENCES_AT_ONCE:
                yield from self._translate(pending, progress)
                pending, sentences = [], 0
        yield from self._translate(pending, progress)

    def translate_last(
        self, passages: Iterable[Passage | Sequence[str]], target_contexts: Iterable[Sequence[str]] | None = None
    ) -> list[str]:
        """Translate each passage's last sentence. The arguments are as in `score_last`."""
        groups = self._last_examples(passages, target_contexts, None)
        return [text for examples in groups for texts in self._translate([examples]) for text in texts]

    def score_last(
        self,
        passages: Iterable[Passage | Sequence[str]],
        target_contexts: Iterable[Sequence[str]] | None,
        candidates: Iterable[Sequence[str]],
    ) -> list[list[float]]:
        """Each candidate's negative log-probability as the translation of its passage's last sentence.

        Scores are natural logarithms summed over pieces, EOS included; lower is better. A passage's `target_contexts`
        are the translations of its nearest earlier sentences, oldest first. Those that are missing are translated
        one by one, without context. A CADec's draft is its base's translation, and never sees a candidate.
        """
        scores = []
        for examples in self._last_examples(passages, target_contexts, candidates):
            with repairs.bf16_autocast(self._decoding.models[0], self._bf16):
                scores += [[-total for total in sums] for sums in self._decoding.log_probabilities(examples)]
        return scores

    def _translate(
        self, documents: Sequence[Sequence[Example]], progress: Progress | None = None
    ) -> Iterator[list[str]]:
        examples = [example for document in documents for example in document if len(example.sentence) > 1]
        with repairs.bf16_autocast(self._decoding.models[0], self._bf16):
            translations = best_ids(self._decoding.translate(examples, progress))
        for document in documents:
            yield [self._state.vocabulary.decode(translations.get(example.id, ())) for example in document]

    def _last_examples(
        self,
        passages: Iterable[Passage | Sequence[str]],
        target_contexts: Iterable[Sequence[str]] | None,
        candidates: Iterable[Sequence[str]] | None,
    ) -> Iterator[list[Example]]:
        passages = [self._passage(each) for each in passages]
        texts = [[()] * len(passages) if each is None else list(each) for each in (target_contexts, candidates)]
        for name, given in zip(("target contexts", "lists of candidates"), texts, strict=True):
            if len(given) != len(passages):
                raise InputError(f"there are {len(passages)} passages, but {len(given)} {name}")
            if any(isinstance(each, str) for each in given):
                raise TypeError(f"expected {name} as lists of sentences, but got a string")
        examples = []
        rows = zip(self._windows(passages, last_only=True), *texts, strict=True)
        for number, (windows, context, choices) in enumerate(rows, start=1):
            if not windows:
                raise InputError(f"passage {number} has no sentence")
            id = (MAX_CONTEXT + 1) * number  # with gaps, so that no passage continues another
            place = number, len(passages[number - 1].sentences)
            examples.append(self._example(id, windows[0], place, context or (), choices))
            if len(examples) == _SENTENCES_AT_ONCE:
                yield examples
                examples = []
        yield examples

    def _windows(self, documents: Iterable[Passage | Sequence[str]], last_only: bool) -> Iterator[list[Window]]:
        subwords, language = self._state.vocabulary.source_subwords, self.languages[0]
        return make_windows(map(self._passage, documents), subwords, self.context, self._resolver, language, last_only)

    def _passage(self, document: Passage | Sequence[str]) -> Passage:
        if isinstance(document, str):
            raise TypeError("expected a document as a list of sentences, but got a string")
        passage = document if isinstance(document, Passage) else Passage(list(document))
        if self.needs_clusters and self._resolver is None and passage.clusters is None:
            raise InputError("this model reads coreference clusters: give it a resolver, or the clusters")
        return passage

    def _example(
        self, id: int, window: Window, place: tuple[int, int], context: Sequence[str] = (), choices: Sequence[str] = ()
    ) -> Example:
        """`place` is the document and the sentence, for an error."""
        inputs, subwords = self._state.inputs, self._state.vocabulary.target_subwords
        translations, targets = (
            [np.array(subwords.encode(text).ids, dtype=np.int64) for text in texts] for texts in (context, choices)
        )
        checks = [(distance, ids, inputs.max_source_positions) for distance, ids in enumerate(window.sentences[::-1])]
        checks += [(0, ids, inputs.max_target_positions) for ids in targets]
        checks += [(distance, ids, inputs.max_target_positions) for distance, ids in enumerate(translations[::-1], 1)]
        for distance, ids, limit in checks:
            if len(ids) >= limit and distance <= self.context:
                raise SentenceTooLongError(place[0], place[1] - distance, len(ids) + 1, limit)
        return self._maker(id, window, translations, targets)


def _load_ensemble(paths: Sequence[_Path], data: _Path | None) -> tuple[CorefTranslationTask, list[Any]]:
    if not paths:
        raise InputError("name at least one checkpoint")
    prepared = None if data is None else TaskState.of_folder(PreparedFolder(data), InputOptions())
    task, models = CorefTranslationTask(CorefTranslationConfig(), prepared), []
    for checkpoint in map(Checkpoint.read, paths):
        if checkpoint.state is None:
            compatibility.check_stock_translator(checkpoint, prepared)
        task.restore(checkpoint.state)
        models.append(task.build_model(model_arguments(checkpoint.model_config), from_checkpoint=True))
        checkpoint.load_into(models[-1])
    return task, models


def _device(name: str | torch.device | None) -> torch.device:
    try:
        return torch.empty(0, device=name or ("cuda" if torch.cuda.is_available() else "cpu")).device
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"the device {str(name)!r} cannot be used: {str(error).splitlines()[0]}") from error
