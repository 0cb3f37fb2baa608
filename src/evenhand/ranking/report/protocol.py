"""What does the challenge's own protocol say?"""

import polars as pl

from evenhand.core.part import Part
from evenhand.core.words import counted
from evenhand.pages.blocks import Block, Callout, Section, Table
from evenhand.ranking.official import ProtocolFacts


def build(part: Part[object, ProtocolFacts]) -> Section:
    facts, official = part.facts, part.tables["official"]
    choices = ["task"] if "task" in official.columns else []
    # Numbered, since a figure's name is the user's text, and may also be "team".
    numbers = {
        name: f"figure_{index}" for index, name in enumerate(official["metric"].unique(maintain_order=True))
    }
    wide = official.with_columns(pl.col("metric").replace(numbers)).pivot("metric", values="value")
    columns = {"team": "Team"} | {number: name for name, number in numbers.items()}
    remarks = {
        "Checked against the official code": facts.verified,
        "Not checked against it, or different": facts.unverified,
        "Quirks of the official code, which are reproduced": facts.quirks,
    }
    blocks: list[Block] = [
        Table("official", "The challenge's own figures", wide, columns, choices=choices),
        *(Callout(title, lines) for title, lines in remarks.items() if lines),
    ]
    answer = f"These results follow the protocol {facts.title}."
    if facts.unverified:
        answer += f" The report names {counted(len(facts.unverified), 'part')} not verified against its official code."
    source = f", as defined by {facts.source}" if facts.source else ""
    methods = [f"The evaluation followed the protocol {facts.title}{source}.", *facts.quirks]
    files = {"official.csv": "The challenge's own figures for each team."}
    return Section(
        "What are the official figures?", [answer], blocks, methods, prepares_data=True, files=files
    )
