import math
from itertools import pairwise

import numpy as np
import pytest
import torch

from fairseq_coref.api.resolver import Resolver
from fairseq_coref.coref.storage.checkpoint import Checkpoint
from fairseq_coref.coref.training.corpus import Corpus
from fairseq_coref.coref.training.loss import (
    Discriminator,
    discriminator_loss,
    generator_loss,
    reverse_gradient,
)
from fairseq_coref.coref.training.sampling import Sampling, TrainingDataset
from tests.encoders import story
from tests.training import NO_DROPOUT, changed, train, weights

RATES = {"lr": 1e-2, "encoder-lr": 1e-3, "discriminator-lr": 3e-3, "generator-lr": 1e-4}
PARTS = {"encoder": "network.encoder.", "discriminator": "discriminator.", "head": ""}


@pytest.fixture(scope="module")
def adversarial(tmp_path_factory):
    """The flags, with the target text last."""
    folder = tmp_path_factory.mktemp("languages")
    (folder / "de.txt").write_text("Der Hund sah die Katze. Sie lief weg, und er bellte laut.\n" * 20)
    (folder / "es.txt").write_text("El perro vio al gato. Se fue corriendo.\n" * 20)
    rates = " ".join(f"--{name} {rate}" for name, rate in RATES.items())
    return f"--criterion adversarial_span_ranking {rates} --target-text {folder}/de.txt"


def state(folder, name="checkpoint_last.pt"):
    content = torch.load(folder / name, weights_only=False)
    return content["model"] | content["criterion"], content["last_optimizer_state"]


def largest_steps(before, after):
    steps = {}
    for name in changed(before, after):
        part = next(part for part, prefix in PARTS.items() if name.startswith(prefix))
        steps[part] = max(steps.get(part, 0), (after[name].float() - before[name].float()).abs().max().item())
    return steps


@pytest.mark.parametrize("workers, precision", [(1, ""), (2, ""), (2, "--fp16 --fp16-init-scale 4")])
def test_each_turn_updates_its_own_weights_at_its_own_rate(
    workers, precision, adversarial, stories, tiny_encoder, tmp_path
):
    flags = f"{adversarial} {precision} --lr-scheduler fixed --max-update 6 --save-interval-updates 1 --log-interval 3"
    flags += " --keep-interval-updates 6"
    result = train(stories, tiny_encoder, tmp_path, f"{flags} --encoder-weight-decay 0", workers)
    states = [state(tmp_path, f"checkpoint_1_{update}.pt") for update in range(1, 7)]
    steps = [largest_steps(before[0], after[0]) for before, after in pairwise(states)]
    assert [set(step) for step in steps] == [
        {"discriminator"},
        {"encoder"},
        {"encoder", "head"},
        {"discriminator"},
        {"encoder"},
    ]
    if not precision:  # the first step of a fresh Adam state is as large as its rate
        assert steps[0]["discriminator"] == pytest.approx(RATES["discriminator-lr"], rel=0.01)
        assert steps[1]["encoder"] == pytest.approx(RATES["generator-lr"], rel=0.01)
    for update, (_, adams) in enumerate(states, start=1):
        for turn, name in enumerate(["coreference", "discriminator", "generator"]):
            counts = {int(entry["step"]) for entry in adams[name]["state"].values()}
            assert (counts or {0}) == {len(range(turn, update, 3))}
    for log in result.logs("train_inner"):
        assert all(0 < float(log[key]) < math.inf for key in ("loss", "discriminator_loss", "generator_loss"))
        assert 0 <= float(log["discriminator_accuracy"]) <= 100


def test_the_discriminator_learns_three_languages_and_the_generator_fools_it(
    adversarial, stories, tiny_encoder, tmp_path
):
    flags = f"{adversarial},{adversarial.split()[-1].replace('de.txt', 'es.txt')} {NO_DROPOUT} --max-epoch 3"
    flags += " --discriminator-lr 0.1 --encoder-lr 0 --validate-interval 3 --save-interval 3 --generator-lr"
    alone, opposed = (train(stories, tiny_encoder, tmp_path / rate, f"{flags} {rate}") for rate in ("0", "0.02"))
    assert state(tmp_path / "0")[0]["discriminator.weight"].size(0) == 2
    assert float(alone.logs("train")[-1]["train_discriminator_accuracy"]) > 90
    assert float(opposed.logs("train")[-1]["train_discriminator_accuracy"]) < 70


@pytest.mark.parametrize("workers, variant", [(1, ""), (2, ""), (1, "--gradient-reversal 0.1 --adversary-segments 1")])
def test_resuming_gives_the_same_weights(workers, variant, adversarial, stories, tiny_encoder, tmp_path):
    flags = f"{adversarial} {variant} --max-train-segments 2 --total-num-update 8 --max-update"
    train(stories, tiny_encoder, tmp_path / "whole", f"{flags} 8", workers)
    train(stories, tiny_encoder, tmp_path / "parts", f"{flags} 4", workers)
    halfway = state(tmp_path / "parts")[0]
    train(stories, tiny_encoder, tmp_path / "parts", f"{flags} 8", workers)
    assert set(largest_steps(halfway, state(tmp_path / "parts")[0])) == set(PARTS)
    assert not changed(state(tmp_path / "whole")[0], state(tmp_path / "parts")[0])


