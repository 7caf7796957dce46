"""What is checked when a run starts from a checkpoint."""

import shutil

import pytest
import sacrebleu

from fairseq_coref.api.preparation import SubwordOptions, prepare
from fairseq_coref.api.translator import Passage, Translator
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


def test_fine_tuning_may_add_context_but_drop_no_weights(tmp_path):
    start = ["--max-update", 1, "--finetune-from-model"]
    assert "weights do not fit" in train("plain", tmp_path, *start, kit.model("marked")).error
    train("concatenated", tmp_path, *start, kit.model("plain"), check=True)


@pytest.mark.parametrize("flag, tolerance", [("--input-labels", 1e-5), ("--annotate", 0.01)])
def test_a_stock_checkpoint_is_continued_from_its_own_scores(flag, tolerance, tmp_path):
    """It is post-norm and tiny, and no flag says so. As outputs, markers take a little probability."""
    flags = [kit.data(), *kit.TASK, *kit.TRAINING, "--arch", "transformer_coref", flag, "--lr", 0]
    flags += ["--finetune-from-model", kit.model("stock"), "--disable-validation", "--save-dir", tmp_path]
    for updates in (1, 2):  # the second run resumes
        run("fairseq-train", *flags, "--max-update", updates)
    passages = kit.documents(clusters=True)
    passages = passages if flag == "--input-labels" else [Passage(each.sentences, []) for each in passages]
    candidates = [each.sentences[-1:] for each in kit.documents("de")]
    before, after = (
        [score for (score,) in Translator.load(path, data=kit.data()).score_last(passages, None, candidates)]
        for path in (kit.model("stock"), tmp_path / "checkpoint_last.pt")
    )
    assert after == pytest.approx(before, rel=tolerance)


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
