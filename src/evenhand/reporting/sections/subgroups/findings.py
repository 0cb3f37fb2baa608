"""The few findings that matter, out of all comparisons, as sentences."""

from dataclasses import dataclass

import polars as pl

from evenhand.reporting.sections.subgroups.view import MEASURE, Row, View, plain
from evenhand.subgrouping.terms import ALL_REGIONS, ALPHA, TOO_FEW, WITHIN_MARGIN, WORSE
from evenhand.tables.attributes import UNKNOWN
from evenhand.words import counted, listed, p_text

_MOST = 8
_CELL = (*MEASURE, "attribute", "group")


@dataclass(frozen=True)
class Finding:
    row: Row  # of the table of groups; for a shared finding, that of the typical team
    shared: bool
    sentence: str
    evidence: str


def worse_rows(view: View) -> pl.DataFrame:
    """The groups judged worse, by their least plausible shortfall in margins; for a team's own, beyond the field's."""
    field = view.groups.with_columns(
        field=pl.median("shortfall").over(_CELL),
        teams=pl.len().over(_CELL),
        worse=(pl.col("verdict") == WORSE).sum().over(_CELL),
    )
    own = pl.col("hard_for").str.contains("this").fill_null(False)
    weight = (
        pl.col("shortfall_low")
        - pl.when(own & (pl.col("teams") > 2)).then(pl.col("field").clip(0)).otherwise(0)
    ) / pl.col("margin")
    # Distances have no upper bound, so their gaps would crowd out all others; cases with no value mean little to a reader.
    bounded = {metric: one["direction"] == "higher" for (_, metric, _), one in view.outcomes.items()}
    return (
        field.filter(pl.col("verdict") == WORSE)
        .with_columns(
            own=own,
            weight=weight
            * pl.when(pl.col("metric").replace_strict(bounded, return_dtype=pl.Boolean))
            .then(1)
            .otherwise(0.25),
        )
        .sort(pl.col("group") == UNKNOWN, -pl.col("weight").round(9), maintain_order=True)
    )


def findings(view: View) -> list[Finding]:
    """At most one for each attribute that most teams share, and one for each team, taken in turn."""
    worse = worse_rows(view)
    is_shared = (pl.col("worse") > 1) & (
        (2 * pl.col("worse") > pl.col("teams")) | pl.col("hard_for").str.contains("teams")
    )
    typical = (
        worse.filter(is_shared)
        .with_columns(
            total=(pl.col("shortfall_low") / pl.col("margin")).clip(0, 4).sum().over(_CELL).round(9),
            off=(pl.col("shortfall") - pl.col("shortfall").median().over(_CELL)).abs().round(9),
            usual=pl.col("metric").is_in(
                [m for (_, m, _), one in view.outcomes.items() if one["direction"] == "higher"]
            ),
        )
        .sort(
            pl.col("group") == UNKNOWN,
            ~pl.col("usual"),
            -pl.col("total"),
            pl.col("region") != ALL_REGIONS,
            "off",
            maintain_order=True,
        )
        .unique(["task", "attribute"], keep="first", maintain_order=True)
    )
    single = worse.filter(pl.col("own") | ~is_shared.fill_null(False))
    single = single.unique("team" if len(view.teams) > 1 else "attribute", keep="first", maintain_order=True)
    single = single.unique(["task", "attribute", "group"], keep="first", maintain_order=True)
    lists = [
        [_shared(view, row) for row in typical.head(_MOST).iter_rows(named=True)],
        [team_finding(view, row) for row in single.head(_MOST).iter_rows(named=True)],
    ]
    if (
        lists[0]
        and lists[1]
        and lists[1][0].row["weight"] > 2 * lists[0][0].row["weight"] * lists[0][0].row["worse"] ** 0.5
    ):
        lists.reverse()
    merged = [own[at] for at in range(_MOST) for own in lists if at < len(own)]
    return sorted(merged, key=lambda one: one.row["group"] == UNKNOWN)[:_MOST]


def team_finding(view: View, row: Row) -> Finding:
    sentence = f"{row['team']} does worse on {view.cases(row['attribute'], row['group'])}: its {_figures(view, row)}."
    scope = {
        "this team": "This is not a weakness of the other teams as a whole.",
        "all teams": "All teams find this group hard.",
        "most teams": "Most teams find this group hard.",
        "all teams, this one more": "All teams find this group hard, but this one more so.",
        "most teams, this one more": "Most teams find this group hard, but this one more so.",
    }.get(row["hard_for"], "")
    lacking = view.part.plotted["missing"].filter(task=row["task"], team=row["team"])["missing"].sum()
    if lacking and view.part.settings["missing"] == "worst":
        sentence += f" Its {counted(int(lacking), 'missing result')} counted as the worst possible."
    return Finding(
        row, False, sentence, " ".join(filter(None, [_evidence(view, row), scope, _adjusted(view, row)]))
    )


