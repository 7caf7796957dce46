"""GAP, WinoBias and Winogender: read as published, and scored by their own metrics."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from fairseq_coref.api.benchmarks import gap, winobias, winogender
from fairseq_coref.api.benchmarks.benchmark import Benchmark, Report
from fairseq_coref.api.benchmarks.finding import read_test_sets
from fairseq_coref.errors import AnyPath, FormatError

if TYPE_CHECKING:
    from fairseq_coref.api.resolver import Resolver

__all__ = ["Benchmark", "evaluate_benchmarks", "format_benchmark", "read_benchmarks"]


def read_benchmarks(*paths: AnyPath) -> list[Benchmark]:
    """One for each file of GAP or Winogender, and then one for each split of WinoBias."""
    corpora, benchmarks = read_test_sets(os.fspath(path) for path in paths)
    for path, documents in corpora.items():
        if not winobias.is_winobias(documents):
            raise FormatError(path, None, "is a corpus, and none of GAP, WinoBias and Winogender")
    return benchmarks


def evaluate_benchmarks(resolver: Resolver, *paths: AnyPath, **options: Any) -> list[Report]:
    """A report for each benchmark that `read_benchmarks` finds. `options` are those of `Resolver.resolve`."""
    options["zeros"] = False
    return [each.score(list(resolver.resolve(each.documents, **options))) for each in read_benchmarks(*paths)]


def format_benchmark(report: Report) -> str:
    """As a table of plain text."""
    return {"gap": gap, "winobias": winobias, "winogender": winogender}[report["benchmark"]].format_report(report)
