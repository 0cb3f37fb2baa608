"""What the benchmark cannot tell: groups with too few cases, and those with none."""

import polars as pl

from evenhand.core.words import counted, listed
from evenhand.pages.blocks import Block, Chart, Heading, Table, Text
from evenhand.subgrouping.report import specs
from evenhand.subgrouping.report.view import MEASURE, Row, SubgroupView, headings
from evenhand.subgrouping.terms import HIDDEN, MIN_CASES, NO_TUMOUR, TOO_FEW, WITHIN_MARGIN, WORSE

_MOST_CELLS = 10_000


def absence_blocks(view: SubgroupView, lead: Row | None) -> list[Block]:
    verdicts = {"worse": WORSE, "within": WITHIN_MARGIN, "few": TOO_FEW}
    tally = (
        view.labelled(view.groups.filter(pl.col("verdict") != HIDDEN, pl.col("group") != NO_TUMOUR))
        .group_by(*MEASURE, "label", maintain_order=True)
        .agg(
            pl.max("n"),
            pl.col("cases_needed").quantile(0.5, "higher").cast(pl.Int64),
            **{name: (pl.col("verdict") == verdict).sum() for name, verdict in verdicts.items()},
        )
    )
    if lead:
        tally = tally.sort(
            pl.any_horizontal(pl.col(name) != lead[name] for name in MEASURE), maintain_order=True
        )
    blocks: list[Block] = [
        Heading("What these cases cannot tell"),
        Table(
            "subgroup-verdicts",
            "How many teams get each verdict",
            tally.head(_MOST_CELLS),
            headings(
                "label",
                "n",
                *verdicts,
                "cases_needed",
                within=WITHIN_MARGIN.capitalize(),
                few=TOO_FEW.capitalize(),
            ),
            reading="No gap shown is not the same as no gap. “Cases needed” is the size that this group would "
            "need, in a test set of the same mix, to settle it for a typical undecided team.",
            choices=view.choices("metric", "region"),
        ),
    ]
    if (
        coverage := view.part.tables.get("coverage")
    ) is None:  # a public copy does not say where cases are few
        return blocks
    alone, pairs = coverage.filter(other_attribute=""), coverage.filter(pl.col("other_attribute") != "")
    absent = alone.filter(cases="none").select("attribute", "group").unique(maintain_order=True)
    empty = [view.cases(*pair) for pair in absent.iter_rows()]
    lines = [f"The benchmark has no {listed(empty, last='and no')}."] if empty else []
    if pairs.height:
        least = max(MIN_CASES, view.settings.hide_below)
        none, few = (pairs.filter(cases=status).height for status in ("none", "few"))
        lines.append(
            f"Among {counted(pairs.height, 'pair')} of groups, the number with no case at all is {none:,}, "
            f"and with fewer than {least} another {few:,}."
        )
    if lines:
        blocks.append(Text(" ".join(lines)))
    if pairs.height:
        empties = (pl.col("cases") == "none").sum().over("task", "attribute", "other_attribute")
        pairs = pairs.sort(-empties.cast(pl.Int64), maintain_order=True).head(_MOST_CELLS)
        pairs = pairs.with_columns(
            view.group_words(pairs, f"{side}attribute", f"{side}group") for side in ("", "other_")
        )
        blocks.append(
            Chart(
                "subgroup-coverage",
                "Which combinations are tested",
                specs.COVERAGE,
                pairs.with_row_index("order").rename({"attribute": "rows", "other_attribute": "columns"}),
                "The benchmark says nothing about a combination with no case, and little about one with few.",
                "A grid of the number of cases in each combination of two attributes.",
                view.choices("rows", "columns"),
            )
        )
    return blocks
