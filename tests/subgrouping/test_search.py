from itertools import combinations, product

import numpy as np
import pytest

from benchmarks.bench_subgroup_search import null_run, planted_run
from benchmarks.subgroup_support import searched
from evenhand.subgrouping.candidates import list_candidates
from evenhand.subgrouping.search import SearchInput, _Fit, null_maxima


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("count", [300, 5000])
def test_candidates_and_their_sums_match_enumeration(rng, count):
    levels = (2, 3, 4, 5, 6)
    codes, values = np.array([rng.integers(one, size=count) for one in levels]), rng.random(count)
    candidates = list_candidates(codes, [np.ones(one, bool) for one in levels], 10)
    expected = {}
    for chosen in (own for depth in (1, 2, 3) for own in combinations(range(5), depth)):
        for groups in product(*(range(levels[one]) for one in chosen)):
            if (inside := (groups == codes[list(chosen)].T).all(axis=1)).sum() >= 10:
                expected[tuple(zip(chosen, groups, strict=True))] = values[inside].sum()
    assert dict(zip(candidates.terms, candidates.sums(values), strict=True)) == pytest.approx(expected)


def test_a_planted_intersection_is_the_only_finding(rng):
    assert planted_run(rng, 0) == ["a: 0 & b: 0 & c: 0"]


def test_a_weak_group_explains_all_the_intersections_within_it(rng):
    columns = [rng.integers(3, size=3000) for _ in range(4)]
    found = searched(1.0 * (rng.random((1, 3000)) < np.where(columns[1] == 2, 0.5, 0.95)), columns)
    assert found["group"].to_list() == ["b: 2"]


def test_a_worse_corner_of_a_weak_group_is_kept_beside_it(rng):
    columns = [rng.integers(3, size=6000) for _ in range(3)]
    share = 0.95 - 0.25 * (columns[0] == 0) - 0.3 * ((columns[0] == 0) & (columns[1] == 1))
    found = searched(1.0 * (rng.random((1, 6000)) < share), columns)
    assert sorted(found["group"]) == ["a: 0", "a: 0 & b: 1"]


def test_shrinking_spares_a_clear_finding_but_never_overshoots(rng):
    columns = [rng.integers(4, size=4000) for _ in range(3)]
    inside = (columns[0] == 0) & (columns[1] == 0)
    row = searched(rng.normal(0.7 - 0.1 * inside, 0.1)[None], columns).row(0, named=True)
    assert row["estimate"] < row["shrunken"] < row["estimate"] + 0.02


@pytest.mark.parametrize("kind", ["skewed scores", "scores clustered by patient"])
def test_simulated_searches_rarely_find_what_is_not_there(rng, kind):
    assert sum(null_run(rng, kind, seed).height > 0 for seed in range(25)) <= 3


@pytest.mark.parametrize("classes", [1, 2])
def test_the_null_maxima_match_a_plain_loop_over_the_same_shuffles(rng, classes):
    codes, scores = rng.integers(3, size=(3, 200)), rng.beta(8, 1, (2, 200))
    candidates = list_candidates(codes, [np.ones(3, bool)] * 3, 10)
    strata = rng.integers(classes, size=200)
    scores *= 1 + 3 * strata
    found = null_maxima(
        [SearchInput(candidates, list(scores), [1, 1], None, strata)], 30, np.random.default_rng(1)
    )
    shuffles = np.random.default_rng(np.random.default_rng(1).integers(2**63))
    orders = [shuffles.permutation(200) for _ in range(30)]
    for order in orders:
        drawn = order.copy()
        for one in range(classes):
            order[strata == one] = drawn[strata[drawn] == one]
    expected = [
        max(1.5, *(_Fit(candidates, -row[order], strata, None).z.max() for row in scores)) for order in orders
    ]
    assert found == pytest.approx(sorted(expected), abs=1e-4)
