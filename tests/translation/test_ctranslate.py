"""Hugging Face models on CTranslate2: the same output as on torch, and a cache that is never stale."""

import json
import multiprocessing
import os
import pickle
import shutil
import signal
from dataclasses import replace

import numpy as np
import pytest
import torch
from huggingface_hub import constants
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file

from fairseq_coref import InputError, Translator
from fairseq_coref.cli import main
from fairseq_coref.translation.backends.ctranslate import cache, conversion, loading
from tests import pretrained_kit as hub
from tests import translation_kit as kit

SENTENCES = ["It is red.", "We see the dog and it is old.", "He is here.", "Go", "She sees the lamp."]
FAMILIES = ["t5", "flan_t5", "marian", "mbart", "mbart50", "nllb"]
fork = multiprocessing.get_context("fork")


@pytest.fixture
def root(tmp_path, monkeypatch):
    """An empty cache."""
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    return cache.cache_root()


@pytest.fixture
def conversions(root, monkeypatch):
    done = []
    monkeypatch.setattr(loading, "convert", lambda *given: done.append(conversion.convert(*given)))
    return done


def load(model, **options):
    return Translator.load(model, **{"coreference": False, "precision": "fp32", **options})


def search(translator, sentences=SENTENCES, **changes):
    engine = translator._engine
    examples = engine._alone(map(engine.spec.masker, sentences))
    return engine.backend.translate([replace(each, **changes) for each in examples])


def score(translator):
    return translator.score_last([["It is red."]], None, [["Sie ist rot."]])[0][0]


def entries(root):
    return sorted(path.name for path in root.iterdir() if path.is_dir())


def weights_of(folder):
    return {name: each.clone() for name, each in load_file(folder / "model.safetensors").items()}


def copy_with(family, folder, **config):
    shutil.copytree(hub.folder(family), folder)
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | config))
    return folder


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_translates_and_scores_as_on_torch(family):
    """These models seldom end a sentence, so caps and mending are at work too."""
    fast, slow = load(hub.folder(family), beam=1), hub.on_torch(hub.folder(family), beam=1)
    assert (fast.backend, slow.backend) == ("ctranslate2", "torch")
    assert search(fast) == search(slow)
    assert fast("Go 👍") == slow("Go 👍")
    starts = [["Sie", "Er ist", "", "Sie"]]
    (found,), (expected,) = (each._engine.score_starts(["It is red."], starts) for each in (fast, slow))
    assert found == pytest.approx(expected, abs=1e-3) and found[0] == found[3]


def test_a_beam_ranks_as_on_torch(tmp_path):
    """The model is made to end its sentences, and never to pad."""
    folder = copy_with("mbart50", tmp_path / "model")
    config, weights = json.loads((folder / "config.json").read_text()), weights_of(folder)
    weights["final_logits_bias"][0, [config["eos_token_id"], config["pad_token_id"]]] = torch.tensor([4.5, -30.0])
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    outputs = []
    for penalty in (0, 1.5):
        fast, slow = load(folder, length_penalty=penalty), hub.on_torch(folder, length_penalty=penalty)
        outputs.append(search(fast))
        assert outputs[-1] == search(slow)
    assert outputs[0] != outputs[1]
    assert search(fast, prefix=np.array([20, 21])) == search(slow, prefix=np.array([20, 21]))


def test_a_translation_stops_at_the_models_last_position():
    (found,) = search(load(hub.folder("nllb"), beam=2), ["We see the dog. " * 6])
    assert found.is_cut and len(found.ids) == hub.BART_SIZES["max_position_embeddings"] - 2


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_a_translation_does_not_depend_on_its_neighbours(precision):
    translator = load(hub.folder("flan_t5"), precision=precision)
    alone = {each: search(translator, [each])[0] for each in SENTENCES}
    assert {each.is_cut for each in alone.values()} == {True, False}

    @settings(max_examples=10)
    @given(st.lists(st.sampled_from(SENTENCES), min_size=2, max_size=6))
    def check(sentences):
        assert search(translator, sentences) == [alone[each] for each in sentences]

    check()


def test_adapters_and_annotation_are_converted():
    model, passages = hub.model("annotated"), kit.documents(clusters=True)
    fast = Translator.load(model, precision="fp32")
    found, expected = (each.score_last(passages, None, [["Sie ist rot."]] * 8) for each in (fast, hub.on_torch(model)))
    assert fast.backend == "ctranslate2" and np.array(found) == pytest.approx(np.array(expected), abs=1e-3)
    assert found != fast.score_last([replace(each, clusters=[]) for each in passages], None, [["Sie ist rot."]] * 8)


def test_the_default_is_fp32_and_torch_runs_the_rest(caplog):
    def chosen(model, **options):
        translator = Translator.load(model, **options)
        return translator.backend, translator.precision

    t5 = hub.folder("t5")
    assert chosen(t5) == ("ctranslate2", "fp32")
    assert chosen(t5, precision="int8") == ("ctranslate2", "int8")
    assert chosen([t5, t5]) == chosen(hub.model("concatenated", "marian")) == ("torch", "fp32")
    assert [chosen(t5, precision=each) for each in ("fp16", "bf16")] == [("torch", "fp16"), ("torch", "bf16")]
    assert "CTranslate2" not in caplog.text


