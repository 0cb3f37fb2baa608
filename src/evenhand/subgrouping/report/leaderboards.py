"""Who wins within each group, in the worst group, and in another population."""

import polars as pl

from evenhand.core.words import counted, p_text
from evenhand.pages.blocks import Block, Chart, Heading, Table, Text
from evenhand.subgrouping.facts import GroupedTaskFacts
from evenhand.subgrouping.report import specs
from evenhand.subgrouping.report.view import CHARTED_TEAMS, MEASURE, Row, SubgroupView, headings
from evenhand.subgrouping.terms import ALPHA, MEAN_RANK, MIN_CASES

_MOST_ROWS = 10_000
_IN_ALL = {"overall": "In all cases", "overall_rank": "Place in all cases"}
_AS_TESTED = {"overall": "As tested", "overall_rank": "Place as tested", "effective_n": "Effective cases"}


def leaderboard_blocks(view: SubgroupView, lead: Row | None) -> list[Block]:
    tables = view.part.tables
    blocks: list[Block] = []
    if "group_ranks" in tables:
        blocks += _within_groups(view, tables["group_ranks"])
    if len(view.teams) > 1 and tables["worst_groups"].height:
        rows = view.labelled(view.shown(tables["worst_groups"], lead, featured=False))
        blocks.append(
            Table(
                "subgroup-worst",
                "The ranking by each team's worst group",
                rows.sort(pl.int_range(pl.len()).min().over(MEASURE), "rank", maintain_order=True),
                headings("rank", "team")
                | {"label": "Worst group", "n": "Cases", "estimate": "In that group"}
                | _IN_ALL,
                reading=f"Among known groups of at least {MIN_CASES} cases. The worst of many groups is partly "
                "bad luck, so close places mean little."
                + " Missing results count as the worst in these estimates."
                * bool(view.lacking),
                choices=view.choices("metric", "region"),
            )
        )
    if (table := tables.get("reweighted")) is not None:
        blocks += [
            Text(" ".join(_population_sentence(task) for task in view.facts.tasks)),
            Table(
                "subgroup-reweighted",
                "The ranking in your population",
                table.head(_MOST_ROWS),
                headings("rank", "team", "score", score="Reweighted") | _AS_TESTED,
                {"effective_n": "integer"},
                "Each case is weighted so that the groups have the population's shares.",
                view.choices("metric", "region"),
            ),
        ]
    return [Heading("Fair leaderboards"), *blocks] if blocks else []


def _within_groups(view: SubgroupView, ranks: pl.DataFrame) -> list[Block]:
    by_rank = bool((ranks["metric"] == MEAN_RANK).all())
    rows = view.labelled(
        ranks.filter(pl.col("n") >= MIN_CASES, pl.col("overall_rank") <= CHARTED_TEAMS)
    ).head(_MOST_ROWS)
    choices = view.choices() if by_rank else view.choices("metric", "region")
    basis = "the mean of the case-wise ranks over all metrics and regions" if by_rank else "the chosen metric"
    blocks: list[Block] = []
    if rows.height:
        blocks.append(
            Chart(
                "subgroup-ranks",
                "The ranking within each group",
                specs.RANKS,
                rows.with_columns(place="overall_rank").drop("attribute", "group"),
                f"Each team's place by {basis}; teams stand in their overall order. Most changes of place are chance.",
                "A grid of each team's place in each group.",
                choices,
            )
        )
    if (reversals := view.part.tables.get("reversals")) is None:
        return blocks
    real = reversals.filter(pl.col("p_adjusted") <= ALPHA)
    if real.is_empty():
        return [*blocks, Text("In no group is a team shown to beat one that stands above it overall.")]
    first = real.row(0, named=True)
    shown = (*choices, "label", "n", "better", "worse", "p_adjusted")
    columns = headings(*shown, better="Wins here", worse="Though higher overall")
    return [
        *blocks,
        Text(
            f"{counted(real.height, 'reversal')} {'is' if real.height == 1 else 'are'} beyond chance. The clearest: on "
            f"{view.cases(first['attribute'], first['group'])}, {first['better']} beats {first['worse']}, which stands "
            f"higher overall (adjusted {p_text(first['p_adjusted'])})."
        ),
        Table(
            "subgroup-reversals", "Reversals", view.labelled(real.head(1000)), columns, {"p_adjusted": "p"}
        ),
    ]


def _population_sentence(task: GroupedTaskFacts) -> str:
    sizes, name = task.population, f" of {task.task}" if task.task else ""
    if sizes is None or sizes.effective_cases is None:
        return f"The cases{name} could not be reweighted to your population without showing a small group."
    return (
        f"Reweighted to your population, the {counted(sizes.cases, 'case')}{name} are worth "
        f"{sizes.effective_cases:,.0f} (the effective sample size)."
    )
