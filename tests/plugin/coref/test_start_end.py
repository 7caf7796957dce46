import pytest
import torch

from fairseq_coref.coref.storage.checkpoint import Checkpoint
from tests.fastcoref_kit import save_fastcoref
from tests.launch import USER_DIR, run


@pytest.mark.parametrize("cutting, flags", [("fastcoref", "--bf16-autocast"), ("words", "--cutting words")])
def test_fine_tuning_starts_from_a_fastcoref_folder(stories, tmp_path, cutting, flags):
    start = Checkpoint.read(save_fastcoref(tmp_path / "f-coref", "roberta"))
    flags += " --task coref --arch coref_s2e --max-update 3 --lr 1e-3 --encoder-lr 1e-3 --batch-size 2"
    places = ["--user-dir", USER_DIR, "--finetune-from-model", start.path, "--save-dir", tmp_path]
    result = run("fairseq-train", stories, *places, "--log-format", "json", *flags.split())

    tuned = Checkpoint.read(tmp_path / "checkpoint_best.pt")
    assert tuned.spec.config.cutting == cutting
    assert "valid_conll_f1" in result.logs("valid")[-1]
    for name, weight in start.weights.items():
        torch.testing.assert_close(tuned.weights[name], weight, atol=0.01, rtol=0)
        assert name.startswith("encoder") or not torch.equal(tuned.weights[name], weight), name
