"""What a model reads: from a window of sentences and clusters to an example, in training and in use alike."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fairseq_coref.augment import Window, annotate, cluster_labels
from fairseq_coref.languages import Language, translator_source
from fairseq_coref.translation.options import InputOptions
from fairseq_coref.translation.vocabulary import Vocabulary

log = logging.getLogger(__name__)

Ids = NDArray[np.int64]
Labels = NDArray[np.bool_]  # (subwords, label_dim)

_NOTHING = np.empty(0, dtype=np.int64)  # the translation of a blank sentence


class Mentions(NamedTuple):
    """The mentions of a sentence that have an antecedent, with the resolver's vectors (Hetzer 2022, 7.2)."""

    spans: NDArray[np.int64]  # (mentions, 2): the start and stop subword of each one's head
    vectors: NDArray[np.float16]  # (mentions, 2 * dim): its nearest antecedent, then the mean of all earlier mentions

    def shifted(self, subwords: int) -> Mentions:
        return Mentions(self.spans + subwords, self.vectors)


def antecedent_vectors(window: Window, sentence: int, dim: int, language: Language) -> Mentions:
    """A pronoun is the nearest antecedent only if all are pronouns: it would not tell a noun's gender."""
    spans, vectors = [], []
    for cluster in window.clusters:
        for place, mention in enumerate(cluster):
            if place and mention.sentence == sentence:
                earlier = cluster[:place]
                nearest = next((each for each in reversed(earlier) if not language.is_pronoun(each.text)), earlier[-1])
                mean = np.mean([window.vector(other) for other in earlier], axis=0, dtype=np.float32)
                spans.append((mention.head_start_subword, mention.head_stop_subword))
                vectors.append(np.concatenate([window.vector(nearest), mean]))
    return Mentions(np.array(spans, np.int64).reshape(-1, 2), np.array(vectors, np.float16).reshape(-1, 2 * dim))


@dataclass(frozen=True, eq=False, slots=True)
class SourceInput:
    """One sentence as the encoder gets it."""

    ids: Ids  # annotated, with EOS
    labels: Labels | None = None
    mentions: Mentions | None = None
    context_subwords: int = 0  # in a concatenation, those before the current sentence


@dataclass(frozen=True, eq=False, slots=True)
class SentenceExample:
    """A sentence to translate. Ids end in EOS, and context is oldest first."""

    id: int  # the next sentence of a document has the next id
    sentence: Ids  # without annotation
    source: SourceInput
    source_context: tuple[SourceInput, ...] = ()
    target_context: tuple[Ids | None, ...] = ()  # None: the model has to translate that sentence itself
    targets: tuple[Ids, ...] = ()  # the reference, or the candidates to score
    prefix: Ids | None = None  # the translation must start with these
    room: int = 1  # a factor on the length cap

    def blind(self, own_context: bool) -> SentenceExample:
        """Without the reference; with `own_context`, also without those of the earlier sentences."""
        context = (None,) * len(self.target_context) if own_context else self.target_context
        return replace(self, target_context=context, targets=())

    def with_context(self, sentences: int) -> SentenceExample:
        """The same example with only the nearest `sentences` of its context."""
        dropped = max(0, len(self.source_context) - sentences)
        return replace(self, source_context=self.source_context[dropped:], target_context=self.target_context[dropped:])


class ExampleMaker:
    """Annotates and labels. Labels come in the order of first mention; the models permute them in training."""

    def __init__(self, options: InputOptions, vocabulary: Vocabulary, source_language: str) -> None:
        self.options, self.vocabulary, self._language = options, vocabulary, translator_source(source_language)
        self._eos = np.array([vocabulary.eos])
        self._annotation = options.annotation
        tells_pronouns = options.vector_dim or (self._annotation and self._annotation.drop_pronouns)
        if tells_pronouns and not self._language.replaceable:
            log.warning("no pronouns are known for the language %r, so every mention counts as a noun", source_language)
        if self._annotation is not None:
            room = options.max_source_positions - 1
            self._annotation = replace(self._annotation, max_pieces=min(self._annotation.max_pieces or room, room))

    def __call__(
        self, id: int, window: Window, translations: Sequence[Ids | None] = (), targets: Sequence[Ids] = ()
    ) -> SentenceExample:
        """`translations` are those of the nearest earlier sentences, oldest first. Nothing here has EOS yet."""
        *context, source = self.sources(window)
        known = [*[None] * len(context), *translations][len(translations) :] if self.options.target_context else []
        known = [_NOTHING if ids is None and len(context[n].ids) == 1 else ids for n, ids in enumerate(known)]
        return SentenceExample(
            id=id,
            sentence=self._ended(window.sentences[-1]),
            source=source,
            source_context=tuple(context),
            target_context=tuple(None if ids is None else self._ended(ids) for ids in known),
            targets=tuple(map(self._ended, targets)),
        )

    def sources(self, window: Window) -> list[SourceInput]:
        """The sentences that the model reads, the current one last."""
        options, read = self.options, self.annotated(window)
        sources = [SourceInput(self._ended(ids)) for ids in read.sentences]
        if options.has_labels:
            eos_label = np.zeros((1, options.label_dim), dtype=np.bool_)
            labels = (np.concatenate([own, eos_label]) for own in cluster_labels(read, options.label_dim))
            sources = [replace(source, labels=own) for source, own in zip(sources, labels, strict=True)]
        if options.vector_dim:
            window = window.narrowed(options.context)
            sources = [
                replace(source, mentions=antecedent_vectors(window, sentence, options.vector_dim, self._language))
                for sentence, source in enumerate(sources, start=len(window.sentences) - len(sources))
            ]
        return sources

    def annotated(self, window: Window) -> Window:
        """The window as far as the model reads it. A sentence alone keeps only the clusters that it mentions twice."""
        window = window.narrowed(self.options.context)
        read = self._sentences_read(window)
        if self._annotation is None or not window.clusters:
            return window.narrowed(read)
        if self.options.annotate_current_only:
            current = annotate(window, self.vocabulary.markers, self._annotation, self._language, sentence_level=True)
            return Window((*window.narrowed(read).sentences[:-1], *current.sentences))
        whole = annotate(window, self.vocabulary.markers, self._annotation, self._language, sentence_level=not read)
        return whole.narrowed(read)

    def _sentences_read(self, window: Window) -> int:
        """How many earlier sentences reach the model whole."""
        options, last = self.options, len(window.sentences) - 1
        if options.concatenate_linked_only and not any(cluster[-1].sentence == last for cluster in window.clusters):
            return 0
        if options.concatenate_max_pieces is None:
            return options.source_context
        totals = np.cumsum([len(ids) for ids in reversed(window.sentences)])[1:]
        return min(options.source_context, int((totals <= options.concatenate_max_pieces).sum()))

    def _ended(self, ids: Ids) -> Ids:
        return np.concatenate([ids, self._eos])
