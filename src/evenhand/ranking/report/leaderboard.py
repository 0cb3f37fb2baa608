"""The leaderboard, and which team beats which."""

import polars as pl

from evenhand.core.words import counted, p_number
from evenhand.pages.blocks import Block, Callout, Chart, Details, Format, Heading, Lookup, Numbers, Table
from evenhand.pages.encodings import Spec
from evenhand.pages.formats import capitalised
from evenhand.pages.theme import BLUE, GREY, ORANGE, PALE
from evenhand.ranking.report.specs import TEAM_AXIS, category, layer, number, team_rows
from evenhand.ranking.report.view import RankingView

_VERDICTS = {
    "better": "row beats column",
    "unresolved": "cannot be told apart",
    "disputed": "test and order disagree",
}
_SENTENCES = {
    "better": "{better} beats {worse}.",
    "unresolved": "{better} and {worse} cannot be told apart.",
    "disputed": "The test and the order disagree on {better} and {worse}, so neither counts as beating the other.",
}
_LISTED_PAIRS = 5000


def summary_table(view: RankingView) -> Table:
    columns = {"rank": "Rank", "team": "Team", "score": capitalised(view.score), "tier": "Tier"}
    return Table("ranking-summary", "Leaderboard", view.frame("leaderboard"), columns, {"rank": "integer"})


def leaderboard_blocks(view: RankingView) -> list[Block]:
    low, high = pl.col("rank_low"), pl.col("rank_high")
    board = view.frame("leaderboard").with_columns(
        top=pl.col("tier") == 1,
        possible=pl.when(low == high).then(low.cast(pl.String)).otherwise(pl.format("{} to {}", low, high)),
    )
    columns = {**summary_table(view).columns, "possible": "Plausible ranks"}
    reading = (
        "No team beats those in tier 1; set them aside, and the same holds for tier 2. Plausible ranks are what "
        "the tests leave open"
    )
    if view.scheme.is_tested:
        reading += f", at {view.level} confidence for all teams at once."
    elif view.tasks[0].facts.test_of:
        reading += f". The tests compare teams {view.tasks[0].tested}."
    else:
        reading += f". The tests compare teams {view.tasks[0].tested}, and not by this score."
    if top := max(task.facts.top_tested for task in view.tasks):
        reading += (
            f" In so large a field, only the first {top} teams were tested against each other, and the first against "
            "all. A later team has no tier if the first beats it, and untested pairs widen the plausible ranks."
        )
    if not all(task.board["tier"].drop_nulls().is_sorted() for task in view.tasks):
        reading += (
            " Tiers can skip about, since a team whose results vary more is harder to tell from others."
        )
    resampled = board["chance_first"].null_count() < board.height
    if resampled:
        columns["chance_first"] = "First in resamples"
    if board["missing"].sum():
        columns["missing"] = "Missing"
    formats: dict[str, Format] = {"rank": "integer", "chance_first": "percent"}
    table = Table("leaderboard", "Leaderboard", board, columns, formats, reading, view.choices, "top")
    blocks: list[Block] = [table]
    if resampled:
        blocks.append(_score_chart(view))
    if view.frame("pairs").height:
        blocks += [
            Heading("Which gaps are real?"),
            *_disputes(view),
            _lookup(view, table),
            _significance_map(view),
            _pair_table(view),
        ]
    return blocks


def _score_chart(view: RankingView) -> Chart:
    data = view.charted("leaderboard").select(
        "task", "team", "position", "score", "score_low", "score_high", "tier",
        group=pl.when(pl.col("tier") == 1).then(pl.lit("tier 1")).otherwise(pl.lit("lower tiers")),
    )  # fmt: skip
    title = capitalised(view.score)
    colour = category("group", scale={"domain": ["tier 1", "lower tiers"], "range": [BLUE, GREY]})
    spec = team_rows(
        data,
        layer(
            {"type": "rule", "strokeWidth": 2},
            x=number("score_low", title, scale={"zero": False}, axis={"tickCount": 8}),
            x2={"field": "score_high"},
            color=colour,
        ),
        layer(
            {"type": "circle", "size": 70, "opacity": 1},
            x=number("score", title),
            color=colour,
            tooltip=[
                category("team", "Team"),
                number("score", "Score", format=".4~g"),
                number("tier", "Tier"),
            ],
        ),
        grid=True,
    )
    reading = (
        f"Lines are {view.level} bootstrap intervals. They can overlap although the paired test tells two teams "
        f"apart, since all teams meet the same easy and hard cases.{view.cut_note}"
    )
    alternative = "Each team's score with its interval."
    numbers = Numbers(
        {"team": "Team", "score": title, "score_low": "From", "score_high": "To", "tier": "Tier"}
    )
    return Chart(
        "scores", "Scores and their uncertainty", spec, data, reading, alternative, view.choices, numbers
    )


def _disputes(view: RankingView) -> list[Block]:
    if not (disputed := view.frame("pairs").filter(pl.col("verdict") == "disputed").height):
        return []
    line = (
        "The paired test favours a team that this scheme does not place higher, as when a team wins most cases "
        "but fails badly in a few. Neither team of such a pair counts as beating the other."
    )
    return [Callout(f"The test and the order disagree on {counted(disputed, 'pair')}", [line], "warning")]


