"""LoRA on corpora of different guidelines, and the export of its trained parts alone."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from fairseq_coref import InputError, Resolver
from fairseq_coref.coref.adapters import is_adapter
from fairseq_coref.coref.batch import collate
from fairseq_coref.coref.marking import Marking
from fairseq_coref.coref.spans import gold_entities
from fairseq_coref.coref.storage.base_encoder import FOLDER_VARIABLE
from fairseq_coref.coref.storage.checkpoint import Checkpoint
from fairseq_coref.coref.training.corpus import Corpus
from fairseq_coref.coref.training.loss import head_loss, ranking_loss
from fairseq_coref.coref.training.sampling import Sampling, TrainingDataset
from fairseq_coref.documents import Entity, Mention, write_documents
from tests.encoders import clusters_of, story
from tests.launch import USER_DIR, run
from tests.training import train

TEXT = "Ana saw Tom. She saw a fox. He left. Tom saw Ana. He saw a box. She left."
CLUSTERS = [["Ana", "She", "Ana", "She"], ["Tom", "He", "Tom", "He"]]
FLAGS = "--train-subset plain,things,women --guidelines things --partly-marked women --lora-rank 4 --standardize"


def with_things(document):
    """Guidelines by which all things of a text are one entity."""
    things = [Mention.span(start + 6, start + 7, start + 7) for start in range(0, len(document.words), 12)]
    return document.with_entities([*document.entities, Entity(things, type="object")])


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    folder, texts = tmp_path_factory.mktemp("mixed"), [story(seed, 2) for seed in range(10)]
    write_documents(texts, folder / "plain.jsonl")
    write_documents(map(with_things, texts), folder / "things.conllu")
    write_documents(
        [each.with_entities(each.entities[:1]) for each in map(story, range(20, 40))], folder / "women.jsonl"
    )
    write_documents([story(seed, 3) for seed in range(50, 60)], folder / "dev.jsonl")
    return folder


@pytest.fixture(scope="module")
def base(tiny_encoder, tmp_path_factory):
    """Adapters cannot change its embeddings, so in them words must outweigh positions."""
    file = shutil.copytree(tiny_encoder, tmp_path_factory.mktemp("private") / "base") / "model.safetensors"
    weights = {name: weight * (20 if "word_embeddings" in name else 1) for name, weight in load_file(file).items()}
    save_file(weights, file, {"format": "pt"})
    return file.parent


@pytest.fixture(scope="module")
def model(corpora, base, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lora")
    rates = "--lr 1e-2 --encoder-lr 1e-3 --dropout 0 --encoder-dropout 0 --head-loss-weight 2 --max-tokens 60"
    train(corpora, base, folder, f"{FLAGS} {rates} --max-epoch 14 --save-interval 14 --disable-validation")
    return folder / "checkpoint_last.pt"


@pytest.fixture(scope="module")
def parts(model, corpora, tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts") / "parts"
    run("fairseq-coref", "export", model, folder, "--trained-only", "--calibrate", corpora / "dev.jsonl")
    return folder


def test_the_output_follows_the_guidelines_that_are_asked_for(model):
    resolver, text = Resolver.load(model), story(70, 2)
    assert clusters_of(*resolver.resolve([text])) == clusters_of(text)
    assert clusters_of(*resolver.resolve([text], guidelines="things")) == clusters_of(with_things(text))
    with pytest.raises(InputError, match="knows no guidelines 'gum'; it has things"):
        resolver(TEXT, guidelines="gum")


def test_the_trained_parts_are_adapters_and_the_head(parts, base):
    stored = load_file(parts / "model.safetensors")
    of_encoder = [name for name in stored if name.startswith("encoder.transformer.")]
    assert len(of_encoder) == 24 and all(map(is_adapter, of_encoder))
    assert {weight.dtype for weight in stored.values()} == {torch.float16}
    assert sorted(file.name for file in parts.iterdir()) == ["README.md", "config.json", "model.safetensors"]
    assert str(base.parent) not in (parts / "config.json").read_text()
    resolver = Resolver.load(parts, encoder=base)
    assert resolver(TEXT).clusters == CLUSTERS
    assert not any(map(is_adapter, resolver._predictor.network.state_dict()))


def test_the_base_is_named_by_a_flag_or_a_variable(parts, model, base, tmp_path, monkeypatch):
    (tmp_path / "story.txt").write_text(TEXT)
    printed = run("fairseq-coref", "resolve", parts, tmp_path / "story.txt", "--encoder", base).stdout
    assert "[[0, 3], [13, 16], [45, 48], [64, 67]]" in printed
    with pytest.raises(InputError, match=f"only its trained parts; .* {FOLDER_VARIABLE}"):
        Resolver.load(parts)
    monkeypatch.setenv(FOLDER_VARIABLE, str(base))
    assert Resolver.load(parts)(TEXT).clusters == CLUSTERS
    shutil.copytree(base, tmp_path / "encoders" / base.name)
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path / "encoders"))
    assert Resolver.load(parts)(TEXT).clusters == CLUSTERS
    with pytest.raises(InputError, match="holds its own encoder"):
        Resolver.load(model, encoder=base)


def test_a_bert_is_loaded_without_transformers_and_is_the_same(parts, base):
    code = "import sys; from fairseq_coref import Resolver; found = Resolver.load(sys.argv[1], encoder=sys.argv[2])"
    code += "(sys.argv[3]); print(found.clusters, 'transformers' in sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code, parts, base, TEXT], capture_output=True, text=True).stdout
    assert printed == f"{CLUSTERS} False\n"
    quick = Checkpoint.read(parts, base)
    spec, weights = replace(quick.base, tokenizer_rules=None).complete(quick.spec, {}, base)
    assert json.loads(spec.encoder.tokenizer_json) == json.loads(quick.spec.encoder.tokenizer_json)
    assert weights and all(torch.equal(weight, quick.weights[name]) for name, weight in weights.items())


def test_a_base_with_one_other_weight_is_refused(parts, base, tmp_path):
    file = shutil.copytree(base, tmp_path / "base") / "model.safetensors"
    weights = {name: weight.clone() for name, weight in load_file(file).items()}
    weights["embeddings.word_embeddings.weight"][7, 0] += 1e-3
    save_file(weights, file, {"format": "pt"})
    with pytest.raises(InputError, match="its checksum differs"):
        Resolver.load(parts, encoder=file.parent)


def test_fine_tuning_starts_from_the_parts_and_drops_their_calibration(parts, corpora, base, tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(base))
    flags = "--task coref --arch coref_bert --train-subset plain --disable-validation --max-update 1 --lr 1e-6".split()
    run(
        "fairseq-train", corpora, "--user-dir", USER_DIR, *flags, "--finetune-from-model", parts, "--save-dir", tmp_path
    )
    assert json.loads((parts / "config.json").read_text())["resolver"]["calibration"].keys() == {
        "coreference",
        "antecedent",
    }
    assert not Checkpoint.read(tmp_path / "checkpoint_last.pt").spec.calibration
    run("fairseq-train", corpora, "--user-dir", USER_DIR, *flags, "--max-update", "2", "--save-dir", tmp_path)
    content = torch.load(tmp_path / "checkpoint_last.pt", weights_only=False)  # resuming keeps the defaults
    cfg = content["cfg"]
    assert "latest.proposer.attention.weight" in content["model"] and cfg["criterion"]["mention_loss_weight"] == 0.3
    assert (cfg["optimizer"]["muon"], cfg["optimizer"]["encoder_lr"], cfg["dataset"]["batch_size"]) == (True, 1e-4, 1)
    assert Resolver.load(tmp_path / "checkpoint_last.pt")(TEXT).clusters == CLUSTERS


@pytest.mark.parametrize(
    "flags, message",
    [
        ("--some-entities women", "women is in both --partly-marked and --some-entities"),
        ("--some-entities men", "--some-entities: men is not in --train-subset"),
        ("--partly-marked men", "--partly-marked: men is not in --train-subset"),
        ("--corpus-shares plain=half", "expected a corpus and a number"),
        ("--type-loss-weight 1", "whose entities have an etype"),
    ],
)
def test_a_mistake_in_the_flags_is_named(corpora, base, tmp_path, flags, message):
    assert message in train(corpora, base, tmp_path, f"{FLAGS} --max-update 1 {flags}", check=False).error


def test_what_a_partly_marked_document_leaves_out_costs_nothing(model):
    network, featurizer = Checkpoint.read(model).restore()
    text = story(3, 2)
    example = featurizer(text.with_entities(text.entities[:1]))

    def loss(marking, mentions=example.mentions):
        batch = collate([replace(example, marking=marking, mentions=mentions)], featurizer)
        return ranking_loss(network.eval()(batch), gold_entities(batch, 4), batch.word_marking)

    assert max(loss(Marking.SOME_MENTIONS), loss(Marking.SOME_ENTITIES)) < 0.5 and loss(Marking.ALL) > 5
    last = example.mentions[-1:]  # only where entities are whole does it follow that this has no antecedent
    assert loss(Marking.SOME_MENTIONS, last) == 0 and loss(Marking.SOME_ENTITIES, last) > 2


def test_the_attention_has_learned_the_heads(model):
    network, featurizer = Checkpoint.read(model).restore()
    batch = collate(Corpus("things", [with_things(story(5, 2))]).featurize(featurizer, 4, []), featurizer)
    attention = network.proposer.attention(network.eval().encoder(batch).starts)[:, 0]
    assert head_loss(attention, batch, 4) < 0.8 < 2 < head_loss(-attention, batch, 4)


def test_two_annotations_of_a_text_share_a_pass_and_a_small_share_takes_turns(model):
    network, featurizer = Checkpoint.read(model).restore()
    texts = [story(seed, 2) for seed in range(3)]
    corpora = [
        Corpus("plain", texts),
        Corpus("things", list(map(with_things, texts)), guidelines=1),
        Corpus("large", list(map(story, range(8))), marking=Marking.SOME_MENTIONS, share=0.25),
    ]
    dataset, seen = TrainingDataset(corpora, featurizer, 4, Sampling(1, 9, 1)), []
    for epoch in range(1, 5):
        dataset.set_epoch(epoch)
        seen += [item.document for item in dataset.items if item.corpus == 2]
    assert sorted(seen) == list(range(8))
    batches = dataset.batch_by_size(np.arange(len(dataset)), max_tokens=30)
    assert sorted([dataset.items[index].corpus for index in each] for each in batches) == [[0, 1]] * 3 + [[2, 2]]
    twins = [dataset[index].example for index in next(each for each in batches if dataset.items[each[0]].corpus == 0)]
    shared, apart = collate(twins, featurizer), collate([replace(e, repeats_text=False) for e in twins], featurizer)
    assert 2 * len(shared.slot_ids) == len(apart.slot_ids)
    torch.testing.assert_close(network.eval()(shared).links.scores, network(apart).links.scores, atol=1e-3, rtol=1e-4)
