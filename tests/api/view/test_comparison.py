import re
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_coref.api.view import to_html
from fairseq_coref.api.view.comparison import compare
from fairseq_coref.api.view.terminal import lines_of
from fairseq_coref.documents import Document, read_documents
from fairseq_coref.documents.document import EmptyNode
from fairseq_coref.documents.text import align_words
from fairseq_coref.metrics import Settings
from fairseq_coref.metrics.alignment import align
from fairseq_coref.metrics.breakdown import Breakdown
from tests.api.view.zeros import LESSON, with_zeros
from tests.documents.samples import entities, sentence

A, B, C, D = ((word, word) for word in range(4))


def shown(key, response, **settings):
    (picture,) = compare([key], [response], Settings(**settings))
    return [line[11:] for line in lines_of(picture, color=False) if line], picture.faults


@pytest.mark.parametrize(
    "key, response, settings, gold, predicted, faults",
    [
        ([[A, B], [C, D]], [[C, D], [A, B]], {}, "[a]1 [b]1 [c]2 [d]2", "[a]1 [b]1 [c]2 [d]2", {}),
        ([[A, B]], [[A, C]], {}, "[a]1 [b]1(missed) c d", "[a]1 b [c]1(extra) d", {}),
        ([[A, B, C, D]], [[A, B], [C, D]], {}, "[a]1 [b]1 [c]1(put in 2) [d]1(put in 2)",
         "[a]1 [b]1 [c]2(should be 1) [d]2(should be 1)", {1: ["split"], 2: ["fragment"]}),
        ([[A], [B, C]], [[A, B, C]], {}, "[a]1(put in 2) [b]2 [c]2 d", "[a]2(should be 1) [b]2 [c]2 d",
         {1: ["absorbed"], 2: ["merged"]}),
        ([[A]], [[B]], {}, "[a]1(missed) b c d", "a [b]2(extra) c d", {1: ["missed"], 2: ["extra"]}),
        ([[A]], [[B]], {"singletons": "drop"}, "[a]1 b c d", "a [b]2 c d", {}),
        ([[(0, 1), D]], [[A, D]], {"match": "head"}, "[a b]1 c [d]1", "[a]1 b c [d]1", {}),
        ([[A, B], [A]], [[A, B]], {}, "[[a]2]1 [b]1 c d", "[a]1 [b]1 c d", {}),
    ],
)  # fmt: skip
def test_verdicts(key, response, settings, gold, predicted, faults):
    assert shown(sentence("a b c d", *key), sentence("a b c d", *response), **settings) == ([gold, predicted], faults)


def test_rows_agree_where_each_side_has_its_own_empty_nodes():
    key = Document("d", ["a", "_", "b", "c"], [0, 1, 3], entities([A, B]), empty_words=frozenset({1}))
    response = Document("d", ["a", "b", "_", "_", "c"], [0, 1, 3], entities([A, D]), empty_words=frozenset({2, 3}))
    assert shown(key, response)[0] == ["[a]1", "[a]1", "[∅]1(missed) b", "b ∅", "c", "[∅]1(extra) c"]


def test_two_tokenisations_of_one_text():
    response = sentence("Ann's e-mail", [B])
    response = replace(response, text="Ann's e-mail", char_spans=align_words("Ann's e-mail", response.words))
    assert shown(sentence("Ann 's e - mail", [(2, 4)]), response) == (["Ann 's [e - mail]1", "Ann's [e-mail]1"], {})


@pytest.mark.parametrize(
    "key, response, lines",
    [
        (LESSON, "[La profesora]1 entró. Saludó y se [∅]1sentó.",
         ["[La profesora]1 entró."] * 2 + ["[∅]1(missed)Saludó y se [∅]1sentó.", "Saludó y se [∅]1sentó."]),
        ("[Ana]1, sí, [∅]1vino.", "[∅]2[Ana]1, ∅sí, [∅]1vino.",
         ["[Ana]1, sí, [∅]1vino.", "[∅]2(extra)[Ana]1, sí, [∅]1vino."]),
    ],
)  # fmt: skip
def test_raw_texts_with_other_zeros(key, response, lines):
    assert shown(with_zeros(key), with_zeros(response))[0] == lines
    assert to_html(with_zeros(response), gold=with_zeros(key)).count("data-empty=") == "".join(lines).count("∅")


