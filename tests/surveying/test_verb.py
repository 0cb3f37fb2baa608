import random
import statistics
from collections import Counter

import polars as pl
import pytest

import evenhand
from evenhand.auditing.rules import REVIEW_RULES
from evenhand.study.synthetic.field import screened, true_cards, write_field
from tests.surveying.corpus import as_frame, as_row, card, decisions, figure, fill_template, write_cards

# Worked out from the definitions, for each of the synthetic field's sets of terms: its cases and its stars.
PLANTED = {
    "open": ([], 5),
    "share-alike": ([], 3),
    "non-commercial": ([], 4),
    "no derivatives": (["no-derivatives"], 3),
    "open, behind a login": (["registration-open"], 5),
    "on request": (["registration-restrictive", "approval-restrictive", "extra-agreement"], 2),
    "for participants": (["registration-restrictive", "context-restrictive"], 3.5),
    "two licences": (["conflicting-sources"], 1),
    "no licence": (["licence-missing"], 1),
    "withdrawn": (["data-unavailable"], 4),
}
TRUTH = true_cards(120, 5)


def planted(one):
    return PLANTED[one["description"].partition("(")[2].removesuffix(").")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    write_field(folder := tmp_path_factory.mktemp("field"), tasks=120, seed=5)
    return folder


@pytest.fixture(scope="module")
def unsettled(folder):
    return evenhand.survey(folder)


@pytest.fixture(scope="module")
def settled(folder, unsettled):
    sheet = unsettled.disagreements.with_columns(
        decision=pl.lit("screener-1"), decided_by=pl.lit("screener-3")
    )
    return evenhand.survey(folder, decisions=sheet)


def counts(result, topic):
    rows = result.summary.filter(pl.col("count") > 0, topic=topic)
    return dict(zip(rows["label"], rows["count"], strict=True))


def test_planted_cases_categories_and_stars_come_back_exactly(settled):
    for rule in REVIEW_RULES:
        assert figure(settled, rule.id) == (sum(rule.id in planted(one)[0] for one in TRUTH), 120)
    for category in ("uncertain", "pseudo-open", "non-compliant"):
        rules = {rule.id for rule in REVIEW_RULES if rule.category == category}
        assert figure(settled, category) == (sum(bool(rules & set(planted(one)[0])) for one in TRUTH), 120)
    assert counts(settled, "stars") == Counter(str(planted(one)[1]) for one in TRUTH)


def test_planted_descriptions_come_back_exactly(settled):
    rows = [as_row(one) for one in TRUTH]
    challenges = list({row["challenge.name"]: row for row in rows}.values())
    for topic, field, units in (
        ("year", "challenge.year", challenges),
        ("venue", "challenge.venue", challenges),
        ("edition", "challenge.edition", challenges),
        ("submission-type", "challenge.submission_types", rows),
        ("award", "challenge.awards", rows),
        ("problem", "task.problems", rows),
        ("modality", "task.modalities", rows),
        ("body-region", "task.body_regions", rows),
    ):
        assert counts(settled, topic) == Counter(str(row.get(field, "not reported")) for row in units)
    origins = [set(one["data"].get("countries", ())) for one in TRUTH]
    assert figure(settled, "country:Germany") == (sum("DE" in own for own in origins), 120)
    assert figure(settled, "continent:Europe")[0] == sum(
        bool(own & {"DE", "NL", "GB", "FR"}) for own in origins
    )
    papers = sum(row["challenge.published"] == "yes" for row in challenges)
    assert figure(settled, "publication:published") == (papers, len(challenges))
    ethics = Counter(row.get("ethics.approval") for row in rows)
    expected = (ethics[None], 120 - ethics["not applicable"], ethics["not applicable"])
    assert figure(settled, "undocumented:ethics", "count", "total", "not_applicable") == expected
    paying = [row for row in rows if row.get("challenge.awards") == "money"]
    assert figure(settled, "undocumented:prize") == (
        sum("challenge.prize_amount" not in row for row in paying),
        len(paying),
    )

    medians = {row["item"]: row for row in settled.medians.iter_rows(named=True)}
    for item, field, units in (
        ("training-cases", "splits.training", rows),
        ("validation-cases", "splits.validation", rows),
        ("devices", "data.devices", rows),
        ("prize:USD", "challenge.prize_amount", challenges),
    ):
        values = [row[field] for row in units if isinstance(row.get(field), int)]
        assert (medians[item]["median"], medians[item]["total"]) == (statistics.median(values), len(values))
    assert medians["validation-cases"]["not_reported"] == 0 < medians["validation-cases"]["not_applicable"]
    assert medians["devices"]["not_applicable"] == 0 < medians["devices"]["not_reported"]


def test_years_venues_and_coverage_match_plain_counting(settled):
    rows = pl.DataFrame([as_row(one) for one in TRUTH], infer_schema_length=None)
    for table, column in ((settled.years, "year"), (settled.venues, "venue")):
        expected = rows.group_by(f"challenge.{column}").agg(
            (pl.col("task.modalities") == "MRI").sum(), pl.len()
        )
        assert set(table.filter(item="modality:MRI").select(column, "count", "total").rows()) == set(
            expected.rows()
        )
    chinese_or_indian = rows.filter(pl.col("data.countries").str.contains("CN|IN"))
    covered = settled.coverage.filter(pl.col("tasks") > 0, continent="Asia").select(
        "modality", "body_region", "tasks"
    )
    assert set(covered.rows()) == set(
        chinese_or_indian.group_by("task.modalities", "task.body_regions").len().rows()
    )


def test_every_planted_disagreement_is_listed_and_no_other(unsettled):
    rows = [as_row(one) for one in screened(TRUTH, 5)]
    expected = {
        (a["name"], "licences" if field.startswith("licences") else field)
        for a, b in zip(rows[::2], rows[1::2], strict=True)
        for field in {*a, *b} - {"screener"}
        if a.get(field) != b.get(field)
    }
    assert set(unsettled.disagreements.select("task", "field").rows()) == expected


def test_totals_and_what_they_leave_out_add_up(unsettled):
    tasks = unsettled.summary.filter(level="task")
    assert set(tasks["total"] + tasks["not_applicable"] + tasks["unsettled"]) == {120}


def test_the_spreadsheet_in_any_order_gives_the_files_bytes(unsettled, tmp_path):
    cards = screened(TRUTH, 5)
    random.Random(0).shuffle(cards)
    unsettled.save(tmp_path / "files")
    evenhand.survey(fill_template(tmp_path / "sheet.xlsx", cards)).save(tmp_path / "sheet")
    for path in (tmp_path / "files").rglob("*.*"):
        if path.suffix in (".csv", ".yaml", ".xlsx") and path.name != "reading.csv":
            assert (
                path.read_bytes() == (tmp_path / "sheet" / path.relative_to(tmp_path / "files")).read_bytes()
            ), path


def test_merged_cards_give_the_same_figures_and_can_still_be_settled(unsettled, settled, tmp_path):
    unsettled.save(tmp_path)
    again = evenhand.survey(tmp_path / "merged-cards")
    assert again.summary.equals(unsettled.summary)
    assert again.disagreements.equals(unsettled.disagreements)
    assert evenhand.survey(tmp_path / "merged-cards", decisions=settled.disagreements).summary.equals(
        settled.summary
    )


def test_each_kind_of_chart_is_valid_vega_lite():
    charts = evenhand.survey(as_frame(true_cards(12, 0))).charts
    for name in ("category", "year", "map", "sizes", "by-year", "coverage"):
        assert charts[f"survey-{name}"].to_dict(validate=True)["layer"]


def test_the_rarer_cases_from_plain_cards(tmp_path):
    cards = [
        card("a", licence="MIT"),
        card("b", access={"approval": True}),
        card("c", access={"context_limited": True}),
        card(
            "d",
            licences=[{"source": "website", "licence": "CC BY 4.0", "extra_terms": ["no-redistribution"]}],
        ),
        card("e", derived_from=[{"name": "Old", "licence": "CC BY-SA 4.0", "attributed": True}]),
        card("f", licence=["CC BY-SA 4.0", "CC BY-NC-SA 4.0"]),
    ]
    rules = "software-licence approval-open context-open contradictory-terms upstream-violation "
    rules += "incompatible-combination"
    for source in (write_cards(tmp_path, cards), as_frame(cards).to_pandas()):
        result = evenhand.survey(source)
        assert [figure(result, rule) for rule in rules.split()] == [(1, 6)] * 6


def test_a_planted_trend_and_a_planted_difference_between_venues_are_found():
    rng = random.Random(0)
    cards = [
        card(
            f"t{n}",
            access={
                "registration": rng.random() < 0.1 + 0.15 * (n % 6),
                "approval": rng.random() < 0.1 + 0.6 * (n < 90),
            },
            challenge={"year": 2018 + n % 6, "venue": "A" if n < 90 else "B"},
        )
        for n in range(180)
    ]
    result = evenhand.survey(as_frame(cards))
    rising = result.trends.filter(item="access:registration").row(0, named=True)
    assert rising["low"] < 15 < rising["high"]
    assert rising["p_adjusted"] < 0.001
    assert result.trends.filter(item="access:approval")["p_adjusted"][0] > 0.05
    assert result.venues.filter(item="access:approval")["p_adjusted"][0] < 0.001


def test_delays_and_prizes_in_several_currencies():
    events = [
        {"date": "2020-10", "publication_date": "2022-01-15", "prize_amount": 1000, "prize_currency": "usd"},
        {"year": 2020, "publication_date": "2021", "prize_amount": 3000, "prize_currency": "Euro"},
        {"published": False, "prize_amount": 5, "prize_currency": "$"},
    ]
    result = evenhand.survey(as_frame([card(f"t{n}", challenge=event) for n, event in enumerate(events)]))
    medians = {item: rest for item, *rest in result.medians.select("item", "median", "total").rows()}
    assert [medians[item] for item in ("publication-delay-months", "prize:USD", "prize:EUR")] == [
        [15, 1],
        [1000, 1],
        [3000, 1],
    ]
    assert counts(result, "publication-delay-years") == {"1": 1, "2": 1}


def test_one_bad_card_is_reported_and_the_rest_are_counted(tmp_path):
    write_cards(tmp_path, [card("good"), card("odd", access={"approval": "maybe"})])
    (tmp_path / "broken.yaml").write_text("name: [")
    result = evenhand.survey(tmp_path)
    assert figure(result, "any-case") == (0, 1)
    assert [source.rpartition("/")[2] for source in result.skipped["source"]] == [
        "broken.yaml",
        "card-1.json",
    ]
    assert "2 cards or sheets left out" in result.answers[-1]


def test_a_card_with_only_a_name_makes_a_report(tmp_path):
    result = evenhand.survey(write_cards(tmp_path / "cards", [{"name": "bare"}]))
    assert result.save(tmp_path / "out").exists()
    assert result.answers == ("The survey covers 1 task.",)


def test_decisions_that_make_a_card_impossible_are_not_applied(tmp_path):
    ann, bob = {"age_min": 10, "age_max": 20}, {"age_min": 30, "age_max": 40}
    write_cards(tmp_path, [card("t", "Ann", cohort=ann), card("t", "Bob", cohort=bob)])
    sheet = decisions(("t", "cohort.age_min", "Bob", "Cy"), ("t", "cohort.age_max", "Ann", "Cy"))
    assert evenhand.survey(tmp_path, decisions=sheet).disagreements["status"].to_list() == ["unsettled"] * 2


def test_answers_say_when_the_first_place_is_shared(tmp_path):
    (tmp_path / "a.yaml").write_text("data: {countries: Kenya}\nethics: {approval: reported}", "utf-8")
    (tmp_path / "b.yaml").write_text("data: {countries: Peru}", "utf-8")
    said = " ".join(evenhand.survey(tmp_path).answers)
    assert "a tie of Kenya and Peru, each in 1 of 2 tasks" in said
    assert "for 2 of 2 tasks (100%), with 14 other items at the same share" in said
