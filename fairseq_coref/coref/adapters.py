"""LoRA (Hu et al. 2021): the encoder stays as it is, and a product of two thin matrices is added to each of its own."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_coref.coref.cpu.kernels import Linear
from fairseq_coref.errors import InputError

_GAIN = 48  # divided by the root of the rank, so that a whole encoder's learning rate suits adapters of any rank


class AdaptedLinear(Linear):
    """Shares the weights of the layer that it replaces, under the same names, and starts out equal to it."""

    def __init__(self, layer: nn.Linear, rank: int) -> None:
        super().__init__(layer.in_features, layer.out_features, device="meta")
        self.weight, self.bias = layer.weight, layer.bias
        bound = layer.in_features**-0.5
        self.lora_down = nn.Parameter(torch.empty(rank, layer.in_features).uniform_(-bound, bound))
        self.lora_up = nn.Parameter(torch.zeros(layer.out_features, rank))
        self.gain = _GAIN * rank**-0.5

    def forward(self, values: Tensor) -> Tensor:
        rows = values.flatten(0, -2)
        sums, thin = super().forward(rows), functional.linear(rows, self.lora_down) * self.gain
        return sums.addmm_(thin, self.lora_up.T.to(thin.dtype)).unflatten(0, values.shape[:-1])

    @torch.no_grad()
    def merged(self) -> nn.Linear:
        layer = nn.Linear(self.in_features, self.out_features, device="meta")
        layer.weight = nn.Parameter(self.weight.addmm(self.lora_up, self.lora_down, alpha=self.gain))
        layer.bias = self.bias
        return layer


def layer_stack(transformer: Any) -> list[nn.Module]:
    """The encoder's layers from the lowest up; none if they share their weights."""
    depth = transformer.config.num_hidden_layers
    return list(next((m for m in transformer.modules() if isinstance(m, nn.ModuleList) and len(m) == depth), []))


def add_adapters(transformer: Any, rank: int, top_layers: int) -> None:
    """To every linear map in the `top_layers` highest layers, or in all if that is 0.

    A subclass has rules of its own, such as staying in fp32, which an adapter would lose; it gets none.
    """
    stack = layer_stack(transformer)
    if top_layers > len(stack):
        raise InputError(f"--lora-layers {top_layers}: the encoder has {len(stack)} separate layers")
    places = [place for layer in stack[-top_layers:] for place in _places(layer, nn.Linear, Linear)]
    if not places:
        raise InputError(f"--lora-rank: the layers of {transformer.config.model_type} cannot take adapters")
    for parent, name, layer in places:
        setattr(parent, name, AdaptedLinear(layer, rank))


def merge_adapters(network: nn.Module) -> None:
    """Add each adapter into its layer's matrix, after which it costs no time and cannot be trained."""
    for parent, name, layer in _places(network, AdaptedLinear):
        setattr(parent, name, layer.merged())


def is_adapter(weight_name: str) -> bool:
    return weight_name.endswith((".lora_down", ".lora_up"))


def _places(root: nn.Module, *kinds: type) -> list[tuple[nn.Module, str, Any]]:
    return [
        (parent, name, child)
        for parent in root.modules()
        for name, child in parent.named_children()
        if type(child) in kinds
    ]
