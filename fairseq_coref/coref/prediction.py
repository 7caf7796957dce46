"""Running a trained network on documents: short ones in batches, and long ones in windows."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor

from fairseq_coref.coref.batch import Batch, collate
from fairseq_coref.coref.decoding import (
    Chains,
    Evidence,
    attach,
    chains_of,
    check_finite,
    find_entities,
    gather_evidence,
)
from fairseq_coref.coref.examples import Example, Featurizer, marked_mentions
from fairseq_coref.coref.network import SpanRanker
from fairseq_coref.coref.windows import resolve_in_windows
from fairseq_coref.documents import Document, Entity, Mention
from fairseq_coref.errors import InputError

WINDOW_WORDS = 5000
_CPU_BATCH_SUBWORDS = 8192  # enough segments to sort into groups with little padding
_CPU_GROUP_SUBWORDS = 2048  # in a call of the encoder; more would leave the cache
_ACCELERATOR_BATCH_SUBWORDS = 16384


@dataclass(frozen=True)
class Options:
    singletons: bool = False  # give entities of one mention
    given_mentions: bool = False  # cluster the documents' own mentions, and keep them all
    max_tokens: int | None = None  # subwords in a batch; by default, what suits the device
    link_bias: float | None = None  # by default the model's own
    window_words: int = WINDOW_WORDS  # a longer document is resolved in windows of at most this size
    link_windows: bool = True  # if false, no entity crosses from one window to another
    guidelines: str | None = None  # to follow, among those that the model has besides its default ones
    vectors: bool = False  # give each mention's vector too

    def __post_init__(self) -> None:
        if self.max_tokens is not None and self.max_tokens < 1:
            raise InputError(f"a batch needs 1 or more tokens, not {self.max_tokens}")
        if self.window_words < 1:
            raise InputError(f"a window needs 1 or more words, not {self.window_words}")
        if not math.isfinite(self.link_bias or 0):
            raise InputError(f"the link bias must be a finite number, not {self.link_bias}")


class Prediction(NamedTuple):
    document: Document  # with the predicted entities
    evidence: Evidence
    vectors: dict[Mention, Tensor]  # fp32 on the CPU; empty unless asked for


class Predictor:
    def __init__(self, network: SpanRanker, featurizer: Featurizer, device: torch.device) -> None:
        """`network` is on `device`, in evaluation mode."""
        self.network, self.featurizer, self.device = network, featurizer, device

    def predict(self, documents: Iterable[Document], options: Options) -> Iterator[Prediction]:
        """The documents in order, read a batch at a time. A long one is read after those before it are given."""
        waiting: list[tuple[Document, Example]] = []
        subwords, max_subwords = 0, self._max_subwords(options)
        for document in documents:
            is_long = len(document.words) > options.window_words
            example = None if is_long else self._featurize(document, options)
            size = math.inf if example is None else len(example.subword_ids) + 1
            if waiting and subwords + size > max_subwords:
                yield from self._predict_batch(waiting, options)
                waiting, subwords = [], 0
            if example is None:
                yield self._predict_long(document, options)
            else:
                waiting.append((document, example))
                subwords += int(size)
        yield from self._predict_batch(waiting, options)

    def _featurize(self, document: Document, options: Options) -> Example:
        names = [None, *self.network.cfg.guideline_names]
        if options.guidelines not in names:
            known = self.network.cfg.guidelines or "only its default ones"
            raise InputError(f"the model knows no guidelines {options.guidelines!r}; it has {known}")
        return replace(self.featurizer(document), guidelines=names.index(options.guidelines))

    def _predict_batch(self, pairs: list[tuple[Document, Example]], options: Options) -> Iterator[Prediction]:
        examples = [example for _, example in pairs if _has_spans(example, options)]
        chains = iter(self._chain_batch(examples, options) if examples else [])
        for document, example in pairs:
            yield self._conclude(document, example, next(chains) if _has_spans(example, options) else None, options)

    @torch.inference_mode()
    def _chain_batch(self, examples: list[Example], options: Options) -> list[Chains]:
        batch = self._collate(examples, options)
        ranking = self.network(batch, options.given_mentions)
        check_finite(ranking.spans, ranking.links)
        return chains_of(ranking, batch, self._link_bias(options))

    @torch.inference_mode()
    def _predict_long(self, document: Document, options: Options) -> Prediction:
        example, chains = self._featurize(document, options), None
        if _has_spans(example, options):
            chains = resolve_in_windows(
                self.network,
                example,
                lambda window: self._collate([window], options),
                options.window_words,
                options.given_mentions,
                self._link_bias(options),
                options.link_windows,
            )
        return self._conclude(document, example, chains, options)

    def _conclude(self, document: Document, example: Example, chains: Chains | None, options: Options) -> Prediction:
        if chains is None:
            return Prediction(document.with_entities([]), Evidence({}, {}, {}), {})
        least_score = -math.inf if options.given_mentions else 0 if options.singletons else math.inf
        entities, spans = find_entities(chains, example, self.featurizer, least_score)
        if options.given_mentions:  # with their heads and gaps, they replace the spans that stood for them
            given = {Mention((span,)): mention for span, _, mention in marked_mentions(document)}
            spans = {given[span]: row for span, row in spans.items()}
            predicted = document.with_entities([Entity(sorted(given[span] for span in e.mentions)) for e in entities])
        else:
            predicted = attach(document, entities)
        vectors = {}
        if options.vectors:
            vectors = dict(zip(spans, chains.vectors[list(spans.values())].float().cpu(), strict=True))
        return Prediction(predicted, gather_evidence(chains, spans, example, self.featurizer), vectors)

    def _collate(self, examples: list[Example], options: Options) -> Batch:
        group_subwords = self._max_subwords(options)
        if self.device.type == "cpu":
            group_subwords = min(group_subwords, _CPU_GROUP_SUBWORDS)
        return collate(examples, self.featurizer, group_subwords).to(self.device)

    def _max_subwords(self, options: Options) -> int:
        return options.max_tokens or (_CPU_BATCH_SUBWORDS if self.device.type == "cpu" else _ACCELERATOR_BATCH_SUBWORDS)

    def _link_bias(self, options: Options) -> float:
        return self.network.cfg.link_bias if options.link_bias is None else options.link_bias


def _has_spans(example: Example, options: Options) -> bool:
    return bool(len(example.mentions) if options.given_mentions else example.num_words)
