import numpy as np

from fairseq_coref.augment import cluster_labels
from tests.augment.helpers import window


def columns(labels):
    return ["".join(map(str, column.astype(int))) for column in np.concatenate(labels).T]


def test_nested_mentions_are_multi_hot():
    nested = window([3, 2], [(0, 0, 3), (1, 1, 2)], [(0, 0, 1), (1, 0, 1)])
    assert columns(cluster_labels(nested, 3)) == ["10010", "11101", "00000"]


def test_sentence_level_needs_two_mentions_in_the_sentence():
    both = window([1, 4], [(0, 0, 1), (1, 0, 1)], [(1, 1, 2), (1, 3, 4)])
    assert columns(cluster_labels(both.narrowed(0), 2)) == ["0101", "0000"]


def test_the_clusters_mentioned_last_keep_their_labels():
    three = window([3, 3], [(0, 0, 1), (1, 2, 3)], [(0, 1, 2), (1, 0, 1)], [(0, 2, 3), (1, 1, 2)])
    assert columns(cluster_labels(three, 2)) == ["100001", "001010"]


def test_narrowing_drops_clusters_that_no_longer_link():
    narrowed = window([1, 1, 2], [(0, 0, 1), (2, 0, 1)], [(1, 0, 1), (2, 1, 2)]).narrowed(1)
    assert columns(cluster_labels(narrowed, 2)) == ["101", "000"]
