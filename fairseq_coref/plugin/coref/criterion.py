"""`--criterion span_ranking`: the marginal log-likelihood of the antecedents, plus a loss on mention detection."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Optional

import torch
from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from fairseq.logging import metrics
from torch import Tensor, nn

from fairseq_coref.coref.batch import Batch
from fairseq_coref.coref.decoding import chains_of, find_entities, locate
from fairseq_coref.coref.layers import take
from fairseq_coref.coref.network import Ranking
from fairseq_coref.coref.spans import SpanProposer, gold_entities
from fairseq_coref.coref.training import imitation, validation
from fairseq_coref.coref.training import loss as losses
from fairseq_coref.coref.training.teacher import Lesson
from fairseq_coref.errors import InputError
from fairseq_coref.flags import check_ranges, flag
from fairseq_coref.metrics.tally import COUNT_NAMES
from fairseq_coref.plugin.coref.optimizer import COREFERENCE

Log = dict[str, Any]

# Before a corpus's name. fairseq prints no key that begins with _. It does store the sums in checkpoints and adds to
# them on resuming, so another number of counts needs another key.
_COUNTS = f"_counts{len(COUNT_NAMES)}/"
_LOSS_NAMES = ("loss", "ranking_loss", "mention_loss")
LOGGED_NAMES = (*_LOSS_NAMES, "pruning_recall")


@dataclass
class SpanRankingConfig(FairseqDataclass):
    mention_loss_weight: Optional[float] = flag(  # noqa: UP045 (fairseq reads no other spelling)
        None,
        "weight of the mention-detection loss; the papers have 0 (default: 1, or 0.3 to adapt on few documents)",
        0,
    )
    head_loss_weight: float = flag(0.0, "weight of teaching a span's attention the head word, if a corpus has heads", 0)
    type_loss_weight: float = flag(0.0, "weight of guessing a mention's entity type, where a corpus has types", 0)
    vector_loss_weight: float = flag(1.0, "weight of guessing the word vectors of a --teacher (default: 1)", 0)


@register_criterion("span_ranking", dataclass=SpanRankingConfig)
class SpanRankingCriterion(FairseqCriterion):
    """Losses are summed over a document, and averaged over the documents of an update."""

    def __init__(self, cfg: SpanRankingConfig, task: Any) -> None:
        super().__init__(task)
        check_ranges(cfg, SpanRankingConfig)
        self.mention_loss_weight = 1.0 if cfg.mention_loss_weight is None else cfg.mention_loss_weight
        self.head_loss_weight = cfg.head_loss_weight
        self.type_loss_weight, self.vector_loss_weight = cfg.type_loss_weight, cfg.vector_loss_weight
        if cfg.type_loss_weight and not task.entity_types:
            raise InputError("--type-loss-weight needs a training corpus in CoNLL-U whose entities have an etype")
        # These two only serve training, so they live here and not in the model.
        self.mimic = nn.Linear(task.content_dim, task.teacher_dim) if task.teacher_dim else None
        self.typer = nn.Linear(task.word_dim, len(task.entity_types)) if cfg.type_loss_weight else None

    def turns(self, update_num: int) -> set[str]:
        """Which of the optimizer's Adam states this update uses."""
        return {COREFERENCE}

    def forward(self, model: Any, sample: dict[str, Any], reduce: bool = True) -> tuple[Tensor, int, Log]:
        batch = sample["batch"].to(next(model.parameters()).device)
        ranking = model(batch)
        loss, log = self.loss_of(model, ranking, batch, sample["marks_singletons"])
        if not model.training:
            chains = chains_of(ranking, batch, model.spec.config.link_bias)
            predictions = []
            about = (sample[name] for name in ("documents", "examples", "marks_singletons"))
            for own, document, example, marks in zip(chains, *about, strict=True):
                gives_singletons = marks and (model.spec.singletons or example.guidelines > 0)
                _, places = locate(own, document, example, self.task.featurizer)
                entities, _ = find_entities(own, places, 0 if gives_singletons else math.inf)
                predictions.append(entities)
            counts = validation.count_batch(predictions, sample, self.task.validation_corpora)
            log |= {_COUNTS + corpus: values for corpus, values in counts.items()}
        return loss, len(batch.document_words), log

    def loss_of(self, model: Any, ranking: Ranking, batch: Batch, marks_singletons: list[bool]) -> tuple[Tensor, Log]:
        assert ranking.mention_logits is not None
        logits, gold = ranking.mention_logits, gold_entities(batch, ranking.mention_logits.size(1))
        is_complete = None
        if model.spec.singletons and not all(marks_singletons):
            is_complete = torch.tensor(marks_singletons, device=gold.device) | (batch.document_guidelines > 0)
            is_complete = is_complete[batch.word_document]
        if batch.word_is_partly_marked is not None:
            logits = logits.masked_fill(batch.word_is_partly_marked[:, None], -torch.inf)
        if lesson := Lesson.among(batch.inputs):
            assert self.mimic is not None
            ranking_loss, mention_loss = imitation.ranking_loss(ranking, lesson), imitation.mention_loss(logits, lesson)
            loss = ranking_loss + self.vector_loss_weight * imitation.vector_loss(
                self.mimic(ranking.words.contents), lesson
            )
        else:
            loss = ranking_loss = losses.ranking_loss(ranking, gold, batch.word_marking)
            mention_loss = losses.mention_loss(logits, gold, is_complete)
        loss = loss + self.mention_loss_weight * mention_loss
        if model.network.zeros is not None:
            loss = loss + losses.zero_loss(model.network.zeros(ranking.words), batch)
        if model.network.discontinuous is not None:
            loss = loss + losses.part_loss(model.network.discontinuous, ranking, batch)
        if model.training and (self.head_loss_weight or self.type_loss_weight):
            loss = loss + self._label_losses(model.network.proposer, ranking, batch)
        return loss, {
            "loss": loss.detach(),
            "ranking_loss": ranking_loss.detach(),
            "mention_loss": mention_loss.detach(),
            "kept_mentions": losses.span_entities(ranking, gold).count_nonzero(),
            "gold_mentions": len(batch.mentions) + len(batch.joined) + batch.zeros[:, 3].count_nonzero(),
            **batch_size(batch),
        }

    def _label_losses(self, proposer: SpanProposer, ranking: Ranking, batch: Batch) -> Tensor:
        attention = proposer.attention(ranking.words.starts).float()[:, 0]
        loss = self.head_loss_weight * losses.head_loss(attention, batch, proposer.cfg.max_span_words)
        if self.typer is None:
            return loss
        heads = take(ranking.words.contents, batch.mentions[:, 0] + batch.mention_labels[:, 0].clamp(min=0))
        return loss + self.type_loss_weight * losses.type_loss(self.typer(heads), batch)

    def load_state_dict(self, state_dict: Any, *_: Any, **__: Any) -> Any:
        """What a checkpoint lacks, or has in another size, starts anew: it may have trained with other losses."""
        own = self.state_dict()
        fitting = {
            name: each for name, each in (state_dict or {}).items() if name in own and own[name].shape == each.shape
        }
        return super().load_state_dict(own | fitting)

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[Log]) -> None:
        sums: Log = {key: sum(log[key] for log in logging_outputs) for key in logging_outputs[0]}
        counts = {key.removeprefix(_COUNTS): sums.pop(key) for key in list(sums) if key.startswith(_COUNTS)}
        cls.log_sums({key: float(value) for key, value in sums.items()})
        for corpus, values in counts.items():
            metrics.log_scalar_sum(_COUNTS + corpus, values.cpu())
        for name, (score, corpora) in validation.score_names(list(counts)).items() if counts else ():
            metrics.log_derived(name, partial(_macro_average, score, corpora))

    @classmethod
    def log_sums(cls, sums: dict[str, float]) -> None:
        for key in _LOSS_NAMES:
            log_ratio(key, sums[key], sums["nsentences"])
        log_ratio("pruning_recall", 100 * sums["kept_mentions"], sums["gold_mentions"])

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True


def _macro_average(score: str, corpora: Sequence[str], meters: Any) -> float:
    sums = (meters[_COUNTS + corpus].sum for corpus in corpora)
    return validation.macro_average(score, [each for each in sums if torch.is_tensor(each)])


def batch_size(batch: Batch) -> Log:
    """Under fairseq's names, for its `wps`, `wpb` and `bsz`."""
    return {"ntokens": batch.num_subwords, "nsentences": len(batch.document_words)}


def log_ratio(key: str, total: float, count: float) -> None:
    metrics.log_scalar(key, total / count if count else 0.0, weight=count, round=3)
