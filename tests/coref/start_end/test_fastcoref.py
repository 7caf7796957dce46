import argparse
import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file

from fairseq_coref.api.resolver import Resolver
from fairseq_coref.coref.batch import collate
from fairseq_coref.coref.storage.checkpoint import Checkpoint
from fairseq_coref.errors import InputError
from tests.encoders import clusters_of, document, story
from tests.fastcoref_kit import edit_config, frozen_output, save_fastcoref


@pytest.mark.parametrize("family, pickled", [("bert", False), ("roberta", True), ("xlm-roberta", False)])
@torch.no_grad()
def test_clusters_and_scores_are_those_of_the_fastcoref_package(tmp_path, family, pickled):
    folder, frozen = save_fastcoref(tmp_path, family, pickled), frozen_output()
    documents = [document([words[:2], words[2:]] if words[2:] else [words]) for words in frozen["texts"]]
    expected = [[list(map(tuple, cluster)) for cluster in clusters] for clusters in frozen[family]["clusters"]]
    assert sum(len(cluster) for clusters in expected for cluster in clusters) >= 12
    assert [clusters_of(each) for each in Resolver.load(folder).resolve(documents)] == expected

    network, featurizer = Checkpoint.read(folder).restore()
    for each, expected in zip(documents, frozen[family]["spans"], strict=True):
        _, spans, links, *_ = network.eval()(collate([featurizer(each)], featurizer))
        best_links = [0.0, *(scores[1:].max() for scores in links.scores[1:])]
        found = torch.tensor(list(zip(spans.first_word, spans.last_word, spans.scores, best_links, strict=True)))
        torch.testing.assert_close(found, torch.tensor(expected), atol=1e-3, rtol=0)


def test_bf16_finds_nearly_the_same_mentions(fastcoref_folder):
    def mentions(precision):
        (resolved,) = Resolver.load(fastcoref_folder, "cpu", precision).resolve([story(1, scenes=8)])
        return {span for cluster in clusters_of(resolved) for span in cluster}

    exact, fast = mentions("fp32"), mentions("bf16")
    assert len(exact & fast) > 0.7 * len(exact | fast)


def change_weights(**changes):
    def change(folder):
        weights = load_file(folder / "model.safetensors") | changes
        save_file({name: each.clone() for name, each in weights.items() if each is not None}, folder / "changed")
        (folder / "changed").replace(folder / "model.safetensors")

    return change


def pickle_instead(content):
    def change(folder):
        (folder / "model.safetensors").unlink()
        torch.save(content, folder / "pytorch_model.bin")

    return change


FAULTS = {
    "antecedent_e2s_classifier.bias is missing": change_weights(**{"antecedent_e2s_classifier.bias": None}),
    "embeddings.LayerNorm.bias is missing": change_weights(**{"bert.embeddings.LayerNorm.bias": None}),
    r"mention_end_classifier.bias has the shape \(2,\)": change_weights(
        **{"mention_end_classifier.bias": torch.ones(2)}
    ),
    "extra belongs to no F-coref model": change_weights(extra=torch.ones(1)),
    "is a LingMess model": change_weights(antecedent_s2s_all_weights=torch.ones(1)),
    "has neither model.safetensors nor": lambda folder: (folder / "model.safetensors").unlink(),
    "model.safetensors: is damaged": lambda folder: (folder / "model.safetensors").write_bytes(b"cut short"),
    "unsafe to load": pickle_instead({"weight": argparse.ArgumentTypeError()}),
    "other than named weights": pickle_instead([1]),
    "config.json: the entry max_segment_len is missing": lambda folder: edit_config(folder, coref_head=None),
    "config.json: transformers has no activation": lambda folder: edit_config(folder, hidden_act="none"),
    "config.json: max_segment_len is more": lambda folder: edit_config(folder, max_position_embeddings=8),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_faulty_folder_is_refused_with_its_cause(fastcoref_folder, tmp_path, message):
    folder = shutil.copytree(fastcoref_folder, tmp_path / "model")
    FAULTS[message](folder)
    with pytest.raises(InputError, match=message):
        Resolver.load(folder)
