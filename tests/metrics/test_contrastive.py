import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from fairseq_coref.contrastive.accuracy import compare, has_expected_words, is_lost_to_tie, prefers_correct
from fairseq_coref.contrastive.sets import ContrastiveExample


@pytest.mark.parametrize(
    "costs, is_correct, is_tie",
    [
        ([1, 2, 3], True, False),
        ([1, 1, 3], False, True),
        ([1, 1, 0], False, False),
        ([1, 2, 3, 0], False, False),
        ([math.nan, 2], False, False),
        ([1, math.nan], False, False),
        ([math.inf, math.inf], False, True),
    ],
)
def test_only_strictly_better_is_correct(costs, is_correct, is_tie):
    assert (prefers_correct(costs), is_lost_to_tie(costs)) == (is_correct, is_tie)


@pytest.mark.parametrize(
    "candidates, expected, translation, is_correct",
    [
        (["Er ist rot.", "Es ist rot."], "er", "„Er“ war rot", True),
        (["Er ist rot.", "Es ist rot."], "er", "Der hier ist erst rot", False),
        (["Ils sont pleins.", "Elles sont pleines."], None, "Bientôt, ils seront pleins", True),
        (["Ils sont pleins.", "Elles sont pleines."], None, "Ils sont pleines.", False),
        (["Sie sieht sie.", "Sie sieht ihn."], None, "Sie sieht es.", False),
        (["Ich sehe Sie.", "Ich sehe sie."], None, "Ich sehe sie.", False),
        (["Ich sehe Sie.", "Ich sehe sie."], None, "Ich sehe Sie.", True),
    ],
)
def test_generative(candidates, expected, translation, is_correct):
    assert has_expected_words(ContrastiveExample("", candidates, expected=expected), translation) == is_correct


def test_a_worked_comparison():
    result = compare([True] * 12 + [False] * 8, [False] * 9 + [True] * 4 + [False] * 7)
    assert result[:4] == (4, 9, 1, 0.4)
    assert result.p_value == pytest.approx(2 * 11 / 1024)
    assert result.interval == pytest.approx((0.1103, 0.6170), abs=1e-4)


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1))
def test_comparison_is_symmetric_and_binomial(pairs):
    one, other = zip(*pairs, strict=True)
    there, back = compare(one, other), compare(other, one)
    discordant = there.wins + there.losses
    assert there.p_value == back.p_value == pytest.approx(binomtest(there.wins, discordant).pvalue if discordant else 1)
    assert there.interval == pytest.approx((-back.interval[1], -back.interval[0]))
