"""Putting a contrastive set to a translation model."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from tqdm import tqdm

from fairseq_coref.augment import Passage, TextMention
from fairseq_coref.errors import InputError
from fairseq_coref.metrics.contrastive_sets import Example, last

if TYPE_CHECKING:
    from fairseq_coref.api.translator import Translator

log = logging.getLogger(__name__)

_BLOCK_EXAMPLES = 500  # enough to batch by length, few enough to show progress


class Examination:
    """What a model sees of each example: at most `context` earlier sentences, and their references if allowed."""

    def __init__(
        self,
        translator: Translator,
        examples: Sequence[Example],
        context: int | None,
        use_references: bool,
        resolver: str | None,
    ) -> None:
        self._translator, self._examples, self._resolver = translator, examples, resolver
        available = max(len(example.source_context) for example in examples)
        if translator.context and not available and context is None:
            raise InputError(
                "the model reads earlier sentences, but the set has none; give --source-context, or --context 0"
            )
        if translator.needs_clusters and not resolver and all(example.clusters is None for example in examples):
            raise InputError("the model needs clusters, but the set has none; give --resolver")
        self._context = min(available, translator.context, available if context is None else context)
        if context is None and available < translator.context:
            log.warning("the model can read %s earlier sentences, but the set gives %s", translator.context, available)
        known = max(len(example.target_context) for example in examples)
        self._references = min(self._context, known) if use_references and translator.uses_target_context else 0

    def costs(self) -> list[list[float]]:
        """Each candidate's negative log-probability, summed over its pieces and EOS."""
        return [
            costs
            for block in self._blocks()
            for costs in self._translator.score_last(*self._inputs(block), [each.candidates for each in block])
        ]

    def translations(self) -> list[str]:
        return [text for block in self._blocks() for text in self._translator.translate_last(*self._inputs(block))]

    def protocol(self) -> dict[str, object]:
        if not self._translator.uses_target_context or not self._context:
            target_context = "none"
        elif self._references in (0, self._context):
            target_context = "reference" if self._references else "model output"
        else:
            target_context = f"reference for the nearest {self._references}, model output before that"
        clusters = f"resolved by {self._resolver}" if self._resolver else "from the set"
        return {
            "context_sentences": self._context,
            "target_context": target_context,
            "clusters": clusters if self._translator.needs_clusters else "none",
        }

    def _blocks(self) -> Iterator[Sequence[Example]]:
        with tqdm(total=len(self._examples), unit=" examples", mininterval=1, delay=2) as bar:
            for start in range(0, len(self._examples), _BLOCK_EXAMPLES):
                yield (block := self._examples[start : start + _BLOCK_EXAMPLES])
                bar.update(len(block))

    def _inputs(self, block: Sequence[Example]) -> tuple[list[Passage], list[Sequence[str]]]:
        return [self._passage(each) for each in block], [last(each.target_context, self._references) for each in block]

    def _passage(self, example: Example) -> Passage:
        clusters = [[TextMention(*mention) for mention in cluster] for cluster in example.clusters or ()]
        whole = Passage([*example.source_context, example.source], clusters)
        return next(whole.windows(self._context, first_sentence=len(example.source_context)))
