"""What was found, as sentences: one finding for each group in which some team does worse."""

from dataclasses import dataclass

import polars as pl

from evenhand.core.attributes import UNKNOWN
from evenhand.core.words import counted, listed, p_text, percent_text
from evenhand.pages.formats import capitalised
from evenhand.subgrouping.estimators import ESTIMATORS
from evenhand.subgrouping.report.view import MEASURE, Row, SubgroupView
from evenhand.subgrouping.terms import (
    ALPHA,
    BOTH,
    ESTIMATE,
    FAILURES,
    HIDDEN,
    NO_TUMOUR,
    PREVALENCE,
    THE_REST,
    WORSE,
)

_MOST = 100
GROUP = ("attribute", "group")


@dataclass(frozen=True)
class GroupFinding:
    row: Row  # of the table of groups; for a shared finding, that of the team that it quotes
    sentence: str
    evidence: str


def _of_one_class(view: SubgroupView) -> pl.Expr:
    return pl.col("metric").is_in(view.metrics_where(lambda split: split.only_truth is not None))


def _follows_prevalence(view: SubgroupView) -> pl.Expr:
    """F1 and precision fall with the share of positive cases, even for a team that errs alike everywhere."""
    names = view.metrics_where(lambda split: split.both_classes and ESTIMATORS[split.estimator].binomial)
    return pl.col("metric").is_in(names)


def worse_rows(view: SubgroupView) -> pl.DataFrame:
    """The groups judged worse, the weightiest first. A `weight` is the least plausible shortfall, in margins.

    A row is `minor` where it may say little about patients: a shortfall that is surely under the margin, an F1 that
    may only follow the share of positive cases, a mean over scans that is also pooled over lesions, or cases of
    unknown group.
    """
    of_scans = pl.col("task").is_in([task for task, unit in view.units.items() if unit == "case"])
    pooled = [metric for task, metric, _ in view.outcomes if view.units[task] != "case"]
    restated = of_scans & pl.col("metric").is_in(pooled)
    errs_more = _of_one_class(view) & (pl.col("shift_low") > 0)
    by_prevalence = _follows_prevalence(view) & ~errs_more.any().over("task", "region", "team", *GROUP)
    fails = pl.col("worse_by").is_in([FAILURES, BOTH])
    slight = ~fails & (pl.col("shift_high") < pl.col("margin")) & (pl.col("shortfall_low") < pl.col("margin"))
    size = pl.max_horizontal(pl.col("shift_low") / pl.col("margin"), pl.col("excess_failures_low") / 0.05, 0)
    return (
        view.groups.with_columns(by_prevalence=by_prevalence)
        .filter(pl.col("verdict") == WORSE)
        .with_columns(
            slight=slight,
            minor=slight | restated | pl.col("by_prevalence") | (pl.col("group") == UNKNOWN),
            weight=size.log1p().round(9),
        )
        .sort("minor", -pl.col("weight"), maintain_order=True)
    )


def worse_groups(view: SubgroupView) -> list[pl.DataFrame]:
    """The rows of each group that has any. The group for which most teams and measures fail comes first."""

    def standing(rows: pl.DataFrame) -> tuple[int, int, float]:
        return rows.height - int(rows["minor"].sum()), rows.height, round(float(rows["weight"].sum()), 6)

    return sorted(worse_rows(view).partition_by(GROUP), key=standing, reverse=True)


def findings(view: SubgroupView, groups: list[pl.DataFrame]) -> list[GroupFinding]:
    return [_group_finding(view, rows) for rows in groups[:_MOST]]


def who(view: SubgroupView, rows: pl.DataFrame) -> str:
    """Such as "3 of 19 teams"."""
    count, teams = rows["team"].n_unique(), len(view.teams)
    if count == 1:
        return str(rows["team"][0])
    if count < teams:
        return f"{count} of {teams} teams"
    return "both teams" if teams == 2 else f"all {teams} teams"


