"""A card for each team."""

import polars as pl

from evenhand.core.words import counted, listed
from evenhand.pages.blocks import Block, Bullets, Details, Heading, Text
from evenhand.subgrouping.report.findings import intersection_sentences, team_finding, worse_rows
from evenhand.subgrouping.report.view import SubgroupView
from evenhand.subgrouping.terms import MISCALIBRATED, NO_TUMOUR, TOO_FEW, WITHIN_MARGIN, WORSE

_MOST_FINDINGS, _MOST_UNFOLDED = 4, 8


def card_blocks(view: SubgroupView) -> list[Block]:
    worse = worse_rows(view).unique(["team", "attribute", "group"], keep="first", maintain_order=True)
    compared = view.labelled(view.groups.filter(pl.col("group") != NO_TUMOUR))
    by_team = compared.partition_by("team", as_dict=True)
    blocks: list[Block] = []
    for team in view.teams:
        rows, team_worse = by_team.get((team,), compared.clear()), worse.filter(team=team)
        found = [team_finding(view, row) for row in team_worse.head(_MOST_FINDINGS).iter_rows(named=True)]
        lines = [f"{finding.sentence} {finding.evidence}" for finding in found] + intersection_sentences(
            view, depth=2, team=team
        )
        if others := [
            view.cases(*pair)
            for pair in team_worse[_MOST_FINDINGS:].select("attribute", "group", "task").iter_rows()
        ]:
            lines.append(f"It also does worse on {listed(others)}.")
        clear = rows.group_by("label", maintain_order=True).agg(pl.col("verdict").eq(WITHIN_MARGIN).all())
        if labels := clear.filter("verdict")["label"].to_list():
            typical = " in the typical score" * view.asks_two_questions
            lines.append(
                f"No gap larger than the margin{typical}, on any measure, for {listed(labels, most=12)}."
            )
        shown, within, few = (
            rows.filter(verdict=verdict).height for verdict in (WORSE, WITHIN_MARGIN, TOO_FEW)
        )
        tally = Text(
            f"Of its {counted(shown + within + few, 'comparison')}: {shown:,} worse, {within:,} with no gap larger "
            f"than the margin, and {few:,} with too few cases to tell."
            + " Its risks are miscalibrated in some groups."
            * (MISCALIBRATED in rows["verdict"])
        )
        state = (
            f"worse in {counted(team_worse.height, 'group')}"
            if team_worse.height
            else "not shown to be worse in any group"
        )
        blocks.append(Details(f"{team}: {state}", [tally, *([Bullets(lines)] if lines else [])]))
    if len(blocks) > _MOST_UNFOLDED:
        blocks = [Details(f"All {len(blocks)} cards", blocks)]
    return [Heading("A card for each team"), *blocks]
