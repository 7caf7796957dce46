import itertools
import json
import shutil

import pytest

from fairseq_coref.cli import main
from fairseq_coref.documents import read_documents, write_documents
from fairseq_coref.pretrained import names
from fairseq_coref.tools.experiment import report
from fairseq_coref.tools.experiment.grid import Grid
from fairseq_coref.tools.experiment.inputs import digest_of_input, named_inputs
from tests.encoders import story
from tests.launch import ROOT, run
from tests.training import TINY

GRID = """
seeds: [1, 2]
flags: {flags}
tests: {{dev: dev.jsonl.gz}}
settings:
  source: {{once: true, flags: --max-epoch 3}}
  tuned: {{from: source, control: source, size: 12, flags: --max-update 1 --disable-validation}}
  other: {{flags: --max-update 1}}
"""


def test_a_grid_runs_once_and_reports_what_evaluate_gives(stories, tiny_encoder, tmp_path, capsys, caplog):
    grid, out, stories = tmp_path / "grid.yaml", tmp_path / "out", shutil.copytree(stories, tmp_path / "data")
    grid.write_text(GRID.format(flags=f"--pretrained-encoder {tiny_encoder} {TINY} --lr 1e-2 --encoder-lr 3e-3"))
    command = ["experiment", str(grid), str(stories), str(out), "--only", "tuned", "--seeds", "2"]
    assert main(command) == 0
    table, model = capsys.readouterr().out, out / "tuned/seed2/checkpoint_best.pt"
    score = json.loads(run("fairseq-coref", "evaluate", model, stories / "dev.jsonl.gz", "--json").stdout)["conll"]
    assert score > 0
    assert f"{score:.2f}" in table.splitlines()[-1]
    assert (out / "results.md").read_text() == table
    assert (out / "results.png").read_bytes().startswith(b"\x89PNG")
    assert not (out / "other").exists()
    assert "training ends in" in caplog.text

    model.unlink()  # so that neither training nor scoring could run again unnoticed
    assert main(command) == 0
    assert capsys.readouterr().out == table
    assert not model.exists()
    assert main([*command, "--flags=--lr 1"]) == 1
    assert "started with other flags" in capsys.readouterr().err

    write_documents(list(read_documents(stories / "dev.jsonl.gz")), stories / "dev.jsonl.gz")
    write_documents([story(99)], stories / "train.conll")
    assert main(command) == 1
    assert "source/seed1 was started before --train-subset train changed" in capsys.readouterr().err
    shutil.rmtree(out / "source")
    assert main(command) == 1
    assert "tuned/seed2 was started before" in capsys.readouterr().err
    assert not (out / "source").exists()


def test_a_setting_starts_from_a_ready_model_and_notices_another(tmp_path, monkeypatch):
    monkeypatch.setattr(names, "READY_MODELS", tmp_path)
    (tmp_path / "en").mkdir()
    (tmp_path / "en/config.json").write_text("{}")
    (tmp_path / "grid.yaml").write_text("tests: {t: x}\nsettings: {a: {from: en}}")
    setting = Grid.read(tmp_path / "grid.yaml").settings["a"]
    assert (setting.flags, setting.parent) == (["--finetune-from-model", "en"], None)
    before = [digest_of_input(tmp_path, *each) for each in named_inputs(setting.flags)]
    (tmp_path / "en/model.safetensors").write_text("other weights")
    assert [digest_of_input(tmp_path, *each) for each in named_inputs(setting.flags)] != before


def test_intervals_follow_students_t_and_gains_are_paired(tmp_path):
    (tmp_path / "grid.yaml").write_text("seeds: [1, 2, 3]\ntests: {t: x}\nsettings: {a: {}, b: {control: a, size: 5}}")
    scores = {("a", "t"): {1: 10, 2: 20, 3: 30}, ("b", "t"): {1: 11, 2: 22, 3: 33}}
    control, treated = report.make_rows(Grid.read(tmp_path / "grid.yaml"), scores)
    assert control.score == pytest.approx((20, 4.3027 * 10 / 3**0.5), abs=0.001)
    assert treated.gain.text("+") == "+2.00 ± 2.48"


@pytest.mark.parametrize(
    "content, message",
    [
        ("tests: {t: x}\nsettings: {a: {from: b}}", "`from` must name an earlier setting"),
        ("tests: {t: x}\nsettings: {a: {flag: x}}", "unknown field `flag`"),
        ("tests: {t: x}\nsettings: {../a: {}}", "becomes a folder"),
        ("tests: {t: x}\nsettings: {a: {tests: [u]}}", "`tests` must be among t"),
        ("tests: {t: x}\nsettings: {a: {}}", "the test t does not exist"),
        ("tests: {t: x}\n  settings: [", "grid.yaml:2:"),
        ("", "must be a mapping"),
    ],
)
def test_a_faulty_grid_gets_one_line(content, message, tmp_path, capsys):
    (tmp_path / "grid.yaml").write_text(content)
    assert main(["experiment", str(tmp_path / "grid.yaml"), str(tmp_path), str(tmp_path / "out")]) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_the_example_s_controls_get_the_same_german_training():
    settings = Grid.read(ROOT / "examples/cross_lingual/grid.yaml").settings
    sized = [setting for setting in settings.values() if setting.size]
    assert [setting.size for setting in sized] == [40, 10, 142]
    for setting, flag in itertools.product(sized, ["--train-subset", "--batch-size", "--max-epoch"]):
        own, control = (each.flags[each.flags.index(flag) + 1] for each in (setting, settings[setting.control]))
        assert own == control
