"""A vector for each word from fixed word vectors, its characters and any frozen layers, read by a BiLSTM."""

from __future__ import annotations

import warnings
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_coref.coref.batch import Batch
from fairseq_coref.coref.encoder import WordEncoder, Words, segment_groups, word_means
from fairseq_coref.coref.layers import take
from fairseq_coref.coref.recurrent.config import E2eConfig
from fairseq_coref.coref.recurrent.lexicon import Lexicon, WordTable

FILTER_WIDTHS = (3, 4, 5)


class CoupledDirection(nn.Module):
    """The weights of one direction. Their rows are the update gate's, the candidate's and the output gate's."""

    def __init__(self, input_dim: int, dim: int) -> None:
        super().__init__()
        self.from_input = nn.Linear(input_dim, 3 * dim)
        self.from_state = nn.Parameter(torch.cat([nn.init.orthogonal_(torch.empty(dim, dim)) for _ in range(3)]))
        self.start = nn.Parameter(torch.zeros(2, dim))  # the output and the cell before the first word

    def as_plain_lstm(self, dropout: float) -> list[Tensor]:
        """Weights with which torch's fused LSTM computes this one: 1 - sigmoid(x) is sigmoid(-x).

        Dropping columns of the recurrent matrix drops the same parts of the state at every step.
        """
        kept = functional.dropout(torch.ones_like(self.from_state[0]), dropout, self.training)

        def with_forget_gate(weight: Tensor) -> Tensor:
            update, candidate, output = weight.chunk(3)
            return torch.cat([update, -update, candidate, output])

        weights = [with_forget_gate(w) for w in (self.from_input.weight, self.from_state * kept, self.from_input.bias)]
        return [*weights, torch.zeros_like(weights[-1])]


class HighwayLstm(nn.Module):
    """The bidirectional LSTM with coupled gates (thesis 4.1.1), and its highway stack (4.1.2)."""

    def __init__(self, input_dim: int, cfg: E2eConfig) -> None:
        super().__init__()
        self.dim = 2 * cfg.lstm_dim
        self.layers = nn.ModuleList(
            nn.ModuleList(CoupledDirection(dim, cfg.lstm_dim) for _ in range(2))
            for dim in [input_dim] + [self.dim] * (cfg.lstm_layers - 1)
        )
        self.highways = nn.ModuleList(nn.Linear(self.dim, self.dim) for _ in self.layers[1:])
        self.dropout = nn.Dropout(cfg.lstm_dropout)

    def forward(self, packed: Tensor, step_sentences: list[int]) -> Tensor:
        """`packed` is (words, dim) in the order of the steps, as in torch's packed sequences, and so is the result."""
        for directions, highway in zip(self.layers, [None, *self.highways], strict=True):
            states = self.dropout(self._read(packed, step_sentences, list(directions.children())))
            if highway is not None:
                states = torch.lerp(packed, states, highway(states).sigmoid().to(states.dtype))
            packed = states
        return packed

    def _read(self, packed: Tensor, step_sentences: list[int], directions: list[Any]) -> Tensor:
        weights = [weight for direction in directions for weight in direction.as_plain_lstm(self.dropout.p)]
        starts = torch.stack([direction.start for direction in directions], dim=1)  # (output and cell, directions, dim)
        start = [each[:, None].repeat(1, step_sentences[0], 1) for each in starts]
        inputs, sizes = packed.to(starts.dtype), torch.tensor(step_sentences)
        with torch.autocast(packed.device.type, enabled=False), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "RNN module weights")  # cuDNN copies them, as they are made for each call
            return torch.lstm(inputs, sizes, start, weights, True, 1, 0.0, torch.is_grad_enabled(), True)[0]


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
