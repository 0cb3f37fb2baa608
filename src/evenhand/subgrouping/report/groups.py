"""Every team in every group: the heat map, the forest plot, the curves and the gaps."""

import polars as pl

from evenhand.core.words import listed, number_text
from evenhand.pages.blocks import Block, Chart, Details, Heading, Numbers, Table, Text
from evenhand.subgrouping.report import specs
from evenhand.subgrouping.report.view import CHARTED_TEAMS, MEASURE, Row, SubgroupView, headings
from evenhand.subgrouping.terms import (
    ALL_REGIONS,
    ALPHA,
    HIDDEN,
    MIN_CASES,
    MISCALIBRATED,
    NO_TUMOUR,
    THE_REST,
    WORSE,
)

_GAP_COLUMNS = ("team", "attribute", "worst_group", "worst", "best_group", "best", "gap", "p_adjusted")


def group_blocks(view: SubgroupView, lead: Row | None) -> list[Block]:
    visible = view.groups.filter(pl.col("verdict") != HIDDEN)
    rows = view.labelled(view.shown(visible, lead))
    data = rows.select(
        *MEASURE, "team", "place", "label", "order", "n", "small", "verdict", "compared_with",
        pl.col("estimate", "low", "high", "compared_estimate").round_sig_figs(3),  # enough to draw by
        margins=(-pl.col("shift") / pl.col("margin")).round(1),
        counted=_with_counts(rows),
    )  # fmt: skip
    blocks: list[Block] = [Heading("Every team in every group"), Text(_how_to_read(view))]
    if rows.height < visible.height:
        blocks.append(Text("The charts hold the leading measures; the CSV files hold all of them."))
    if len(view.teams) > 1:
        blocks.append(_heat_map(view, data, rows))
    blocks.append(_forest(view, data, rows))
    if view.asks_two_questions:
        blocks.append(_two_questions(view, rows))
    if (curves := view.part.plotted.get("curves")) is not None:
        blocks.append(_curve(view, view.shown(curves, lead), lead))
    gaps = Table(
        "subgroup-gaps",
        "The gap between the best and the worst group",
        view.worded(view.shown(view.gaps, lead).drop_nulls("gap")),
        headings(*_GAP_COLUMNS, worst="Its estimate", best="Its estimate"),
        {"p_adjusted": "p"},
        f"Among known groups of at least {MIN_CASES} cases. The test asks whether the attribute matters at all."
        + " Missing results count as the worst in these estimates." * bool(view.lacking),
        view.choices("metric", "region"),
    )
    return [*blocks, Details("All gaps and their tests", [gaps])]


def _heat_map(view: SubgroupView, data: pl.DataFrame, rows: pl.DataFrame) -> Chart:
    reading = (
        "Red means worse than the same team in the groups compared with, fully so at four times the margin. "
        f"A dot marks a shortfall that is beyond chance, and a dash a group under {MIN_CASES} cases."
    )
    if len(view.teams) > CHARTED_TEAMS:
        reading += f" The first {CHARTED_TEAMS} teams are drawn; the table holds all."
    shown = ("team", "label", "n", "estimate", "compared_estimate", "verdict")
    return Chart(
        "subgroup-heat-map",
        "Where each team is weak",
        specs.HEAT_MAP,
        data.filter(pl.col("place") < CHARTED_TEAMS),
        reading,
        "A heat map of teams by groups, coloured by each group's difference from the rest.",
        view.choices("metric", "region"),
        Numbers(headings(*shown, compared_estimate="Groups compared with"), rows=rows),
    )


def _forest(view: SubgroupView, data: pl.DataFrame, rows: pl.DataFrame) -> Chart:
    counts = ["n", "missing"] if rows["missing"].sum() else ["n"]
    return Chart(
        "subgroup-forest",
        "One team, group by group",
        specs.forest(miscalibrated=MISCALIBRATED in data["verdict"]),
        data,
        "Each line is a 95% interval, and the number of cases stands in brackets."
        + " The lines are for mean scores, and the verdicts for typical scores and failures."
        * view.asks_two_questions,
        "A forest plot of one team's estimate and interval in each group.",
        view.choices("team", "metric", "region"),
        Numbers(headings("label", *counts, "estimate", "low", "high", "verdict"), rows=rows),
    )


