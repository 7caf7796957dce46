"""Running a loaded translator on sentences."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from fairseq_coref.augment import Window
from fairseq_coref.augment.subwords.masking import Masked
from fairseq_coref.errors import InputError, SentenceTooLongError
from fairseq_coref.translation.backends.base import Backend
from fairseq_coref.translation.decoding import Progress
from fairseq_coref.translation.examples import ExampleMaker, Ids, SentenceExample
from fairseq_coref.translation.mending import Draft, Mender, Translation
from fairseq_coref.translation.spec import TranslatorSpec

_MORE_ROOM = 4  # times the length cap, for a second try


class Engine:
    """Threads may share one."""

    def __init__(self, spec: TranslatorSpec, backend: Backend) -> None:
        self.spec, self.backend = spec, backend
        self._maker = ExampleMaker(spec.inputs, spec.vocabulary, spec.languages[0])

    def greedy(self) -> "Engine":
        """The same models with a beam of one."""
        return Engine(self.spec, self.backend.greedy())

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
        mend = Mender(self.spec.masker, self.spec.speller, self.spec.languages, self._drafts_alone)
        return mend(texts, self._drafts(examples, progress))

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
        targets = (tuple(self._target_ids(text)[: limit - 1] for text in own) for own in starts)
        examples = [replace(each, targets=own) for each, own in zip(examples, targets, strict=True)]
        return self.backend.log_probabilities(examples)

    def fits(self, text: str) -> bool:
        return len(self.spec.masker.encode(text).ids) < self.spec.inputs.max_source_positions

    def _drafts(self, examples: Sequence[SentenceExample], progress: Progress | None = None) -> list[Draft]:
        readable = [example for example in examples if len(example.sentence) > 1]
        drafts = {}
        for each, (ids, is_cut) in zip(readable, self.backend.translate(readable, progress), strict=True):
            had_context = bool(each.source_context) or len(each.source.ids) > len(each.sentence)
            drafts[each.id] = Draft(ids, len(each.sentence) - 1, is_cut, had_context)
        return [drafts.get(example.id, Draft((), 0)) for example in examples]

    def _drafts_alone(self, sentences: Sequence[Masked], has_more_room: bool) -> list[Draft]:
        room = _MORE_ROOM if has_more_room else 1
        return self._drafts([replace(example, room=room) for example in self._alone(sentences)])

    def _alone(self, sentences: Iterable[Masked]) -> list[SentenceExample]:
        encoded = (each.encode(self.spec.vocabulary.source_tokenizer).ids for each in sentences)
        return [self._maker(id, Window((np.array(ids, dtype=np.int64),))) for id, ids in enumerate(encoded)]

    def _target_ids(self, text: str) -> Ids:
        return np.array(self.spec.vocabulary.target_tokenizer.encode(text).ids, dtype=np.int64)
