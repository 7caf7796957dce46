"""Invariants of the metrics, and agreement with slow versions written from their definitions."""

from dataclasses import replace
from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from fairseq_coref.documents import Document, Entity, Mention
from fairseq_coref.metrics import METRICS, Settings, Tally, assignment, count
from fairseq_coref.metrics.settings import CHOICES
from fairseq_coref.metrics.significance import confidence_intervals
from fairseq_coref.metrics.tally import SPECIAL_MENTIONS

WORDS = 6
quick = settings(max_examples=100)
any_settings = st.builds(Settings, **{name: st.sampled_from(values) for name, values in CHOICES.items()})


@st.composite
def documents(draw, max_mentions=9):
    """Mentions may nest, cross and have gaps."""
    word_sets = st.frozensets(st.integers(0, WORDS - 1), min_size=1, max_size=2) | st.just(frozenset({1, 2, 3}))
    entities = {}
    for words in draw(st.lists(word_sets, unique=True, max_size=max_mentions)):
        firsts, lasts = (sorted(word for word in words if word + step not in words) for step in (-1, 1))
        mention = Mention(tuple(zip(firsts, lasts, strict=True)), draw(st.sampled_from(sorted(words))))
        entities.setdefault(draw(st.integers(0, 3)), Entity([])).mentions.append(mention)
    return Document("text", ["word"] * WORDS, [0], list(entities.values()))


def sets(document):
    return [set(entity.mentions) for entity in document.entities]


def links(mentions):
    return {frozenset(pair) for pair in combinations(mentions, 2)}


def best_total(ours, theirs, similarity):
    if len(ours) > len(theirs):
        ours, theirs = theirs, ours
    return max(sum(map(similarity, ours, chosen)) for chosen in permutations(theirs, len(ours)))


def plain_recall_counts(key, response):
    home = {mention: entity for entity in response for mention in entity}
    mentions = set().union(*key)
    key_links, response_links = (set().union(*map(links, side)) for side in (key, response))
    non_links = links(mentions) - key_links

    def parts(entity):
        return len({frozenset(home.get(mention, {mention})) for mention in entity})

    def resolution(entity):
        return entity in response if len(entity) == 1 else len(links(entity) & response_links) / len(links(entity))

    return {
        "muc": (sum(len(k) - parts(k) for k in key), sum(len(k) - 1 for k in key)),
        "bcub": (sum(len(k & home.get(m, set())) / len(k) for k in key for m in k), len(mentions)),
        "ceafe": (best_total(key, response, lambda k, r: 2 * len(k & r) / (len(k) + len(r))), len(key)),
        "ceafm": (best_total(key, response, lambda k, r: len(k & r)), len(mentions)),
        "lea": (sum(len(k) * resolution(k) for k in key), len(mentions)),
        "mentions": (len(mentions & set(home)), len(mentions)),
        "blanc_links": (len(key_links & response_links), len(key_links)),
        "blanc_non_links": (len(non_links & (links(home) - response_links)), len(non_links)),
    }


@quick
@given(documents(), documents())
def test_counts_follow_the_definitions(key, response):
    tally = count(key, response, Settings())
    recall, precision = plain_recall_counts(sets(key), sets(response)), plain_recall_counts(sets(response), sets(key))
    for name in recall:
        assert tally.fractions(name) == pytest.approx(recall[name] + precision[name]), name
    ours, theirs = ({m for entity in sets(side) for m in entity if m.is_discontinuous} for side in (key, response))
    assert tally.fractions("discontinuous") == (len(ours & theirs), len(ours), len(ours & theirs), len(theirs))


@quick
@given(documents(5), documents(5), any_settings)
def test_mention_overlap_is_that_of_the_best_pairing(key, response, chosen):
    ours, theirs = ([set(m.word_indices) for entity in sets(side) for m in entity] for side in (key, response))
    shared = best_total(ours, theirs, lambda k, r: len(k & r))
    tally = count(key, response, replace(chosen, singletons="keep"))
    assert tally.fractions("mor") == (shared, sum(map(len, ours)), shared, sum(map(len, theirs)))


