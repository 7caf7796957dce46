import numpy as np
import pytest
from scipy import stats

from fairseq_coref.metrics import Tally
from fairseq_coref.metrics.significance import compare, confidence_intervals


def tallies(found):
    """Documents of 100 mentions a side, so that the F1 of mentions is the mean of `found`."""
    sizes = {**Tally().to_dict(), "mentions_in_key": 100, "mentions_in_response": 100}
    return [Tally.from_dict({**sizes, "mentions_recalled": number, "mentions_correct": number}) for number in found]


def test_interval_agrees_with_scipy():
    found = np.random.default_rng(0).integers(40, 90, 40)
    expected = stats.bootstrap([found], np.mean, method="percentile", random_state=0).confidence_interval
    assert confidence_intervals([tallies(found)], 4000, 1)["mentions"] == pytest.approx(expected, abs=0.3)


def test_documents_are_drawn_within_their_corpus():
    assert confidence_intervals([tallies([20] * 9), tallies([80])], 200, 1)["mentions"] == pytest.approx((50, 50))


def test_the_seed_decides_the_draws():
    first, again, other = (confidence_intervals([tallies(range(0, 99, 7))], 200, seed) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(("documents", "tolerance"), [(8, 1e-9), (14, 0.02)])
def test_p_value_agrees_with_scipy(documents, tolerance):
    random = np.random.default_rng(0)
    baseline = random.integers(40, 80, documents)
    system = baseline + random.integers(-4, 8, documents)
    exact = stats.permutation_test([system - baseline], np.mean, permutation_type="samples", n_resamples=np.inf)
    comparison = compare([tallies(system)], [tallies(baseline)], 3000, 1)["mentions"]
    assert comparison.p_value == pytest.approx(exact.pvalue, abs=tolerance)
    assert (comparison.baseline, comparison.difference) == pytest.approx((baseline.mean(), (system - baseline).mean()))


def test_pairing_shows_a_small_steady_gain():
    comparison = compare([tallies(range(11, 91, 4))], [tallies(range(10, 90, 4))], 999, 1)["mentions"]
    assert comparison.interval == pytest.approx((1, 1))
    assert comparison.p_value == 0.001


def test_a_system_does_not_differ_from_itself():
    corpora = [tallies(range(20)), tallies([5, 50])]
    comparison = compare(corpora, corpora, 200, 1)["mentions"]
    assert (comparison.difference, comparison.interval, comparison.p_value) == (0, (0, 0), 1)
