"""The default optimizer of `--task coref`: AdamW with a rate for each part, and an Adam state for each loss."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, Optional

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.optim import FairseqOptimizer, register_optimizer
from omegaconf import II

from fairseq_coref.coref.training.muon import is_thin, muon_steps, suits_muon
from fairseq_coref.errors import InputError
from fairseq_coref.flags import flag

ENCODER = "encoder"  # a weight's `param_group` is this, DISCRIMINATOR, or missing for the head
COREFERENCE, DISCRIMINATOR, GENERATOR = "coreference", "discriminator", "generator"  # the turns: each has its own Adam

# With --muon, multiples of a part's rate. At 1, an adapter's lower matrix and the head would hardly leave their start.
_LOWER_MATRIX, _HEAD_MATRIX, _SMALL_WEIGHT = 5, 2, 4
_SMALL_SIZE = 100_000

Group = dict[str, Any]


@dataclass
class CorefAdamConfig(FairseqDataclass):
    encoder_lr: Optional[float] = flag(  # noqa: UP045 (fairseq reads no other spelling)
        None, "the encoder's peak learning rate; --lr is the head's (default: 2e-5, or 1e-4 to fine-tune adapters)"
    )
    encoder_weight_decay: float = flag(0.01, "of the encoder's matrices (default: 0.01)")
    discriminator_lr: float = flag(2e-4, "in adversarial training (default: 2e-4)")
    generator_lr: float = flag(3e-7, "the encoder's, against the adversary (default: 3e-7)")
    muon: bool = flag(False, "train adapters, or a whole encoder's matrices, and the scorers with Muon")
    lr: list[float] = II("optimization.lr")


@register_optimizer("coref_adam", dataclass=CorefAdamConfig)
class CorefAdam(FairseqOptimizer):
    """The schedule sets the head's rate, and every other rate follows it in a fixed ratio."""

    supports_groups = True  # `step` takes the turns

    def __init__(self, cfg: CorefAdamConfig, params: Iterable[torch.nn.Parameter]) -> None:
        super().__init__(cfg)
        assert cfg.encoder_lr is not None, "`plan_run` chooses it"
        if not (cfg.lr[0] > 0 and min(cfg.encoder_lr, cfg.discriminator_lr, cfg.generator_lr) >= 0):
            raise InputError("--lr must be above 0, and the other learning rates 0 or more")
        self._weights = list(params)
        groups = {COREFERENCE: [self._group(None, cfg.lr[0]), *self._encoder_groups(cfg.encoder_lr)]}
        discriminator = self._group(DISCRIMINATOR, cfg.discriminator_lr)
        if discriminator["params"]:
            groups |= {DISCRIMINATOR: [discriminator], GENERATOR: self._encoder_groups(cfg.generator_lr)}
        self._adams = {turn: torch.optim.AdamW(turn_groups, fused=True) for turn, turn_groups in groups.items()}
        self._optimizer = self._adams[COREFERENCE]
        self._ratios = [group["lr"] / cfg.lr[0] for group in self.param_groups]

    @property
    def params(self) -> list[torch.nn.Parameter]:
        return self._weights

    @property
    def param_groups(self) -> list[Group]:
        return [group for adam in self._adams.values() for group in adam.param_groups]

    def set_lr(self, lr: float) -> None:
        for group, ratio in zip(self.param_groups, self._ratios, strict=True):
            group["lr"] = lr * ratio

    def step(self, closure: Any = None, scale: float = 1.0, groups: Collection[str] | None = None) -> None:
        """Step only the given turns: under fp16 and DDP, idle weights have zero gradients that momentum would move."""
        if scale != 1:
            self.multiply_grads(1 / scale)
        for turn in groups or [COREFERENCE]:
            if self.cfg.muon and turn == COREFERENCE:
                self._step_with_muon()
            else:
                self._adams[turn].step(closure)

    def state_dict(self) -> dict[str, Any]:
        return {turn: adam.state_dict() for turn, adam in self._adams.items()}

    def load_state_dict(self, state_dict: dict[str, Any], optimizer_overrides: Any = None) -> None:
        try:
            for turn, adam in self._adams.items():
                adam.load_state_dict(state_dict[turn])
        except (KeyError, ValueError) as error:
            raise InputError(
                "the checkpoint trained other weights; freeze the same, keep --teacher as it was, or --reset-optimizer"
            ) from error
        for group in self.param_groups:
            group.update(optimizer_overrides or {})

    @torch.no_grad()
    def _step_with_muon(self) -> None:
        """Muon keeps its momentum in Adam's state, so a run may switch to it on resuming."""
        adam = self._adams[COREFERENCE]
        rates = {w: group["lr"] for group in adam.param_groups for w in group["params"] if w.grad is not None}
        matrices = {weight: weight.grad for weight in rates if suits_muon(weight)}
        small = {w: w.clone() for w in adam.param_groups[0]["params"] if w not in matrices and w.numel() < _SMALL_SIZE}
        for weight in matrices:
            weight.grad = None  # Adam passes over it
            if not adam.state[weight]:
                moments = {name: torch.zeros_like(weight) for name in ("exp_avg", "exp_avg_sq")}
                adam.state[weight] = {"step": weight.new_zeros(()), **moments}
        adam.step()
        for weight, before in small.items():
            weight.copy_(before.lerp(weight, _SMALL_WEIGHT))
        steps = muon_steps(list(matrices.values()), [adam.state[weight]["exp_avg"] for weight in matrices])
        for (weight, gradient), step in zip(matrices.items(), steps, strict=True):
            of_encoder = _LOWER_MATRIX if is_thin(weight) and weight.size(0) < weight.size(1) else 1
            factor = of_encoder if getattr(weight, "param_group", None) == ENCODER else _HEAD_MATRIX
            weight.sub_(step, alpha=factor * rates[weight])
            weight.grad = gradient

    def _group(self, part: str | None, lr: float) -> Group:
        weights = [weight for weight in self._weights if getattr(weight, "param_group", None) == part]
        return {"params": weights, "lr": lr, "weight_decay": 0.0}

    def _encoder_groups(self, lr: float) -> list[Group]:
        group = self._group(ENCODER, lr)
        matrices = {
            "params": [w for w in group["params"] if w.dim() > 1],
            "weight_decay": self.cfg.encoder_weight_decay,
        }
        return [group | matrices, group | {"params": [weight for weight in group["params"] if weight.dim() == 1]}]
