"""`--criterion span_ranking`: the marginal log-likelihood of the antecedents, plus a loss on mention detection."""

from dataclasses import dataclass, field
from typing import Any

import torch
from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from fairseq.logging import metrics
from torch import Tensor

from fairseq_coref.coref import loss as losses
from fairseq_coref.errors import InputError
from fairseq_coref.plugin.coref import validation

Log = dict[str, Any]


@dataclass
class SpanRankingConfig(FairseqDataclass):
    mention_loss_weight: float = field(
        default=1.0, metadata={"help": "weight of the mention-detection loss; the papers have 0 (default: 1)"}
    )


@register_criterion("span_ranking", dataclass=SpanRankingConfig)
class SpanRankingCriterion(FairseqCriterion):
    """Losses are summed over a document, and averaged over the documents of an update."""

    def __init__(self, cfg: SpanRankingConfig, task: Any) -> None:
        super().__init__(task)
        if not cfg.mention_loss_weight >= 0:
            raise InputError(f"--mention-loss-weight must be 0 or more, not {cfg.mention_loss_weight}")
        self.mention_loss_weight = cfg.mention_loss_weight

    def forward(self, model: Any, sample: dict[str, Any], reduce: bool = True) -> tuple[Tensor, int, Log]:
        batch = sample["batch"].to(next(model.parameters()).device)
        ranking = model(batch)
        gold = losses.gold_band(batch, ranking.band.size(1))
        # Only a model that is to find singletons must be spared the lesson that unmarked ones are no mentions.
        is_complete = [marks or not model.spec.singletons for marks in sample["marks_singletons"]]
        is_complete_word = None if all(is_complete) else torch.tensor(is_complete).to(gold.device)[batch.word_document]
        ranking_loss = losses.ranking_loss(ranking, gold)
        mention_loss = losses.mention_loss(ranking.band, gold, is_complete_word)
        loss = ranking_loss + self.mention_loss_weight * mention_loss
        documents = len(batch.document_words)
        log = {
            "loss": loss.detach(),
            "ranking_loss": ranking_loss.detach(),
            "mention_loss": mention_loss.detach(),
            "kept_mentions": losses.span_entities(ranking, gold).count_nonzero(),
            "gold_mentions": len(batch.mentions),
            "ntokens": batch.num_pieces,
            "nsentences": documents,
        }
        if not model.training:
            log |= validation.count_batch(ranking, batch, sample, model.spec.singletons, self.task.validation_corpora)
        return loss, documents, log

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[Log]) -> None:
        sums = {key: float(sum(log[key] for log in logging_outputs)) for key in logging_outputs[0]}
        for key in ("loss", "ranking_loss", "mention_loss"):
            log_ratio(key, sums[key], sums["nsentences"])
        log_ratio("pruning_recall", 100 * sums["kept_mentions"], sums["gold_mentions"])
        validation.log_scores(sums)

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True


def log_ratio(key: str, total: float, count: float) -> None:
    metrics.log_scalar(key, total / count if count else 0.0, weight=count, round=3)
