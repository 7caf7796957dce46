import pytest
import torch

from fairseq_coref import Resolver, export
from fairseq_coref.coref.storage.checkpoint import Checkpoint
from fairseq_coref.documents import write_documents
from tests.encoders import story_with_parts, story_with_zeros
from tests.launch import USER_DIR, run
from tests.training import NO_DROPOUT, train

KEYS = [story_with_parts(seed) for seed in range(200, 206)]


def chains(resolved):
    return sorted(entity.mentions for entity in resolved.entities)


def joined(resolved):
    return {mention for entity in resolved.entities for mention in entity.mentions if mention.is_discontinuous}


def fine_tune(model, data, flags, **options):
    common = f"--task coref --arch coref_bert --disable-validation --max-tokens 40 --lr 1e-9 {flags}".split()
    start = ["--finetune-from-model", model]
    return run("fairseq-train", data, "--user-dir", USER_DIR, "--save-dir", data / "out", *start, *common, **options)


@pytest.fixture(scope="module")
def training(tmp_path_factory, tiny_encoder):
    folder = tmp_path_factory.mktemp("parts")
    write_documents([story_with_parts(seed) for seed in range(100)], folder / "train.conllu")
    write_documents(KEYS, folder / "dev.conllu")
    flags = f"--max-epoch 5 --validate-interval 5 --save-interval 5 --lr 1e-2 --encoder-lr 3e-3 {NO_DROPOUT}"
    result = train(folder, tiny_encoder, folder / "out", f"{flags} --word-match --max-antecedents 12")
    return folder / "out" / "checkpoint_last.pt", result


@pytest.fixture(scope="module")
def resolver(training):
    return Resolver.load(training[0])


@pytest.mark.parametrize("given_mentions", [False, True])
def test_mentions_that_share_a_part_are_found_and_linked(resolver, given_mentions):
    texts = KEYS if given_mentions else [key.with_entities([]) for key in KEYS]
    assert list(map(chains, resolver.resolve(texts, given_mentions=given_mentions))) == list(map(chains, KEYS))


def test_validation_scores_them(training):
    scores = training[1].logs("valid")[-1]
    assert float(scores["valid_pruning_recall"]) == float(scores["valid_conll_f1"]) == 100


def test_windows_find_them(resolver):
    key = story_with_parts(1, scenes=6)
    (found,) = resolver.resolve([key.with_entities([])], window_words=20, singletons=True)
    assert joined(found) == joined(key)


def test_they_are_candidates_and_evidence(resolver):
    (found,) = resolver.predict(KEYS[:1], {}, candidates_for=lambda text: range(8, 20), least_spans_per_word=1)
    assert joined(KEYS[0]) <= {mention for each in found.candidates.values() for mention in each.antecedents}
    assert joined(KEYS[0]) <= {mention for links in found.evidence.links.values() for mention in links}


def test_none_is_sought_on_request(resolver):
    assert not any(map(joined, resolver.resolve(KEYS, discontinuous=False)))


def test_an_export_joins_parts_too(training, tmp_path):
    export(training[0], tmp_path / "model")
    assert chains(next(Resolver.load(tmp_path / "model", precision="int8").resolve(KEYS))) == chains(KEYS[0])


def test_a_few_are_not_enough_to_get_the_step(trained, tmp_path):
    write_documents([story_with_parts(1, scenes=99)], tmp_path / "train.conllu")
    fine_tune(trained[0], tmp_path, "--max-update 1")
    assert not Checkpoint.read(tmp_path / "out" / "checkpoint_last.pt").spec.config.joins_parts


@pytest.mark.parametrize("is_exported", [False, True])
def test_fine_tuning_adds_the_steps_that_the_corpus_teaches_and_resumes_with_them(trained, tmp_path, is_exported):
    write_documents([story_with_parts(1, scenes=100), story_with_zeros(2)], tmp_path / "train.conllu")
    if is_exported:
        export(trained[0], tmp_path / "model")
    for updates in (1, 2):
        fine_tune(tmp_path / "model" if is_exported else trained[0], tmp_path, f"--max-update {updates} --encoder-lr 0")
    before, after = Checkpoint.read(trained[0]), Checkpoint.read(tmp_path / "out" / "checkpoint_last.pt")
    assert after.progress.updates == 2
    assert {name.partition(".")[0] for name in after.weights.keys() - before.weights} == {"zeros", "discontinuous"}
    torch.testing.assert_close({name: after.weights[name] for name in before.weights}, before.weights)


def test_fine_tuning_drops_a_step_on_request_but_resuming_cannot_change_it(training, tmp_path):
    write_documents([story_with_parts(1, scenes=100)], tmp_path / "train.conllu")
    fine_tune(training[0], tmp_path, "--max-update 1 --discontinuous cut")
    fine_tune(training[0], tmp_path, "--max-update 2")
    refused = fine_tune(training[0], tmp_path, "--max-update 3 --discontinuous join", check=False)
    assert "was trained with --discontinuous cut, which cannot change" in refused.error
    last = Checkpoint.read(tmp_path / "out" / "checkpoint_last.pt")
    assert last.progress.updates == 2 and not last.restore()[0].discontinuous
