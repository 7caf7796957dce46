"""Running a loaded translator on sentences."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from fairseq_coref.augment import Window
from fairseq_coref.augment.subwords.masking import Masked
from fairseq_coref.devices import bf16_autocast
from fairseq_coref.errors import InputError, SentenceTooLongError
from fairseq_coref.translation.architectures import architecture_of
from fairseq_coref.translation.decoding import Decoding, Progress, best_ids
from fairseq_coref.translation.examples import ExampleMaker, Ids, SentenceExample
from fairseq_coref.translation.loading import build_decoding
from fairseq_coref.translation.mending import Draft, Mender, Translation
from fairseq_coref.translation.spec import TranslatorSpec

_MAX_LENGTH = {"max_len_a": 2, "max_len_b": 20}  # in subwords: a * source + b
_MORE_ROOM = 4  # times that, for a second try


class Engine:
    """Threads may share one. `settings` go by the names of `fairseq-generate`'s flags."""

    def __init__(
        self, spec: TranslatorSpec, models: Sequence[Any], settings: dict[str, Any], max_subwords: int, bf16: bool
    ) -> None:
        self.spec, self._settings, self._bf16 = spec, settings, bf16
        self.decoding = build_decoding(
            spec, models, settings | _MAX_LENGTH, max_subwords, architecture_of(type(models[0]))
        )
        self._maker = ExampleMaker(spec.inputs, spec.vocabulary, spec.languages[0])
        self._lock = threading.RLock()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy gets a lock of its own."""
        return type(self), (self.spec, self.decoding.models, self._settings, self.decoding.max_subwords, self._bf16)

    def greedy(self) -> "Engine":
        """The same models with a beam of one."""
        engine = Engine(self.spec, self.decoding.models, {"beam": 1}, self.decoding.max_subwords, self._bf16)
        engine._lock = self._lock
        return engine

    def example(
        self, id: int, window: Window, place: tuple[int, int], context: Sequence[str] = (), choices: Sequence[str] = ()
    ) -> SentenceExample:
        """`place` is the document and the sentence, for an error."""
        inputs = self.spec.inputs
        translations, targets = ([self._target_ids(text) for text in texts] for texts in (context, choices))
        checks = [(distance, ids, inputs.max_source_positions) for distance, ids in enumerate(window.sentences[::-1])]
        checks += [(0, ids, inputs.max_target_positions) for ids in targets]
        checks += [(distance, ids, inputs.max_target_positions) for distance, ids in enumerate(translations[::-1], 1)]
        for distance, ids, limit in checks:
            if len(ids) >= limit and distance <= inputs.window_context:
                raise SentenceTooLongError(place[0], place[1] - distance, len(ids) + 1, limit)
        if inputs.vector_dim and any(len(vector) != inputs.vector_dim for vector in window.vectors.values()):
            raise InputError(
                "this model reads the mention vectors of another resolver: the one that it was trained with"
            )
        return self._maker(id, window, translations, targets)

    def translate(
        self, texts: Sequence[str], examples: Sequence[SentenceExample], progress: Progress | None = None
    ) -> list[Translation]:
        """`examples` were made of the masked `texts`."""
        return Mender(self.spec.masker, self.spec.speller, self._drafts_alone)(texts, self._drafts(examples, progress))

    def log_probabilities(self, examples: Sequence[SentenceExample]) -> list[list[float]]:
        with self._running() as decoding:
            return decoding.log_probabilities(examples)

    def translate_alone(self, texts: Sequence[str], starts: Sequence[str] | None = None) -> list[Translation]:
        """Without context. A translation begins with its start, unless it has to be made again."""
        sentences = list(map(self.spec.masker, texts))
        examples = self._alone(sentences)
        if starts is not None:
            rows = zip(examples, sentences, starts, strict=True)
            examples = [replace(each, prefix=self._target_ids(own.as_written(start))) for each, own, start in rows]
        return self.translate(texts, examples)

    def score_starts(self, texts: Sequence[str], starts: Sequence[Sequence[str]]) -> list[list[float]]:
        """The log-probability that a text's translation begins with each of its starts."""
        examples = self._alone(map(self.spec.masker, texts))
        limit = self.spec.inputs.max_target_positions
        targets = (tuple(self._target_ids(text)[:limit] for text in own) for own in starts)
        return self.log_probabilities([replace(each, targets=own) for each, own in zip(examples, targets, strict=True)])

    def fits(self, text: str) -> bool:
        return len(self.spec.masker.encode(text).ids) < self.spec.inputs.max_source_positions

    @contextmanager
    def _running(self) -> Iterator[Decoding]:
        """Threads take turns, since a search keeps its state in the generator and in hooks on the model."""
        with self._lock, bf16_autocast(self.decoding.models[0], self._bf16):
            yield self.decoding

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
        room = _MORE_ROOM if has_more_room else 1
        return self._drafts([replace(example, room=room) for example in self._alone(sentences)])

    def _alone(self, sentences: Iterable[Masked]) -> list[SentenceExample]:
        encoded = (each.encode(self.spec.vocabulary.source_tokenizer).ids for each in sentences)
        return [self._maker(id, Window((np.array(ids, dtype=np.int64),))) for id, ids in enumerate(encoded)]

    def _target_ids(self, text: str) -> Ids:
        return np.array(self.spec.vocabulary.target_tokenizer.encode(text).ids, dtype=np.int64)
