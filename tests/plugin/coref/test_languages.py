"""Joined training and fine-tuning."""

import json
import shutil
from collections import Counter

import pytest
import torch

from fairseq_coref.api.resolver import Resolver
from fairseq_coref.coref.storage.checkpoint import Checkpoint
from fairseq_coref.coref.training.corpus import Corpus
from fairseq_coref.coref.training.sampling import Sampling, TrainingDataset
from fairseq_coref.documents import Entity, Mention, read_documents, write_documents
from tests.encoders import clusters_of, story
from tests.launch import run
from tests.training import train


def with_singletons(document):
    things = [Entity([Mention.span(start + 6, start + 7)]) for start in range(0, len(document.words), 12)]
    return document.with_entities(document.entities + things)


@pytest.fixture(scope="module")
def two_corpora(tmp_path_factory, stories):
    """`plain` does not mark "a fox", and `full` does."""
    folder = tmp_path_factory.mktemp("two")
    shutil.copytree(stories, folder / "plain")
    write_documents([with_singletons(story(seed)) for seed in range(30, 33)], folder / "full/train.conllu")
    write_documents([with_singletons(story(seed, 2)) for seed in range(40, 42)], folder / "full/dev.conllu")
    return folder


@pytest.mark.parametrize("temperature, quotas", [(1, [18, 2]), (2, [15, 5]), (float("inf"), [10, 10])])
def test_an_epoch_draws_each_corpus_by_its_temperature(temperature, quotas, trained):
    corpora = [Corpus("large", [story(seed) for seed in range(18)]), Corpus("small", [story(1), story(2)])]
    dataset = TrainingDataset(
        corpora, Checkpoint.read(trained[0]).spec.build_featurizer(), 4, Sampling(1, 9, temperature)
    )
    seen = set()
    for epoch in range(1, 12):
        dataset.set_epoch(epoch)
        for corpus, quota in enumerate(quotas):
            draws = Counter(item.document for item in dataset.items if item.corpus == corpus)
            assert draws.total() == quota
            assert max(draws.values()) - min(draws.values()) <= 1
        seen |= {item[:2] for item in dataset.items}
    assert len(seen) == 20


def test_joined_training_keeps_singletons_and_validates_each_corpus(two_corpora, tiny_encoder, tmp_path):
    flags = "--train-subset plain/train.conll,full/train.conllu --valid-subset plain/dev.jsonl.gz,full/dev.conllu"
    flags += " --max-epoch 14 --validate-interval 14 --save-interval 14 --lr 1e-2 --encoder-lr 3e-3 --dropout 0.1"
    (log,) = train(two_corpora, tiny_encoder, tmp_path, flags).logs("valid")
    model = tmp_path / "checkpoint_best.pt"
    unmarked = story(0)  # it is in the larger corpus, where "a fox" is no mention
    assert [(6, 7)] in clusters_of(*Resolver.load(model).resolve([unmarked]))

    scores = [float(log[f"valid_{name}/conll_f1"]) for name in ("plain/dev.jsonl.gz", "full/dev.conllu")]
    assert float(log["valid_conll_f1"]) == pytest.approx(sum(scores) / 2, abs=0.001)
    for singletons, key in {"keep": "with", "drop": "without"}.items():
        arguments = [model, two_corpora / "full/dev.conllu", "--singletons", singletons, "--json"]
        expected = json.loads(run("fairseq-coref", "evaluate", *arguments).stdout)["conll"]
        assert float(log[f"valid_full/dev.conllu/{key}_singletons_f1"]) == pytest.approx(expected, abs=0.01)


def test_two_workers_validate_held_out_shares(two_corpora, tiny_encoder, tmp_path):
    flags = "--train-subset plain/train.conll,full/train.conllu --hold-out 0.25 --corpus-sampling uniform --max-epoch 1"
    result = train(two_corpora, tiny_encoder, tmp_path, flags, workers=2)
    assert "plain/train.conll: 9 documents" in result.stdout
    assert "plain/train.conll:held-out: 3 documents" in result.stdout
    assert "draws 6 documents of plain/train.conll, 6 documents of full/train.conllu" in result.stdout
    assert "valid_full/train.conllu:held-out/conll_f1" in result.logs("valid")[0]


def test_fine_tuning_takes_new_genres_and_speakers_and_starts_afresh(tiny_encoder, tmp_path):
    for name, more in {
        "source": {"genre": "news"},
        "target": {"genre": "drama", "speakers": ["x"] * 4 + ["y"] * 8},
    }.items():
        write_documents([story(seed, **more) for seed in range(3)], tmp_path / f"{name}.jsonl")
    train(tmp_path, tiny_encoder, tmp_path / "a", "--train-subset source --valid-subset source --max-update 3")
    flags = f"--train-subset target --valid-subset target --finetune-from-model {tmp_path}/a/checkpoint_best.pt"
    train(tmp_path, "", tmp_path / "b", f"{flags} --max-update 2 --lr 1e-9 --encoder-lr 0 --spans-per-word 0.9")
    source, tuned = (Checkpoint.read(tmp_path / name / "checkpoint_best.pt") for name in "ab")
    assert tuned.spec.genres == ["news", "drama"]
    assert tuned.spec.config.spans_per_word == 0.9
    torch.testing.assert_close(tuned.weights, source.weights)
    assert torch.load(tuned.path, weights_only=False)["optimizer_history"][-1]["num_updates"] == 2


ZEROS = """\
# newdoc id = zeros
# global.Entity = eid-etype-head-other
# sent_id = 1
1 Ana _ _ _ _ 2 nsubj _ Entity=(e1--1)
2 saw _ _ _ _ 0 root _ _
3 a _ _ _ _ 4 det _ Entity=(e2[1/2]--2
4 fox _ _ _ _ 2 obj _ Entity=e2[1/2])
5 . _ _ _ _ 2 punct _ _
6 owl _ _ _ _ 4 nmod _ Entity=(e2[2/2]--2)

# sent_id = 2
0.1 _ _ _ _ _ _ _ 1:nsubj Entity=(e1--1)
1 left _ _ _ _ 0 root _ _
2 it _ _ _ _ 1 obj _ Entity=(e2--1)

"""


def test_zeros_and_discontinuous_mentions_are_learned_and_scored_by_their_heads(tiny_encoder, tmp_path):
    (tmp_path / "train.conllu").write_text(ZEROS)
    flags = "--valid-subset train --max-epoch 80 --validate-interval 80 --save-interval 80 --lr 2e-2 --dropout 0"
    result = train(tmp_path, tiny_encoder, tmp_path, flags)
    assert "1 discontinuous mentions are reduced to the part around the head" in result.stdout
    assert float(result.logs("valid")[0]["valid_conll_f1"]) == 100
    run(
        "fairseq-coref",
        "resolve",
        tmp_path / "checkpoint_best.pt",
        tmp_path / "train.conllu",
        "-o",
        tmp_path / "out.conllu",
    )
    (resolved,) = read_documents(tmp_path / "out.conllu")
    assert clusters_of(resolved) == [[(0, 0), (6, 6)], [(2, 3), (8, 8)]]
    assert resolved.is_zero(resolved.entities[0].mentions[1])