def _curve(view: SubgroupView, points: pl.DataFrame, lead: Row | None) -> Chart:
    figures = ("value", "estimate", "low", "high")
    points = points.sort(pl.col("attribute") != (lead["attribute"] if lead else ""), maintain_order=True)
    return Chart(
        "subgroup-curve",
        "Without bands: the smooth curve",
        specs.CURVE,
        points.drop("place").with_columns(pl.col(figures).round_sig_figs(4)),
        "A running mean over neighbouring cases, with a rough 95% band. It shows what the bands' edges may hide.",
        "One team's result against a continuous attribute.",
        view.choices("attribute", "team", "metric", "region"),
        Numbers(headings(*figures), rows=points),
    )


def _with_counts(rows: pl.DataFrame) -> pl.Series:
    """Such as "sex: female (1,204, 3 missing)"."""
    texts = [
        f"{label} ({n:,}{f', {missing} missing' if missing else ''})"
        for label, n, missing in rows.select("label", "n", "missing").iter_rows()
    ]
    return pl.Series(texts, dtype=pl.String)


def _two_questions(view: SubgroupView, rows: pl.DataFrame) -> Table:
    rows = rows.drop_nulls("typical")
    choices = view.choices("team", "metric", "region")

    def with_limits(name: str, factor: int, decimals: int, unit: str = "") -> pl.Expr:
        value, low, high = (
            (pl.col(name + end) * factor).round(decimals).add(0.0).cast(pl.String).str.strip_suffix(".0")
            for end in ("", "_low", "_high")
        )
        return pl.concat_str(value, pl.lit(f"{unit} ("), low, pl.lit(" to "), high, pl.lit(")")).alias(name)

    others = pl.when(pl.col("compared_with") != THE_REST).then(
        view.group_words(rows, "attribute", "compared_with")
    )
    verdict = pl.concat_str("verdict", "worse_by", separator=": ", ignore_nulls=True)
    verdict = pl.when(group=NO_TUMOUR).then(pl.lit("not compared")).otherwise(verdict)
    data = rows.select(
        *choices,
        "label",
        "n",
        "missing",
        "estimate",
        "typical",
        with_limits("shift", 1, 3),
        with_limits("failure_rate", 100, 0, "%"),
        verdict=pl.concat_str(verdict, others, separator=", beside group ", ignore_nulls=True),
        found=pl.col("verdict") == WORSE,
    )
    figures = (
        *["missing"] * bool(data["missing"].sum()),
        "estimate",
        "typical",
        "shift",
        "failure_rate",
        "verdict",
    )
    return Table(
        "subgroup-typical",
        "Typical scores and failures",
        data,
        headings("label", "n", *figures, estimate="Mean", typical="Median", shift="Typically worse by"),
        reading=f"Brackets hold 95% intervals. A failure is a missing score, or {failures_text(view)}."
        + " Missing scores count as the worst in the mean and the median." * bool(view.lacking),
        choices=choices,
        emphasis="found",
    )


def adjusted_blocks(view: SubgroupView, lead: Row | None) -> list[Block]:
    if (table := view.part.tables.get("adjusted_gaps")) is None:
        return []
    rows = view.worded(view.shown(table, lead))
    choices = view.choices("team", "metric", "region")
    data = rows.select(*choices, "attribute", "held_equal", "raw_gap", "adjusted_gap", "low", "high")
    figures = ("raw_gap", "adjusted_gap", "low", "high", "p_adjusted")
    columns = headings("attribute", "worst_group", "best_group", *figures, "held_equal")
    title = "Raw and adjusted gaps"
    as_table = Table("subgroup-adjusted-gaps", title, rows, columns, {"p_adjusted": "p"}, choices=choices)
    return [
        Heading("Does a gap remain when the rest is held equal?"),
        Text(
            "Groups differ in more than one way: a centre may see smaller tumours. An adjusted gap compares the "
            "same two groups as if they had the same mix of the other attributes. These are associations, not causes."
        ),
        Chart(
            "subgroup-adjusted",
            title,
            specs.ADJUSTED,
            data,
            "Where the adjusted gap falls to about 0, the other attributes account for the raw one. "
            "The line is a 95% interval.",
            "For each attribute, the raw gap beside the adjusted gap and its interval.",
            choices,
            Numbers(headings("attribute", "raw_gap", "adjusted_gap", "low", "high", "held_equal")),
        ),
        Details("The groups compared, and the tests", [as_table]),
    ]


