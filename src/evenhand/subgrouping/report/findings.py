"""The few findings that matter, out of all comparisons, as sentences."""

from dataclasses import dataclass

import polars as pl

from evenhand.core.attributes import UNKNOWN
from evenhand.core.words import counted, listed, p_text
from evenhand.pages.formats import capitalised
from evenhand.subgrouping.estimators import ESTIMATORS
from evenhand.subgrouping.report.view import MEASURE, Row, SubgroupView
from evenhand.subgrouping.terms import ALL_REGIONS, ALPHA, HIDDEN, PREVALENCE, WORSE

_MOST = 8
_CELL = (*MEASURE, "attribute", "group")


@dataclass(frozen=True)
class GroupFinding:
    row: Row  # of the table of groups; for a shared finding, that of the typical team
    sentence: str
    evidence: str


def _of_one_class(view: SubgroupView) -> pl.Expr:
    return pl.col("metric").is_in(view.metrics_where(lambda split: split.only_truth is not None))


def _follows_prevalence(view: SubgroupView) -> pl.Expr:
    """F1 and precision fall with the share of positive cases, even for a team that errs alike everywhere."""
    names = view.metrics_where(lambda split: split.both_classes and ESTIMATORS[split.estimator].binomial)
    return pl.col("metric").is_in(names)


def worse_rows(view: SubgroupView) -> pl.DataFrame:
    """The groups judged worse, the weightiest first.

    A weight is the least plausible shortfall, in margins. It counts for less where it may say little about
    patients: for an unbounded distance, for a team with missing results, and for cases of unknown group.
    """
    bounded = [metric for (_, metric, _), outcome in view.outcomes.items() if outcome.direction == "higher"]
    size = (pl.col("shortfall_low") / pl.col("margin")).log1p()
    for discounted in (
        ~pl.col("metric").is_in(bounded),
        pl.col("team").is_in(list(view.lacking)),
        pl.col("group") == UNKNOWN,
    ):
        size *= pl.when(discounted).then(0.3).otherwise(1)
    errs_more = _of_one_class(view) & (pl.col("shortfall_low") > 0)
    by_prevalence = _follows_prevalence(view) & ~errs_more.any().over(
        "task", "region", "team", "attribute", "group"
    )
    return (
        view.groups.with_columns(teams=pl.len().over(_CELL), by_prevalence=by_prevalence)
        .filter(pl.col("verdict") == WORSE)
        .with_columns(worse=pl.len().over(_CELL), weight=size.round(9))
        .sort("weight", descending=True, maintain_order=True)
    )


def findings(view: SubgroupView) -> list[GroupFinding]:
    """One for each attribute on which teams fail alike, and one for each team that fails alone, in turn."""
    worse = worse_rows(view)
    # Where a group's sensitivity or specificity is worse, that says more than its F1 can.
    told_better = _of_one_class(view).any().over("task", "region", "attribute", "group")
    plain = worse.filter(~pl.col("by_prevalence"), ~(_follows_prevalence(view) & told_better))
    if plain.height:
        worse = plain.with_columns(worse=pl.len().over(_CELL))
    alone = pl.col("hard_for").str.contains("this").fill_null(False)
    widely = (2 * pl.col("worse") > pl.col("teams")) | pl.col("hard_for").str.contains("teams").fill_null(
        False
    )
    shared = (pl.col("worse") > 1) & widely
    off_typical = (pl.col("shortfall") - pl.median("shortfall").over(_CELL)).abs().round(9)
    typical = (
        worse.filter(shared)
        .with_columns(weight=(pl.sum("weight").over(_CELL) / pl.col("worse").sqrt()).round(9))
        .sort(-pl.col("weight"), pl.col("region") != ALL_REGIONS, off_typical, maintain_order=True)
        .unique(["task", "attribute"], keep="first", maintain_order=True)
    )
    # In a group that all find hard, only a team that stands far apart is news.
    size = pl.col("shortfall") / pl.col("margin")
    told = typical.select("task", "attribute", "group", told=size)
    single = (
        worse.filter(alone | ~shared)
        .join(told, on=["task", "attribute", "group"], how="left", maintain_order="left")
        .filter(pl.col("told").is_null() | (size > 2 * pl.col("told")))
        .unique(["task", "attribute", "group"], keep="first", maintain_order=True)
        .unique("team" if len(view.teams) > 2 else ["team", "attribute"], keep="first", maintain_order=True)
    )
    lists = [
        [_shared(view, row) for row in typical.head(_MOST).iter_rows(named=True)],
        [team_finding(view, row) for row in single.head(_MOST).iter_rows(named=True)],
    ]
    lists.sort(key=lambda ordered: -ordered[0].row["weight"] if ordered else 0)
    return [ordered[at] for at in range(_MOST) for ordered in lists if at < len(ordered)][:_MOST]


