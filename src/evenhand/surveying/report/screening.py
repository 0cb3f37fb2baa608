"""How the cards were screened: what was left out, how well the screeners agreed, and what is still open."""

from collections.abc import Iterator

import polars as pl

from evenhand.core.words import counted
from evenhand.pages.blocks import Block, Callout, Details, Heading, Table, Text
from evenhand.surveying.analysis import SurveyPart
from evenhand.surveying.report.cells import cell_words


def warnings(part: SurveyPart) -> Iterator[Block]:
    facts = part.facts
    where = (
        'The table "Skipped" below says why.'
        if "skipped" in part.tables
        else "Run without --aggregate-only to see why."
    )
    if facts.cards_left_out:
        yield Callout(
            f"{counted(facts.cards_left_out, 'card or sheet', 'cards or sheets')} left out",
            [f"No figure counts what is left out. {where}"],
            "bad",
        )
    if facts.decisions_not_applied:
        yield Callout(f"{counted(facts.decisions_not_applied, 'decision')} not applied", [where], "bad")
    if facts.by_machine:
        yield Callout(
            f"{facts.by_machine:,} of {counted(facts.screenings, 'screening')} made by a machine",
            [
                "What a draft did not find is no answer. Unless a person gave one, the task is left out of that figure."
            ],
            "warning",
        )
    if facts.unsettled:
        lines = ["A figure leaves a task out if it would depend on which screener is right."]
        if sheet := facts.sheet:
            lines.append(
                f"To settle them, fill in {sheet} and run the survey again with --decisions and that file."
            )
        title = f"{counted(facts.unsettled, 'answer')} in {counted(facts.unsettled_tasks, 'task')} still open"
        yield Callout(title, lines, "warning")


def screening_blocks(part: SurveyPart) -> Iterator[Block]:
    facts, agreement = part.facts, part.tables["agreement"]
    yield Heading("Screening")
    if facts.without_challenge:
        yield Text(
            f"No challenge is named for {counted(facts.without_challenge, 'task')}. Each counts as a challenge "
            "of its own, so the intervals are too narrow if some belong together."
        )
    if agreement.is_empty():
        yield Text("No task was screened twice, so agreement cannot be measured.")
    else:
        yield Text(
            f"Two or more screeners read {facts.screened_twice:,} of {counted(facts.tasks, 'task')}. "
            f"They agreed on {agreement['agreed'].sum():,} of {counted(int(agreement['pairs'].sum()), 'answer')}. "
            f"Disagreements: {facts.decided:,} decided, {facts.unsettled:,} unsettled."
        )
        table = Table(
            "survey-agreement",
            "Agreement by field, before any decision",
            agreement.with_columns(pl.col("percent") / 100).sort("percent", "field"),
            {"field": "Field", "agreed": "Agreed", "pairs": "Of", "percent": "Share", "kappa": "Kappa"}
            | {"decided": "Decided", "unsettled": "Unsettled"},
            {"percent": "percent"},
            "Kappa is 1 for full agreement and 0 for chance. It is undefined where every answer is the same, and can "
            "be low despite high agreement where one answer is rare.",
        )
        yield Details("Agreement and kappa for each field", [table])
    disagreements = part.tables.get("disagreements", part.tables.get("disagreements_updated"))
    if disagreements is not None and disagreements["task"].count():
        columns = {name: name.replace("_", " ").capitalize() for name in disagreements.columns}
        answers = pl.col("^answer_.*$", "^decision$").cast(pl.String).map_elements(cell_words, pl.String)
        table = Table("survey-disagreements", "Disagreements", disagreements.with_columns(answers), columns)
        yield Details("Every disagreement", [table])
    if (skipped := part.tables.get("skipped")) is not None and skipped.height:
        yield Table(
            "survey-skipped", "Skipped", skipped, {"source": "Source", "kind": "Kind", "problem": "Problem"}
        )
