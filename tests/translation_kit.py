"""Tiny translation models on the toy language, trained through `fairseq-train` once for each test process."""

import functools
import re
import runpy
import sys
import tempfile
from pathlib import Path
from unittest import mock

from fairseq_coref.api.preparation import SubwordOptions, prepare
from tests.launch import ROOT, USER_DIR, run

TASK = ["--user-dir", USER_DIR, "--task", "coref_translation"]
SIZES = [
    flag
    for side in ("encoder", "decoder")
    for option, value in {"layers": 1, "embed-dim": 32, "ffn-embed-dim": 32, "attention-heads": 2}.items()
    for flag in (f"--{side}-{option}", value)
]
TRAINING = [
    *("--criterion", "label_smoothed_cross_entropy", "--optimizer", "adam", "--lr", 0.01, "--max-tokens", 300),
    *("--num-workers", 0, "--no-epoch-checkpoints", "--log-format", "json"),
]
TRANSFORMER = ["--arch", "transformer_coref", *SIZES]
MODELS = {  # name: (base, flags)
    "plain": (None, TRANSFORMER),
    "marked": (None, [*TRANSFORMER, "--input-labels", "--annotate", "--label-dim", 4, "--share-all-embeddings"]),
    "concatenated": (None, [*TRANSFORMER, "--concatenate", "both", "--context-size", 2]),
    "cadec": ("plain", ["--arch", "cadec"]),
    "cadec_marked": ("marked", ["--arch", "cadec", "--output-labels"]),
    "stock": (None, ["--task", "translation", "--arch", "transformer", *SIZES]),
}

_scratch = tempfile.TemporaryDirectory()
SCRATCH = Path(_scratch.name)
RAW = SCRATCH / "raw"


@functools.cache
def data():
    """The prepared folder. `choices` is a contrastive split of the same documents as `valid`."""
    with mock.patch.object(sys, "argv", ["generate.py", str(RAW), "--train", "200", "--valid", "8", "--test", "8"]):
        runpy.run_path(str(ROOT / "examples/toy_translation/generate.py"), run_name="__main__")
    splits = {name: [RAW / name] for name in ("train", "valid", "test")}
    contrastive = {"choices": RAW / "valid.contrastive.jsonl"}
    prepare(SCRATCH / "data", "en", "de", splits, contrastive=contrastive, subwords=SubwordOptions(vocab_size=200))
    return SCRATCH / "data"


def arguments(name, save_dir):
    base, flags = MODELS[name]
    base_flags = ["--base-checkpoint", model(base)] if base else []
    return [data(), *TASK, *TRAINING, *flags, *base_flags, "--save-dir", save_dir]


@functools.cache
def model(name):
    """Trained just enough to end its sentences, and to depend on its inputs."""
    updates = 30 if MODELS[name][0] else 100
    run("fairseq-train", *arguments(name, SCRATCH / name), "--max-update", updates, "--disable-validation")
    return SCRATCH / name / "checkpoint_last.pt"


def generate(*flags, path, check=True):
    search = ["--beam", 2, "--lenpen", 0.6, "--max-len-a", 2, "--max-len-b", 20, "--num-workers", 0]
    return run("fairseq-generate", data(), *TASK, "--path", path, *search, *flags, check=check)


def lines(result, kind):
    """The last field of fairseq-generate's lines of one kind, by sentence."""
    found = re.findall(rf"^{kind}-(\d+)\t(?:.*\t)?(.*)$", result.stdout, re.MULTILINE)
    return dict(sorted((int(number), text) for number, text in found))


def documents(language="en", clusters=False):
    """The test split's documents, as passages."""
    from fairseq_coref.augment import read_passages

    data()
    clusters = RAW / "test.clusters.jsonl" if clusters else None
    return list(read_passages(RAW / f"test.{language}", "docids", clusters, RAW / "test.docids"))


@functools.cache
def translator(name, **options):
    from fairseq_coref.api.translator import Translator

    return Translator.load(model(name), **{"beam": 2, **options})
