"""The benchmark runs; its times are not tested."""

import json
import runpy
import sys

from tests import pretrained_kit as hub
from tests.launch import ROOT


def test_every_row_translates_the_text(trained, tmp_path, monkeypatch, capsys):
    (tmp_path / "text").write_text("We see the dog.\nIt is red.\n\nWe wait.\nWe laugh.\n")
    flags = [tmp_path / "text", "--model", hub.folder("t5"), "--resolver", trained[0], "--sentences", 3, "--beam", 1]
    monkeypatch.setattr(sys, "argv", ["benchmark", *map(str, flags), "--repeats", "1", "--json"])
    runpy.run_path(str(ROOT / "scripts/benchmark_ctranslate2.py"), run_name="__main__")
    rows = {(each["row"], each["precision"]): each for each in json.loads(capsys.readouterr().out)}
    assert len(rows) == 7 and all(each["speed against CTranslate2"] > 0 for each in rows.values())
    assert rows["ours", "fp32"]["sentences as on torch"] == 3