def answers(view: View, found: list[Finding]) -> list[str]:
    crossing = intersection_sentences(view, depth=2)[:1]
    sentences = [one.sentence for one in found[: 3 - len(crossing)]] + crossing
    if not sentences:
        sentences = intersection_sentences(view, depth=1)[:1]
    counts = dict(view.groups["verdict"].value_counts().iter_rows())
    total, few = sum(counts.get(name, 0) for name in (WORSE, WITHIN_MARGIN, TOO_FEW)), counts.get(TOO_FEW, 0)
    quiet = [
        plain(name)
        for name in view.attributes
        if not view.groups.filter(attribute=name, verdict=WORSE).height
    ]
    if not sentences:
        whom = "No team" if len(view.teams) > 1 else "Nothing"
        verb = (
            "was shown to do worse in any group"
            if len(view.teams) > 1
            else f"shows that {view.teams[0]} does worse in any group"
        )
        sentences = [f"{whom} {verb} by {listed(quiet, most=10, last='or')}."]
        quiet = []
    last = f"No gap was shown by {listed(quiet, last='or')}. " if quiet else ""
    if few:
        last += f"{few:,} of the {counted(total, 'comparison')} {'has' if few == 1 else 'have'} too few cases to rule a gap in or out."
    elif not found:
        last += "Every group has enough cases to rule out a gap larger than the margin."
    return [*sentences, *filter(None, [last.strip()])]


def intersection_sentences(view: View, *, depth: int, team: str | None = None) -> list[str]:
    if (table := view.part.tables.get("intersections")) is None:
        return []
    rows = table.filter(
        pl.col("p_adjusted") <= ALPHA,
        pl.col("attributes") >= depth,
        True if team is None else pl.col("team") == team,
    )
    margins = view.groups.group_by(MEASURE).agg(pl.max("margin"))
    size = (pl.col("shrunken") - pl.col("overall")).abs() / pl.col("margin")
    higher = pl.col("estimate") < pl.col("overall")
    rows = rows.join(margins, on=MEASURE, maintain_order="left").sort(
        ~higher, "p_adjusted", -size.round(9), maintain_order=True
    )
    return [
        f"{row['team']} has a weak spot in the "
        f"{counted(row['n'], 'case')} with {plain(row['group']).replace(' & ', ' and ').replace(': ', ' ').replace('>=', '≥')}: "
        f"{view.measure(row)} {view.value(row, row['estimate'])}, against {view.value(row, row['overall'])} overall."
        for row in rows.head(3).iter_rows(named=True)
    ]


def _shared(view: View, row: Row) -> Finding:
    who = f"{row['worse']} of {row['teams']} teams"
    if row["worse"] == row["teams"]:
        who = "Both teams" if row["teams"] == 2 else f"All {row['teams']} teams"
    sentence = f"{who} do worse on {view.cases(row['attribute'], row['group'])}: for a typical one, {_figures(view, row)}."
    evidence = f"That team is {row['team']}. {_evidence(view, row)} {_adjusted(view, row)}"
    return Finding(row, True, sentence, evidence.strip())


def _figures(view: View, row: Row) -> str:
    return (
        f"{view.measure(row)} is {view.value(row, row['estimate'])} in these {counted(row['n'], 'case')} "
        f"and {view.value(row, row['rest'])} in the others"
    )


def _evidence(view: View, row: Row) -> str:
    shortfall, low, high = (
        view.value(row, row[name]).rstrip("%") for name in ("shortfall", "shortfall_low", "shortfall_high")
    )
    points = " points" * view.value(row, 1).endswith("%")
    return f"It falls short by {shortfall}{points} (95% interval {low} to {high}; adjusted {p_text(row['p_adjusted'])})."


def _adjusted(view: View, row: Row) -> str:
    if (table := view.part.tables.get("adjusted_gaps")) is None or row["group"] == UNKNOWN:
        return ""
    own = table.filter(**{name: row[name] for name in (*MEASURE, "team", "attribute")}).drop_nulls(
        "p_adjusted"
    )
    if own.is_empty():
        return ""
    gap = own.row(0, named=True)
    raw, adjusted = (
        view.value(row, gap[name]).replace("%", " points") for name in ("raw_gap", "adjusted_gap")
    )
    verdict = "and still holds" if gap["p_adjusted"] <= ALPHA else "and could be chance"
    return (
        f"With {plain(gap['held_equal'])} held equal, the gap between the best and the worst group by "
        f"{plain(row['attribute'])} goes from {raw} to {adjusted}, {verdict}."
    )
