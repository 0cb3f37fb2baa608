"""The state of a field."""

from collections.abc import Iterator

import polars as pl

from evenhand.auditing.field_figures import REVIEW, REVIEW_CITATION
from evenhand.core.part import Part
from evenhand.core.words import counted, listed
from evenhand.pages.blocks import FileLink, Section, Table, Text
from evenhand.pages.citations import cited
from evenhand.surveying.analysis import SurveyFacts, SurveyPart, SurveySettings
from evenhand.surveying.report.comparisons import coverage_blocks, trend_blocks, venue_blocks
from evenhand.surveying.report.field import every_figure, field_blocks
from evenhand.surveying.report.files import FILES
from evenhand.surveying.report.screening import screening_blocks, warnings
from evenhand.surveying.report.shares import share_text, topic_rows


def build(part: Part[SurveySettings, SurveyFacts]) -> Section:
    tables, summary = part.tables, part.tables["summary"]
    nameless = " No task or challenge is named." * part.settings.aggregate_only
    blocks = [
        *warnings(part),
        Text(f"Orange diamonds mark the figures of {REVIEW}.{nameless}"),
        FileLink("catalogue.html", "Search the catalogue of all tasks"),
        *field_blocks(summary, tables["medians"]),
        *trend_blocks(tables),
        *venue_blocks(tables),
        *coverage_blocks(tables["coverage"]),
        *every_figure(summary),
        *screening_blocks(part),
    ]
    methods = list(_methods(part))
    short = Table(
        "survey-categories",
        "Licence and access",
        summary.filter(pl.col("topic") == "category").with_columns(pl.col("percent", "published") / 100),
        {
            "label": "Licence and access",
            "count": "Tasks",
            "total": "Of",
            "percent": "Share",
            "published": "Review",
        },
        {"percent": "percent", "published": "percent"},
    )
    return Section(
        "What is the state of the field?",
        list(_answers(part)),
        blocks,
        methods,
        [REVIEW_CITATION, *cited(methods)],
        short,
        files=FILES,
    )


def _answers(part: SurveyPart) -> Iterator[str]:
    facts, summary = part.facts, part.tables["summary"]
    scope = counted(facts.tasks, "task")
    if facts.without_challenge < facts.tasks:
        scope += f" from {counted(facts.challenges, 'challenge')}"
    terms = _terms(summary)
    yield f"The survey covers {scope}: {terms}." if terms else f"The survey covers {scope}."
    commonest = [
        f"{noun} is {_commonest(rows)} {share_text(rows.row(0, named=True))}"
        for topic, noun in (("modality", "modality"), ("country", "origin of data"))
        if (rows := topic_rows(summary, topic)).height
    ]
    if commonest:
        yield f"The commonest {'; the commonest '.join(commonest)}."
    gaps = topic_rows(summary, "undocumented").filter(pl.col("published").is_not_null())
    # Cards that hold only terms say nothing about what the challenges themselves report.
    if gaps.filter(pl.col("count") < pl.col("total")).height and gaps["count"].sum():
        widest = gaps.filter(pl.col("percent") == pl.col("percent").max())
        worst = widest.row(0, named=True)
        tied = f", with {counted(widest.height - 1, 'other item')} at the same share"
        yield (
            f'The item least often documented is "{worst["label"]}": it is not reported, or only in part, '
            f"for {share_text(worst)}{tied if widest.height > 1 else ''}."
        )
    open_ends = [
        f"{counted(count, noun, plural)} {state}"
        for count, noun, plural, state in (
            (facts.unsettled, "answer", None, "still unsettled between screeners"),
            (facts.cards_left_out, "card or sheet", "cards or sheets", "left out"),
            (facts.decisions_not_applied, "decision", None, "not applied"),
        )
        if count
    ]
    if open_ends:
        yield f"These figures are provisional, with {listed(open_ends)}."
    if facts.machine_only:
        yield (
            f"Only a machine screened {counted(facts.machine_only, 'task')}. One fact can show a problem, but it takes "
            "many to rule one out, so the shares of problems lean high until a person completes the drafts."
        )


def _commonest(rows: pl.DataFrame) -> str:
    labels = rows.filter(pl.col("label") != "not reported", count=rows["count"][0])["label"].to_list()
    return f"{labels[0]}, in" if len(labels) == 1 else f"a tie of {listed(labels, most=2)}, each in"


def _terms(summary: pl.DataFrame) -> str:
    found, worst = (
        summary.row(by_predicate=pl.col("item") == item, named=True) for item in ("any-case", "non-compliant")
    )
    if found["total"] == found["not_reported"]:
        return ""
    text = f"{share_text(found)} {'has' if found['count'] == 1 else 'have'} a problem of licence or access"
    if found["not_reported"]:
        text += f" ({found['not_reported']:,} more cannot be judged from the card)"
    if worst["total"]:
        text += (
            f", and {share_text(worst)} {'is' if worst['count'] == 1 else 'are'} potentially non-compliant"
        )
    return text


def _methods(part: SurveyPart) -> Iterator[str]:
    facts = part.facts
    yield (
        f"The survey covered {counted(facts.tasks, 'task')} from {counted(facts.challenges, 'challenge')} in "
        f"{counted(facts.series, 'series', 'series')}, a challenge that did not recur being a series of its own."
    )
    if facts.by_machine:
        yield (
            f"A machine made {facts.by_machine:,} of the {counted(facts.screenings, 'screening')}; a field that it did "
            "not find counted as no answer."
        )
    if facts.screened_twice:
        yield (
            f"Two or more screeners read {facts.screened_twice:,} of the tasks; agreement was measured by Cohen's "
            f"kappa (Cohen 1960). Of their disagreements, {facts.decided:,} were adjudicated and "
            f"{facts.unsettled:,} remained open."
        )
    yield (
        "Denominators included what was not reported, and excluded what did not apply or depended on an open "
        "disagreement. Shares have 95% Wilson intervals (Wilson 1927) at an effective sample size that allows for "
        "correlation within a series; medians have Woodruff intervals at such a size."
    )
    trends, venues = part.tables["trends"].height, part.tables["venues"]["tested"].any()
    if trends:
        yield "Trends were least-squares slopes on the year, with leave-one-series-out standard errors."
    if venues:
        yield "Venues were compared by Pearson's chi-squared test at each venue's effective sample size."
    if trends or venues:
        yield "P-values were adjusted for the false discovery rate over all shares (Benjamini and Hochberg 1995)."
