"""The bidirectional LSTM with coupled gates (thesis 4.1.1), and its highway stack (4.1.2)."""

import warnings
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_coref.coref.recurrent.config import E2eConfig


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
