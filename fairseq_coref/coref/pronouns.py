"""What a translator wants of a resolver beyond entities: each pronoun's candidates, and vectors of mentions."""

import copy
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from fairseq_coref.coref.batch import collate
from fairseq_coref.coref.decoding import check_finite
from fairseq_coref.coref.examples import Example
from fairseq_coref.coref.prediction import Options, Predictor
from fairseq_coref.documents import Document, Mention

_LEAST_SPANS_PER_WORD = 0.4  # an antecedent that nothing else refers to is a weak mention, and must survive pruning
_WINDOWS_AT_ONCE = {"cpu": 32}
_ACCELERATOR_WINDOWS_AT_ONCE = 256
_GROUP_SUBWORDS = 4096


class Findings(NamedTuple):
    document: Document
    candidates: dict[Mention, dict[Mention, float]]  # for each pronoun, the score of its link to each earlier span
    vectors: dict[Mention, NDArray[np.float16]]


def resolve_for_translation(
    predictor: Predictor, documents: Iterable[Document], pronouns: Collection[str], vectors: bool
) -> Iterator[Findings]:
    """For short documents: the candidates of every word in `pronouns`, or without any, the predicted entities."""
    if not pronouns:
        for found in predictor.predict(documents, Options(vectors=vectors)):
            yield Findings(found.document, {}, {each: row.half().numpy() for each, row in found.vectors.items()})
        return
    stream = iter(documents)
    while batch := list(islice(stream, _WINDOWS_AT_ONCE.get(predictor.device.type, _ACCELERATOR_WINDOWS_AT_ONCE))):
        yield from _rank(predictor, batch, pronouns, vectors)


@torch.inference_mode()
def _rank(predictor: Predictor, documents: list[Document], pronouns: Collection[str], vectors: bool) -> list[Findings]:
    network, featurizer = predictor.network, predictor.featurizer
    examples: list[Example] = [featurizer(document) for document in documents]
    batch = collate(examples, featurizer, _GROUP_SUBWORDS).to(predictor.device)
    proposer = copy.copy(network.proposer)  # shares the weights
    proposer.cfg = replace(proposer.cfg, spans_per_word=max(proposer.cfg.spans_per_word, _LEAST_SPANS_PER_WORD))
    spans, _ = proposer(network.encoder(batch), batch)
    links = network.linker(spans)
    check_finite(spans, links)

    places = torch.stack([spans.first_word, spans.last_word, spans.head_word], dim=1).cpu().numpy()
    antecedents, scores = links.antecedents.cpu().numpy(), links.scores[:, 1:].cpu().numpy()
    span_vectors = spans.vectors.half().cpu().numpy() if vectors else None
    findings, first_span, first_word = [], 0, 0
    for document, example, count in zip(documents, examples, spans.document_spans, strict=True):
        own = featurizer.document_words(example, places[first_span : first_span + count] - first_word).tolist()
        mentions = {row: Mention.span(*place) for row, place in enumerate(own, first_span) if min(place) >= 0}
        candidates = {
            mention: {
                mentions[other]: score
                for other, score in zip(antecedents[row].tolist(), scores[row].tolist(), strict=True)
                if other in mentions and score > -np.inf
            }
            for row, mention in mentions.items()
            if mention.first_word == mention.last_word and document.words[mention.first_word].lower() in pronouns
        }
        kept = {} if span_vectors is None else {mention: span_vectors[row] for row, mention in mentions.items()}
        findings.append(Findings(document, candidates, kept))
        first_span, first_word = first_span + count, first_word + example.num_words
    return findings