def intersection_blocks(view: SubgroupView) -> list[Block]:
    table, search = view.part.tables.get("intersections"), view.facts.search
    if table is None or search is None:
        return []
    heading = Heading("The worst intersections")
    if table.is_empty():
        return [heading, Text("The search had no group to try, or none that falls short.")]
    searched = f"The search made {search.comparisons:,} comparisons of up to three attributes at once."
    words = {group: view.intersection(group) for group in table["group"].unique()}
    rows = table.with_columns(pl.col("group").replace(words), found=pl.col("p_adjusted") <= ALPHA)
    if rows["found"].any() and rows.filter("found")["attributes"].max() == 1:
        single = listed(rows.filter("found")["group"].unique(maintain_order=True))
        return [
            heading,
            Text(f"{searched} It found only single groups ({single}); no combination adds to them."),
        ]
    rows = rows.sort(pl.col("found") & (pl.col("attributes") > 1), descending=True, maintain_order=True)
    found = int(rows["found"].sum())
    shown = (
        *view.choices("team", "region", "metric"),
        "group",
        "n",
        "estimate",
        "shrunken",
        "overall",
        "p_adjusted",
    )
    columns = headings(*shown, estimate="Observed", overall="All cases", p_adjusted="Corrected p")
    count = f"{found:,} stand out" if found > 1 else "One stands out" if found else "None stands out"
    ending = ", after dropping those that another finding explains." if found else "; the nearest are below."
    return [
        heading,
        Text(f"{searched} {count} from what the same search finds in shuffled scores{ending}"),
        Table(
            "subgroup-intersections",
            "Found by the search" if found else "The worst seen, all within chance",
            (rows.filter("found") if found else rows.head(10)).head(2000),
            columns,
            {"p_adjusted": "p"},
            "The worst of many small groups looks worse than it is, so the shrunken estimate is the better guess. "
            f"With {search.permutations:,} shuffles, no p can be under {1 / (search.permutations + 1):.2g}."
            + _missing_caveat(view),
        ),
    ]


def _missing_caveat(view: SubgroupView) -> str:
    if not view.lacking:
        return ""
    teams = listed(sorted(view.lacking), last="or")
    return (
        f" Missing results count as the worst, so a finding for {teams} may only show where they are missing."
    )


def margins_text(view: SubgroupView) -> str:
    ranges = (
        view.groups.drop_nulls("margin")
        .group_by("metric", maintain_order=True)
        .agg(low=pl.min("margin"), high=pl.max("margin"))
    )
    if ranges["low"].min() == ranges["high"].max():
        return f"{ranges['low'][0]:g}" if ranges.height else "not set"
    return listed(
        f"{low:g} for {metric}" if low == high else f"{number_text(low)} to {number_text(high)} for {metric}"
        for metric, low, high in ranges.iter_rows()
    )


def failures_text(view: SubgroupView) -> str:
    """Such as "Dice under 0.5 or HD95 over 12 to 40, by region"."""
    ranges = (
        view.groups.drop_nulls("failure_threshold")
        .group_by("metric", maintain_order=True)
        .agg(pl.first("task", "region"), low=pl.min("failure_threshold"), high=pl.max("failure_threshold"))
    )
    return listed(
        (
            f"{view.metrics[row['metric']].label} {view.worse_side(row)} {row['low']:g}"
            + f" to {row['high']:g} (by region)" * (row["high"] != row["low"])
            for row in ranges.iter_rows(named=True)
        ),
        most=20,
        last="or",
    )


def _how_to_read(view: SubgroupView) -> str:
    regions = " “All regions” is the mean over the regions scored in each case." * (
        ALL_REGIONS in view.groups["region"]
    )
    margin = f"the largest shortfall that does not matter, here {margins_text(view)}."
    if view.facts.method == 1:
        return (
            "Each group is compared with the same team's other cases. It is called worse if the shortfall is beyond "
            f"chance after allowing for all comparisons, unless it is surely under the margin: {margin}{regions}"
        )
    reference = " or the reference group," * bool(view.settings.references)
    how = "typically scores worse, or fails more often," if view.has_scores else "falls short"
    return (
        f"Each group is compared with the same team's other cases,{reference} and with the leading group where the "
        f"attribute matters. It is called worse if it {how} beyond chance, after allowing for all comparisons. "
        f"The margin is {margin}"
        + " “No gap larger than the margin” speaks of the typical score, so read the failure rate beside it."
        * view.has_scores
        + regions
    )
