"""What both tasks add to fairseq's training loop, through the real command."""

import fcntl
import os
import re
import shutil

import pytest
import torch

from fairseq_coref import export
from fairseq_coref.api.preparation import prepare
from fairseq_coref.documents import read_documents, write_documents
from tests import translation_kit as kit
from tests.encoders import story
from tests.launch import run
from tests.training import TINY, train, weights

FAULT = """
import os, resource, shutil, signal
import torch
import fairseq_coref.plugin
from fairseq_coref.coref.network import SpanRanker

def before_forward(act, calls=[], forward=SpanRanker.forward):
    def faulty(*args, **kwargs):
        calls.append(None)
        if len(calls) == 3:
            act()
        return forward(*args, **kwargs)
    SpanRanker.forward = faulty

def fill_the_gpu():
    raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")

def die_in_a_copy(source, target, *_):
    target.write(source.read(100))
    target.flush()
    os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture(scope="module")
def finished(stories, tiny_encoder, tmp_path_factory):
    """Three epochs, with no flag on which checkpoints to keep."""
    out = tmp_path_factory.mktemp("finished")
    flags = f"--task coref --arch coref_bert {TINY} --max-epoch 3 --batch-size 1 --save-interval 2 --save-dir {out}"
    flags += " --save-interval-updates 30"
    return out, run("fairseq-train", stories, *kit.TASK[:2], "--pretrained-encoder", tiny_encoder, *flags.split())


@pytest.fixture
def out(finished, tmp_path):
    return shutil.copytree(finished[0], tmp_path / "out")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def updates(path):
    return torch.load(path, weights_only=False)["optimizer_history"][-1]["num_updates"]


def train_with_fault(fault, stories, encoder, out, flags="--max-epoch 4"):
    """A user's own `--user-dir` brings the fault."""
    (out.parent / "faulty").mkdir(exist_ok=True)
    (out.parent / "faulty/__init__.py").write_text(FAULT + fault)
    command = f"--task coref --arch coref_bert {TINY} --save-dir {out} --user-dir {out.parent / 'faulty'} {flags}"
    return run("fairseq-train", stories, "--pretrained-encoder", encoder, *command.split(), check=False)


def test_best_and_last_are_kept_and_the_last_epoch_is_saved(finished):
    assert sorted(contents(finished[0])) == ["checkpoint_best.pt", "checkpoint_last.pt"]
    assert updates(finished[0] / "checkpoint_last.pt") == 36


def test_the_log_says_what_the_run_needs_and_when_it_ends(finished):
    out, result = finished
    before, _, after = result.stdout.partition("begin training epoch 1")
    assert max(map(len, result.stdout.splitlines())) < 1000
    number, prefix = re.search(r"disk: about ([\d.]+)([kM])B for 2 checkpoints", before).groups()
    disk = float(number) * {"k": 1e3, "M": 1e6}[prefix]
    assert 0.5 < disk / sum(map(len, contents(out).values())) <= 1  # names and settings weigh, at this size
    assert float(re.search(r"memory: about .* ([\d.]+)[kM]B for a large batch", before)[1]) > 0
    assert re.search(r"update 5 of 36, .* training ends in .*, at \d{4}-", after)


def test_a_flag_keeps_epochs(stories, out):
    flags = f"--task coref --arch coref_bert --max-epoch 5 --keep-last-epochs 1 --save-dir {out}"
    assert "for 3 checkpoints" in run("fairseq-train", stories, *kit.TASK[:2], *flags.split()).stdout
    assert sorted(contents(out)) == ["checkpoint5.pt", "checkpoint_best.pt", "checkpoint_last.pt"]


def test_a_finished_run_stays_as_it_is_wherever_its_data_lies(stories, out, tmp_path):
    before, moved = contents(out), tmp_path / "moved"
    write_documents(read_documents(stories / "train.conll"), moved / "train.jsonl.gz")
    shutil.copy(stories / "dev.jsonl.gz", moved)
    assert "nothing to train" in train(moved, "", out, "--max-update 36 --batch-size 1").stdout
    assert contents(out) == before


