import subprocess
import sys

from fairseq_coref.coref.storage.checkpoint import Checkpoint
from tests.launch import ROOT, USER_DIR, run
from tests.training import train

OUTPUTS = "encoder.transformer.encoder.layer.0.output.dense.weight"


def test_half_of_the_units_are_switched_off_and_training_leaves_them_so(stories, tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("FAIRSEQ_COREF_ENCODER", str(tiny_encoder))
    train(stories, tiny_encoder, tmp_path / "whole", "--max-update 1 --disable-validation")
    paths = tmp_path / "whole" / "checkpoint_last.pt", next(stories.glob("train.*")), tmp_path / "halved"
    subprocess.run([sys.executable, ROOT / "examples" / "en-fast" / "narrow.py", *paths], check=True)
    flags = (
        "--task coref --arch coref_bert --muon --encoder-lr 1e-2 --max-update 3 --max-tokens 40 --disable-validation"
    )
    places = "--user-dir", USER_DIR, "--finetune-from-model", tmp_path / "halved", "--save-dir", tmp_path / "narrow"
    run("fairseq-train", stories, *places, *flags.split())

    before, after = (
        Checkpoint.read(tmp_path / each).weights[OUTPUTS] for each in ("halved", "narrow/checkpoint_last.pt")
    )
    assert before.any(0).sum() == before.size(1) // 2
    assert after.any(0).tolist() == before.any(0).tolist() and not after.equal(before)
