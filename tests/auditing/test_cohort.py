"""The cases table against the card, a population and itself."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from evenhand.auditing.cohort import CaseGroups, tally
from evenhand.auditing.consistency import checks
from evenhand.auditing.proportions import binomial_p, fisher_p
from evenhand.auditing.representation import Population, against_population, training_against_test
from evenhand.core.errors import InputError
from evenhand.inputs.cases import read_cases


def groups(**columns):
    size = len(next(iter(columns.values())))
    return CaseGroups(read_cases(pl.DataFrame({"case": [f"c{n:04}" for n in range(size)], **columns})))


@given(st.integers(1, 400), st.floats(0, 1), st.sampled_from([0.01, 0.2, 0.5, 0.77]))
def test_binomial_p_matches_scipy(total, fraction, share):
    count = int(total * fraction)
    assert binomial_p(count, total, share) == pytest.approx(
        stats.binomtest(count, total, share).pvalue, rel=1e-7, abs=1e-200
    )


@given(st.lists(st.integers(0, 150), min_size=4, max_size=4))
def test_fisher_p_matches_scipy(cells):
    a, b, c, d = cells
    assert fisher_p(a, a + b, c, c + d) == pytest.approx(
        stats.fisher_exact([[a, b], [c, d]]).pvalue, rel=1e-7
    )


@pytest.mark.parametrize(
    ("bands", "counts"),
    [
        (["0-39", "40-64", "65+"], [2, 2, 2]),
        (["<40", "40 to <65", ">=65"], [2, 2, 2]),
        (["0–40 years", "40–65 years", "65–100 years"], [2, 2, 2]),
        (["under 40", "40-65", "over 65"], [2, 3, 1]),
    ],
)
def test_age_bands_as_people_write_them(bands, counts):
    found = tally(groups(age=["018M", "39.9", "40", "64.5", "65", "090Y", None]).labels("age", bands))
    assert [found[band] for band in bands] == counts


@pytest.mark.parametrize(
    ("stated", "outcome"),
    [
        ({"data": {"centres": 2}}, "agrees"),
        ({"data": {"centres": 3}}, "differs"),
        ({"data": {"patients": 3}}, "agrees"),
        ({"data": {"patients": 4}}, "differs"),
        ({"data": {"devices": 5}}, "not checked"),
        ({"data": {"devices": 1}}, "differs"),
        ({"data": {"countries": "USA; Kenya"}}, "agrees"),
        ({"data": {"countries": "USA"}}, "differs"),
        ({"cohort": {"sex": {"women": 2, "men": 2}}}, "agrees"),
        ({"cohort": {"sex": {"women": 1, "men": 2}}}, "agrees"),  # counted by patient
        ({"cohort": {"sex": {"women": 50, "men": 50}}}, "agrees"),
        ({"cohort": {"sex": {"women": 3, "men": 1}}}, "differs"),
        ({"cohort": {"age_mean": 45}}, "agrees"),
        ({"cohort": {"age_mean": 45.1}}, "differs"),
        ({"cohort": {"age_max": 71}}, "differs"),
        ({"cohort": {"attributes": {"centre": {"A": "75%"}}}}, "agrees"),
        ({"splits": {"training": 3, "test": 1}}, "agrees"),
        ({"splits": {"training": 30, "test": 4}}, "not checked"),
        ({"splits": {"training": 30, "test": 10}}, "differs"),
    ],
)
def test_card_against_a_table_counted_by_hand(card, stated, outcome):
    cohort = groups(
        patient=["p", "p", "q", "r"],
        sex=["F", "f", "male", "M"],
        age=[30, 30, 51, 70],
        Site=["A", "A", "a", "B"],
        scanner_model=["x", "x", "x", "y"],
        country=["US", "United States", "KE", "KE"],
    )
    assert [check.outcome for check in checks(card(**stated), cohort)] == [outcome]


def test_a_table_of_one_split_is_not_held_against_the_whole_cohort(card):
    stated = card(splits={"training": 9, "test": 2}, cohort={"sex": {"female": 6, "male": 5}})
    found = checks(stated, groups(split=["test", "test"], sex=["F", "M"]))
    assert [check.outcome for check in found] == ["not checked", "agrees", "not checked"]


def test_population_counts_each_patient_once_and_leaves_out_unknowns():
    cohort = groups(patient=["a"] * 50 + list("bcde"), gender=["F"] * 50 + ["M", "M", "M", None])
    table = against_population(cohort, Population(attributes={"sex": {"female": 510, "male": 490}}))
    assert table.select("group", "n", "share", "population_share", "differs").rows() == [
        ("female", 1, 0.25, 0.51, False),
        ("male", 3, 0.75, 0.49, False),
    ]


def test_population_groups_that_match_nothing_are_refused():
    with pytest.raises(InputError, match="falls in the population's groups"):
        against_population(groups(sex=[1, 2, 1]), Population(attributes={"sex": {"female": 1, "male": 1}}))


def test_random_splits_of_patients_with_many_scans_seldom_look_shifted():
    rng = np.random.default_rng(0)
    alarms = 0
    for _ in range(100):
        people = {
            "patient": np.arange(60),
            "split": rng.choice(["train", "test"], 60),
            "sex": rng.choice(["F", "M"], 60),
            "age": rng.integers(20, 90, 60),
        }
        alarms += training_against_test(
            groups(**{name: values.repeat(6) for name, values in people.items()})
        )["differs"].any()
    assert alarms <= 8
