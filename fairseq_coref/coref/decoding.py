"""From the scores of links to entities."""

from typing import NamedTuple

import torch
from torch import Tensor

from fairseq_coref.coref.antecedents import Links
from fairseq_coref.coref.batch import Batch
from fairseq_coref.coref.examples import Example, Featurizer
from fairseq_coref.coref.network import Ranking
from fairseq_coref.coref.spans import Spans
from fairseq_coref.documents import Document, Entity, Mention
from fairseq_coref.errors import InputError


class Chains(NamedTuple):
    """Spans in text order, each in the chain of its best antecedent."""

    places: Tensor  # (spans, 3) first, last and head word, counted over the document
    root: Tensor  # (spans) the first span of the chain
    link_probability: Tensor  # (spans) of all candidates in the same chain together; 0 for a first span
    mention_score: Tensor  # (spans)
    vectors: Tensor  # (spans, dim)


class Found(NamedTuple):
    entities: list[Entity]
    scores: dict[Mention, float]  # the probability that a mention belongs to its entity
    spans: dict[Mention, int]  # each mention's row in `Chains`


def check_finite(spans: Spans, links: Links) -> None:
    if not (spans.scores.isfinite().all() & links.scores.amax(1).isfinite().all()):
        raise InputError("the model's scores are not finite: fp16 overflowed, or its training had diverged")


def follow_links(links: Links, link_bias: float, span_roots: Tensor) -> tuple[Tensor, Tensor]:
    """Each row's root and link probability. `span_roots` is the root of every span if it links to no other."""
    rows = slice(len(span_roots) - len(links.scores), None)
    scores = torch.cat([links.scores[:, :1] - link_bias, links.scores[:, 1:]], dim=1)
    first = torch.arange(len(span_roots), device=scores.device)
    first[rows] = torch.cat([first[rows, None], links.antecedents], 1).gather(1, scores.argmax(1, keepdim=True))[:, 0]
    for _ in range(len(scores).bit_length()):  # each step doubles the distance along the links
        first = first[first]
    root = span_roots[first]
    return root[rows], (scores.softmax(1)[:, 1:] * (root[links.antecedents] == root[rows, None])).sum(1)


def chains_of(ranking: Ranking, batch: Batch, link_bias: float) -> list[Chains]:
    """Each document's chains. All but their vectors are on the CPU."""
    spans = ranking.spans
    document, position = spans.traits.document, spans.traits.position
    root, link_probability = follow_links(ranking.links, link_bias, position)
    places = torch.stack([spans.first_word, spans.last_word, spans.head_word], dim=1)
    places = places - torch.searchsorted(batch.word_document, document)[:, None]
    root = root - torch.searchsorted(document, document)
    columns = [*(column.cpu() for column in (places, root, link_probability, spans.scores)), spans.vectors]
    return [Chains(*parts) for parts in zip(*(each.split(spans.document_spans) for each in columns), strict=True)]


def find_entities(chains: Chains, example: Example, featurizer: Featurizer, least_singleton_score: float) -> Found:
    """The chains of several spans, and the lone spans whose mention score is above `least_singleton_score`."""
    is_linked = torch.bincount(chains.root, minlength=1)[chains.root] > 1
    is_root = chains.root == torch.arange(len(chains.root))
    surest = torch.zeros_like(chains.link_probability).scatter_reduce(0, chains.root, chains.link_probability, "amax")
    scores = torch.where(
        is_linked, torch.where(is_root, surest, chains.link_probability), chains.mention_score.sigmoid()
    )
    may_stand_alone = chains.mention_score > least_singleton_score
    (rows,) = (is_linked | may_stand_alone).nonzero(as_tuple=True)
    places = featurizer.document_words(example, chains.places[rows].numpy()).tolist()

    spans: dict[Mention, int] = {}
    for row, place in zip(rows.tolist(), places, strict=True):
        if min(place) >= 0:  # a featurizer may drop a span, or put two on the same words
            spans.setdefault(Mention.span(*place), row)
    by_root: dict[int, list[Mention]] = {}
    roots, alone, probabilities = chains.root.tolist(), may_stand_alone.tolist(), scores.tolist()
    for mention, row in spans.items():
        by_root.setdefault(roots[row], []).append(mention)
    entities = [Entity(sorted(chain)) for chain in by_root.values() if len(chain) > 1 or alone[spans[chain[0]]]]
    spans = {mention: spans[mention] for entity in entities for mention in entity.mentions}
    return Found(entities, {mention: probabilities[row] for mention, row in spans.items()}, spans)


def attach(document: Document, entities: list[Entity]) -> Document:
    """The document with its predicted entities. A dependency tree knows their heads better than the attention does."""
    predicted = document.with_entities(entities)
    return predicted if document.parents is None else predicted.without_heads()
