import json
import shutil

import h5py
import numpy as np
import pytest

from fairseq_coref.documents import comparable_name, read_documents
from tests.encoders import WORDS
from tests.launch import USER_DIR, run, run_on_two_workers
from tests.training import changed, weights

TINY = "--scorer-dim 16 --feature-dim 4 --max-span-words 2 --lstm-dim 8 --character-filters 4 --max-tokens 40"


def arguments(data, out, flags):
    common = f"--task coref --log-format json --no-epoch-checkpoints {TINY} {flags}"
    return [data, "--user-dir", USER_DIR, "--save-dir", out, *common.split()]


@pytest.fixture
def vectors(tmp_path):
    """A GloVe file and a fastText one."""
    rng, paths = np.random.default_rng(0), [tmp_path / "glove.txt", tmp_path / "fast.vec"]
    for path, dim, header in zip(paths, (8, 4), ("", f"{len(WORDS)} 4\n"), strict=True):
        path.write_text(header + "".join(f"{word} {' '.join(map(str, rng.normal(size=dim)))}\n" for word in WORDS))
    return paths


def write_cache(path, *corpora):
    with h5py.File(path, "w") as file:
        for document in (document for corpus in corpora for document in read_documents(corpus)):
            for number, sentence in enumerate(document.sentences):
                layers = np.eye(len(WORDS))[[WORDS.index(word) for word in sentence], :, None].repeat(3, 2)
                file[f"{comparable_name(document.name)}/{number}"] = layers
    return path


def conll_f1(*arguments):
    return json.loads(run("fairseq-coref", "evaluate", *arguments, "--json").stdout)["conll"]


def test_e2e_learns_and_resolves_without_its_files(stories, vectors, tmp_path):
    flags = f"--arch coref_e2e --word-vectors {vectors[0]},{vectors[1]} --max-epoch 12 --lr 2e-2 --word-dropout 0"
    result = run("fairseq-train", *arguments(stories, tmp_path, f"{flags} --validate-interval 12 --save-interval 12"))
    for path in vectors:
        path.unlink()
    score = conll_f1(tmp_path / "checkpoint_best.pt", stories / "dev.jsonl.gz")
    assert score == pytest.approx(float(result.logs("valid")[-1]["valid_conll_f1"]), abs=0.01)
    assert score > 80


def test_c2f_keeps_its_encoder_and_vectors_fixed_in_fp16_on_two_workers(stories, vectors, tiny_encoder, tmp_path):
    flags = f"--arch coref_c2f --word-vectors {vectors[0]} --head-vectors {vectors[1]} --segment-pieces 24"
    flags += f" --pretrained-encoder {tiny_encoder} --fp16 --fp16-init-scale 1 --total-num-update 9 --lr 1e-2"
    run_on_two_workers(*arguments(stories, tmp_path, f"{flags} --max-update 1"))
    before = weights(tmp_path)
    run_on_two_workers(*arguments(stories, tmp_path, f"{flags} --max-update 3"))
    trained = changed(before, weights(tmp_path))
    assert "network.encoder.mix.logits" in trained
    assert not [name for name in trained if "transformer" in name or "matrix" in name]


def test_c2f_reads_its_layers_from_a_cache(stories, tmp_path):
    train, dev = stories / "train.conll", stories / "dev.jsonl.gz"
    cache, model = write_cache(tmp_path / "elmo.hdf5", train, dev), tmp_path / "checkpoint_best.pt"
    flags = f"--arch coref_c2f --layer-cache {cache} --lstm-layers 1 --max-train-segments 8 --max-epoch 2 --lr 2e-2"
    result = run("fairseq-train", *arguments(stories, tmp_path, flags))
    moved = shutil.move(cache, tmp_path / "moved.hdf5")
    best = max(float(log["valid_conll_f1"]) for log in result.logs("valid"))
    assert conll_f1(model, dev, "--layer-cache", moved) == pytest.approx(best, abs=0.01)

    def error(*flags):
        return run("fairseq-coref", "evaluate", model, dev, *flags, check=False).error

    assert "elmo.hdf5: no such file" in error()
    assert "has no layers for the document story20" in error("--layer-cache", write_cache(cache, train))
    assert "not an HDF5 file" in error("--layer-cache", train)
    with h5py.File(moved, "a") as file:
        del file[next(name for name in file if name.startswith("story20")) + "/1"]
    assert "/1: expected the shape (5, 23, 3), but found nothing" in error("--layer-cache", moved)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--arch coref_e2e", "name one or more files of word vectors"),
        ("--arch coref_e2e --word-vectors absent.txt", "absent.txt"),
        ("--arch coref_c2f", "needs either --pretrained-encoder or --layer-cache"),
        ("--arch coref_e2e --finetune-from-model MODEL", "needs --arch coref_bert, not coref_e2e"),
    ],
)
def test_missing_inputs_are_named(stories, trained, tmp_path, flags, message):
    flags = flags.replace("MODEL", str(trained[0]))
    assert message in run("fairseq-train", *arguments(stories, tmp_path, flags), check=False).error