@pytest.mark.parametrize(
    "changed, flags, message",
    [
        ("train.conll", "", "checkpoint_last.pt was trained on other data .* --finetune-from-model .*best.pt"),
        ("dev.jsonl.gz", "", "checkpoint_best.pt was chosen by another metric or other validation data"),
        ("", "--lr 1 --dropout 0 --batch-size 1", "a change of --dropout, --lr would have no effect"),
        ("", "--best-checkpoint-metric loss", "checkpoint_best.pt was chosen by another metric"),
        ("", "--finetune-from-model {out}/checkpoint_best.pt", "a run that did not start from"),
        ("", "--restore-file {elsewhere}/checkpoint_best.pt", "is from an earlier run"),
        ("", "--restore-file checkpoint_best.pt", "no such file; did you mean .*out/checkpoint_best.pt"),
        ("", "--restore-file {elsewhere}", "a folder is for --finetune-from-model"),
        ("", "--restore-file a.pt --finetune-from-model b.pt", "choose one of"),
        ("", "--finetune-from-model b.pt --reset-meters", "drop --reset-meters"),
        ("", "--continue-once a.pt --save-dir {out}-new", "--continue-once a.pt: no such file"),
    ],
)
def test_another_run_in_the_same_folder_is_refused(changed, flags, message, finished, stories, out, tmp_path):
    before, data = contents(out), shutil.copytree(stories, tmp_path / "data")
    if changed:
        write_documents([story(99)], data / changed)
    flags = flags.format(out=out, elsewhere=finished[0])
    assert re.search(message, train(data, "", out, f"--max-epoch 3 {flags}", check=False).error)
    assert contents(out) == before


def test_a_checkpoint_without_digests_goes_on_only_with_its_own_data(stories, out, tmp_path):
    for path in out.iterdir():
        content = torch.load(path, weights_only=False)
        del content["extra_state"]["coref_run"]
        content["cfg"]["task"]["data"] = str(tmp_path / "data")
        torch.save(content, path)
    data = shutil.copytree(stories, tmp_path / "data")
    write_documents([story(99)], data / "train.conll")
    assert "trained on other data" in train(data, "", out, "--max-update 37", check=False).error
    shutil.copy(stories / "train.conll", data)
    train(data, "", out, "--max-update 37")
    assert updates(out / "checkpoint_last.pt") == 37


def test_a_corpus_without_annotation_is_refused(stories, tiny_encoder, tmp_path):
    data = shutil.copytree(stories, tmp_path / "data")
    write_documents([story(1).with_entities([])], data / "train.conll")
    assert "no coreference annotation in train" in train(data, tiny_encoder, tmp_path, check=False).error


def test_a_ready_model_is_fine_tuned_by_its_name(finished, stories, tiny_encoder, tmp_path):
    export(finished[0] / "checkpoint_last.pt", tmp_path / "ready/en")
    ready = f"import pathlib, fairseq_coref.pretrained.names as n\nn.READY_MODELS = pathlib.Path('{tmp_path}/ready')"
    for limit in (1, 2):  # the second goes on from the first
        flags = f"--finetune-from-model en --lr 1e-9 --encoder-lr 0 --max-update {limit}"
        assert train_with_fault(ready, stories, "", tmp_path / "out", flags).returncode == 0
        assert updates(tmp_path / "out/checkpoint_last.pt") == limit
    torch.testing.assert_close(weights(tmp_path / "out"), weights(finished[0]))


def test_a_fresh_start_leaves_an_earlier_best(stories, tiny_encoder, out):
    (out / "checkpoint_last.pt").unlink()
    before = contents(out)
    assert f"--restore-file {out}/checkpoint_best.pt" in train(stories, tiny_encoder, out, check=False).error
    assert contents(out) == before


def test_a_reset_does_not_forget_the_best(stories, out):
    best = torch.load(out / "checkpoint_best.pt", weights_only=False)
    best["extra_state"]["val_loss"] = 101.0
    torch.save(best, out / "checkpoint_best.pt")
    before = contents(out)
    (out / "checkpoint_last.pt").chmod(0o600)
    train(stories, "", out, "--reset-optimizer --reset-dataloader --max-update 1")
    assert updates(out / "checkpoint_last.pt") == 1
    assert (out / "checkpoint_last.pt").stat().st_mode & 0o777 == 0o600
    assert contents(out)["checkpoint_best.pt"] == before["checkpoint_best.pt"]


