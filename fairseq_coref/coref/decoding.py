"""From the scores of links to entities and to the candidates of words.

What is done for each document is done in NumPy, whose calls cost a short text far less than torch's.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from fairseq_coref.coref.antecedents import Links
from fairseq_coref.coref.batch import Batch
from fairseq_coref.coref.examples import Example, Featurizer
from fairseq_coref.coref.network import Ranking
from fairseq_coref.coref.spans import Spans
from fairseq_coref.coref.subwords import Indices
from fairseq_coref.coref.zero_codes import zero_of
from fairseq_coref.documents import Document, Entity, Mention
from fairseq_coref.documents.zeros import add_zeros
from fairseq_coref.errors import InputError

_EVIDENCE_LINKS = 8  # of a mention; the others hold next to none of its probability
_ASIDE_MARKS = frozenset("([,")

Found = tuple[list[Entity], dict[Mention, int]]  # with each mention's row in `Chains`


class Chains(NamedTuple):
    """Spans in text order, each in the chain of its best antecedent."""

    root: Tensor  # (spans) the first span of its chain
    antecedents: Tensor  # (spans, antecedents) the spans that it was scored against
    link_scores: Tensor  # (spans, antecedents) without the link bias; minus infinity where there are too few
    places: Tensor  # (spans, 5) first, last and head word, and those around a gap (else the first), in the document
    zero: Tensor  # (spans) as in `Traits`
    mention_score: Tensor  # (spans)
    vectors: Tensor  # (spans, dim)

    def to_cpu(self) -> Chains:
        """All but the vectors, which are large and seldom needed."""
        wide = self._replace(mention_score=self.mention_score.float())
        return Chains(*(column.detach().cpu() for column in wide[:-1]), self.vectors)  # type: ignore[call-arg]

    def probabilities(self, rows: list[int] | Indices, link_bias: float) -> NDArray[np.float64]:
        """(rows, 1 + antecedents) of having no antecedent, and then of each link."""
        scores = np.hstack([np.full((len(rows), 1), -link_bias, np.float64), self.link_scores.numpy()[rows]])
        shares = np.exp(scores - scores.max(1, keepdims=True))
        return shares / shares.sum(1, keepdims=True)


class Evidence(NamedTuple):
    """Why a document's entities are what they are."""

    links: dict[Mention, dict[Mention, float]]  # each mention's probabilities of earlier ones in its entity, best first
    mention_logits: dict[Mention, float]
    anaphor_logits: dict[int, float]  # by word, for every span of one word that survived pruning


class Candidates(NamedTuple):
    """What one word may refer to, whatever entity it is in. The probabilities sum to 1."""

    antecedents: dict[Mention, float]  # every span that it was scored against, likeliest first
    no_antecedent: float  # 1 for a word that did not survive pruning


def check_finite(spans: Spans, links: Links) -> None:
    if not (spans.scores.isfinite().all() & links.scores.amax(1).isfinite().all()):
        raise InputError("the model's scores are not finite: fp16 overflowed, or its training had diverged")


def follow_links(spans: Spans, links: Links, link_bias: float, span_roots: Tensor) -> Chains:
    """The chains of those last `spans` that `links` has a row for. `span_roots` holds for spans without a link."""
    rows = slice(len(span_roots) - len(links.scores), None)
    best = torch.cat([links.scores[:, :1] - link_bias, links.scores[:, 1:]], dim=1).argmax(1, keepdim=True)
    first = torch.arange(len(span_roots), device=best.device)
    first[rows] = torch.cat([first[rows, None], links.antecedents], 1).gather(1, best)[:, 0]
    for _ in range(len(best).bit_length()):  # each step doubles the distance along the links
        first = first[first]
    gap = spans.first_word + spans.traits.before_gap, spans.first_word + spans.traits.after_gap
    places = torch.stack([spans.first_word, spans.last_word, spans.head_word, *gap], dim=1)[rows]
    root, antecedents = span_roots[first[rows]], spans.traits.position[links.antecedents] * links.is_real
    zero = spans.traits.zero[rows]
    return Chains(root, antecedents, links.scores[:, 1:], places, zero, spans.scores[rows], spans.vectors[rows])


def chains_of(ranking: Ranking, batch: Batch, link_bias: float) -> list[Chains]:
    """Each document's chains, on the CPU."""
    spans, document = ranking.spans, ranking.spans.traits.document
    chains = follow_links(spans, ranking.links, link_bias, spans.traits.position)
    first_span, first_word = torch.searchsorted(document, document), torch.searchsorted(batch.word_document, document)
    columns = chains._replace(
        root=chains.root - first_span,
        antecedents=(chains.antecedents - first_span[:, None]).clamp(min=0),
        places=chains.places - first_word[:, None],
    ).to_cpu()
    return [Chains(*parts) for parts in zip(*(each.split(spans.document_spans) for each in columns), strict=True)]


def locate(chains: Chains, document: Document, example: Example, featurizer: Featurizer) -> tuple[Document, Indices]:
    """The document with an empty node for each zero that was found, and the places (spans, 5) as words of it."""
    places, codes = featurizer.document_words(example, chains.places.numpy()), chains.zero.numpy()
    is_zero, zero_words = codes > 0, example.zeros[:, 4]
    if not is_zero.any():
        return document, places
    if example.seeks_zeros:
        parents = places[is_zero, 0]
        starts = np.array(document.sentence_starts)[example.word_sentence[parents]]
        zeros = list(map(zero_of, codes[is_zero].tolist(), parents.tolist(), starts.tolist()))
        document, moved, added = add_zeros(document, zeros)
        places, zero_words = np.array(moved)[places], np.array(added)
    return document, np.insert(places[~is_zero], np.cumsum(~is_zero)[is_zero], zero_words[:, None], axis=0)


