"""`--criterion span_ranking`: the marginal log-likelihood of the antecedents, plus a loss on mention detection."""

import math
from dataclasses import dataclass, field
from typing import Any

import torch
from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from fairseq.logging import metrics
from torch import Tensor

from fairseq_coref.coref import loss as losses
from fairseq_coref.coref.batch import Batch
from fairseq_coref.coref.decoding import chains_of, find_entities
from fairseq_coref.coref.network import Ranking
from fairseq_coref.errors import InputError
from fairseq_coref.plugin.coref import validation
from fairseq_coref.plugin.coref.optimizer import COREFERENCE

Log = dict[str, Any]

_LOSS_NAMES = ("loss", "ranking_loss", "mention_loss")
LOGGED_NAMES = (*_LOSS_NAMES, "pruning_recall")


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

    def turns(self, update_num: int) -> set[str]:
        """Which of the optimizer's Adam states this update uses."""
        return {COREFERENCE}

    def forward(self, model: Any, sample: dict[str, Any], reduce: bool = True) -> tuple[Tensor, int, Log]:
        batch = sample["batch"].to(next(model.parameters()).device)
        ranking = model(batch)
        loss, log = self.judge(ranking, batch, sample["marks_singletons"], model.spec.singletons)
        if not model.training:
            chains = chains_of(ranking, batch, model.spec.config.link_bias)
            predictions = [  # singletons cannot be right in a corpus that has none
                find_entities(
                    own, example, self.task.featurizer, 0 if marks and model.spec.singletons else math.inf
                ).entities
                for own, example, marks in zip(chains, sample["examples"], sample["marks_singletons"], strict=True)
            ]
            log |= validation.count_batch(predictions, sample, self.task.validation_corpora)
        return loss, len(batch.document_words), log

    def judge(
        self, ranking: Ranking, batch: Batch, marks_singletons: list[bool], learns_singletons: bool
    ) -> tuple[Tensor, Log]:
        assert ranking.band is not None
        gold = losses.gold_band(batch, ranking.band.size(1))
        is_complete = None
        if learns_singletons and not all(marks_singletons):
            is_complete = torch.tensor(marks_singletons, device=gold.device)[batch.word_document]
        ranking_loss = losses.ranking_loss(ranking, gold)
        mention_loss = losses.mention_loss(ranking.band, gold, is_complete)
        loss = ranking_loss + self.mention_loss_weight * mention_loss
        return loss, {
            "loss": loss.detach(),
            "ranking_loss": ranking_loss.detach(),
            "mention_loss": mention_loss.detach(),
            "kept_mentions": losses.span_entities(ranking, gold).count_nonzero(),
            "gold_mentions": len(batch.mentions),
            **batch_size(batch),
        }

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[Log]) -> None:
        sums: Log = {key: sum(log[key] for log in logging_outputs) for key in logging_outputs[0]}
        counts = {key: sums.pop(key) for key in list(sums) if key.startswith(validation.COUNTS_PREFIX)}
        cls.log_sums({key: float(value) for key, value in sums.items()})
        validation.log_scores(counts)

    @classmethod
    def log_sums(cls, sums: dict[str, float]) -> None:
        for key in _LOSS_NAMES:
            log_ratio(key, sums[key], sums["nsentences"])
        log_ratio("pruning_recall", 100 * sums["kept_mentions"], sums["gold_mentions"])

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True


def batch_size(batch: Batch) -> Log:
    """Under fairseq's names, for its `wps`, `wpb` and `bsz`."""
    return {"ntokens": batch.num_pieces, "nsentences": len(batch.document_words)}


def log_ratio(key: str, total: float, count: float) -> None:
    metrics.log_scalar(key, total / count if count else 0.0, weight=count, round=3)
