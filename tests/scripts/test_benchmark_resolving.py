import importlib
import json

import pytest

from tests.fastcoref_kit import save_fastcoref
from tests.launch import ROOT


@pytest.fixture
def benchmark(monkeypatch, stories, tiny_encoder, capsys):
    """Runs the script with its workers in this process, and ours in fastcoref's place."""
    monkeypatch.syspath_prepend(ROOT / "scripts")
    script, ours = map(importlib.import_module, ["benchmark_resolving", "benchmarking.ours"])
    monkeypatch.setattr(script, "run_worker", lambda _, __, job: ours.measure(job) | {"peak_gb": 1.0})

    def run(*arguments):
        common = [stories / "train.conll", "--encoder", tiny_encoder, "--threads", 1, "--documents", 2, "--json"]
        script.main(list(map(str, [*common, *arguments])))
        return json.loads(capsys.readouterr().out)

    return run


def test_every_kind_of_row_is_measured_and_drawn(benchmark, tmp_path):
    model = save_fastcoref(tmp_path / "f-coref")
    rows = ["bert", "train", "thesis", "fastcoref", "s2e", "long-100"]
    peer = ["--fastcoref-model", model, "--fastcoref-python", "sh"]
    results = benchmark(
        "--rows", *rows, *peer, "--long-words", 100, "--checkpoints", model, "--plot", tmp_path / "a.png"
    )

    assert list(results) == [*rows, str(model), f"{model}:train"]
    assert [row["words"] for row in results.values()] == [36] * 5 + [100, 36, 36]
    assert all(results[name]["over_floor"] > 0 for name in rows[:5])
    assert results["s2e"]["same_clusters"] == "2 of 2"
    assert results["thesis"]["parameters"] > results["bert"]["parameters"]
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("row, message", [("fast", "no row fast, only bert"), ("s2e", "needs --fastcoref-model")])
def test_a_row_that_cannot_run_is_refused(benchmark, row, message):
    with pytest.raises(SystemExit, match=message):
        benchmark("--rows", row)
