import json
import shutil
import subprocess
import sys

import pytest
import torch
import yaml
from safetensors.torch import load_file, save_file

from fairseq_coref import FormatError, InputError, Resolver, export, translate
from fairseq_coref.coref.architectures import ARCHITECTURES
from fairseq_coref.coref.storage.checkpoint import Checkpoint
from tests import pretrained_kit, translation_kit
from tests.encoders import WORDS, story
from tests.fastcoref_kit import save_fastcoref
from tests.launch import ROOT, USER_DIR, run
from tests.training import changed, weights

TEXT = "Ana saw Tom. She saw a fox. He left."
BARELY = ["--lr", 1e-7, "--encoder-lr", 1e-7, "--seed", 2]  # the weights stay near those that were loaded
FILES = ["README.md", "config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]


@pytest.fixture(scope="module")
def exported(trained, stories, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "my-resolver"
    flags = ["--evaluate", stories / "dev.jsonl.gz", "--language", "en", "de", "--license", "MIT"]
    run("fairseq-coref", "export", trained[0], folder, *flags)
    return folder


def assert_same_results(model, folder, **options):
    documents = [story(seed, scenes=3) for seed in range(30, 33)]
    before, after = ([r.mentions for r in Resolver.load(each)(documents, **options)] for each in (model, folder))
    assert before == after and any(before)


def train_briefly(stories, out, *more, arch="coref_bert", **options):
    flags = f"--task coref --arch {arch} --max-update 2 --max-tokens 40 --disable-validation --no-epoch-checkpoints"
    return run("fairseq-train", stories, "--user-dir", USER_DIR, "--save-dir", out, *flags.split(), *more, **options)


def test_the_folder_gives_the_same_clusters_and_scores(exported, trained):
    assert sorted(file.name for file in exported.iterdir()) == FILES
    assert len({(exported / name).stat().st_mode for name in FILES}) == 1
    assert_same_results(trained[0], exported)


def test_the_card_has_data_and_scores_but_no_local_path(exported, trained, stories):
    _, header, card = (exported / "README.md").read_text().split("---\n", 2)
    header = yaml.safe_load(header)
    conll = json.loads(run("fairseq-coref", "evaluate", exported, stories / "dev.jsonl.gz", "--json").stdout)["conll"]
    assert (header["language"], header["license"]) == (["en", "de"], "mit")
    assert header["model-index"][0]["results"][0]["metrics"][0]["value"] == round(conll, 2)
    assert f"{conll:.2f} | match:exact" in card
    assert "| training | train | 12 | 360 |" in card
    assert f"conll\\_f1 {max(float(log['valid_conll_f1']) for log in trained[1].logs('valid')):.2f}" in card
    assert trained[0].parent.name not in card + (exported / "config.json").read_text()


def test_the_card_follows_the_match_and_the_language(exported, stories, tmp_path):
    flags = ["--evaluate", stories / "dev.jsonl.gz", "--match", "head", "--language", "de"]
    run("fairseq-coref", "export", exported, tmp_path / "out", *flags)
    card = (tmp_path / "out" / "README.md").read_text()
    assert "| match:head" in card
    assert "Maria" not in card and "Maria" in (exported / "README.md").read_text()
    with pytest.raises(InputError, match="needs a corpus"):
        export(exported, tmp_path / "none", match="exact")


def test_the_card_has_codes_that_the_hub_takes_and_no_folder_of_a_corpus(trained, stories, tmp_path):
    export(trained[0], tmp_path / "out", languages=["pt-BR", "DE"], evaluate=stories / "dev.jsonl.gz")
    card = (tmp_path / "out" / "README.md").read_text()
    header = yaml.safe_load(card.split("---\n")[1])
    assert (header["language"], header["language_bcp47"]) == (["pt", "de"], ["pt-BR"])
    assert "| dev.jsonl.gz |" in card
    assert stories.name not in card + (tmp_path / "out" / "config.json").read_text()


def test_names_stay_text_in_the_card(trained, tmp_path):
    export(trained[0], tmp_path / "out", evaluate={"<b>a|b</b>\n# c": [story(1)]})
    assert r"| \<b\>a\|b\</b\> \# c | 1 |" in (tmp_path / "out" / "README.md").read_text()


def test_transformers_reads_the_tokenizer(exported, tiny_encoder):
    from transformers import AutoTokenizer

    assert AutoTokenizer.from_pretrained(exported)(TEXT).input_ids == (
        AutoTokenizer.from_pretrained(tiny_encoder)(TEXT).input_ids
    )


FRESH_PROCESS = """
import logging, random, sys
def refuse(event, arguments):
    assert event not in ("socket.connect", "socket.getaddrinfo"), event
sys.addaudithook(refuse)
import fairseq_coref
from fairseq_coref import Result, read, score
assert not {"torch", "fairseq", "spacy", "transformers"} & sys.modules.keys()

import numpy, torch
def state():
    seeds = random.getstate(), numpy.random.get_state()[1].tolist(), torch.get_rng_state().tolist()
    return seeds, logging.root.level, list(logging.root.handlers), torch.is_grad_enabled(), torch.get_num_threads()
before = state()
from fairseq_coref import Resolver
print(Resolver.load(sys.argv[1])(sys.argv[2]).clusters)

import spacy
nlp = spacy.blank("en")
nlp.add_pipe("fairseq_coref", config={"model": sys.argv[1]})
print(list(nlp(sys.argv[2]).spans))
assert "fairseq" not in sys.modules
assert state() == before

from fairseq_coref import Translator
assert state()[1:] == before[1:]
"""


def test_a_new_process_loads_it_without_fairseq_or_side_effects(exported):
    command = [sys.executable, "-c", FRESH_PROCESS, exported, TEXT]
    result = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, check=False)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout == "[['Ana', 'She'], ['Tom', 'He']]\n['coref_clusters_1', 'coref_clusters_2']\n"


def test_fine_tuning_from_the_folder_equals_that_from_the_checkpoint(exported, trained, stories, tmp_path):
    train_briefly(stories, tmp_path / "a", "--finetune-from-model", exported)
    train_briefly(stories, tmp_path / "b", "--finetune-from-model", trained[0])
    assert not changed(weights(tmp_path / "a"), weights(tmp_path / "b"))
    assert changed(weights(tmp_path / "a"), weights(trained[0].parent, trained[0].name))
    export(tmp_path / "a" / "checkpoint_last.pt", tmp_path / "again")
    card = (tmp_path / "again" / "README.md").read_text()
    assert "2 updates. It started from the resolver my-resolver." in card
    assert "licences of the training data, of the resolver that it started from" in card
    failed = train_briefly(stories, tmp_path / "c", "--finetune-from-model", tmp_path / "none", check=False)
    assert "none: No such file" in failed.error


def test_overwriting_needs_the_flag_and_spares_other_files(exported, tmp_path):
    folder = shutil.copytree(exported, tmp_path / exported.name)
    (folder / "notes.txt").write_text("mine")
    assert "is not empty" in run("fairseq-coref", "export", exported, folder, check=False).error
    export(folder, folder, overwrite=True)
    assert sorted(file.name for file in folder.iterdir()) == sorted([*FILES, "notes.txt"])
    assert all((folder / name).read_bytes() == (exported / name).read_bytes() for name in FILES)


@pytest.mark.parametrize("more", [{"languages": "German"}, {"license": "a: b"}, {"evaluate": "none.conll"}])
def test_a_failure_leaves_nothing(trained, tmp_path, more):
    with pytest.raises((InputError, FileNotFoundError)):
        export(trained[0], tmp_path / "out", **more)
    assert list(tmp_path.iterdir()) == []


def _without_a_weight(path):
    kept = {name: weight.clone() for name, weight in sorted(load_file(path).items())[:-1]}
    save_file(kept, path)


def _replacing(old, new):
    return lambda path: path.write_text(path.read_text().replace(old, new, 1))


@pytest.mark.parametrize(
    "name, damage, message",
    [
        ("config.json", _replacing('"format_version": 2', '"format_version": 3'), "has format 3, which is newer"),
        ("config.json", _replacing('"coref_bert"', '"coref_next"'), "'coref_next' is unknown"),
        ("config.json", _replacing('"genres"', '"kinds"'), "faulty entry .'genres'"),
        ("config.json", _replacing('"scorer_dim": 16', '"scorer_dim": 17'), "does not fit"),
        ("config.json", _replacing('"scorer_dim": 16', '"scorer_dim": "16"'), "--scorer-dim cannot be '16'"),
        ("config.json", _replacing('"singletons": false', '"singletons": "no"'), "singletons cannot be 'no'"),
        ("config.json", _replacing('"segment_pieces": ', '"segment_pieces": 9'), "too long for this encoder"),
        ("config.json", _replacing('"resolver": {', '"resolver": {,'), r"config\.json:4: is not valid JSON"),
        ("config.json", _replacing('"fairseq_coref"', '"other"'), "neither an exported resolver"),
        ("tokenizer.json", lambda path: path.write_text("{}"), "cannot be built"),
        ("model.safetensors", lambda path: path.write_bytes(path.read_bytes()[:-9]), "cut short"),
        ("model.safetensors", lambda path: path.write_text("version https://git-lfs.github.com/"), "git lfs pull"),
        ("model.safetensors", _without_a_weight, "the weight .* is missing"),
    ],
)
def test_a_damaged_folder_is_refused_by_name(exported, tmp_path, name, damage, message):
    damage(shutil.copytree(exported, tmp_path / "model") / name)
    with pytest.raises(FormatError, match=message):
        Resolver.load(tmp_path / "model")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_that_was_saved_on_windows_reads_the_same(exported, tmp_path, encoding):
    config = shutil.copytree(exported, tmp_path / "model") / "config.json"
    config.write_bytes(config.read_text().replace("\n", "\r\n").encode(encoding))
    assert Checkpoint.read(config.parent).spec == Checkpoint.read(exported).spec


def test_tied_weights_are_written(trained, tmp_path):
    content = torch.load(trained[0], weights_only=False)
    first, second = [name for name in content["model"] if name.endswith("attention.self.key.weight")]
    content["model"][second] = content["model"][first]
    torch.save(content, tmp_path / "tied.pt")
    export(tmp_path / "tied.pt", tmp_path / "out")
    stored = Checkpoint.read(tmp_path / "out").weights
    assert torch.equal(stored[first.removeprefix("network.")], stored[second.removeprefix("network.")])


@pytest.mark.parametrize("arch", sorted(ARCHITECTURES.keys() - {"coref_bert"}))
def test_every_architecture_is_exported_and_fine_tuned(arch, stories, tiny_encoder, tmp_path):
    vectors = tmp_path / "vectors.txt"
    vectors.write_text("".join(f"{word} {number} 1 -{number % 3}\n" for number, word in enumerate(WORDS)))
    recurrent = ["--word-vectors", vectors, "--lstm-dim", 4, "--character-filters", 2, "--scorer-dim", 8]
    encoder = ["--pretrained-encoder", tiny_encoder, "--segment-pieces", 24]
    flags = {"coref_e2e": recurrent, "coref_c2f": recurrent + encoder, "coref_s2e": [*encoder, "--scorer-dim", 8]}[arch]
    train_briefly(stories, tmp_path / "first", *flags, arch=arch)
    vectors.unlink()
    export(tmp_path / "first" / "checkpoint_last.pt", tmp_path / "out")
    assert_same_results(tmp_path / "first" / "checkpoint_last.pt", tmp_path / "out", link_bias=100.0)
    train_briefly(stories, tmp_path / "tuned", "--finetune-from-model", tmp_path / "out", *BARELY, arch=arch)
    torch.testing.assert_close(weights(tmp_path / "tuned"), weights(tmp_path / "first"), atol=1e-5, rtol=0)


def test_an_fcoref_folder_is_exported_and_fine_tuned(stories, tmp_path):
    torch.manual_seed(0)
    source = save_fastcoref(tmp_path / "f-coref", pickled=True)
    export(source, tmp_path / "out")
    assert_same_results(source, tmp_path / "out")
    assert "Converted from f-coref," in (tmp_path / "out" / "README.md").read_text()
    train_briefly(stories, tmp_path / "tuned", "--finetune-from-model", source, *BARELY, arch="coref_s2e")
    tuned = Checkpoint.read(tmp_path / "tuned" / "checkpoint_last.pt")
    torch.testing.assert_close(tuned.weights, Checkpoint.read(source).weights, atol=1e-5, rtol=0)


def test_a_translator_is_exported_and_translates_the_same(tmp_path):
    checkpoint, text = pretrained_kit.model("tuned"), translation_kit.documents()[0].sentences[0]
    export(checkpoint, tmp_path / "out")
    assert [translate(text, tmp_path / "out", beam=1)] == translate([text], checkpoint, beam=1)
    with pytest.raises(InputError, match="only a resolver's card"):
        export(checkpoint, tmp_path / "other", license="mit")
