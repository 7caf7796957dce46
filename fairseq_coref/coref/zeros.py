"""Finding dropped pronouns, and making spans of them.

The encoder reads the words of the text alone. A zero is known by its parent word and its relation, and its span is
that word's, shifted by a vector for the relation. So one pass finds zeros and links them.
"""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn

from fairseq_coref.coref.batch import Batch
from fairseq_coref.coref.config import NetworkConfig
from fairseq_coref.coref.encoder import Words
from fairseq_coref.coref.layers import take
from fairseq_coref.coref.spans import SpanProposer, Spans, merged, with_entities
from fairseq_coref.coref.zero_codes import PLACES, RELATIONS, UNKNOWN, zero_code

_HIDDEN_DIM = 128
_NEARER, _SUBJECT = 0.5, 1.0  # log odds for each word, and for the first relation; they decide for an untrained finder


class ZeroLogits(NamedTuple):
    relations: Tensor  # (words, relations) that the word has such a zero
    places: Tensor  # (words, places) where its zeros stand

    @torch.no_grad()
    def completed(self, batch: Batch) -> Tensor:
        """`batch.zeros`, in which one that states no dependency has the likeliest.

        Its parent is the next word or a later one of its sentence, but none beyond that of the next zero.
        """
        parent, relation, place, entity = batch.zeros.unbind(1)
        steps = torch.arange(PLACES - 1, device=parent.device)
        last = torch.minimum(parent + batch.words_left[parent] - 1, torch.cat([parent[1:], parent[-1:] + PLACES]))
        words = torch.minimum(parent[:, None] + steps, last[:, None])  # (zeros, steps)
        by_place = self.places[words].log_softmax(2).diagonal(dim1=1, dim2=2) - _NEARER * steps
        scores = self.relations[words] + by_place.masked_fill(parent[:, None] + steps > words, -torch.inf)[..., None]
        scores[..., 0] += _SUBJECT
        best = scores.flatten(1).argmax(1)
        step = best // len(RELATIONS)
        likeliest = torch.stack([parent + step, best % len(RELATIONS), place + step, entity], dim=1)
        return torch.where((relation == UNKNOWN)[:, None], likeliest, batch.zeros)


class ZeroFinder(nn.Module):
    def __init__(self, word_dim: int, span_dim: int, cfg: NetworkConfig) -> None:
        super().__init__()
        self.hidden = nn.Linear(2 * word_dim, _HIDDEN_DIM)
        self.relations, self.places = nn.Linear(_HIDDEN_DIM, len(RELATIONS)), nn.Linear(_HIDDEN_DIM, PLACES)
        nn.init.constant_(self.relations.bias, -5.0)
        self.shift = nn.Parameter(0.15 * torch.randn(span_dim))
        self.relation_shift = nn.Parameter(torch.zeros(len(RELATIONS), span_dim))  # an unseen one is a plain zero
        self.dropout = nn.Dropout(cfg.dropout)

    def forward(self, words: Words) -> ZeroLogits:
        hidden = self.dropout(self.hidden(self.dropout(torch.cat([words.starts, words.ends], dim=1))).relu())
        return ZeroLogits(self.relations(hidden).float(), self.places(hidden).float())

    def add_to(self, spans: Spans, proposer: SpanProposer, words: Words, batch: Batch) -> Spans:
        """`spans` with the documents' own zeros, and with those that are found where a document states none."""
        logits = self(words)
        zeros, counts = logits.completed(batch), batch.document_zeros
        if batch.word_may_have_zeros is not None:
            zeros = torch.cat([zeros, self._find(logits, batch.word_may_have_zeros)])
            counts = batch.count_by_document(batch.word_document[zeros[:, 0]]).tolist()
        parent, relation, place, entity = zeros.unbind(1)
        plain, _ = proposer.embed(words, parent, parent)
        vectors = plain + (self.shift + take(self.relation_shift, relation)).to(plain.dtype)
        own = Spans.of((parent, parent, parent), vectors, proposer.score(vectors, parent, parent), counts, batch)
        traits = own.traits._replace(width=torch.zeros_like(parent), zero=zero_code(relation, place))
        overt = with_entities(spans, batch, proposer.cfg.max_span_words)
        order = torch.cat([parent, spans.first_word])  # a zero comes just before the spans that begin with its parent
        return merged(own._replace(traits=traits, entities=entity), overt, order)

    def _find(self, logits: ZeroLogits, is_open: Tensor) -> Tensor:
        parent, relation = ((logits.relations > 0) & is_open[:, None]).nonzero(as_tuple=True)
        return torch.stack([parent, relation, logits.places[parent].argmax(1), torch.zeros_like(parent)], dim=1)