def test_two_trainings_do_not_share_a_folder(stories, out):
    folder = os.open(out, os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    assert "another training is writing here" in train(stories, "", out, check=False).error
    os.close(folder)


def test_a_kill_during_the_copy_leaves_no_part_and_the_same_command_goes_on(stories, tiny_encoder, tmp_path):
    out = tmp_path / "out"
    killed = train_with_fault("shutil.copyfileobj = die_in_a_copy", stories, tiny_encoder, out, "--max-update 1")
    assert killed.returncode == -9
    assert not list(out.glob("*.pt"))
    train(stories, tiny_encoder, out, "--max-update 1")
    assert [updates(path) for path in out.iterdir()] == [1, 1]


@pytest.mark.parametrize(
    "fault, message",
    [
        ("before_forward(lambda: signal.default_int_handler(signal.SIGINT, None))", "interrupted; the same command"),
        ("before_forward(lambda: torch.empty(2**60))", "error: out of memory; lower --max-tokens"),
        ("before_forward(lambda: bytearray(2**60))", "error: out of memory"),
        ("before_forward(fill_the_gpu)", "error: out of memory"),
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))", r"checkpoint_\w+.pt: File too large"),
        ("os.dup2(os.open('/dev/full', os.O_WRONLY), 1)", "error: the log: No space left on device"),
        ("shutil.disk_usage = lambda _: type('Usage', (), {'free': 10})", "only 10.0B are free"),
        ("fairseq_coref.plugin.training.needs.device_bytes = lambda _: 10", "out of memory: weights, gradients and"),
    ],
)
def test_a_run_that_cannot_go_on_gets_one_line(fault, message, stories, tiny_encoder, out):
    before = contents(out)
    result = train_with_fault(fault, stories, tiny_encoder, out)
    assert re.search(message, result.error)
    assert "OOM" not in result.stdout  # which heads fairseq's tables of each GPU's memory
    assert contents(out) == before


def test_a_run_that_diverges_gets_one_line(stories, tiny_encoder, tmp_path):
    result = train(
        stories, tiny_encoder, tmp_path, "--optimizer sgd --lr 1e30 --clip-norm 0 --max-epoch 1", check=False
    )
    assert "training diverged; lower the learning rates" in result.error


def test_going_on_within_an_epoch_that_has_shrunk_gets_one_line(stories, out):
    train(stories, "", out, "--batch-size 1 --max-update 46")
    result = train(stories, "", out, "--batch-size 6 --max-tokens 1000 --max-update 50", check=False)
    assert "use the same data and batch sizes, or --reset-dataloader" in result.error


def test_patience_counts_only_after_the_warm_up(stories, tiny_encoder, tmp_path):
    flags = "--lr 1e-12 --encoder-lr 0 --patience 1 --validate-interval-updates 1 --max-update 40"
    train(stories, tiny_encoder, tmp_path, flags)
    assert updates(tmp_path / "checkpoint_last.pt") == 5  # a tenth warms up, and one more brings no gain


def test_a_translator_is_supervised_too(tmp_path):
    data, out = shutil.copytree(kit.data(), tmp_path / "data"), tmp_path / "out"
    flags = [flag for flag in kit.arguments("plain", out)[1:] if flag != "--no-epoch-checkpoints"]
    flags += ["--train-subset", "test", "--batch-size", 4, "--max-epoch", 2]
    log = run("fairseq-train", data, *flags).stdout
    assert sorted(contents(out)) == ["checkpoint_best.pt", "checkpoint_last.pt"]
    assert max(map(len, log.splitlines())) < 1000
    assert f"update 5 of {updates(out / 'checkpoint_last.pt')}," in log
    assert "disk: about" in log
    assert "nothing to train" in run("fairseq-train", kit.data(), *flags, "--log-interval", 7).stdout
    assert "a change of --dropout would" in run("fairseq-train", data, *flags, "--dropout", 0.4, check=False).error
    shutil.rmtree(data)
    splits = {"test": [kit.RAW / "valid"], "train": [kit.RAW / "train"], "valid": [kit.RAW / "valid"]}
    prepare(data, "en", "de", splits, subwords=kit.SubwordOptions(vocab_size=200))
    assert "--finetune-from-model" in run("fairseq-train", data, *flags, check=False).error
