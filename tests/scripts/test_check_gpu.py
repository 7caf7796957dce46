"""The check's logic, with the CPU as its device."""

import importlib
import math
import subprocess

import pytest

from tests.launch import ROOT, run


@pytest.fixture
def check(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    return importlib.import_module("check_gpu")


def test_only_the_runs_that_go_wrong_fail(check, monkeypatch, capsys):
    def launch(arguments):
        """Forks, which saves importing torch for each run. One run learns nothing, and one stops."""
        faults = {"transformer-fp16": ["--lr", "1e-9"], "CADec-fp32": ["--no-such-flag"]}
        more = faults.get(arguments[arguments.index("--save-dir") + 1].rpartition("/")[2], [])
        result = run("fairseq-train", *arguments, *more, check=False)
        return result.returncode, result.stdout + result.stderr

    monkeypatch.setattr(check, "launch", launch)
    assert check.main(["cpu", "--size", "tiny"]) == 1
    output = capsys.readouterr().out
    rows = [line.split() for line in output.splitlines()]
    assert [row[:2] for row in rows if row[-1:] == ["FAILED"]] == [["transformer,", "fp16"], ["CADec,", "fp32"]], output
    assert sum(row[-1:] == ["ok"] for row in rows) == 7
    assert "transformer, fp16: last loss: off by" in output and "--no-such-flag" in output


@pytest.mark.parametrize(
    ("found", "expected", "mismatches"),
    [
        ((10.1, 2.05, 4.5), (10, 2, 4), []),
        ((10.3, 8, 4), (10, 2, 4), ["first loss", "first gradient"]),
        ((10, 2, math.nan), (10, 2, 4), ["last loss"]),
        ((10, 2, 9), (10, 2, 4), ["last loss"]),
        ((2, 2, 1.8), (2, 2, 1.9), []),
    ],
)
def test_trainings_that_differ(check, found, expected, mismatches):
    gaps = check.training_gaps(check.Training(*found, 1), check.Training(*expected, 1), "fp16")
    assert [gap.name for gap in gaps if gap.is_mismatch] == mismatches


@pytest.mark.parametrize(
    ("found", "expected", "mismatches"),
    [
        (("abcd", [1, 2.01]), ("abce", [1, 2]), []),
        (("ab", [1, 2.5]), ("cd", [1, 2]), ["scores", "answers"]),
        (("", [math.inf]), ("", [1]), ["scores", "answers"]),
    ],
)
def test_predictions_that_differ(check, found, expected, mismatches):
    gaps = check.prediction_gaps(check.Prediction(*found), check.Prediction(*expected), "fp16")
    assert [gap.name for gap in gaps if gap.is_mismatch] == mismatches


def test_a_missing_gpu_is_an_error_and_no_run_on_the_cpu():
    result = subprocess.run([ROOT / "scripts/check_gpu.sh", "cuda:99"], capture_output=True, text=True, check=False)
    assert result.returncode == 2 and "cannot use the device" in result.stderr and not result.stdout