def _group_finding(view: SubgroupView, rows: pl.DataFrame) -> GroupFinding:
    """It quotes the measure on which most teams do worse, and there the middle one of those teams."""
    of_lesions = pl.col("task").is_in([task for task, unit in view.units.items() if unit == "lesion"])
    order = (
        pl.col("minor").all().over(MEASURE),
        ~of_lesions,
        _follows_prevalence(view),  # sensitivity or specificity says more than F1 can
        -pl.len().over(MEASURE).cast(pl.Int64),
        ~_of_one_class(view),
        -pl.sum("weight").over(MEASURE).round(6),
    )
    first = rows.sort(*order, maintain_order=True).row(0, named=True)
    quoted = rows.filter(**{name: first[name] for name in MEASURE}).sort("shift", maintain_order=True)
    row, measures = quoted.row(quoted.height // 2, named=True), rows.select(MEASURE).n_unique()
    if rows["team"].n_unique() == 1:
        alone = team_finding(view, row)
        others = f" It is worse there on {counted(measures - 1, 'other measure')} too." * (measures > 1)
        return GroupFinding(row, alone.sentence, alone.evidence + others)
    sentence = f"{capitalised(who(view, rows))} do worse on {view.cases(row['attribute'], row['group'], row['task'])}"
    if quoted.height < rows["team"].n_unique():
        sentence += f" in at least one measure, {quoted.height} of them in {view.measure(row)}"
    which = {1: "", 2: ", the further behind of the two"}.get(
        quoted.height, f", the middle one of those {quoted.height}"
    )
    sentence += f". For {row['team']}{which}, {_figures(view, row)}.{_caveats(view, row)}"
    evidence = [_evidence(view, row), _adjusted(view, row)]
    if measures > 1:
        evidence.append(f"This group is worse in {rows.height:,} comparisons, on {measures} measures.")
    if (furthest := quoted.row(-1, named=True))["shift"] > 2 * row["shift"] > 0:
        evidence.append(
            f"{furthest['team']} falls furthest behind: its {_figures(view, furthest)}.{_caveats(view, furthest)}"
        )
    return GroupFinding(row, sentence, " ".join(filter(None, evidence)))


def team_finding(view: SubgroupView, row: Row) -> GroupFinding:
    cases = view.cases(row["attribute"], row["group"], row["task"])
    sentence = f"{row['team']} does worse on {cases}: its {_figures(view, row)}.{_caveats(view, row)}"
    scope = {
        "this team": "This is not a weakness of the other teams as a whole.",
        "all teams": "All teams find this group hard.",
        "most teams": "Most teams find this group hard.",
        "all teams, this one more": "All teams find this group hard, but this one more so.",
        "most teams, this one more": "Most teams find this group hard, but this one more so.",
    }.get(row["hard_for"], "")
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
        f"{row['team']} has a weak spot in the {view.counted(row)} with {view.intersection(row['group'])}: "
        f"{view.measure(row)} is {view.value(row, row['estimate'])} there and {view.value(row, row['overall'])} "
        f"overall.{_lacking(view, row) if team is None else ''}"
        for row in rows.unique("group", keep="first", maintain_order=True).head(3).iter_rows(named=True)
    ]


def _lacking(view: SubgroupView, row: Row) -> str:
    count = view.lacking.get(row["team"])
    return f" Its {counted(count, 'missing result')} counted as the worst." if count else ""


def _caveats(view: SubgroupView, row: Row) -> str:
    caveats = " That is surely less than the margin." * bool(row["slight"])
    if row["by_prevalence"]:
        metric = capitalised(view.metrics[row["metric"]].label)
        caveats += f" {metric} also depends on the share of positive cases, which may differ there."
    if row["missing"] is None:
        return caveats + _lacking(view, row)
    if (elsewhere := int(_compared_rows(view, row)["missing"].sum())) or row["missing"]:
        caveats += f" Its missing scores count as the worst: {row['missing']:,} here and {elsewhere:,} in the others."
    return caveats


