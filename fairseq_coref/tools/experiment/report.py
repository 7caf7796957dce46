"""An experiment's table and plot: means over seeds, with 95% intervals by Student's t."""

import math
from collections.abc import Collection, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from matplotlib.figure import Figure
from scipy.stats import sem, t
from tabulate import tabulate

from fairseq_coref.output import atomic_path
from fairseq_coref.tools.experiment.grid import Grid, Setting
from fairseq_coref.tools.experiment.runs import Scores


class Estimate(NamedTuple):
    mean: float
    margin: float  # half the interval; NaN for one seed

    def text(self, sign: str = "") -> str:
        return f"{self.mean:{sign}.2f}" + ("" if math.isnan(self.margin) else f" ± {self.margin:.2f}")


class Row(NamedTuple):
    setting: Setting
    test: str
    seeds: int
    score: Estimate
    gain: Estimate | None  # over the control, seed by seed


def estimate(values: Collection[float]) -> Estimate:
    count = len(values)
    return Estimate(fmean(values), t.ppf(0.975, count - 1) * sem(list(values)) if count > 1 else math.nan)


def make_rows(grid: Grid, scores: Scores) -> list[Row]:
    rows = []
    for (name, test), by_seed in scores.items():
        setting, gain = grid.settings[name], None
        if control := scores.get((setting.control or "", test)):
            gain = estimate([score - control.get(seed, fmean(control.values())) for seed, score in by_seed.items()])
        rows.append(Row(setting, test, len(by_seed), estimate(by_seed.values()), gain))
    return sorted(rows, key=lambda row: list(grid.tests).index(row.test))


def format_table(rows: Sequence[Row]) -> str:
    cells = [
        [row.test.replace("|", "\\|"), row.setting.name, str(row.seeds), row.score.text()]
        + ([row.gain.text("+"), row.setting.control] if row.gain else ["", ""])
        for row in rows
    ]
    return tabulate(cells, ["Test", "Setting", "Seeds", "CoNLL F1", "Gain", "Over"], "github", disable_numparse=True)


def draw(rows: Sequence[Row], path: Path) -> None:
    """Every score, and beside it the gain against the size, if settings have both."""
    curves = [(row.test, row.setting.size, row.gain) for row in rows if row.gain and row.setting.size is not None]
    figure = Figure(figsize=(11 if curves else 6.5, max(3.5, 0.35 * len(rows) + 1)), layout="constrained")
    scores, *gains = figure.subplots(1, 2 if curves else 1, squeeze=False)[0]
    for color, test in enumerate(dict.fromkeys(row.test for row in rows)):
        places = [place for place, row in enumerate(rows) if row.test == test]
        means, margins = zip(*(rows[place].score for place in places), strict=True)
        style = {"color": f"C{color}", "label": test.replace("$", "\\$"), "capsize": 3}
        scores.errorbar(means, places, xerr=margins, fmt="o", **style)
        if points := sorted(((size, gain) for name, size, gain in curves if name == test), key=lambda point: point[0]):
            means, margins = zip(*(gain for _, gain in points), strict=True)
            gains[0].errorbar([size for size, _ in points], means, yerr=margins, fmt="o-", **style)
    scores.set(yticks=range(len(rows)), yticklabels=[row.setting.name for row in rows], xlabel="CoNLL F1")
    scores.invert_yaxis()
    scores.legend()
    for axes in gains:
        axes.set(xlabel="Size of the target corpus", ylabel="Gain over the control (CoNLL F1)")
        axes.axhline(0, color="grey", linewidth=0.5)
    with atomic_path(path) as scratch:
        figure.savefig(scratch, format="png", dpi=120)
