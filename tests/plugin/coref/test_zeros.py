import json
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch

from fairseq_coref import Resolver, read, score
from fairseq_coref.coref.storage.checkpoint import Checkpoint
from fairseq_coref.coref.zero_codes import PLACES, RELATIONS, UNKNOWN
from fairseq_coref.coref.zeros import ZeroLogits
from fairseq_coref.documents import Entity, Mention, write_documents
from fairseq_coref.documents.reduction import as_spans
from fairseq_coref.documents.zeros import Zero, add_zeros, read_zeros, with_nodes_as
from tests.encoders import clusters_of, document, story, story_with_zeros
from tests.launch import run
from tests.training import train


@pytest.fixture(scope="module")
def resolver(trained_with_zeros):
    return Resolver.load(trained_with_zeros[0])


def blind(key):
    return as_spans(key.with_entities([]), Counter())


def test_zeros_are_found_placed_and_linked_as_if_they_were_given(resolver):
    keys = [story_with_zeros(seed) for seed in range(40, 46)]
    found, given = resolver.resolve(map(blind, keys)), resolver.resolve(keys)
    for key, own, other in zip(keys, found, given, strict=True):
        assert own.words == key.words and read_zeros(own) == {9: Zero(10, "nsubj", 9)}
        assert clusters_of(own) == clusters_of(other)
        assert any(Mention.span(9, 9) in entity.mentions[1:] for entity in own.entities)


def test_a_zero_without_a_dependency_gets_the_likeliest_in_its_sentence():
    batch = SimpleNamespace(
        zeros=torch.tensor([[0, UNKNOWN, 0, 1], [3, UNKNOWN, 0, 1], [8, 1, 0, 2]]),
        words_left=torch.tensor([3, 2, 1, 4, 3, 2, 1, 3, 2, 1]),
    )
    relations = torch.full((10, len(RELATIONS)), -5.0)
    relations[5, 2], relations[7, 0] = 5, 9
    completed = ZeroLogits(relations, torch.zeros(10, PLACES)).completed(batch)
    assert completed.tolist() == [[0, 0, 0, 1], [5, 2, 2, 1], [8, 1, 0, 2]]


def test_zeros_keep_their_links_through_an_annotation_tool(resolver, tmp_path):
    key = story_with_zeros(41)
    write_documents([key], tmp_path / "work.brat")
    (corrected,) = read(tmp_path / "work.brat")
    assert [zero.relation for zero in read_zeros(corrected).values()] == [""]
    assert clusters_of(next(resolver.resolve([corrected]))) == clusters_of(next(resolver.resolve([key])))


def test_a_response_without_heads_matches_a_key_that_has_zeros_and_heads_but_no_tree(tmp_path):
    text, _, (zero,) = add_zeros(document(["The teacher came .", "sat down ."]), [Zero(4, "nsubj", 4)])
    key = text.with_entities([Entity([Mention(((0, 1),), 1), Mention.span(zero, zero)])])
    write_documents([key], tmp_path / "key.conllu")
    write_documents([key], tmp_path / "work.brat")
    assert score(tmp_path / "key.conllu", tmp_path / "work.brat")["conll"] == 100


def test_windows_find_more_zeros_than_they_made_room_for(resolver):
    key = story_with_zeros(1, scenes=20)
    (found,) = resolver.resolve([blind(key)], window_words=30)
    assert read_zeros(found) == read_zeros(key)
    assert {m.first_word for entity in found.entities for m in entity.mentions} >= set(key.empty_words)


def test_none_is_added_on_request_or_beside_the_input_s_own(resolver):
    key = story_with_zeros(2, scenes=2)
    (plain,) = resolver.resolve([blind(key)], zeros=False)
    assert plain.words == key.real_words
    partly, _, _ = add_zeros(blind(key), [Zero(9, "nsubj", 9)])
    assert next(resolver.resolve([with_nodes_as(partly, added=False)])).words == partly.words
    assert next(resolver.resolve([partly])).words == key.words  # added ones go with the old entities


@pytest.mark.parametrize("window_words", [5000, 12])
def test_given_mentions_are_all_kept_be_they_zeros_or_begin_with_an_empty_node(resolver, window_words):
    text = document(["Ana saw Tom ."] + ["left a fox ."] * 12)
    added, _, zeros = add_zeros(
        text, [Zero(4, "nsubj", 4), Zero(4, "nsubj", 4), Zero(6, "det", 5), Zero(48, "obj", 49)]
    )
    spans = [(0, 0), (4, 4), (5, 5), (7, 9), (zeros[-1], zeros[-1])]
    key = added.with_entities([Entity([Mention.span(*span) for span in spans])])
    (found,) = resolver.resolve([key], given_mentions=True, window_words=window_words)
    assert sorted(span for cluster in clusters_of(found) for span in cluster) == spans


def test_validation_scores_the_zeros_links(trained_with_zeros):
    assert float(trained_with_zeros[1].logs("valid")[-1]["valid_pruning_recall"]) == 100


def test_only_a_corpus_with_zeros_teaches_them(trained, trained_with_zeros):
    assert Checkpoint.read(trained_with_zeros[0]).spec.config.predicts_zeros
    assert not Checkpoint.read(trained[0]).spec.config.predicts_zeros
    text = blind(story_with_zeros(1))
    assert next(Resolver.load(trained[0]).resolve([text])).words == text.words


def test_empty_nodes_can_be_read_as_words_instead(tmp_path, tiny_encoder):
    write_documents([story_with_zeros(1), replace(story(2), name="overt")], tmp_path / "train.conllu")
    train(tmp_path, tiny_encoder, tmp_path / "out", "--max-update 1 --disable-validation --zeros read")
    assert not Checkpoint.read(tmp_path / "out" / "checkpoint_last.pt").spec.config.predicts_zeros


def test_raw_text_is_resolved_to_json_lines_that_teach_zeros_in_turn(trained_with_zeros, tiny_encoder, tmp_path):
    text = " ".join(story_with_zeros(41).real_words)
    run("fairseq-coref", "resolve", trained_with_zeros[0], "-", "-o", tmp_path / "train.jsonl", stdin=text)
    record = json.loads((tmp_path / "train.jsonl").read_text())
    (zero,) = record["zeros"]
    assert (zero["word"], zero["char"], zero["parent"], zero["relation"]) == (9, text.index("left"), 9, "nsubj")
    assert record["clusters"][zero["entity"]]
    train(tmp_path, tiny_encoder, tmp_path / "out", "--max-update 1 --disable-validation")
    assert Checkpoint.read(tmp_path / "out" / "checkpoint_last.pt").spec.config.predicts_zeros