def _lookup(view: RankingView, board: Table) -> Lookup:
    pairs = view.frame("pairs")
    columns = {"better": "", "worse": "", "verdict": "", "gap": "Gap in score", "p_adjusted": "Adjusted p"}
    tests = Table("lookup", "", pairs, columns, {"p_adjusted": "p"}, choices=view.choices)
    untested = "This page holds no test of these two teams. pairs.csv lists the pairs that were tested."
    return Lookup("Compare two teams", board, tests, _SENTENCES, untested)


def _significance_map(view: RankingView) -> Chart:
    rows = view.charted("pairs", "better").select("task", "better", "worse", "position")
    data = (
        view.charted("pairs", "worse")
        .rename({"position": "column"})
        .join(rows, on=["task", "better", "worse"], maintain_order="left")
    )
    data = data.select(
        "task", "worse", "position", "column", team="better",
        verdict=pl.col("verdict").replace(_VERDICTS),
        p=pl.Series([p_number(p) for p in data["p_adjusted"]], dtype=pl.String),
    )  # fmt: skip
    shown = 3 if _VERDICTS["disputed"] in data["verdict"] else 2
    scale = {"domain": list(_VERDICTS.values())[:shown], "range": [BLUE, PALE, ORANGE][:shown]}
    labels = {"labelAngle": -90, "labelOverlap": False}
    columns: Spec = TEAM_AXIS | {
        "field": "worse",
        "sort": {"field": "column", "op": "min"},
        "axis": TEAM_AXIS["axis"]
        | labels
        | ({"labelFontSize": 9} if data.height > 600 * len(view.tasks) else {}),
    }
    tooltip = [category("team", "Row"), category("worse", "Column"), category("p", "Adjusted p")]
    layers = [
        layer(
            {"type": "rect", "stroke": "white"},
            x=columns,
            color=category("verdict", scale=scale),
            tooltip=tooltip,
        )
    ]
    numbers = ""
    if max(task.board.height for task in view.tasks) <= 8:
        numbers = " Numbers are adjusted p-values."
        columns["axis"] |= {"labelAngle": 0 if data["worse"].unique().str.len_chars().sum() <= 30 else -30}
        ink = {
            "condition": {"test": f"datum.verdict == '{_VERDICTS['better']}'", "value": "white"},
            "value": "black",
        }
        layers.append(layer({"type": "text"}, x=columns, text=category("p"), color=ink))
    reading = (
        f"A blue cell means that the team in the row beats the team in the column, at p ≤ "
        f"{view.settings.alpha:g} after adjusting for all pairs.{numbers}{view.cut_note}"
    )
    alternative = "A grid of all pairs of teams, marking those that the test tells apart."
    spec = team_rows(data, *layers)
    table = None if numbers else _verdicts_by_place(data, view.charted("leaderboard"))
    return Chart("significance", "Significance map", spec, data, reading, alternative, view.choices, table)


def _verdicts_by_place(data: pl.DataFrame, board: pl.DataFrame) -> Numbers:
    """A row for each team, as a row for each pair would fill many pages."""
    runs = (
        data.sort("task", "position", "column")
        .with_columns(run=(pl.col("column") - pl.int_range(pl.len())).over("task", "team", "verdict"))
        .group_by("task", "position", "team", "verdict", "run", maintain_order=True)
        .agg(
            rows=pl.col("column").gather([0, -1]).unique(maintain_order=True).cast(pl.String).str.join(" to ")
        )
    )
    rows = runs.group_by("task", "position", "team", maintain_order=True).agg(
        pl.col("rows").filter(verdict=words).str.join(", ").alias(name) for name, words in _VERDICTS.items()
    )
    # The last team has nobody below it, but the others name it by its number.
    teams = ["task", "position", "team"]
    rows = board.select(teams).join(rows, on=teams, how="left", maintain_order="left").fill_null("")
    columns = {"position": "No.", "team": "Team", "better": "Beats", "unresolved": "Cannot be told from"}
    columns |= {"disputed": "Test and order disagree"} if any(rows["disputed"]) else {}
    reading = "Each team against those below it, by their number on the leaderboard. The p-values follow."
    return Numbers(columns, rows=rows, reading=reading)


def _pair_table(view: RankingView) -> Details:
    pairs = view.frame("pairs")
    shown = pairs.filter(pl.int_range(pl.len()).over("task") < _LISTED_PAIRS // len(view.tasks))
    columns = {
        "better": "Placed higher",
        "worse": "Placed lower",
        "gap": "Gap in score",
        "p_permranker": "PermRanker's one-sided p" if view.tasks[0].facts.test_of else "One-sided p",
        "p_value": "Two-sided p",
        "p_adjusted": "Adjusted p",
        "verdict": "Verdict",
    }
    reading = (
        "Challenges usually publish the one-sided p. Its direction is chosen after seeing the data, so between "
        "equal teams it falls under 0.05 one time in ten. The adjusted p decides the tiers."
    )
    if shown.height < pairs.height:
        reading += f" pairs.csv holds all {pairs.height:,} tested pairs."
    formats: dict[str, Format] = dict.fromkeys(("p_permranker", "p_value", "p_adjusted"), "p")
    table = Table("pairs", "Pairwise tests", shown, columns, formats, reading, view.choices)
    return Details("The p-values, pair by pair", [table])
