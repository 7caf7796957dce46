"""Running a trained network on documents: short ones in batches, and long ones in windows."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from fairseq_coref.coref import decoding
from fairseq_coref.coref.batch import Batch, collate
from fairseq_coref.coref.decoding import Candidates, Chains, Evidence
from fairseq_coref.coref.examples import Example, Featurizer
from fairseq_coref.coref.network import SpanRanker
from fairseq_coref.coref.options import Options
from fairseq_coref.coref.windows import resolve_in_windows
from fairseq_coref.documents import Document, Entity, Mention
from fairseq_coref.errors import InputError

_CPU_BATCH_SUBWORDS = 8192  # enough segments to sort into groups with little padding
_CPU_GROUP_SUBWORDS = 1024  # in a call of the encoder, for each thread; more would not fit the CPU's cache
_ACCELERATOR_BATCH_SUBWORDS = 16384


class Prediction(NamedTuple):
    document: Document  # with the predicted entities
    evidence: Evidence
    vectors: dict[Mention, Tensor]  # fp32 on the CPU; empty unless asked for
    candidates: Mapping[int, Candidates] = {}  # for each word that `Options.candidates_for` picked


class Predictor:
    def __init__(
        self, network: SpanRanker, featurizer: Featurizer, device: torch.device, precision: str = "fp32"
    ) -> None:
        """`network` is on `device`, in evaluation mode."""
        self.network, self.featurizer, self.device, self.precision = network, featurizer, device, precision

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
        example = replace(self.featurizer(document), guidelines=names.index(options.guidelines))
        if options.given_mentions:
            return replace(example, zeros=example.zeros[example.zeros[:, 3] > 0])
        seeks_zeros = options.zeros and self.network.cfg.predicts_zeros and not document.empty_words
        return replace(example, seeks_zeros=seeks_zeros, joins_parts=example.joins_parts and options.discontinuous)

    def _predict_batch(self, pairs: list[tuple[Document, Example]], options: Options) -> Iterator[Prediction]:
        examples = [example for _, example in pairs if _has_spans(example, options)]
        chains = iter(self._chain_batch(examples, options) if examples else [])
        for document, example in pairs:
            yield self._decode(document, example, next(chains) if _has_spans(example, options) else None, options)

    @torch.inference_mode()
    def _chain_batch(self, examples: list[Example], options: Options) -> list[Chains]:
        batch = self._collate(options, examples)
        ranking = self.network(batch, options.given_mentions, options.least_spans_per_word)
        decoding.check_finite(ranking.spans, ranking.links)
        return decoding.chains_of(ranking, batch, options.link_bias_for(self.network.cfg))

    @torch.inference_mode()
    def _predict_long(self, document: Document, options: Options) -> Prediction:
        example, chains = self._featurize(document, options), None
        if _has_spans(example, options):
            chains = resolve_in_windows(self.network, example, partial(self._collate, options), options)
        return self._decode(document, example, chains, options)

    def _decode(self, document: Document, example: Example, chains: Chains | None, options: Options) -> Prediction:
        if chains is not None:
            document, places = decoding.locate(chains, document, example, self.featurizer)
        words = options.candidates_for(document) if options.candidates_for else ()
        candidates = {word: Candidates({}, 1.0) for word in words}
        if not all(0 <= word < len(document.words) for word in candidates):
            raise InputError(f"{document.name}: candidates were asked for beyond its {len(document.words)} words")
        if chains is None:
            return Prediction(document.with_entities([]), Evidence({}, {}, {}), {}, candidates)
        least_score = -math.inf if options.given_mentions else 0 if options.singletons else math.inf
        entities, spans = decoding.find_entities(chains, places, least_score)
        if options.given_mentions:  # with their heads and gaps, they replace the spans that stood for them
            given = {Mention(ranges): mention for ranges, _, mention in self.featurizer.marked(document)}
            spans = {given[span]: row for span, row in spans.items()}
            predicted = document.with_entities([Entity(sorted(given[span] for span in e.mentions)) for e in entities])
        else:
            predicted = decoding.attach(document, entities)
        link_bias = options.link_bias_for(self.network.cfg)
        evidence = decoding.gather_evidence(chains, places, spans, link_bias, document.words)
        if candidates:
            found, candidate_spans = decoding.gather_candidates(chains, places, candidates, link_bias)
            candidates, spans = candidates | found, candidate_spans | spans
        vectors = chains.vectors[list(spans.values())].float().cpu() if options.vectors else ()
        return Prediction(predicted, evidence, dict(zip(spans, vectors, strict=options.vectors)), candidates)

    def _collate(self, options: Options, examples: list[Example]) -> Batch:
        group_subwords = self._max_subwords(options)
        if self.device.type == "cpu":
            group_subwords = min(group_subwords, _CPU_GROUP_SUBWORDS * torch.get_num_threads())
        return collate(examples, self.featurizer, group_subwords).to(self.device)

    def _max_subwords(self, options: Options) -> int:
        return options.max_tokens or (_CPU_BATCH_SUBWORDS if self.device.type == "cpu" else _ACCELERATOR_BATCH_SUBWORDS)


def _has_spans(example: Example, options: Options) -> bool:
    return bool(example.num_marked if options.given_mentions else example.num_words)