@pytest.mark.parametrize("workers, batches", [(1, "2 --update-freq 3,2"), (2, "4")])
def test_coreference_learns_from_the_batches_of_a_plain_run(
    workers, batches, adversarial, stories, tiny_encoder, tmp_path
):
    flags = f"{NO_DROPOUT} --lr 1e-2 --encoder-lr 1e-3 --lr-scheduler fixed --max-epoch 2 --batch-size {batches}"
    flags += " --max-tokens 999 --max-train-segments 1 --ddp-backend legacy_ddp"
    plain = train(stories, tiny_encoder, tmp_path / "plain", flags, workers)
    idle = train(stories, tiny_encoder, tmp_path / "idle", f"{adversarial} --generator-lr 0 {flags}", workers)
    updates = [int(result.logs("train")[-1]["train_num_updates"]) for result in (plain, idle)]
    assert updates[1] == 3 * updates[0]
    assert not changed(weights(tmp_path / "plain"), weights(tmp_path / "idle"))


def test_the_schedule_ends_with_the_last_turn(adversarial, stories, tiny_encoder, tmp_path):
    flags = f"{adversarial} --batch-size 1 --update-freq 5 --max-epoch 2 --log-interval 1"
    *_, before_last, last = train(stories, tiny_encoder, tmp_path, flags).logs("train_inner")
    assert float(before_last["lr"]) > float(last["lr"]) == 0
    assert (last["num_updates"], float(last["bsz"])) == ("18", 5)


def test_it_branches_from_a_plain_checkpoint_and_back(adversarial, trained, stories, tmp_path):
    train(stories, "", tmp_path / "a", f"{adversarial} --finetune-from-model {trained[0]} --max-update 3")
    assert next(Resolver.load(tmp_path / "a/checkpoint_best.pt").resolve([story(1)])).entities
    train(stories, "", tmp_path / "b", f"--finetune-from-model {tmp_path}/a/checkpoint_best.pt --max-update 1")
    assert weights(tmp_path / "b").keys() == weights(trained[0].parent).keys()


@pytest.mark.parametrize(
    "flags, message",
    [
        ("--criterion adversarial_span_ranking", "--target-text and"),
        ("--adversary-segments 1", "needs --criterion adversarial"),
        ("--criterion adversarial_span_ranking --target-text absent.txt", "absent.txt"),
        ("--criterion adversarial_span_ranking --target-text train.conll --optimizer adam", "coref_adam"),
    ],
)
def test_a_bad_flag_gets_one_line(flags, message, stories, tiny_encoder, tmp_path):
    assert message in train(stories, tiny_encoder, tmp_path, flags, check=False).error


@pytest.mark.parametrize("segments", [None, 1, 2])
def test_the_adversary_reads_a_part_of_the_document_and_as_much_of_the_target(segments, trained):
    featurizer = Checkpoint.read(trained[0]).spec.build_featurizer()
    corpus, target = Corpus("long", [story(seed, 30) for seed in range(20)]), featurizer(story(0, 90))
    dataset = TrainingDataset([corpus], featurizer, 4, Sampling(1, 4, adversary_segments=segments), [[target]])
    dataset.set_epoch(1)
    for index in range(len(dataset)):
        sample = dataset.collater([dataset[index]])
        whole, read = sample["examples"][0], dataset[index].source_passage or sample["examples"][0]
        assert len(whole.block_subwords) == 4
        assert len(read.block_subwords) == (segments or 4)
        assert read.subword_ids.tobytes() in whole.subword_ids.tobytes()
        assert len((sample["passage_batch"] or sample["batch"]).word_subwords) == read.num_words
        assert abs(len(sample["target_batch"].word_subwords) - read.num_words) < np.bincount(target.word_block).max()


def test_two_languages_have_the_losses_of_the_thesis():
    torch.manual_seed(0)
    discriminator, pooled, languages = Discriminator(4, 1), torch.randn(2, 4), torch.tensor([0, 1])
    source, target = discriminator(pooled)[:, 0].sigmoid()  # the probability of being in the target language
    guesses = discriminator.log_probabilities(pooled)
    torch.testing.assert_close(discriminator_loss(guesses, languages), -(1 - source).log() - target.log())
    torch.testing.assert_close(generator_loss(guesses, languages), -source.log() - (1 - target).log())


def test_reversal_keeps_the_values_and_turns_the_gradient():
    values = torch.tensor([1.0, 2.0], requires_grad=True)
    reversed_values = reverse_gradient(values, 0.5)
    (reversed_values**2).sum().backward()
    assert reversed_values.tolist() == [1, 2]
    assert values.grad.tolist() == [-1, -2]
