"""The benchmark runs; what it measures is not tested."""

import json
import runpy
import sys

import pytest

from tests import translation_kit as kit
from tests.launch import ROOT

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def benchmark(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["benchmark_translation.py", *map(str, arguments)])
    runpy.run_path(str(ROOT / "scripts/benchmark_translation.py"), run_name="__main__")


def test_it_prints_both_ratios(monkeypatch, capsys):
    kit.data()
    benchmark(monkeypatch, kit.RAW, "--json", "--layers", 1, "--dim", 16, "--max-tokens", 200, "--batches", 2)
    result = json.loads(capsys.readouterr().out)
    assert result["cadec_over_base"] > 0
    assert result["labels_over_base"] > 0
    assert result["median_seconds"].keys() == {"base", "labels", "cadec"}


def test_a_folder_without_talks_gets_one_line(monkeypatch, tmp_path):
    with pytest.raises(SystemExit, match=r"expected mt/ted/train\.en"):
        benchmark(monkeypatch, tmp_path)
