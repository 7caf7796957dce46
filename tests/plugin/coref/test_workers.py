"""Several workers, and stopping and resuming."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from fairseq_coref.documents import write_documents
from tests.encoders import document, story
from tests.launch import ROOT, USER_DIR, run
from tests.training import NO_DROPOUT, arguments, changed, train, weights


@pytest.mark.parametrize("backend", ["pytorch_ddp", "legacy_ddp"])
def test_two_workers_equal_one_that_accumulates(backend, trained, tmp_path):
    data = tmp_path / "data"  # one mention is mislabelled, so there is much to learn
    odd = [story(seed, scenes=1 + seed % 3) for seed in range(11)]
    for each in odd:
        each.entities[0].mentions.append(each.entities[1].mentions.pop())
    write_documents(odd[:8], data / "train.jsonl")
    write_documents(odd[8:], data / "dev.jsonl")
    # Plain SGD shows the gradients' scale, which Adam and clipping would hide. Validation needs a filler batch.
    flags = f"--finetune-from-model {trained[0]} {NO_DROPOUT} --batch-size 1 --max-update 4"
    flags += " --optimizer sgd --lr 1e-5 --clip-norm 0"
    one = train(data, "", tmp_path / "one", f"{flags} --update-freq 2")
    two = train(data, "", tmp_path / "two", f"{flags} --ddp-backend {backend}", workers=2)
    start = weights(trained[0].parent, trained[0].name)
    steps = [{name: weight - start[name] for name, weight in weights(tmp_path / n).items()} for n in ("one", "two")]
    assert max(step.abs().max() for step in steps[0].values()) > 1e-4
    torch.testing.assert_close(*steps, atol=5e-7, rtol=1e-3)
    for score in ("conll_f1", "mention_recall", "pruning_recall", "loss"):
        assert float(two.logs("valid")[0][f"valid_{score}"]) == pytest.approx(
            float(one.logs("valid")[0][f"valid_{score}"]), abs=2e-3
        )
    assert 0 < float(one.logs("valid")[0]["valid_conll_f1"]) < 100


@pytest.mark.parametrize("precision", ["", "--fp16 --fp16-init-scale 4"])
def test_two_workers_take_uneven_batches(precision, tiny_encoder, tmp_path):
    write_documents([document(["Yes"]), story(1, scenes=4), story(2)], tmp_path / "train.jsonl")
    write_documents([story(3)], tmp_path / "dev.jsonl")
    flags = f"--batch-size 1 --max-epoch 2 --num-workers 2 --refinements 1 --gradient-checkpointing {precision}"
    result = train(tmp_path, tiny_encoder, tmp_path, flags, workers=2)
    assert [log["train_bsz"] for log in result.logs("train")] == ["1.5", "1.5"]  # the filler counts for nothing
    assert all(weight.isfinite().all() for weight in weights(tmp_path).values())


@pytest.mark.parametrize("workers", [1, 2])
def test_resuming_gives_the_same_weights(workers, stories, tiny_encoder, tmp_path):
    flags = "--max-train-segments 1 --max-tokens 60 --total-num-update 8 --lr 1e-2 --encoder-lr 1e-3 --max-update"
    train(stories, tiny_encoder, tmp_path / "whole", f"{flags} 8", workers)
    train(stories, tiny_encoder, tmp_path / "parts", f"{flags} 3", workers)
    assert changed(weights(tmp_path / "whole"), weights(tmp_path / "parts"))
    train(stories, "", tmp_path / "parts", f"{flags} 8", workers)
    assert not changed(weights(tmp_path / "whole"), weights(tmp_path / "parts"))


def test_resuming_with_larger_batches_decays_over_the_updates_that_are_left(stories, tiny_encoder, tmp_path):
    train(stories, tiny_encoder, tmp_path, "--batch-size 1 --max-update 16 --total-num-update 36")
    result = train(stories, tiny_encoder, tmp_path, "--batch-size 1 --max-epoch 3 --update-freq 4")
    assert "decays until update 21" in result.stdout  # 8 batches of epoch 2 and 12 of epoch 3
    assert result.logs("train")[-1]["train_num_updates"] == "21"


def test_resuming_refuses_other_sizes_and_a_damaged_checkpoint(trained, stories, tiny_encoder, tmp_path):
    last = shutil.copy(trained[0], tmp_path / "checkpoint_last.pt")
    assert "--scorer-dim 16, which cannot change" in train(stories, "", tmp_path, "--scorer-dim 8", check=False).error
    assert "--pretrained-encoder" in train(stories, tiny_encoder, tmp_path, check=False).error
    last.write_bytes(last.read_bytes()[:5000])
    assert "checkpoint_last.pt: not a checkpoint" in train(stories, "", tmp_path, check=False).error


@pytest.mark.parametrize("user_dir", ["fairseq_coref", "user_dir"])
def test_a_relative_user_dir_works(user_dir, stories, tiny_encoder, tmp_path):
    run("fairseq-train", *arguments(stories, tiny_encoder, tmp_path, "--max-update 1", user_dir), cwd=ROOT)
    assert (tmp_path / "checkpoint_best.pt").is_file()


def test_torchrun_starts_two_workers_outside_the_checkout(stories, tiny_encoder, tmp_path):
    programs = Path(sys.executable).parent
    flags = arguments(stories, tiny_encoder, "out", "--max-update 2 --distributed-world-size 2", USER_DIR)
    launcher = [programs / "torchrun", "--nproc-per-node=2", "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
    command = [*launcher, "--local-addr=127.0.0.1", "--no-python", programs / "fairseq-train", *flags]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert "training on 2 devices" in result.stdout, result.stderr
    assert (tmp_path / "out/checkpoint_best.pt").is_file()
