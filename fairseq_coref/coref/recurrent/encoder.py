"""A vector for each word from fixed word vectors, its characters and any frozen layers, read by a BiLSTM."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn

from fairseq_coref.coref.batch import Batch
from fairseq_coref.coref.encoder import WordEncoder, Words, segment_groups, word_means
from fairseq_coref.coref.layers import take
from fairseq_coref.coref.recurrent.config import E2eConfig
from fairseq_coref.coref.recurrent.lexicon import Lexicon, WordTable
from fairseq_coref.coref.recurrent.lstm import HighwayLstm

FILTER_WIDTHS = (3, 4, 5)


class FixedVectors(nn.Module):
    matrix: Tensor

    def __init__(self, table: WordTable) -> None:
        super().__init__()
        self.for_lstm, self.for_head = table.for_lstm, table.for_head
        self.register_buffer("matrix", torch.zeros(table.num_rows, table.dim))


class CharacterCnn(nn.Module):
    def __init__(self, cfg: E2eConfig) -> None:
        super().__init__()
        self.embedding = nn.Embedding(256, cfg.character_dim)
        self.filters = nn.ModuleList(nn.Linear(w * cfg.character_dim, cfg.character_filters) for w in FILTER_WIDTHS)
        self.dim = len(FILTER_WIDTHS) * cfg.character_filters

    def forward(self, characters: Tensor) -> Tensor:
        embedded = self.embedding(characters.long())  # (words, characters, dim)
        responses = (
            layer(embedded.unfold(1, width, 1).flatten(2)).max(1).values
            for width, layer in zip(FILTER_WIDTHS, self.filters, strict=True)
        )
        return torch.cat(list(responses), dim=1).relu()


class LayerMix(nn.Module):
    """A learned average of layers, times a learned scale."""

    def __init__(self, num_layers: int) -> None:
        super().__init__()
        self.logits = nn.Parameter(torch.zeros(num_layers))
        self.scale = nn.Parameter(torch.ones(1))

    def forward(self, layers: Tensor) -> Tensor:
        """From (layers, words, dim) to (words, dim)."""
        return (layers.to(self.scale.dtype) * (self.scale * self.logits.softmax(0))[:, None, None]).sum(0)


class RecurrentEncoder(WordEncoder):
    """Spans start and end with the LSTM's states. Their attended heads sum word vectors and characters alone."""

    tuned_transformer = None

    def __init__(self, lexicon: Lexicon, transformer: Any, cfg: E2eConfig) -> None:
        super().__init__()
        self.transformer = transformer
        num_layers, layer_dim = lexicon.cached_layers, lexicon.cached_dim
        if transformer is not None:
            transformer.requires_grad_(False)
            num_layers, layer_dim = transformer.config.num_hidden_layers + 1, transformer.config.hidden_size
        self.vectors = nn.ModuleList(map(FixedVectors, lexicon.tables))
        self.characters = CharacterCnn(cfg)
        self.mix = LayerMix(num_layers) if num_layers else None
        lstm_vector_dim = sum(table.dim for table in lexicon.tables if table.for_lstm)
        self.lstm = HighwayLstm(lstm_vector_dim + self.characters.dim + layer_dim, cfg)
        self.dropout = nn.Dropout(cfg.word_dropout)
        self.dim = self.lstm.dim
        self.content_dim = sum(table.dim for table in lexicon.tables if table.for_head) + self.characters.dim

    def forward(self, batch: Batch) -> Words:
        inputs, characters = batch.inputs, self.characters(batch.inputs["characters"])
        tables: list[Any] = list(self.vectors)
        found = [(table, table.matrix[rows]) for table, rows in zip(tables, inputs["vector_rows"].T, strict=True)]
        for_lstm = [*(vectors for table, vectors in found if table.for_lstm), characters]
        for_head = [*(vectors for table, vectors in found if table.for_head), characters]
        if self.mix is not None:
            for_lstm.append(self.mix(self._frozen_layers(batch)))
        packed = self.lstm(self.dropout(take(torch.cat(for_lstm, 1), inputs["step_word"])), inputs["step_sentences"])
        states = take(packed, inputs["step_word"].argsort())
        return Words(states, states, self.dropout(torch.cat(for_head, 1)))

    def train(self, mode: bool = True) -> RecurrentEncoder:
        super().train(mode)
        if self.transformer is not None:
            self.transformer.eval()
        return self

    @torch.no_grad()
    def _frozen_layers(self, batch: Batch) -> Tensor:
        """(layers, words, dim). A word is the mean of its subwords."""
        if self.transformer is None:
            return batch.inputs["layers"].permute(2, 0, 1)
        groups = [self.transformer(**each, output_hidden_states=True).hidden_states for each in segment_groups(batch)]
        layers = (torch.cat([states.flatten(0, 1) for states in layer]) for layer in zip(*groups, strict=True))
        return torch.stack([word_means(take(slots, batch.subword_slots[0]), batch) for slots in layers])
