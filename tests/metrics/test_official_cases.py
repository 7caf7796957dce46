"""The test cases of the CoNLL-2012 and CorefUD scorers, through the command."""

import json

import pytest

from fairseq_coref.cli import main
from fairseq_coref.documents import read_documents
from fairseq_coref.metrics import Tally, count


def check(capsys, folder, case, flags):
    assert main(["score", str(folder / case["key"]), str(folder / case["response"]), "--json", *flags]) == 0, case
    report = json.loads(capsys.readouterr().out)
    for metric, expected in [*case.get("stated", {}).items(), *case["computed"].items()]:
        found = [report[metric][part] / 100 for part in ("recall", "precision", "f1")]
        assert found == pytest.approx(expected, abs=1e-4), (metric, case["response"], flags)


def test_conll_cases_with_default_settings(shared_data, capsys):
    folder = shared_data / "scorer-cases" / "conll"
    cases = json.loads((folder / "expected.json").read_text())
    assert len(cases) == 37
    for case in cases:
        check(capsys, folder, case, [])
        keys, responses = (read_documents(folder / case[side]) for side in ("key", "response"))
        tally = sum(map(count, keys, responses), Tally())
        for metric, expected in case["counts"].items():
            names = ["blanc_links", "blanc_non_links"] if metric == "blanc" else [metric]
            assert [part for name in names for part in tally.fractions(name)] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("table", "rows"), [("expected.json", 108), ("all-settings.json", 570)])
def test_corefud_cases(shared_data, capsys, table, rows):
    folder = shared_data / "scorer-cases" / "corefud"
    cases = json.loads((folder / table).read_text())
    assert len(cases) == rows
    for case in cases:
        singletons = "keep" if case["keep_singletons"] else "drop"
        zeros = case["zero_match_method"] if case["keep_zeros"] else "drop"
        check(capsys, folder, case, ["--match", case["match"], "--singletons", singletons, "--zeros", zeros])
        if (case["match"], singletons, zeros) == ("head", "drop", "dependent"):
            check(capsys, folder, case, [])
