"""What do the documents say?"""

from dataclasses import replace

import polars as pl

from evenhand.auditing.drafts import USED, DraftFacts, DraftSettings
from evenhand.auditing.fields import NOT_FOUND
from evenhand.auditing.report.cards import skipped_blocks, skipped_sentence
from evenhand.auditing.report.files import DRAFT_FILES
from evenhand.core.part import Part
from evenhand.core.words import counted
from evenhand.pages.blocks import Block, Details, Section, Table

_EVIDENCE = {"field": "Field", "value": "Value", "quote": "Quotation", "file": "File", "place": "Place"}


def build(part: Part[DraftSettings, DraftFacts]) -> Section:
    drafts, evidence, model = part.tables["drafts"], part.tables["evidence"], part.settings.model
    choices = ("card",) if drafts.height > 1 else ()
    overview = Table(
        "draft-cards",
        "The drafts",
        drafts.with_columns(
            filled=pl.format("{} of {}", "fields_filled", "fields"),
            items=pl.format("{} of {}", "items_reported", "items"),
        ),
        {
            "card": "Card",
            "licence": "Licence",
            "filled": "Fields filled",
            "items": "Checklist items",
            "file": "File",
        },
    )
    blocks: list[Block] = [*skipped_blocks(part), overview]
    if (used := evidence.filter(pl.col("status") == USED)).height:
        reading = "Check each value against its quotation. A model's values need it most."
        columns = _EVIDENCE | {"method": "Read by"}
        blocks.append(
            Table("draft-evidence", "What was found", used, columns, reading=reading, choices=choices)
        )
    if (unused := evidence.filter(pl.col("status") != USED)).height:
        table = Table("draft-unused", "Not used", unused, _EVIDENCE | {"status": "Why"}, choices=choices)
        blocks.append(Details(f"{counted(unused.height, 'value')} not used", [table]))
    table = Table("draft-open", "Not found", part.tables["not_found"], {"field": "Field"}, choices=choices)
    blocks.append(Details("Fields that the draft did not find", [table]))
    methods = "Cards were drafted from licence statements, structured records and labelled fields"
    if model:
        methods += (
            f", and by the language model {model}, each of whose values needed a quotation from the document"
        )
    return Section(
        "What do the documents say?",
        list(filter(None, [*_sentences(part), skipped_sentence(part)])),
        blocks,
        [f"{methods}."],
        summary=replace(overview, columns={k: v for k, v in overview.columns.items() if k != "file"}),
        prepares_data=True,
        files=DRAFT_FILES,
    )


def _sentences(part: Part[DraftSettings, DraftFacts]) -> list[str]:
    drafts, documents = part.tables["drafts"], counted(part.facts.documents, "document")
    first, licensed = drafts.row(0, named=True), drafts.filter(pl.col("licence") != NOT_FOUND).height
    if drafts.height == 1:
        licence = (
            f"The data's licence is {first['licence']}" if licensed else "No licence of the data was found"
        )
        found = f"From {documents}, the draft fills {first['fields_filled']} of {first['fields']} fields. {licence}."
    else:
        found = f"From {documents}, {drafts.height:,} cards were drafted, {licensed:,} of them with the data's terms."
    more = "" if part.settings.model else " With a language model, the draft also reads free text."
    return [
        found,
        f'"Not found" does not mean "not reported": only a person who has looked can say that.{more}',
    ]
