import itertools
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from evenhand.stats.sign_flip import sign_flip_test
from evenhand.stats.subset_sums import SMALLEST


def enumerated(differences):
    sums = np.array(list(itertools.product((-1, 1), repeat=len(differences)))) @ differences
    observed = differences.sum()
    return np.mean(sums >= observed - 1e-9), np.mean(np.abs(sums) >= abs(observed) - 1e-9)


def counted_in_integers(differences):
    """P(S >= observed), from the coefficients of a polynomial held in one long integer."""
    width = len(differences) + 1
    limit = int(-differences[differences < 0].sum())
    kept = (1 << width * (limit + 1)) - 1
    ways = 1
    for size in np.abs(differences).tolist():
        ways = (ways + (ways << width * size)) & kept
    return float(Fraction(ways % ((1 << width) - 1), 2 ** len(differences)))


@given(st.lists(st.integers(-9, 9), min_size=1, max_size=11), st.sampled_from([1, 0.5, 1 / 3, np.pi, 1e6]))
def test_matches_enumeration_of_all_sign_flips(steps, unit):
    result = sign_flip_test(np.array(steps) * unit)
    assert result[:2] == pytest.approx(enumerated(np.array(steps)), abs=1e-14)
    assert result.method == "exact"


def test_real_differences_match_enumeration():
    differences = np.random.default_rng(0).normal(0.4, size=13)
    assert sign_flip_test(differences)[:2] == pytest.approx(enumerated(differences))


@pytest.mark.parametrize("shift", [-0.1, 0, 0.05, 0.3, 0.8, 1.6])
@pytest.mark.parametrize("shape", ["smooth", "nearly all even", "one giant", "two sizes"])
def test_tails_match_integer_arithmetic(shift, shape):
    draws = np.random.default_rng(1).normal(shift, size=700)
    differences = np.rint(draws * 8).astype(int)
    if shape == "nearly all even":
        differences[2:] *= 2
    elif shape == "one giant":
        differences[0] = 900
    elif shape == "two sizes":
        differences = np.where(np.arange(700) < 3, 1, 12) * np.sign(draws).astype(int)
    expected = counted_in_integers(differences)
    assert sign_flip_test(differences).one_sided == pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize("wins", [50_000, 50_300, 52_000, 55_000])
def test_equal_sizes_match_the_binomial_far_into_the_tail(wins):
    result = sign_flip_test(np.where(np.arange(100_000) < wins, 3, -3))
    assert result.one_sided == pytest.approx(stats.binom.sf(wins - 1, 100_000, 0.5), rel=1e-8, abs=0)


@pytest.mark.parametrize("losses", [0, 5, 2000])
def test_a_tail_beyond_floats_is_a_bound_and_never_zero(losses):
    assert sign_flip_test(np.where(np.arange(50_000) < losses, -1, 2)).one_sided == SMALLEST


def test_rounded_differences_agree_with_scipy():
    differences = np.random.default_rng(2).standard_t(3, size=60) + 0.3
    peer = stats.permutation_test(
        (differences,), np.sum, permutation_type="samples", n_resamples=40_000, alternative="greater", rng=0
    )
    result = sign_flip_test(differences)
    assert result.method == "rounded"
    assert result.one_sided == pytest.approx(peer.pvalue, abs=4 * np.sqrt(peer.pvalue / 40_000))