@quick
@given(documents(), any_settings)
def test_the_key_itself_is_perfect(key, chosen):
    assume(any(len(entity.mentions) > 1 for entity in key.entities))
    tally = count(key, key, chosen)
    for metric in set(METRICS) - {"zero", *SPECIAL_MENTIONS}:
        assert tally[metric] == pytest.approx((100, 100, 100)), metric


@quick
@given(documents(), documents(), any_settings)
def test_scores_are_in_range_and_ignore_the_order_of_entities(key, response, chosen):
    tally = count(key, response, chosen)
    assert all(0 <= value <= 100 + 1e-9 for metric in METRICS for value in tally[metric])
    backwards = (d.with_entities([Entity(e.mentions[::-1]) for e in d.entities[::-1]]) for d in (key, response))
    assert count(*backwards, chosen).counts == pytest.approx(tally.counts)


@quick
@given(documents(), documents())
def test_swapping_the_sides_swaps_recall_and_precision(key, response):
    forth, back = count(key, response, Settings(blanc="corefud")), count(response, key, Settings(blanc="corefud"))
    for metric in METRICS:
        assert forth[metric] == pytest.approx((back[metric].precision, back[metric].recall, back[metric].f1))


@quick
@given(documents(), documents(), any_settings)
def test_dropping_singletons_is_the_same_as_deleting_them(key, response, chosen):
    without = (d.with_entities([e for e in d.entities if len(e.mentions) > 1]) for d in (key, response))
    assert count(key, response, replace(chosen, singletons="drop")) == count(*without, chosen)


@quick
@given(documents(), documents())
def test_partial_match_finds_all_that_exact_match_finds(key, response):
    exact, partial = (count(key, response, Settings(match=match)) for match in ("exact", "partial"))
    assert all(partial[metric].f1 >= exact[metric].f1 - 1e-9 for metric in ("mentions", "muc", "bcub", "ceafe"))


@quick
@given(documents(), documents(), documents(), documents())
def test_two_documents_count_as_their_concatenation(key, response, second_key, second_response):
    def joined(first, second):
        moved = [
            Entity([Mention(tuple((a + WORDS, b + WORDS) for a, b in m.word_ranges)) for m in entity.mentions])
            for entity in second.entities
        ]
        return Document("both", first.words + second.words, [0, WORDS], first.entities + moved)

    total = count(key, response) + count(second_key, second_response)
    whole = count(joined(key, second_key), joined(response, second_response))
    assert Tally.from_dict(total.to_dict()) == total
    for metric in set(METRICS) - {"blanc"}:  # BLANC's non-links would run between the halves
        assert total[metric] == pytest.approx(whole[metric])


@quick
@given(st.dictionaries(st.tuples(st.integers(0, 7), st.integers(0, 5)), st.sampled_from([1 / 3, 0.5, 1, 2, 7])))
def test_every_way_to_pair_finds_the_optimum(weights):
    matrix = np.array([[weights.get((row, column), 0) for column in range(6)] for row in range(8)])
    optimum = [pair for pair in zip(*linear_sum_assignment(-matrix), strict=True) if pair in weights]
    assert sorted(assignment.best_pairs(weights, 8, 6)) == optimum  # ties too
    in_a_book = assignment.best_pairs(weights, 8, 1_000_000)
    assert len({row for row, _ in in_a_book}) == len({column for _, column in in_a_book}) == len(in_a_book)
    for total in (sum(map(weights.get, in_a_book)), assignment.best_total(weights)):
        assert total == pytest.approx(sum(map(weights.get, optimum)))


@quick
@given(documents(), documents(), any_settings)
def test_resampling_scores_counts_as_a_tally_does(key, response, chosen):
    tally = count(key, response, chosen)
    expected = {**{metric: tally[metric].f1 for metric in METRICS}, "conll": tally.conll}
    assert confidence_intervals([[tally]], 2, 1) == {name: (f1, f1) for name, f1 in expected.items()}