def team_finding(view: SubgroupView, row: Row) -> GroupFinding:
    sentence = f"{row['team']} does worse on {view.cases(row['attribute'], row['group'])}: its {_figures(view, row)}."
    scope = {
        "this team": "This is not a weakness of the other teams as a whole.",
        "all teams": "All teams find this group hard.",
        "most teams": "Most teams find this group hard.",
        "all teams, this one more": "All teams find this group hard, but this one more so.",
        "most teams, this one more": "Most teams find this group hard, but this one more so.",
    }.get(row["hard_for"], "")
    sentence += _prevalence(view, row) + _lacking(view, row)
    return GroupFinding(
        row, sentence, " ".join(filter(None, [_evidence(view, row), scope, _adjusted(view, row)]))
    )


def intersection_sentences(view: SubgroupView, *, depth: int, team: str | None = None) -> list[str]:
    if (table := view.part.tables.get("intersections")) is None:
        return []
    rows = table.filter(pl.col("p_adjusted") <= ALPHA, pl.col("attributes") >= depth)
    if (rows := rows if team is None else rows.filter(team=team)).is_empty():
        return []
    size = ((pl.col("shrunken") - pl.col("overall")).abs() / pl.col("margin")).round(9)
    indirect = view.metrics_where(
        lambda split: split.both_classes or ESTIMATORS[split.estimator].best_at_zero
    )
    later = (
        pl.col("team").is_in(list(view.lacking)),
        pl.col("metric").is_in(indirect),
        pl.col("estimate") > pl.col("overall"),
        "p_adjusted",
        -size,
    )
    rows = rows.join(view.margins, on=MEASURE, maintain_order="left").sort(*later, maintain_order=True)
    return [
        f"{row['team']} has a weak spot in the {_counted(view, row)} with {view.intersection(row['group'])}: "
        f"{view.measure(row)} is {view.value(row, row['estimate'])} there and {view.value(row, row['overall'])} "
        f"overall.{_lacking(view, row) if team is None else ''}"
        for row in rows.unique("group", keep="first", maintain_order=True).head(3).iter_rows(named=True)
    ]


def _lacking(view: SubgroupView, row: Row) -> str:
    count = view.lacking.get(row["team"])
    return f" Its {counted(count, 'missing result')} counted as the worst." if count else ""


def _prevalence(view: SubgroupView, row: Row) -> str:
    if not row["by_prevalence"]:
        return ""
    metric = capitalised(view.metrics[row["metric"]].label)
    return f" {metric} also depends on the share of positive cases, which may differ there."


def _shared(view: SubgroupView, row: Row) -> GroupFinding:
    who = f"{row['worse']} of {row['teams']} teams"
    if row["worse"] == row["teams"]:
        who = "Both teams" if row["teams"] == 2 else f"All {row['teams']} teams"
    cases = view.cases(row["attribute"], row["group"])
    sentence = (
        f"{who} do worse on {cases}: for a typical team, {_figures(view, row)}.{_prevalence(view, row)}"
    )
    evidence = f"That team is {row['team']}. {_evidence(view, row)} {_adjusted(view, row)}"
    return GroupFinding(row, sentence, evidence.strip())


def _figures(view: SubgroupView, row: Row) -> str:
    beside = view.groups.filter(**{name: row[name] for name in (*MEASURE, "team", "attribute")})
    others = "the others"
    if HIDDEN in beside["verdict"]:
        others = "the other known groups that are shown"
    elif row["group"] != UNKNOWN and UNKNOWN in beside["group"]:
        others = f"the others of known {view.name(row['attribute'])}"
    return (
        f"{view.measure(row)} is {view.value(row, row['estimate'])} in these {_counted(view, row)} "
        f"and {view.value(row, row['rest'])} in {others}"
    )


def _counted(view: SubgroupView, row: Row) -> str:
    split = view.splits.get(row["metric"])
    return counted(row["n"], split.counts if split else "case")


def _evidence(view: SubgroupView, row: Row) -> str:
    shortfall, low, high = (
        view.value(row, row[name]).rstrip("%") for name in ("shortfall", "shortfall_low", "shortfall_high")
    )
    points = " points" * view.value(row, 1).endswith("%")
    return (
        f"It falls short by {shortfall}{points} (95% interval {low} to {high}; adjusted "
        f"{p_text(row['p_adjusted'])})."
    )


def _adjusted(view: SubgroupView, row: Row) -> str:
    gap = view.adjusted.get(tuple(row[name] for name in (*MEASURE, "team", "attribute", "group")))
    if gap is None:
        return ""
    names = gap["held_equal"].split(", ")
    held = listed(map(view.name, sorted(names, key=lambda name: name != PREVALENCE)), most=10)
    raw, adjusted = (
        view.value(row, gap[name]).replace("%", " points") for name in ("raw_gap", "adjusted_gap")
    )
    if gap["p_adjusted"] <= ALPHA and gap["low"] > 0:
        return (
            f"The gap to the best group remains with {held} held equal: {adjusted}, against {raw} unadjusted."
        )
    if gap["adjusted_gap"] < gap["raw_gap"] / 2:
        return (
            f"The gap to the best group falls from {raw} to {adjusted} with {held} held equal, which may explain it."
            + f" Some groups by {view.name(row['attribute'])} still differ."
            * bool(gap["p_adjusted"] <= ALPHA)
        )
    return f"There are too few cases to say whether {held} can explain it."
