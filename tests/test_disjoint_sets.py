import random

from scipy.cluster.hierarchy import DisjointSet

from fairseq_coref.disjoint_sets import DisjointSets


def test_it_agrees_with_scipy():
    rng = random.Random(0)
    ours, theirs = DisjointSets(range(60)), DisjointSet(range(60))
    for _ in range(80):
        pair = rng.randrange(60), rng.randrange(60)
        assert ours.connected(*pair) == theirs.connected(*pair)
        assert ours.merge(*pair) == theirs.merge(*pair)
        assert sorted(map(sorted, ours.subsets())) == sorted(map(sorted, theirs.subsets()))