def test_a_zero_stays_in_its_row_where_the_sentences_differ():
    key = with_zeros("[Ana]1 vino. [∅]1Habló.")
    key.empty_nodes[3] = EmptyNode("0.1", (("1", "nsubj"),))
    response = replace(key, sentence_starts=[0], empty_nodes={3: EmptyNode("3.1", (("4", "nsubj"),))})
    lines, _ = shown(key, response, zeros="dependent")
    assert lines == ["[Ana]1 vino."] * 2 + ["[∅]1Habló."] * 2


def test_zeros_in_two_tokenisations():
    key = Document("doc", ["_", "Díme", "lo", "!"], [0], entities([A, C]), empty_words=frozenset({0}))
    assert shown(key, with_zeros("[∅]1Dímelo[∅]1!"))[0] == ["[∅]1 Díme [lo]1(missed) !", "[∅]1Dímelo[∅]1(extra)!"]


@given(st.data(), st.lists(st.sampled_from(["[uno]1", "dos", ".", ",", " ", "\n"]), max_size=8))
def test_each_side_shows_its_text_and_its_zeros(data, parts):
    zeros = st.sampled_from(["", "", "∅", "[∅]1", "[∅]2[∅]3"])
    marked = ["".join(f"{data.draw(zeros)}{part} " for part in ["ya", *parts]) + data.draw(zeros) for _ in range(2)]
    lines, _ = shown(*map(with_zeros, marked))
    kept = re.compile(r"\[∅|ya|uno|dos|[.,]").findall
    assert [kept(" ".join(lines[side::2])) for side in (0, 1)] == list(map(kept, marked))


def test_zeros_at_other_places_are_paired_by_their_parent():
    key, response = with_zeros("[Ana]1 ya [∅]1vino"), with_zeros("[Ana]1 ya vino[∅]1")
    key.empty_nodes[2], response.empty_nodes[3] = (EmptyNode(id, (("3", "nsubj"),)) for id in ("2.1", "3.1"))
    assert shown(key, response, zeros="dependent") == (["[Ana]1 ya [∅]1vino", "[Ana]1 ya vino[∅]1"], {})


SPANS = st.tuples(st.integers(0, 5), st.integers(0, 2)).map(lambda span: (span[0], sum(span)))
CLUSTERS = st.lists(st.lists(SPANS, min_size=1, max_size=4), max_size=4)
SETTINGS = st.builds(Settings, st.sampled_from(["exact", "partial", "head"]), st.sampled_from(["keep", "drop"]))


@given(CLUSTERS, CLUSTERS, SETTINGS)
def test_the_marks_are_the_errors_that_the_scorer_counts(key, response, settings):
    key, response = (sentence("a " * 8, *clusters) for clusters in (key, response))
    (picture,) = compare([key], [response], settings)
    errors = Breakdown()
    errors.add(align(key, response, settings))
    gold, predicted = (Counter(mark.verdict for mark in layer.marks) for layer in picture.layers)
    assert (gold["missed"], predicted["extra"]) == (errors.missed_mentions.total(), errors.extra_mentions.total())
    assert gold[None] == predicted[None] == picture.tally.fractions("ceafm").correct
    faults = Counter(fault for each in picture.faults.values() for fault in each)
    for kind in ("missed", "extra", "split", "merged"):
        assert faults[kind] == getattr(errors, f"{kind}_entities")
    misplaced = {mark.number for layer in picture.layers for mark in layer.marks if mark.verdict == "misplaced"}
    assert misplaced <= set(picture.faults)


def test_a_warning_names_the_key(tmp_path, caplog):
    (tmp_path / "key.jsonl").write_text('{"tokens": ["a"], "clusters": []}')
    (key,) = read_documents(tmp_path / "key.jsonl")
    shown(key, key)
    assert "key.jsonl: the key has no mention" in caplog.text
