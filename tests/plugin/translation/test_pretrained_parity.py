"""An untouched model gives through us what it gives through transformers."""

import math
import shutil

import pytest

from fairseq_coref.api.preparation import SubwordOptions, prepare
from fairseq_coref.api.translator import Translator
from tests import pretrained_kit as hub
from tests import translation_kit as kit
from tests.launch import run

T5_SMALL = "google-t5/t5-small"
PAIRS = {
    "I bought a lamp yesterday, although it was too expensive.": "Ich kaufte gestern eine Lampe, obwohl sie teuer war.",
    "It is red.": "Sie ist rot.",
    "Größe matters, doesn't it?": "Größe zählt, oder?",
}


def assert_parity(data, checkpoint, reference, pairs, subwords):
    flags = [data, *kit.TASK, "--path", checkpoint, "--num-workers", 0]
    greedy = kit.lines(run("fairseq-generate", *flags, "--beam", 1, "--min-len", 0, "--max-len-b", subwords), "D")
    scores = kit.lines(run("fairseq-generate", *flags, "--score-reference"), "P")
    for number, (source, target) in enumerate(pairs):
        assert greedy[number] == reference.greedy(source, subwords)
        found = [float(score) * math.log(2) for score in scores[number].split()]
        assert found == pytest.approx(reference.log_probs(source, target), abs=1e-3)
    return list(greedy.values())


@pytest.mark.parametrize("family", ["marian", "mbart", "nllb"])
def test_fairseq_generate_agrees_with_transformers(family):
    checkpoint, reference = hub.model("untouched", family), hub.Reference(hub.folder(family), family)
    sides = ((kit.RAW / f"test.{side}").read_text("utf-8").splitlines()[:6] for side in ("en", "de"))
    assert len(set(assert_parity(hub.data(family), checkpoint, reference, zip(*sides, strict=True), 8))) > 1


def test_the_real_t5_agrees_with_transformers(tmp_path):
    try:
        reference = hub.Reference(T5_SMALL, "t5", "translate English to German: ")
    except OSError:
        pytest.skip(f"{T5_SMALL} cannot be downloaded")
    for language, lines in (("en", PAIRS.keys()), ("de", PAIRS.values())):
        (tmp_path / f"text.{language}").write_text("\n".join(lines), "utf-8")
    splits = {name: [tmp_path / "text"] for name in ("train", "valid", "test")}
    prepare(tmp_path / "data", "en", "de", splits, subwords=SubwordOptions(pretrained=T5_SMALL))
    flags = [*hub.METHODS["untouched"], "--optimizer", "sgd", "--no-save-optimizer-state"]
    hub.train(None, tmp_path, *flags, folder=tmp_path / "data")
    german = assert_parity(tmp_path / "data", tmp_path / "checkpoint_last.pt", reference, PAIRS.items(), 40)
    assert german[1] == "Es ist rot."
    (tmp_path / "checkpoint_last.pt").unlink()
    assert Translator.load(T5_SMALL, coreference=False, beam=1)(" ".join(PAIRS)) == " ".join(german)


@pytest.mark.parametrize("family", ["t5", "flan_t5", "marian", "mbart", "mbart50", "nllb"])
def test_candidates_that_share_their_start_score_as_they_do_alone(family):
    reference = hub.Reference(hub.folder(family), family)
    sources = ["It is red.", "She sees the lamp and it is old.", "He is here."]
    candidates = [
        ["Sie ist rot.", "Er ist rot.", "Es"],
        ["Sie ist alt.", "Sie ist rot und alt.", "Sie ist"],
        ["Er ist"],
    ]
    for translator in (hub.on_torch(hub.folder(family)), Translator.load(hub.folder(family))):
        found = translator.score_last([[source] for source in sources], None, candidates)
        for source, texts, scores in zip(sources, candidates, found, strict=True):
            assert scores == pytest.approx([-sum(reference.log_probs(source, text)) for text in texts], rel=1e-4)


def test_a_checkpoint_needs_neither_its_data_nor_the_models_folder(tmp_path):
    original = shutil.copytree(hub.folder("flan_t5"), tmp_path / "original")
    splits = {name: [kit.RAW / "valid"] for name in ("train", "valid")}
    prepare(tmp_path / "data", "en", "de", splits, subwords=SubwordOptions(pretrained=original))
    hub.train(None, tmp_path, *hub.METHODS["untouched"], folder=tmp_path / "data")
    shutil.rmtree(original)
    hub.train(None, tmp_path, "--lr", 0, "--max-update", 2, folder=tmp_path / "data")
    shutil.rmtree(tmp_path / "data")
    ((score,),) = Translator.load(tmp_path / "checkpoint_last.pt").score_last([["It is red."]], None, [["Er ist rot."]])
    expected = hub.Reference(hub.folder("flan_t5"), "flan_t5").log_probs("It is red.", "Er ist rot.")
    assert score == pytest.approx(-sum(expected), rel=1e-5)
