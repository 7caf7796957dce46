"""`--criterion adversarial_span_ranking`: coreference on the source, and an encoder that hides the language."""

import logging
from dataclasses import dataclass
from typing import Any

import torch
from fairseq.criterions import register_criterion
from torch import Tensor

from fairseq_coref.coref.training.loss import (
    Discriminator,
    discriminator_loss,
    generator_loss,
    mean_pool,
    reverse_gradient,
)
from fairseq_coref.flags import check_ranges, flag
from fairseq_coref.plugin.coref.criterion import Log, SpanRankingConfig, SpanRankingCriterion, batch_size, log_ratio
from fairseq_coref.plugin.coref.optimizer import COREFERENCE, DISCRIMINATOR, GENERATOR

log = logging.getLogger(__name__)

TURNS = (COREFERENCE, DISCRIMINATOR, GENERATOR)


@dataclass
class AdversarialConfig(SpanRankingConfig):
    gradient_reversal: float = flag(0.0, "one pass in place of three turns, with the gradient reversed by this", 0)


@register_criterion("adversarial_span_ranking", dataclass=AdversarialConfig)
class AdversarialSpanRankingCriterion(SpanRankingCriterion):
    """One update is one turn. The discriminator lives here, so the model's weights load like any other's."""

    def __init__(self, cfg: AdversarialConfig, task: Any) -> None:
        super().__init__(cfg, task)
        check_ranges(cfg, AdversarialConfig)
        self.reversal_weight = cfg.gradient_reversal
        self.discriminator = Discriminator(task.word_dim, len(task.cfg.target_text.strip(",").split(",")))
        for weight in self.discriminator.parameters():
            weight.param_group = DISCRIMINATOR  # type: ignore[attr-defined]

    def turns(self, update_num: int) -> set[str]:
        return {COREFERENCE, DISCRIMINATOR} if self.reversal_weight else {TURNS[update_num % len(TURNS)]}

    def forward(self, model: Any, sample: dict[str, Any], reduce: bool = True) -> tuple[Tensor, int, Log]:
        if not model.training:
            return super().forward(model, sample)
        turns, device = sample["turns"], self.discriminator.weight.device
        # An idle worker goes through the motions on any batch, even one of validation, which has no target text.
        source, targets = sample["batch"].to(device), (sample["target_batch"] or sample["batch"]).to(device)
        documents = len(source.document_words)
        loss, record, words = torch.zeros((), device=device), batch_size(source), None
        if COREFERENCE in turns:
            ranking = model(source)
            loss, record = self.loss_of(model, ranking, source, sample["marks_singletons"])
            words = ranking.words
        if turns == {COREFERENCE}:
            return loss, documents, record

        if sample["passage_batch"] is not None:
            source, words = sample["passage_batch"].to(device), None
        encoder = model.network.encoder
        with torch.set_grad_enabled(turns != {DISCRIMINATOR}):
            pooled_source = mean_pool(words or encoder(source), source)
            pooled = torch.cat([pooled_source, mean_pool(encoder(targets), targets)])
        adversarial_loss, adversarial_record = self._adversarial_loss(pooled, documents, turns)
        return loss + adversarial_loss, documents, record | adversarial_record

    def _adversarial_loss(self, pooled: Tensor, documents: int, turns: set[str]) -> tuple[Tensor, Log]:
        """`pooled` has `documents` rows of each language in turn."""
        languages = torch.arange(len(pooled), device=pooled.device) // documents
        if self.reversal_weight:
            pooled = reverse_gradient(pooled, self.reversal_weight)
        guesses = self.discriminator.log_probabilities(pooled, frozen=GENERATOR in turns)
        if GENERATOR in turns:  # not logged, as the discriminator has just been trained on this very text
            return generator_loss(guesses, languages), {}
        loss = discriminator_loss(guesses, languages)
        return loss, {
            "discriminator_loss": loss.detach(),
            "generator_loss": generator_loss(guesses.detach(), languages),
            "right_guesses": (guesses.argmax(1) == languages).sum(),
            "guesses": languages.new_tensor(len(pooled)),
        }

    @classmethod
    def log_sums(cls, sums: dict[str, float]) -> None:
        if "loss" in sums:
            super().log_sums(sums)
        else:
            log_ratio("loss", 0, 0)  # fairseq wants one from every update; this one has no weight
        if "guesses" in sums:
            log_ratio("discriminator_loss", sums["discriminator_loss"], sums["guesses"])
            log_ratio("generator_loss", sums["generator_loss"], sums["guesses"])
            log_ratio("discriminator_accuracy", 100 * sums["right_guesses"], sums["guesses"])

    def load_state_dict(self, state_dict: Any, *args: Any, **kwargs: Any) -> Any:
        stored = (state_dict or {}).get("discriminator.weight")
        if stored is None or stored.shape != self.discriminator.weight.shape:
            log.info("the checkpoint has no discriminator for these languages; starting a new one")
        return super().load_state_dict(state_dict, *args, **kwargs)
