"""The mean of the trained weights over all updates (Polyak and Juditsky 1992).

On a small corpus, the latest weights know its documents by heart and swing from one update to the next.
"""

from collections.abc import Mapping

import torch
from torch import Tensor, nn


class WeightMean:
    """The network holds either the latest weights, to train on, or their mean, to be validated."""

    def __init__(self, network: nn.Module) -> None:
        self._network = network
        self._means: dict[str, Tensor] = {}  # in fp32; empty before the first update
        self._put_aside: dict[str, Tensor] = {}  # the latest weights, while the network holds the mean

    @property
    def means(self) -> Mapping[str, Tensor]:
        return self._means or self._trained()

    @property
    def latest(self) -> Mapping[str, Tensor]:
        return self._put_aside or self._trained()

    def add(self, earlier_updates: int) -> None:
        for name, weight in self._trained().items():
            self._means[name] = self._means.get(name, weight).float().lerp(weight.float(), 1 / (earlier_updates + 1))

    def show_mean(self) -> None:
        self._put_aside = self._put_aside or {name: weight.clone() for name, weight in self._trained().items()}
        self._put(self._means)

    def show_latest(self) -> None:
        self._put(self._put_aside)
        self._put_aside = {}

    def resume(self, latest: Mapping[str, Tensor]) -> None:
        """The network has been loaded with the mean."""
        self._means = {name: weight.to(torch.float32, copy=True) for name, weight in self._trained().items()}
        self._put_aside = {}
        self._put(latest)

    def _trained(self) -> dict[str, Tensor]:
        return {name: weight.detach() for name, weight in self._network.named_parameters() if weight.requires_grad}

    def _put(self, weights: Mapping[str, Tensor]) -> None:
        for name, weight in weights.items():
            self._network.get_parameter(name).detach().copy_(weight)
