import random
from collections import Counter

import pytest

from fairseq_coref.documents import document_from_text
from fairseq_coref.documents.reduction import as_spans
from fairseq_coref.documents.zeros import Zero, add_zeros, read_zeros
from tests.encoders import story


def test_a_zero_has_a_place_in_the_text_and_no_characters():
    text = document_from_text("Entró. Saludó y se sentó")
    added, _, zeros = add_zeros(text, [Zero(5, "nsubj", 4), Zero(2, "nsubj", 2), Zero(5, "obj", 6)])
    assert added.sentences == [["Entró", "."], ["_", "Saludó", "y", "_", "se", "sentó", "_"]]
    assert [added.char_spans[word] for word in zeros] == [(16, 16), (7, 7), (24, 24)]
    nodes = [added.empty_nodes[word] for word in zeros]
    assert [(node.id, *node.dependencies[0]) for node in nodes] == [
        ("2.1", "4", "nsubj"),
        ("0.1", "1", "nsubj"),
        ("4.1", "4", "obj"),
    ]


@pytest.mark.parametrize("seed", range(30))
def test_added_zeros_are_read_back_and_leave_the_text_as_it_was(seed):
    rng, text = random.Random(seed), story(seed, scenes=2, speakers=["a"] * 9 + ["b"] * 15)
    ranges = rng.choices(text.sentence_ranges, k=8)
    zeros = [Zero(rng.randrange(start, stop), "obj", rng.randint(start, stop)) for start, stop in ranges]
    added, moved, words = add_zeros(text, zeros)
    assert as_spans(added, Counter()) == text
    assert read_zeros(added) == {
        word: Zero(moved[zero.parent], "obj", word) for word, zero in zip(words, zeros, strict=True)
    }
    assert [sum(each < word for each in moved) for word in words] == [zero.gap for zero in zeros]
