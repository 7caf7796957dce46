"""What is checked when a run starts from a checkpoint."""

import shutil

import pytest
import sacrebleu

from fairseq_coref.api.preparation import SubwordOptions, prepare
from tests import translation_kit as kit
from tests.launch import run


def train(name, save_dir, *flags, check=False):
    return run("fairseq-train", *kit.arguments(name, save_dir), "--disable-validation", *flags, check=check)


@pytest.mark.parametrize(
    "saved, resumed, flags, message",
    [
        ("concatenated", "plain", [], "another --concatenate"),
        ("marked", "marked", ["--annotate-heads"], "another --annotate"),
        ("plain", "plain", ["--encoder-ffn-embed-dim", 16], "weights do not fit"),
    ],
)
def test_resuming_with_other_flags_is_refused(saved, resumed, flags, message, tmp_path):
    shutil.copy(kit.model(saved), tmp_path)
    assert message in train(resumed, tmp_path, "--max-update", 101, *flags).error


def test_resuming_a_cadec_on_another_base_is_refused(tmp_path):
    shutil.copy(kit.model("cadec"), tmp_path)
    result = train("cadec", tmp_path, "--max-update", 31, "--base-checkpoint", kit.model("stock"))
    assert "holds another base" in result.error


def test_fine_tuning_may_add_context_but_no_new_weights(tmp_path):
    start = ["--finetune-from-model", kit.model("plain"), "--max-update", 1]
    assert "weights do not fit" in train("plain", tmp_path, *start, "--annotate").error
    train("concatenated", tmp_path, *start, check=True)


def test_fine_tuning_on_other_dictionaries_is_refused(tmp_path):
    kit.data()
    prepare(tmp_path / "data", "en", "de", {"train": [kit.RAW / "test"]}, subwords=SubwordOptions(vocab_size=90))
    flags = [*kit.arguments("plain", tmp_path)[1:], "--finetune-from-model", kit.model("plain"), "--disable-validation"]
    assert "other dictionaries" in run("fairseq-train", tmp_path / "data", *flags, "--max-update", 1, check=False).error


@pytest.mark.parametrize(
    "flags, message",
    [
        (["--train-subset", "choices"], "for validation only"),
        (["--eval-bleu-args", '{"bem": 2}'], "no setting 'bem'"),
        (["--eval-bleu-args", '{"beam": "x"}'], "'beam' must be like 5"),
    ],
)
def test_a_bad_flag_gets_one_line(flags, message, tmp_path):
    assert message in train("plain", tmp_path, "--max-update", 1, *flags).error


def test_bleu_is_against_the_raw_references_whatever_the_subwords_know(tmp_path):
    data = shutil.copytree(kit.data(), tmp_path / "data")
    references = [f"{line} Größe ☃" for line in (kit.RAW / "test.de").read_text(encoding="utf-8").splitlines()]
    (tmp_path / "odd.de").write_text("\n".join(references), encoding="utf-8")
    shutil.copy(kit.RAW / "test.en", tmp_path / "odd.en")
    prepare(data, "en", "de", {"odd": [tmp_path / "odd"]})
    flags = ["--path", kit.model("plain"), "--gen-subset", "odd", "--beam", 1, "--max-len-b", 20, "--batch-size", 5]
    result = run("fairseq-generate", data, *kit.TASK, *flags)
    expected = sacrebleu.corpus_bleu(list(kit.lines(result, "D").values()), [references])
    assert expected.score > 0
    assert str(expected) in result.stdout
