"""Runs a translation model on a contrastive set."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from tqdm import tqdm

from fairseq_coref.augment import Passage
from fairseq_coref.augment.resolution import Resolver, Resolving
from fairseq_coref.contrastive import antecedents
from fairseq_coref.contrastive.sets import ContrastiveExample, last
from fairseq_coref.errors import FormatError, InputError, SentenceTooLongError
from fairseq_coref.languages import translator_source

log = logging.getLogger(__name__)

_BLOCK_EXAMPLES = 2000  # enough to batch by length, few enough to show progress
_Answer = TypeVar("_Answer")


class Translator(Protocol):
    """What is asked of `fairseq_coref.Translator`."""

    @property
    def languages(self) -> tuple[str, str]: ...
    @property
    def context(self) -> int: ...
    @property
    def target_context(self) -> int: ...
    @property
    def needs_clusters(self) -> bool: ...
    @property
    def chooses_pronouns(self) -> bool: ...
    @property
    def resolving(self) -> Resolving: ...
    def score_last(self, passages: Any, target_contexts: Any, candidates: Any, /) -> list[list[float]]: ...
    def translate_last(self, passages: Any, target_contexts: Any, /, *, report: Any) -> list[str]: ...


@dataclass(frozen=True, kw_only=True)
class Conditions:
    """What a model may see of each example."""

    context: int | None = None  # earlier sentences at most
    use_references: bool = True  # of those sentences
    resolver: Resolver | None = None
    resolver_name: str | None = None
    antecedents: str | None = None  # "gold" or "shuffled"


class Examination:
    """One model on one set. `examples` are by their place in the file at `path`, from 0."""

    def __init__(
        self, translator: Translator, path: str, examples: dict[int, ContrastiveExample], conditions: Conditions
    ) -> None:
        self._translator, self._path, self._conditions = translator, path, conditions
        self._places, self.examples = list(examples), list(examples.values())
        context = conditions.context
        available = max(len(example.source_context) for example in self.examples)
        if translator.context and not available and context is None and not translator.chooses_pronouns:
            raise InputError(
                "the model reads earlier sentences, but the set has none; give --source-context, or --context 0"
            )
        self._context = min(available, translator.context, available if context is None else context)
        if context is None and available < translator.context and not translator.chooses_pronouns:
            log.warning("the model can read %s earlier sentences, but the set gives %s", translator.context, available)
        known = max(len(example.target_context) for example in self.examples)
        self._target_context = min(self._context, translator.target_context)
        self._references = min(self._target_context, known) if conditions.use_references else 0
        self._windows = [antecedents.window_of(example, self._context) for example in self.examples]
        if translator.needs_clusters:
            self._settle_clusters()
        elif conditions.antecedents:
            raise InputError("--antecedents needs a model that reads clusters")
        elif translator.chooses_pronouns:
            self._windows = [Passage(window.sentences) for window in self._windows]  # for the model's own resolver

    def costs(self) -> list[list[float]]:
        """Each candidate's negative log-probability, summed over its subwords and EOS."""
        return self._ask(
            lambda windows, references, block: self._translator.score_last(
                windows, references, [each.candidates for each in block]
            )
        )

    def translations(self) -> list[str]:
        numbers = {id(example): place + 1 for place, example in zip(self._places, self.examples, strict=True)}

        def translate(
            windows: list[Passage], references: list[Sequence[str]], block: list[ContrastiveExample]
        ) -> list[str]:
            def report(passage: int, _: int, fault: str) -> None:
                log.warning("%s: example %d: %s", self._path, numbers[id(block[passage - 1])], fault)

            return self._translator.translate_last(windows, references, report=report)

        return self._ask(translate)

    def protocol(self) -> dict[str, object]:
        if not self._target_context:
            target_context = "none"
        elif self._references in (0, self._target_context):
            target_context = "reference" if self._references else "model output"
        else:
            target_context = f"reference for the nearest {self._references}, model output before that"
        resolver, given = self._conditions.resolver_name, self._conditions.antecedents
        clusters = f"resolved by {resolver}" if resolver else "from the set"
        if given:
            clusters = "gold antecedents" if given == "gold" else f"{clusters}, with shuffled antecedents"
        return {
            "context_sentences": self._context,
            "target_context": target_context,
            "clusters": clusters if self._translator.needs_clusters else "none",
            **({"pronouns": f"chosen with {resolver or 'en'}"} if self._translator.chooses_pronouns else {}),
        }

    def _settle_clusters(self) -> None:
        translator, resolver = self._translator, self._conditions.resolver
        if self._conditions.antecedents == "gold":
            self._windows = list(map(antecedents.with_gold, self.examples, self._windows))
        elif resolver:
            self._windows = antecedents.resolved(self._windows, resolver, translator.languages[0], translator.resolving)
        elif all(example.clusters is None for example in self.examples):
            raise InputError("the model needs clusters, but the set has none; give --resolver")
        self.examples = list(map(antecedents.tagged, self.examples, self._windows))
        if self._conditions.antecedents == "shuffled":
            self._windows = antecedents.shuffled(self._windows, translator_source(translator.languages[0]))

    def _ask(
        self, answer: Callable[[list[Passage], list[Sequence[str]], list[ContrastiveExample]], list[_Answer]]
    ) -> list[_Answer]:
        answers: list[_Answer] = []
        with tqdm(total=len(self.examples), unit=" examples", mininterval=1, delay=2) as bar:
            for start in range(0, len(self.examples), _BLOCK_EXAMPLES):
                block = self.examples[start : start + _BLOCK_EXAMPLES]
                references = [last(each.target_context, self._references) for each in block]
                try:
                    answers += answer(self._windows[start : start + _BLOCK_EXAMPLES], references, block)
                except SentenceTooLongError as error:
                    number = self._places[start + error.document - 1] + 1
                    cause = f"in example {number}, a sentence or a candidate {error.cause}"
                    raise FormatError(self._path, None, cause) from None
                bar.update(len(block))
        return answers
