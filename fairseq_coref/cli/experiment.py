"""Train and score a grid of coreference settings and seeds, and write its table and plot.

Finished runs are skipped, and an interrupted one is resumed. See docs/languages.md for the grid's file.
"""

import argparse
import shlex
from dataclasses import replace
from pathlib import Path

from fairseq_coref.output import write_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("grid", metavar="GRID", help="a YAML file")
    parser.add_argument("data", type=Path, metavar="DATA", help="the folder of the corpora that it names")
    parser.add_argument("out", type=Path, metavar="OUT", help="gets a folder for each run, results.md and results.png")
    parser.add_argument("--only", nargs="+", metavar="SETTING", help="run these, and what they start from")
    parser.add_argument("--seeds", nargs="+", type=int, metavar="SEED", help="in place of the grid's")
    parser.add_argument("--flags", type=shlex.split, default=[], help="more flags for every training: --flags='--fp16'")
    parser.add_argument("--evaluate-flags", type=shlex.split, default=[], help="the same for every scoring")


def run(args: argparse.Namespace) -> None:
    from fairseq_coref.tools.experiment import report
    from fairseq_coref.tools.experiment.grid import Grid
    from fairseq_coref.tools.experiment.runs import Experiment

    grid = Grid.read(args.grid)
    grid = replace(grid, seeds=list(dict.fromkeys(args.seeds or grid.seeds)))
    grid = replace(grid, evaluate_flags=[*grid.evaluate_flags, *args.evaluate_flags])
    settings = grid.with_ancestors(args.only or list(grid.settings))
    rows = report.make_rows(grid, Experiment(grid, args.data, args.out, args.flags).run(settings))
    table = report.format_table(rows)
    write_lines(args.out / "results.md", [table])
    report.draw(rows, args.out / "results.png")
    print(table)
