"""The benchmark runs; its times are not tested."""

import json
import subprocess
import sys

from tests import pretrained_kit as hub
from tests.launch import ROOT


def test_every_row_translates_the_text(trained, tmp_path):
    (tmp_path / "text").write_text("We see the dog.\nIt is red.\n\nWe wait.\nWe laugh.\n")
    flags = [tmp_path / "text", "--model", hub.folder("t5"), "--resolver", trained[0], "--sentences", 3, "--beam", 1]
    command = [sys.executable, ROOT / "scripts/benchmark_ctranslate2.py", *flags, "--precisions", "fp32", "--json"]
    rows = json.loads(subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE).stdout)
    assert [each["row"] for each in rows] == ["CTranslate2 alone", "ours", "ours with pronouns", "torch"]
    assert all(each["speed against CTranslate2"] > 0 for each in rows) and rows[1]["sentences as on torch"] == 3
