"""The report of a contrastive test: ContraPro's official layout, then the protocol of the test."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fairseq_coref.contrastive.accuracy import Accuracy, Comparison, break_down
from fairseq_coref.contrastive.sets import ContrastiveExample

_OFFICIAL_TITLES = {"category": "error category", "distance": "ante distance"}


@dataclass(frozen=True)
class Report:
    examples: Sequence[ContrastiveExample]
    outcomes: Sequence[bool]
    protocol: Mapping[str, object]
    lost_to_ties: int | None = None  # the generative test has no ties
    comparison: Comparison | None = None

    @property
    def accuracy(self) -> Accuracy:
        return Accuracy(sum(self.outcomes), len(self.outcomes))

    def to_dict(self) -> dict[str, Any]:
        result: dict[str, Any] = _counts(self.accuracy)
        if self.lost_to_ties is not None:
            result["lost_to_ties"] = self.lost_to_ties
        for tag, rows in break_down(self.examples, self.outcomes).items():
            result[f"by_{tag}"] = {value: _counts(accuracy) for value, accuracy in rows.items()}
        if self.comparison:
            result["comparison"] = self.comparison._asdict()
        return {**result, "protocol": dict(self.protocol)}

    def __str__(self) -> str:
        return "\n\n".join("\n".join(section) for section in self._sections())

    def _sections(self) -> Iterator[list[str]]:
        yield [_row("total", self.accuracy)]
        breakdowns = break_down(self.examples, self.outcomes)
        for tag, rows in breakdowns.items():
            yield [f"statistics by {_OFFICIAL_TITLES.get(tag, tag)}", *(_row(*row) for row in rows.items())]
        if breakdowns.keys() >= _OFFICIAL_TITLES.keys():
            counts = Counter((each.tags.get("distance"), each.tags.get("category")) for each in self.examples)
            lines = ["ante distance per pronoun pairs"]
            for distance in breakdowns["distance"]:
                lines.append(f"ante distance {distance} :")
                lines += [f"{name} {count}" for name in breakdowns["category"] if (count := counts[distance, name])]
            yield lines
        if comparison := self.comparison:
            low, high = comparison.interval
            yield [
                "paired test",
                _row("baseline", Accuracy(comparison.baseline_correct, len(self.outcomes))),
                f"right only here : {comparison.wins}",
                f"right only in the baseline : {comparison.losses}",
                f"difference : {100 * comparison.difference:+.2f} points (95%: {100 * low:+.2f} to {100 * high:+.2f})",
                f"p : {f'{comparison.p_value:.3g}' if comparison.p_value else '< 1e-300'} (McNemar, exact, two-sided)",
            ]
        ties = [] if self.lost_to_ties is None else [f"lost to ties : {self.lost_to_ties}"]
        yield ["protocol", *(f"{name.replace('_', ' ')} : {value}" for name, value in self.protocol.items()), *ties]


def _row(name: str, accuracy: Accuracy) -> str:
    return f"{name} : {accuracy.correct} {accuracy.total} {accuracy.fraction}"


def _counts(accuracy: Accuracy) -> dict[str, Any]:
    return {**accuracy._asdict(), "accuracy": accuracy.fraction}
