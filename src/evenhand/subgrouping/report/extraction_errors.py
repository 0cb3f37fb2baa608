"""How well the attributes were read from the reports, beside the findings that rest on them."""

from dataclasses import replace

import polars as pl

from evenhand.core.words import percent_text
from evenhand.pages.blocks import Block, Callout
from evenhand.pages.formats import capitalised
from evenhand.subgrouping.facts import SubgroupPart
from evenhand.subgrouping.report.findings import GroupFinding
from evenhand.subgrouping.report.view import SubgroupView


def accuracy_sentences(part: SubgroupPart, view: SubgroupView) -> dict[str, str]:
    """For each attribute that was checked against labels."""
    sentences = {}
    for row in part.tables.get("attribute_accuracy", pl.DataFrame()).to_dicts():
        shares = [
            f"{row['correct']:,} of the {row[total]:,} {what} ({percent_text(row[measure])}, 95% CI "
            f"{percent_text(row[f'{measure}_low'])} to {percent_text(row[f'{measure}_high'])})"
            for measure, total, what in (
                ("precision", "extracted", "extracted values were right"),
                ("recall", "labelled", "true values were found"),
            )
            if row[measure] is not None
        ]
        if shares:
            name = capitalised(view.name(row["attribute"]))
            sentences[row["attribute"]] = (
                f"{name} was extracted: in a checked sample, {' and '.join(shares)}."
            )
    return sentences


def accuracy_blocks(sentences: dict[str, str]) -> list[Block]:
    caution = "A case in the wrong group can blur a gap or make one. The intervals of the groups do not allow for that."
    return [Callout("How well the attributes were read", [*sentences.values(), caution])] if sentences else []


def with_caveat(finding: GroupFinding, sentences: dict[str, str]) -> GroupFinding:
    return replace(
        finding, evidence=f"{finding.evidence} {sentences.get(finding.row['attribute'], '')}".strip()
    )


def accuracy_answers(found: list[GroupFinding], sentences: dict[str, str]) -> list[str]:
    """One line of the summary, on the attributes that the findings rest on."""
    names = dict.fromkeys(finding.row["attribute"] for finding in found)
    return list(filter(None, [" ".join(sentences[name] for name in names if name in sentences)]))
