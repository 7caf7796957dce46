"""Translating and scoring examples in their documents' order, for any kind of model."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import torch
from fairseq.models import FairseqEncoderDecoderModel as Model

from fairseq_coref.translation.batches import Batch, Collater, groups_by_size, to_device
from fairseq_coref.translation.examples import Ids, SentenceExample, SourceInput
from fairseq_coref.translation.search import Encoded, Hypothesis, Searches, score_targets

Results = dict[int, list[Hypothesis]]  # by `SentenceExample.id`
Progress = Callable[[int], object]  # told the number of sentences just finished

_BATCHES_AHEAD = 8  # enough to sort into batches of similar length
_STEM_STEP = 4  # subwords


def best_ids(results: Results) -> dict[int, Ids]:
    """Each example's first hypothesis, in one transfer from the device."""
    subwords = [hypotheses[0]["tokens"] for hypotheses in results.values()]
    rows = torch.cat(subwords).cpu().split([len(each) for each in subwords]) if subwords else ()
    return {id: row.numpy() for id, row in zip(results, rows, strict=True)}


class Decoding:
    """For models that translate in one pass. `max_subwords` bounds what goes through the model at once."""

    def __init__(self, models: Sequence[Model], searches: Searches, collater: Collater, max_subwords: int) -> None:
        self.models, self.search, self.collater, self.max_subwords = (
            models,
            searches.over(models),
            collater,
            max_subwords,
        )

    @torch.no_grad()
    def translate(self, examples: Sequence[SentenceExample], progress: Progress | None = None) -> Results:
        """Where an example lacks a context translation, it gets the final one of that earlier example, if present."""
        results: Results = {}
        translations: dict[int, Ids] = {}
        stages = _stages(examples)
        for block in self._blocks(stages) if len(stages) > 1 else ([run] for run in self._runs(examples)):
            self.look_ahead([example for stage in block for example in stage])
            for stage in block:
                translated = self.translate_stage([_continued(example, translations) for example in stage])
                results |= translated
                translations |= best_ids(translated)
                if progress is not None:
                    progress(len(stage))
        self.look_ahead([])
        return results

    @torch.no_grad()
    def score(self, examples: Sequence[SentenceExample]) -> Results:
        """A hypothesis for each of each example's targets."""
        results: Results = {}
        for run in self._runs(examples):
            self.look_ahead(run)
            by_kind = defaultdict(list)
            for example in self._completed(run):
                by_kind[len(example.targets), self._stem(example) // _STEM_STEP].append(example)
            for alike in by_kind.values():
                results |= self._run(alike, lambda encoded: score_targets(encoded, self.collater.vocabulary))
        self.look_ahead([])
        return results

    def log_probabilities(self, examples: Sequence[SentenceExample]) -> list[list[float]]:
        """For each example, the sum over each target. Equal targets are scored once, so that they tie exactly."""
        distinct = [{ids.tobytes(): ids for ids in example.targets} for example in examples]
        pairs = list(zip(examples, distinct, strict=True))
        results = self.score([replace(example, targets=tuple(each.values())) for example, each in pairs if each])
        sums = []
        for example, each in pairs:
            totals = (float(scored["positional_scores"].double().sum()) for scored in results.get(example.id, ()))
            by_target = dict(zip(each, totals, strict=True))
            sums.append([by_target[ids.tobytes()] for ids in example.targets])
        return sums

    def loss_groups(self, examples: Sequence[SentenceExample]) -> Iterator[tuple[Model, Batch]]:
        """Batches for a criterion that fit in memory, each with the model that translates its sentences."""
        return ((self.models[0], self.collater(group)) for group in self.groups(examples))

    def look_ahead(self, examples: Sequence[SentenceExample]) -> None:
        """Do in bulk whatever these examples need that depends on no earlier translation, and forget the rest."""

    def translate_stage(self, examples: Sequence[SentenceExample]) -> Results:
        return self._run(self._completed(examples), self.search)

    def translate_alone(self, sources: Sequence[SourceInput]) -> list[Ids]:
        """Translations without context."""
        examples = [SentenceExample(number, source.ids, source) for number, source in enumerate(sources)]
        translations = best_ids(self._run(examples, self.search))
        return [translations[example.id] for example in examples]

    def encode(self, examples: Sequence[SentenceExample]) -> Iterator[Encoded]:
        for group in self.groups(examples):
            sources, contexts = zip(*map(self.collater.concatenate, group), strict=True)
            batch = to_device(self.collater.encoder_input(sources), next(self.models[0].parameters()).device)
            yield Encoded(group, self.models, [model.encoder(**batch) for model in self.models], contexts)

    def groups(self, examples: Sequence[SentenceExample]) -> Iterator[list[SentenceExample]]:
        is_scoring = bool(examples and examples[0].targets)  # a search pays for each step, however few its rows
        return groups_by_size(examples, self._size, self.max_subwords, tight=is_scoring)

    def _stem(self, example: SentenceExample) -> int:
        """The subwords that all targets start with, for a decoder that reads them once. A batch shares its shortest."""
        if len(example.targets) < 2 or not hasattr(self.models[0].decoder, "score"):
            return 0
        context = sum(len(ids) for ids in example.target_context if ids is not None)
        columns = zip(*example.targets, strict=False)
        return context + next((place for place, column in enumerate(columns) if len(set(column)) > 1), 0)

    def _size(self, example: SentenceExample) -> int:
        """The longer side: the source with its context, or all targets, each with theirs."""
        source = sum(len(source.ids) for source in (*example.source_context, example.source))
        context = sum(len(ids) for ids in example.target_context if ids is not None)
        return max(source, context + sum(map(len, example.targets)))

    def _run(self, examples: Sequence[SentenceExample], decode: Callable[[Encoded], Any]) -> Results:
        return {
            example.id: hypotheses
            for encoded in self.encode(examples)
            for example, hypotheses in zip(encoded.examples, decode(encoded), strict=True)
        }

    def _completed(self, examples: Sequence[SentenceExample]) -> list[SentenceExample]:
        """The examples with a translation of every context sentence."""
        unknown = [
            source
            for example in examples
            for source, ids in zip(example.source_context, example.target_context, strict=False)
            if ids is None
        ]
        made = iter(self.translate_alone(unknown) if unknown else ())
        return [
            replace(example, target_context=tuple(next(made) if ids is None else ids for ids in example.target_context))
            for example in examples
        ]

    def _runs(self, examples: Sequence[SentenceExample]) -> Iterator[list[SentenceExample]]:
        """`_blocks` for examples that do not wait for each other."""
        return ([example for (example,) in block] for block in self._blocks([[example] for example in examples]))

    def _blocks(self, stages: Sequence[list[SentenceExample]]) -> Iterator[list[list[SentenceExample]]]:
        """Consecutive stages, as many as are looked ahead at."""
        block: list[list[SentenceExample]] = []
        subwords = 0
        for stage in stages:
            block.append(stage)
            subwords += sum(len(example.source.ids) for example in stage)
            if subwords >= _BATCHES_AHEAD * self.max_subwords:
                yield block
                block, subwords = [], 0
        if block:
            yield block


def _stages(examples: Sequence[SentenceExample]) -> list[list[SentenceExample]]:
    """Examples by how many translations they wait for: the first sentences of all documents, then the second..."""
    depths: dict[int, int] = {}
    stages = defaultdict(list)
    for example in sorted(examples, key=lambda example: example.id):
        awaited = (id for id, ids in _numbered_context(example) if ids is None)
        depths[example.id] = max((depths.get(id, -1) for id in awaited), default=-1) + 1
        stages[depths[example.id]].append(example)
    return list(stages.values())


def _continued(example: SentenceExample, translations: dict[int, Ids]) -> SentenceExample:
    context = (translations.get(id) if ids is None else ids for id, ids in _numbered_context(example))
    return replace(example, target_context=tuple(context))


def _numbered_context(example: SentenceExample) -> Iterator[tuple[int, Ids | None]]:
    return enumerate(example.target_context, start=example.id - len(example.target_context))
