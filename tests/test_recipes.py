"""Every coreference recipe, shrunk, through fairseq-hydra-train. The translation recipes are tested with their task."""

import math
import shutil

import h5py
import pytest
import torch
from omegaconf import OmegaConf

from fairseq_coref.cli import main
from fairseq_coref.documents import write_documents
from tests.encoders import WORDS, story
from tests.hydra_runs import hydra_trainer
from tests.launch import USER_DIR


def read(path):
    return OmegaConf.to_container(OmegaConf.load(path))  # plain YAML takes 1e-5 for text


FOLDER = USER_DIR / "recipes" / "coref"
RECIPES = {path.stem: read(path) for path in sorted(FOLDER.glob("[!_]*.yaml"))}
del RECIPES["coref_bert"]  # not a paper's; plugin/coref/test_training.py runs it
NOT_COMPARED = (
    *("defaults", "hydra.", "checkpoint.save_dir"),  # hydra's own
    *("task.data", "common.user_dir", "optimization.max_update"),  # overridden here, as are the sizes
    *("model.scorer_dim", "model.pretrained_encoder", "model.segment_pieces"),
)


def settings(config, prefix=""):
    """A nested config as {"section.key": value}."""
    flat = {}
    for key, value in config.items():
        flat |= settings(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat


def stated(name):
    """The settings of a recipe, and those of its shared file."""
    return settings(RECIPES[name]), settings(read(FOLDER / f"{RECIPES[name]['defaults'][1]}.yaml"))


@pytest.fixture(scope="module")
def train(tmp_path_factory, tiny_encoder):
    folder, results = tmp_path_factory.mktemp("recipes"), {}
    corefud = RECIPES["corefud_joined_mbert"]["dataset"]["train_subset"].split(",")
    for name in ["train.conll", "dev.conll", *corefud]:
        write_documents([story(seed) for seed in range(10 if name in corefud else 1)], folder / "data" / name)
    shutil.copy(folder / "data/train.conll", folder / "data/tueba-train.conll")
    for name in ("glove.840B.300d.txt", "turian.50d.txt", "glove_50_300_2.txt"):
        (folder / name).write_text("".join(f"{word} 1 {number}\n" for number, word in enumerate(WORDS)))
    with h5py.File(folder / "elmo_cache.hdf5", "w") as cache:
        for number, words in enumerate([4, 5, 3]):
            cache[f"story0/{number}"] = torch.ones(words, 4, 3).numpy()

    def train(name):
        if name not in results:
            shrunk = ["model.scorer_dim=8"]
            if start := settings(RECIPES[name]).get("checkpoint.finetune_from_model"):
                train(start.split("/")[1])
            elif "pretrained_encoder" in RECIPES[name]["model"]:
                shrunk += [f"model.pretrained_encoder={tiny_encoder}", "model.segment_pieces=128"]
            overrides = ["task.data=data", f"common.user_dir={USER_DIR}", "optimization.max_update=1", *shrunk]
            run("--config-dir", FOLDER, "--config-name", name, *overrides)
            results[name] = torch.load(folder / "checkpoints" / name / "checkpoint_best.pt", weights_only=False)
        return results[name]

    with hydra_trainer(folder) as run:
        yield train


@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_makes_an_update_with_its_own_settings(name, train):
    checkpoint = train(name)
    assert checkpoint["optimizer_history"][-1]["num_updates"] == 1
    assert math.isfinite(checkpoint["extra_state"]["val_loss"])
    own, shared = stated(name)
    expected = {key: value for key, value in (shared | own).items() if not key.startswith(NOT_COMPARED)}
    used = settings(checkpoint["cfg"])
    assert {key: used[key] for key in expected} == expected
    assert used["criterion.mention_loss_weight"] == 0 and used["dataset.batch_size"] == 1


@pytest.mark.parametrize("name", RECIPES)
def test_no_recipe_sets_what_its_shared_file_would_overwrite(name):
    own, shared = stated(name)
    assert not own.keys() & shared.keys()


def test_the_command_lists_every_recipe_and_finds_their_folders(capsys):
    assert main(["recipes"]) == 0
    listed = dict(line.split(maxsplit=1) for line in capsys.readouterr().out.splitlines() if line.startswith(" "))
    assert listed.keys() == {path.stem for path in FOLDER.parent.glob("*/[!_]*.yaml")}
    assert listed["ontonotes_bert_base"] == "Hetzer 2022, table 4.1: BERT-base on OntoNotes, 73.4 F1"
    assert main(["recipes", "coref"]) == 0
    assert capsys.readouterr().out == f"{FOLDER}\n"
