"""How many cases does a validation need?"""

import polars as pl

from evenhand.core.words import counted, percent_text
from evenhand.pages.blocks import Format, Section, Table
from evenhand.pages.citations import cited
from evenhand.pages.formats import capitalised
from evenhand.validating.facts import SizingPart
from evenhand.validating.report.wording import (
    Row,
    choices,
    claim_text,
    claimed_figure,
    interval_text,
    subject,
)

_MOST = 6


def build(part: SizingPart) -> Section:
    plan, power = part.tables["plan"], f"{100 * part.facts.power:g}%"
    rows = plan.sort("cases_needed", descending=True, maintain_order=True).to_dicts()
    answers = [_needed(row, power) for row in rows[:_MOST]]
    answers.append(
        "This holds if the pilot's figures are the true ones, for cases in the pilot's mix. "
        "To show the same within a group, that group needs as many."
    )
    data = plan.with_columns(
        pl.col("power_now").round(3),
        claim=pl.Series([capitalised(claim_text(row)) for row in plan.to_dicts()]),
        figure=pl.Series([interval_text(row) for row in plan.to_dicts()]),
    )
    columns = {name: name.capitalize() for name in choices(plan, "team", "claim")} | {
        "figure": "In the pilot (95% CI)",
        "power_now": "Power now",
        "cases_needed": "Cases needed",
        "positives_needed": "Of which positive",
    }
    formats: dict[str, Format] = {"power_now": "percent"}
    table = Table("plan", "The plan", data, columns, formats, "Each question is planned for alone.")
    methods = [
        f"Sizes were for a one-sided test at {part.facts.alpha / 2:g} with {power} power, by the normal "
        "approximation, with the pilot's variance at the bound and at its estimate: binomial for a proportion, "
        "Tango's for a paired difference (Tango 1998) and DeLong's for an AUC (DeLong et al. 1988).",
        *[f"The variances allowed for clustering by {part.settings.cluster}."] * bool(part.settings.cluster),
    ]
    files = {"plan.csv": "For each question, the power that the pilot has and the number of cases needed."}
    return Section("How many cases are needed?", answers, [table], methods, cited(methods), files=files)


def _needed(row: Row, power: str) -> str:
    pilot = claimed_figure(row)
    if row["cases_needed"] is None:
        return f"{subject(row)}: the pilot, with {pilot}, gives no ground to plan for {claim_text(row)}."
    now = "over 99%" if (row["power_now"] or 0) > 0.99 else percent_text(row["power_now"] or 0)
    low, high = row["cases_needed_low"], row["cases_needed_high"]
    doubt = f"from {low or 1:,} to {high:,}" if high else f"as low as {low or 1:,}, or beyond any study"
    return (
        f"{subject(row)}: it takes about {counted(row['cases_needed'], 'case')} ({row['positives_needed']:,} positive) "
        f"to show {claim_text(row)} with {power} power. The pilot's {row['cases']:,} give "
        f"{now}. With its {pilot.removeprefix('a ')}, the need could be {doubt}."
    )
