import torch

from fairseq_coref.coref.storage.checkpoint import Checkpoint
from tests.launch import USER_DIR, run
from tests.training import changed, train, weights

STEPS = "--lr 5e-3 --encoder-lr 3e-3 --total-num-update 12 --save-interval-updates 1 --keep-interval-updates 9"


def test_the_mean_of_all_updates_is_saved_and_validation_leaves_the_training_alone(stories, tiny_encoder, tmp_path):
    train(stories, tiny_encoder, tmp_path / "latest", f"{STEPS} --max-update 3")
    logged = train(stories, tiny_encoder, tmp_path / "mean", f"{STEPS} --max-update 3 --saved-weights mean").logs(
        "valid"
    )
    steps = [Checkpoint.read(path).weights for path in sorted((tmp_path / "latest").glob("checkpoint_1_*.pt"))]
    assert len(steps) == 3
    mean, latest = Checkpoint.read(tmp_path / "mean" / "checkpoint_last.pt").weights, weights(tmp_path / "mean")
    for name, weight in mean.items():
        torch.testing.assert_close(weight, sum(step[name] for step in steps) / 3)
        assert torch.equal(latest.get(f"latest.{name}", weight), steps[-1][name])
    flags = ["--user-dir", USER_DIR, "--task", "coref", "--log-format", "json", "--max-tokens", "40"]
    again = run("fairseq-validate", stories, *flags, "--path", tmp_path / "mean" / "checkpoint_last.pt").logs("valid")
    assert again[-1]["valid_loss"] == logged[-1]["valid_loss"]


def test_it_resumes_exactly(stories, tiny_encoder, tmp_path):
    flags = "--saved-weights mean --total-num-update 12 --max-update"
    train(stories, tiny_encoder, tmp_path / "whole", f"{flags} 6")
    for updates in (2, 6):
        train(stories, tiny_encoder, tmp_path / "parts", f"{flags} {updates}")
    assert not changed(weights(tmp_path / "whole"), weights(tmp_path / "parts"))


def test_two_workers_in_fp16_keep_a_mean_in_fp32(stories, tiny_encoder, tmp_path):
    train(stories, tiny_encoder, tmp_path, "--saved-weights mean --max-update 8 --fp16 --fp16-init-scale 1", workers=2)
    saved = weights(tmp_path)
    mean, latest = (saved[f"{kind}.proposer.attention.weight"] for kind in ("network", "latest"))
    assert not torch.equal(mean, latest) and not torch.equal(mean, mean.half().float())
