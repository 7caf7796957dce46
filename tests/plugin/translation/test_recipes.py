"""Every recipe, shrunk, through fairseq-hydra-train in fp16."""

import math

import pytest

from fairseq_coref.api.translator import Translator
from tests import translation_kit as kit
from tests.launch import USER_DIR, run

RECIPES = USER_DIR / "recipes" / "translation"
SHRUNK = [
    f"model.{side}_{option}={value}"
    for side in ("encoder", "decoder")
    for option, value in {"layers": 1, "embed_dim": 24, "ffn_embed_dim": 8}.items()
]
BASES = {
    "cadec": "base",
    "cadec_output_labels": "base",
    "cadec_input_labels": "base_input_labels",
    "cadec_annotation": "base_annotation",
}


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    folder, results = tmp_path_factory.mktemp("recipes"), {}

    def train(name):
        if name not in results:
            sizes = (
                [f"model.base_checkpoint={train(BASES[name])[0]}", "model.cadec_layers=1"] if name in BASES else SHRUNK
            )
            overrides = [f"task.data={kit.data()}", f"common.user_dir={USER_DIR}", f"checkpoint.save_dir={name}"]
            overrides += ["optimization.max_update=1", "dataset.max_tokens=100", "dataset.num_workers=0"]
            overrides += ["common.fp16_init_scale=4", "common.log_format=json"]
            command = ["fairseq-hydra-train", "--config-dir", RECIPES, "--config-name", name]
            results[name] = run(*command, *overrides, *sizes, cwd=folder)
        return folder / name / "checkpoint_best.pt", results[name]

    return train


@pytest.mark.parametrize("name", sorted(path.stem for path in RECIPES.glob("*.yaml")))
def test_recipe(name, train):
    checkpoint, result = train(name)
    assert '"valid_loss"' in result.stdout + result.stderr
    translator = Translator.load(checkpoint)
    assert translator.needs_clusters == ("labels" in name or "annotation" in name)
    assert translator.uses_target_context == (not name.startswith("base"))
    ((score,),) = translator.score_last(kit.documents(clusters=True)[:1], [["Wir warten."] * 3], [["Er ist rot."]])
    assert math.isfinite(score)
