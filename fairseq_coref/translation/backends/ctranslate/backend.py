"""Translating and scoring with CTranslate2.

Its beam search keeps the same hypotheses as fairseq's. It differs in how it ranks the finished ones, and it has one
length cap for a whole batch. Both are made up for here. What remains: right after a prefix, only its best hypothesis
may end, and of those that are cut off it may keep another.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from fairseq_coref.translation.backends.base import MAX_LENGTH, Found, Settings
from fairseq_coref.translation.backends.ctranslate.runtime import Runtime
from fairseq_coref.translation.batches import groups_by_size
from fairseq_coref.translation.decoding import Progress
from fairseq_coref.translation.examples import SentenceExample
from fairseq_coref.translation.spec import TranslatorSpec

# CTranslate2 returns only a beam's worth of hypotheses. Under this length penalty, those that are cut off at the cap
# do not crowd out those that have ended. The user's penalty ranks them afterwards.
_SHORTEST_FIRST = -8

_Pair = tuple[Sequence[int], Sequence[int]]  # a source and a target


class _Hypothesis(NamedTuple):
    ids: list[int]  # with EOS, unless it is cut off
    log_probability: float  # of what was not forced


@dataclass
class CTranslate2Backend:
    spec: TranslatorSpec
    runtime: Runtime
    lead: tuple[int, ...]  # what the decoder reads before the sentence
    settings: Settings
    precision: str
    max_subwords: int
    name: str = "ctranslate2"

    def greedy(self) -> "CTranslate2Backend":
        return replace(self, settings=replace(self.settings, beam=1))

    def translate(self, examples: Sequence[SentenceExample], progress: Progress | None = None) -> list[Found]:
        """A sentence whose search reaches its own cap is searched again, with no neighbour that has a higher one."""
        found: dict[int, Found] = {}
        overlong = defaultdict(list)

        def run(waiting: Sequence[SentenceExample]) -> None:
            for batch in self._batches(waiting):
                cap, before = max(map(self._cap, batch)), len(found)
                for example, hypotheses in zip(batch, self._search(batch, cap), strict=True):
                    if (own := self._cap(example)) < cap and any(len(each.ids) >= own for each in hypotheses):
                        overlong[own].append(example)
                    else:
                        found[example.id] = self._best(example, hypotheses)
                if progress is not None:
                    progress(len(found) - before)

        run(examples)
        for alike in overlong.values():
            run(alike)
        return [found[example.id] for example in examples]

    def log_probabilities(self, examples: Sequence[SentenceExample]) -> list[list[float]]:
        rows = [[(self._source(example), tuple(ids.tolist())) for ids in example.targets] for example in examples]
        pairs = dict.fromkeys(pair for row in rows for pair in row)
        sums: dict[_Pair, float] = {}
        for batch in groups_by_size(pairs, lambda pair: max(map(len, pair)), self.max_subwords, tight=True):
            sums |= zip(batch, self._scores(batch), strict=True)
        return [[sums[pair] for pair in row] for row in rows]

    def _batches(self, examples: Sequence[SentenceExample]) -> Iterator[list[SentenceExample]]:
        """The longest first, so that the one batch that is not full takes the fewest steps."""
        ordered, start = sorted(examples, key=lambda each: -len(each.source.ids)), 0
        while start < len(ordered):
            yield (batch := ordered[start : start + max(1, self.max_subwords // len(ordered[start].source.ids))])
            start += len(batch)

    def _search(self, batch: Sequence[SentenceExample], cap: int) -> list[list[_Hypothesis]]:
        tags, beam = len(self.lead) - 1, min(self.settings.beam, len(self.spec.target_dictionary) // 2)
        results = self.runtime.translator.translate_batch(
            [_names(self._source(example)) for example in batch],
            [_names([*self.lead, *(() if example.prefix is None else example.prefix)]) for example in batch],
            beam_size=beam,
            num_hypotheses=beam,
            length_penalty=_SHORTEST_FIRST,
            suppress_sequences=[_names([self.spec.vocabulary.pad])],
            max_input_length=0,
            min_decoding_length=tags + 1,
            max_decoding_length=tags + cap,
            return_end_token=True,
            return_scores=beam > 1,
        )
        return [
            [
                _Hypothesis(list(map(int, names[tags:])), score * len(names) ** _SHORTEST_FIRST)
                for names, score in zip(result.hypotheses, result.scores or [0.0], strict=True)
            ]
            for result in results
        ]

    def _best(self, example: SentenceExample, hypotheses: Sequence[_Hypothesis]) -> Found:
        """As in fairseq: the prefix counts, a language's tag does not, and what is cut off has to end there."""
        eos, source = self.spec.vocabulary.eos, self._source(example)
        found = [Found(ids[:-1], False) if ids[-1] == eos else Found(ids, True) for ids, _ in hypotheses]
        totals = [each.log_probability for each in hypotheses]
        if len(found) > 1 and (example.prefix is not None or any(each.is_cut for each in found)):
            totals = self._scores([(source, [*each.ids, eos]) for each in found])
        scores = [
            total / (len(each.ids) + 1) ** self.settings.length_penalty
            for total, each in zip(totals, found, strict=True)
        ]
        return found[scores.index(max(scores))]

    def _scores(self, pairs: Sequence[_Pair]) -> list[float]:
        """Each target's log-probability. CTranslate2 adds an EOS, which counts only if the target has one."""
        eos, tags = self.spec.vocabulary.eos, len(self.lead) - 1
        sources = [_names(source) for source, _ in pairs]
        targets = [_names([*self.lead, *(ids[:-1] if eos in ids[-1:] else ids)]) for _, ids in pairs]
        results = self.runtime.translator.score_batch(sources, targets, max_input_length=0)
        return [sum(each.log_probs[tags : tags + len(ids)]) for each, (_, ids) in zip(results, pairs, strict=True)]

    def _source(self, example: SentenceExample) -> tuple[int, ...]:
        tokenizer, _ = self.spec.vocabulary.pretrained_tokenizers
        return *tokenizer.before, *example.source.ids.tolist(), *tokenizer.after

    def _cap(self, example: SentenceExample) -> int:
        cap = (MAX_LENGTH["max_len_a"] * len(example.sentence) + MAX_LENGTH["max_len_b"]) * example.room
        return min(cap, self.spec.inputs.max_target_positions - 1)


def _names(ids: Sequence[int]) -> list[str]:
    return list(map(str, ids))