def test_int8_is_refused_where_torch_would_run(tmp_path, capsys):
    (tmp_path / "in.txt").write_text("It is red.\n")
    arguments = ["translate", str(hub.folder("t5")), str(tmp_path / "in.txt"), "--precision", "int8"]
    assert not main([*arguments, "--beam", "500", "--no-coreference"])
    assert main([*arguments, "--ensemble", arguments[1]])
    assert capsys.readouterr().err.endswith("the precision int8 needs CTranslate2, but it runs no ensemble\n")


@pytest.mark.parametrize("config", [{"activation_function": "tanh"}, {"decoder_attention_heads": 4}])
def test_a_model_that_converts_wrongly_or_not_at_all_stays_on_torch(config, root, tmp_path, caplog):
    folder = copy_with("mbart", tmp_path / "model", **config)
    assert load(folder).backend == "torch" and "cannot run on CTranslate2" in caplog.text
    assert not list(root.glob("*/model.bin"))
    with pytest.raises(InputError, match="int8 needs CTranslate2"):
        load(folder, precision="int8")


def test_a_model_is_converted_once_for_any_path_language_and_precision(conversions, tmp_path):
    load(hub.folder("mbart"))
    load(copy_with("mbart", tmp_path / "copy"), languages=("en", "fr"), precision="int8")
    assert len(conversions) == 1


def test_a_changed_folder_is_never_served_stale(root, tmp_path):
    folder = copy_with("t5", tmp_path / "model")
    file, before = folder / "model.safetensors", score(load(folder))
    status, weights = file.stat(), weights_of(folder)
    weights["decoder.final_layer_norm.weight"][0] += 1
    save_file(weights, file, {"format": "pt"})
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    for changed in (folder, copy_with("t5", tmp_path / "other", layer_norm_epsilon=0.1)):
        translator = load(changed)
        assert translator.backend == "ctranslate2" and abs(score(translator) - before) > 0.01
        assert score(translator) == pytest.approx(score(hub.on_torch(changed)), abs=1e-3)


def test_a_damaged_conversion_is_made_again(root, conversions):
    before = score(load(hub.folder("t5")))
    (file,) = root.glob("*/model.bin")
    file.write_bytes(file.read_bytes()[:-2000].ljust(file.stat().st_size, b"\0"))
    assert score(load(hub.folder("t5"))) == before and len(conversions) == 2


def test_a_cache_that_cannot_be_written_only_warns(root, tmp_path, caplog):
    (tmp_path / "assets").write_text("a file")
    translator = load(hub.folder("t5"))
    assert translator.backend == "ctranslate2" and "HF_ASSETS_CACHE names another place" in caplog.text
    assert score(pickle.loads(pickle.dumps(translator))) == score(translator)


def test_a_forked_process_can_translate_and_drop_its_translator():
    held, results = [load(hub.folder("t5"))], fork.SimpleQueue()
    expected = score(held[0])
    process = fork.Process(target=lambda: results.put(score(held.pop())))
    process.start()
    process.join(120)
    process.kill()
    assert process.exitcode == 0 and results.get() == expected


def fill(key, write):
    with cache.cached(key, write) as folder:
        return (folder / "content").read_text()


def test_a_second_process_waits_for_the_first_and_takes_its_result(root):
    has_begun, may_end = fork.Event(), fork.Event()

    def slowly(folder):
        (folder / "content").write_text("fir")
        has_begun.set()
        may_end.wait(1)  # only a second writer would end the wait early
        (folder / "content").write_text("first")

    process = fork.Process(target=fill, args=("key", slowly))
    process.start()
    has_begun.wait()
    assert fill("key", lambda _: may_end.set()) == "first" and not may_end.is_set()
    process.join()


def test_what_a_killed_or_failed_writer_leaves_is_not_used(root):
    def die(folder):
        (folder / "content").write_text("half")
        os.kill(os.getpid(), signal.SIGKILL)

    process = fork.Process(target=fill, args=("key", die))
    process.start()
    process.join()
    assert fill("key", lambda folder: (folder / "content").write_text("whole")) == "whole"
    with pytest.raises(ZeroDivisionError):
        fill("other", lambda folder: (folder / "content").write_text("half") / 0)
    assert entries(root) == ["key"]


def test_the_longest_unused_make_room_unless_they_are_in_use(root, monkeypatch):
    def write(folder):
        (folder / "content").write_text("x" * 1000)

    monkeypatch.setattr(cache, "MAX_BYTES", 2500)
    for age, key in enumerate("ab"):
        fill(key, write)
        os.utime(root / key, (age, age))
    fill("a", write)
    fill("c", write)
    assert entries(root) == ["a", "c"]
    monkeypatch.setattr(cache, "MAX_BYTES", 0)
    with cache.cached("a", write):
        fill("d", write)
    assert entries(root) == ["a", "d"]
