import importlib
import json

import pytest

from fairseq_coref.documents import write_documents
from tests.encoders import document
from tests.fastcoref_kit import frozen_output, save_fastcoref
from tests.launch import ROOT


@pytest.fixture
def benchmark(monkeypatch, stories, tiny_encoder, capsys):
    """Runs the script. Our worker runs in this process, which saves importing torch for each row."""
    monkeypatch.syspath_prepend(ROOT / "scripts")
    script, ours, rows = map(importlib.import_module, ["benchmark_resolving", "benchmarking.ours", "benchmarking.rows"])
    settings = rows.recipe_settings() | {"segment_pieces": 128}  # the tiny encoder has few positions
    monkeypatch.setattr(rows, "recipe_settings", lambda: settings)

    def run_worker(python, worker, job, original=script.run_worker):
        if worker != "ours":
            return original(python, worker, job)
        return json.loads(json.dumps(ours.measure(job))) | {"peak_gb": 1.0}

    def run(*arguments, corpus=stories / "train.conll"):
        script.main(list(map(str, [corpus, "--encoder", tiny_encoder, "--threads", 1, "--json", *arguments])))
        return json.loads(capsys.readouterr().out)

    monkeypatch.setattr(script, "run_worker", run_worker)
    return run


def test_every_kind_of_row_is_measured_and_drawn(benchmark, tmp_path):
    model, rows = save_fastcoref(tmp_path / "f-coref"), ["bert", "train", "thesis", "s2e", "long-100"]
    models = ["--fastcoref-model", model, "--checkpoints", model]
    results = benchmark("--rows", *rows, *models, "--documents", 2, "--long-words", 100, "--plot", tmp_path / "a.png")

    assert list(results) == [*rows, str(model), f"{model}:train"]
    assert [row["words"] for row in results.values()] == [36] * 4 + [100, 36, 36]
    assert all(results[name]["over_floor"] > 0 for name in rows[:4])
    assert results["thesis"]["parameters"] > results["bert"]["parameters"]
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("family, is_same_model", [("bert", True), ("roberta", False)])
def test_our_row_is_compared_with_what_fastcoref_answered(benchmark, tmp_path, family, is_same_model):
    """fastcoref's Python is a script that repeats its frozen answer, for the model `bert`. That is the key too."""
    texts, clusters = frozen_output()["texts"][-2:], frozen_output()["bert"]["clusters"][-2:]
    keys = [document([words], key, f"text{len(words)}") for words, key in zip(texts, clusters, strict=True)]
    write_documents(keys, tmp_path / "key.jsonl")
    answer, python = {"words": 44, "seconds": 8.0, "clusters": clusters}, tmp_path / "python"
    python.write_text(f"#!/bin/sh\necho '{json.dumps(answer)}'\n")
    python.chmod(0o755)
    peer = ["--fastcoref-model", save_fastcoref(tmp_path / "f-coref", family), "--fastcoref-python", python]
    theirs, ours = benchmark("--rows", "fastcoref", "s2e", *peer, corpus=tmp_path / "key.jsonl").values()

    assert ours["same_clusters"] == ("2 of 2" if is_same_model else "0 of 2")
    assert (ours["conll_f1"] == theirs["conll_f1"] > 0) == is_same_model
    assert ours["speedup"] == pytest.approx(8 / ours["seconds"])


@pytest.mark.parametrize("row, message", [("fast", "no row fast, only bert"), ("s2e", "needs --fastcoref-model")])
def test_a_row_that_cannot_run_is_refused(benchmark, row, message):
    with pytest.raises(SystemExit, match=message):
        benchmark("--rows", row)