def _mention_at(first: int, last: int, head: int, before_gap: int, after_gap: int) -> Mention:
    return Mention(((first, before_gap), (after_gap, last)) if before_gap < after_gap else ((first, last),), head)


def find_entities(chains: Chains, places: Indices, least_singleton_score: float) -> Found:
    """The chains of several spans, and the lone spans whose mention score is above `least_singleton_score`."""
    root, may_stand_alone = chains.root.numpy(), chains.mention_score.numpy() > least_singleton_score
    (rows,) = ((np.bincount(root, minlength=1)[root] > 1) | may_stand_alone).nonzero()
    spans: dict[Mention, int] = {}
    for row, place in zip(rows.tolist(), places[rows].tolist(), strict=True):
        if min(place) >= 0:  # a featurizer may drop a span, or put two on the same words
            spans.setdefault(_mention_at(*place), row)
    by_root: dict[int, list[Mention]] = {}
    roots, alone = root.tolist(), may_stand_alone.tolist()
    for mention, row in spans.items():
        by_root.setdefault(roots[row], []).append(mention)
    entities = [Entity(sorted(chain)) for chain in by_root.values() if len(chain) > 1 or alone[spans[chain[0]]]]
    return entities, {mention: spans[mention] for entity in entities for mention in entity.mentions}


def gather_evidence(
    chains: Chains, places: Indices, spans: dict[Mention, int], link_bias: float, words: Sequence[str]
) -> Evidence:
    """`places` are those of `chains` among the document's `words`, and `spans` gives each mention's row."""
    root, antecedents, scores = chains.root.numpy(), chains.antecedents.numpy(), chains.link_scores.numpy()
    is_word = (places[:, 0] == places[:, 1]) & (places[:, 0] >= 0)
    by_word = dict(zip(places[is_word, 0].tolist(), np.logaddexp.reduce(scores[is_word], 1).tolist(), strict=True))
    if not spans:
        return Evidence({}, {}, by_word)
    rows, mention_of = np.array(list(spans.values())), {row: mention for mention, row in spans.items()}
    meant = _meant_spans(places, rows, words)[antecedents[rows]]
    is_in_chain = (root[meant] == root[rows, None]) & (meant < rows[:, None])
    in_chain = chains.probabilities(rows, link_bias)[:, 1:] * is_in_chain
    best = np.arange(len(rows))[:, None], (-in_chain).argsort(1)[:, :_EVIDENCE_LINKS]
    links: dict[Mention, dict[Mention, float]] = {}
    for mention, others, shares in zip(spans, meant[best].tolist(), in_chain[best].tolist(), strict=True):
        own = links[mention] = {}
        for row, share in zip(others, shares, strict=True):
            if share and (other := mention_of.get(row)):
                own[other] = own.get(other, 0.0) + share
    return Evidence(links, dict(zip(spans, chains.mention_score.numpy()[rows].tolist(), strict=True)), by_word)


def _meant_spans(places: Indices, mention_rows: Indices, words: Sequence[str]) -> Indices:
    """Each span's own row, or that of a mention which is the same up to a bracket or a comma.

    The network cannot tell whether "Lyon" or "Lyon (Liyon)" is the mention, and splits a link between the two.
    """
    asides = np.array([*(index for index, word in enumerate(words) if word in _ASIDE_MARKS), len(words)])
    last_before = asides[asides.searchsorted(places[:, 0], side="right")] - 1
    stems = (places[:, 0] * len(words) + np.minimum(places[:, 1], last_before)).tolist()
    row_of = {stems[row]: row for row in mention_rows.tolist()}
    meant = np.array([row_of.get(stem, row) for row, stem in enumerate(stems)])
    meant[mention_rows] = mention_rows
    return meant


def gather_candidates(
    chains: Chains, places: Indices, words: Iterable[int], link_bias: float
) -> tuple[dict[int, Candidates], dict[Mention, int]]:
    """The candidates of those `words` that survived pruning, and the row of every span that these involve."""
    bounds, wanted = places.tolist(), set(words)
    word_rows: dict[int, int] = {}
    for row, (first, last, *_) in enumerate(bounds):
        if first == last and first in wanted:
            word_rows.setdefault(first, row)
    rows, found = list(word_rows.values()), {}
    spans = {_mention_at(*bounds[row]): row for row in rows}
    shortlists, probabilities = chains.antecedents[rows].tolist(), chains.probabilities(rows, link_bias).tolist()
    for word, others, (of_none, *of_links) in zip(word_rows, shortlists, probabilities, strict=True):
        shares: Counter[Mention] = Counter()
        for row, share in zip(others, of_links, strict=True):
            if min(bounds[row]) < 0:  # a featurizer may drop a span, or put two on the same words
                of_none += share
            elif share:
                spans.setdefault(mention := _mention_at(*bounds[row]), row)
                shares[mention] += share
        found[word] = Candidates(dict(shares.most_common()), of_none)
    return found, spans


def attach(document: Document, entities: list[Entity]) -> Document:
    """The document with its predicted entities. A dependency tree knows their heads better than the attention does."""
    predicted = document.with_entities(entities)
    return predicted if document.parents is None else predicted.without_heads()