def _same_attribute(view: SubgroupView, row: Row) -> pl.DataFrame:
    return view.groups.filter(**{name: row[name] for name in (*MEASURE, "team", "attribute")})


def _compared_rows(view: SubgroupView, row: Row) -> pl.DataFrame:
    if row["compared_with"] != THE_REST:
        return _same_attribute(view, row).filter(group=row["compared_with"])
    apart = [row["group"], UNKNOWN, NO_TUMOUR, f"{UNKNOWN} or {NO_TUMOUR}"]
    return _same_attribute(view, row).filter(~pl.col("group").is_in(apart))


def _others(view: SubgroupView, row: Row) -> str:
    if row["compared_with"] != THE_REST:
        return view.cases(row["attribute"], row["compared_with"], row["task"])
    beside = _same_attribute(view, row)
    if HIDDEN in beside["verdict"]:
        return "the other known groups that are shown"
    if row["group"] != UNKNOWN and beside["group"].is_in([UNKNOWN, NO_TUMOUR]).any():
        return f"the others of known {view.name(row['attribute'])}"
    return "the others"


def _figures(view: SubgroupView, row: Row) -> str:
    measure, these, others = view.measure(row), f"these {view.counted(row)}", _others(view, row)
    own, other = view.pair(row, "estimate", "compared_estimate")
    if view.units[row["task"]] == "lesion":
        count = int(_compared_rows(view, row)["n"].sum())
        found, other_found = round(row["estimate"] * row["n"]), round(row["compared_estimate"] * count)
        return (
            f"{measure} is {own} there ({found:,} of {row['n']:,} found) and {other} in {others} "
            f"({other_found:,} of {count:,})"
        )
    if row["worse_by"] == ESTIMATE:
        return f"{measure} is {own} in {these} and {other} in {others}"
    failing = f"{view.worse_side(row)} {row['failure_threshold']:g}"
    rate, other_rate = (percent_text(row[name]) for name in ("failure_rate", "compared_failure_rate"))
    if row["worse_by"] == FAILURES:
        return f"{measure} is {failing} in {rate} of {these} and in {other_rate} of {others}"
    median, other_median = view.pair(row, "typical", "compared_typical")
    # Where most scores tie, or in a lopsided spread, the medians do not show what the ranks do.
    shows = median != other_median and (row["typical"] < row["compared_typical"]) == failing.startswith(
        "under"
    )
    figures = f"mean {measure} is {own} in {these} and {other} in {others}"
    if shows:
        figures = f"median {measure} is {median} in {these} and {other_median} in {others}"
    return figures + f", and it is {failing} in {rate} against {other_rate}" * bool(row["worse_by"] == BOTH)


def _evidence(view: SubgroupView, row: Row) -> str:
    shift, low, high = (text.rstrip("%") for text in view.pair(row, "shift", "shift_low", "shift_high"))
    points, p = " points" * view.value(row, 1).endswith("%"), f"adjusted {p_text(row['p_adjusted'])}"
    if row["worse_by"] == ESTIMATE:
        return f"It falls short by {shift}{points} (95% interval {low} to {high}; {p})."
    excess, least, most = (f"{100 * row[f'excess_failures{end}']:z.1f}" for end in ("", "_low", "_high"))
    failures = f"{excess} points (95% interval {least} to {most}"
    if row["worse_by"] == FAILURES:
        # The row's p-value is that of its stronger answer, which may be a better typical score.
        return (
            f"Its failure rate is higher by {failures}{f'; {p}' * (row['p_failures'] <= row['p_typical'])})."
        )
    stronger = row["worse_by"] == BOTH or row["p_typical"] <= row["p_failures"]
    return (
        f"It typically falls short by {shift} (95% interval {low} to {high}{f'; {p}' * stronger}), and scores worse "
        f"in {percent_text(row['chance_worse'])} of pairs of cases. The difference in failure rates is {failures})."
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
