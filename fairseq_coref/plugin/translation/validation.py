"""Validation as summable counts: the loss, BLEU, and accuracy on a contrastive split."""

import logging
from argparse import Namespace
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from fairseq.data import encoders
from fairseq.logging import metrics
from sacrebleu.metrics import BLEU
from torch import nn

from fairseq_coref.augment.subwords.spelling import Speller
from fairseq_coref.contrastive.accuracy import prefers_correct
from fairseq_coref.plugin.translation.config import CorefTranslationConfig, json_flag
from fairseq_coref.translation.batches import Batch, to_device
from fairseq_coref.translation.decoding import Decoding, best_ids
from fairseq_coref.translation.examples import SentenceExample

log = logging.getLogger(__name__)

_ORDERS = range(1, 5)
_BLEU_COUNTS = ["_bleu_sys_len", "_bleu_ref_len", *(f"_bleu_{kind}_{n}" for kind in ("right", "all") for n in _ORDERS)]
_CONTRASTIVE_COUNTS = ["_contrapro_right", "_contrapro_all"]


@torch.no_grad()
def validate(
    sample: Batch, criterion: nn.Module, decoding: Decoding, speller: Speller, cfg: CorefTranslationConfig
) -> Counter:
    """The counts for one batch of a `DecodingDataset`."""
    examples: list[SentenceExample] = sample["examples"]
    counts: Counter = Counter()
    for model, batch in decoding.loss_groups(examples):
        _, sample_size, logged = criterion(model, to_device(batch, next(model.parameters()).device))
        counts.update({**logged, "sample_size": sample_size})
    if sample["is_contrastive"]:
        costs = [[-total for total in totals] for totals in decoding.log_probabilities(examples)]
        counts.update(_contrapro_right=sum(map(prefers_correct, costs)), _contrapro_all=len(costs))
    elif cfg.eval_bleu:
        blind = [example.blind(own_context=str(cfg.target_context) == "own") for example in examples]
        translations = best_ids(decoding.translate(blind))
        texts = [speller.decode(translations[example.id]) for example in examples]
        counts.update(_bleu_counts(texts, sample["references"], cfg))
    return counts


def _bleu_counts(translations: list[str], references: list[str], cfg: CorefTranslationConfig) -> dict[str, int]:
    tokenizer = encoders.build_tokenizer(
        Namespace(tokenizer=cfg.eval_bleu_detok, **json_flag(cfg, "eval_bleu_detok_args"))
    )
    translations, references = ([tokenizer.decode(text) for text in side] for side in (translations, references))
    if cfg.eval_bleu_print_samples:
        log.info("example hypothesis: %s", translations[0])
        log.info("example reference: %s", references[0])
    metric = BLEU(tokenize="none" if cfg.eval_tokenized_bleu else "13a", force=True)
    score = metric.corpus_score(translations, [references])
    return dict(zip(_BLEU_COUNTS, [score.sys_len, score.ref_len, *score.counts, *score.totals], strict=True))


def log_metrics(logging_outputs: Sequence[Mapping[str, Any]]) -> None:
    """Only Python numbers go into the meters, since those are saved in checkpoints."""
    for name, counts, formula in (("bleu", _BLEU_COUNTS, _bleu), ("contrapro", _CONTRASTIVE_COUNTS, _accuracy)):
        if any(counts[0] in output for output in logging_outputs):
            for count in counts:
                metrics.log_scalar(count, float(sum(output.get(count, 0) for output in logging_outputs)))
            metrics.log_derived(name, formula)


def _bleu(meters: Mapping[str, Any]) -> float:
    sys_len, ref_len, *ngrams = (int(meters[name].sum) for name in _BLEU_COUNTS)
    right, total = ngrams[: len(_ORDERS)], ngrams[len(_ORDERS) :]
    return round(float(BLEU.compute_bleu(right, total, sys_len, ref_len, smooth_method="exp").score), 2)


def _accuracy(meters: Mapping[str, Any]) -> float:
    right, total = (meters[name].sum for name in _CONTRASTIVE_COUNTS)
    return round(100 * right / max(total, 1), 2)
