"""The commands of the translation side lose none of the user's files, and take a ready resolver by its name."""

import json
import shutil

import pytest

from fairseq_coref.augment import PreparedFolder
from fairseq_coref.cli import main
from fairseq_coref.pretrained import names
from fairseq_coref.translation.spec import TranslatorSpec
from tests import translation_kit as kit
from tests.augment.helpers import write_corpus

PREPARE = "prepare out -s en -t de --train c --vocab-size 50"


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs in a folder with the corpus `c`, and gives the error, if any."""
    monkeypatch.chdir(tmp_path)
    write_corpus(tmp_path / "c", en=["Anna saw Tom .", "She waved at him ."], de=["Anna sah Tom .", "Sie winkte ."])

    def command(line):
        status = main(line.split())
        errors = capsys.readouterr().err
        return errors.splitlines()[-1] if status else None

    return command


@pytest.fixture(scope="module")
def exported(trained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ready")
    assert not main(["export", str(trained[0]), str(folder / "en")])
    return folder


@pytest.fixture
def ready(exported, tmp_path, monkeypatch):
    monkeypatch.setattr(names, "READY_MODELS", shutil.copytree(exported, tmp_path / "ready"))


@pytest.mark.parametrize(
    "line",
    [
        "translate m.pt c.en -o c.en",
        "translate c.de c.en -o ./c.de",
        "translate m.pt c.en --docids c.de -o c.de",
        "annotate c.en --clusters c.de -o c.en",
        "annotate c.en --clusters c.de -o c.de",
        "contrapro -r c.en --convert c.en",
        "contrapro -r c.en --checkpoint c.de -o c.de",
        "prepare . -s en -t de --train c --subword-model c.de --dictionary prepared.json",
    ],
)
def test_no_input_is_written_over(line, command, tmp_path):
    (tmp_path / "prepared.json").write_text(
        json.dumps({"version": 1, "source_lang": "en", "target_lang": "de", "context": 3, "splits": {}})
    )
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert "which would be lost" in command(line)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_resolved_split_outlasts_a_run_without_the_resolver(command, ready, tmp_path):
    write_corpus(tmp_path / "v", en=["Tom saw Anna ."], de=["Tom sah Anna ."])
    assert not command(f"{PREPARE} --resolver en")
    resolved = PreparedFolder("out").split_summaries["train"]
    assert not command(f"{PREPARE} --valid v")
    assert PreparedFolder("out").split_names == ["train", "valid"]
    assert "'train' has clusters, which replacing it would lose" in command("prepare out -s en -t de --train v")
    assert PreparedFolder("out").split_summaries["train"] == resolved


def test_a_ready_resolver_goes_by_its_name(command, ready, tmp_path):
    assert not command(f"{PREPARE} --resolver en")
    state = TranslatorSpec.of_folder(PreparedFolder("out"))
    assert TranslatorSpec.from_state(state.to_state()).resolver == "en"
    assert str(tmp_path) not in (tmp_path / "out/prepared.json").read_text()

    fingerprint = PreparedFolder("out").split_summaries["train"]["fingerprint"]
    (tmp_path / "ready/en/README.md").write_text("as after an upgrade")
    assert not command(f"{PREPARE} --resolver en")
    assert PreparedFolder("out").split_summaries["train"]["fingerprint"] != fingerprint

    model = kit.model("marked")
    assert not command("annotate c.en --resolver en")
    assert not command(f"translate {model} c.en --resolver en")
    assert not command(f"contrapro -r {kit.RAW}/test.contrastive.jsonl --checkpoint {model} --resolver en")
    assert "which would be lost" in command("annotate c.en --resolver en -o ready/en/config.json")
