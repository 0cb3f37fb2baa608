"""The verb `extract`."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from evenhand.core.errors import InputError, check_choice
from evenhand.core.words import counted, quoted
from evenhand.extraction.assembly import Dossier, extraction_part
from evenhand.extraction.attributes import BUILT_IN, Attribute, AttributeFile
from evenhand.extraction.claims import Claim
from evenhand.extraction.fields import FieldReader
from evenhand.extraction.merging import precedence
from evenhand.extraction.model_reading import Replies, ask_model
from evenhand.extraction.read.judgements import read_labels, read_review, review_notes
from evenhand.extraction.read.records import Record
from evenhand.extraction.read.sources import read_sources
from evenhand.extraction.rule_reading import read_all_by_rules
from evenhand.extraction.support import checked_claims
from evenhand.files.documents import read_document, validated
from evenhand.files.tabular import TableLike
from evenhand.language.model_server import ModelServer, chat_address
from evenhand.language.reply_cache import ReplyCache
from evenhand.results.recording import verb
from evenhand.results.result import Result


@verb
def extract(
    reports: TableLike | Sequence[TableLike],
    *,
    endpoint: str | None = None,
    model: str | None = None,
    allow_remote: bool = False,
    prefer: Literal["rules", "model"] = "rules",
    attributes: str | os.PathLike[str] | None = None,
    review: TableLike | Sequence[TableLike] = (),
    labels: TableLike | None = None,
    columns: Mapping[str, str] | None = None,
    workers: int = 4,
    timeout: float = 300,
    context: int = 4096,
    cache: str | os.PathLike[str] | None = None,
) -> Result:
    """Read case attributes from reports and image headers, each with its evidence.

    `reports` names tables, JSON Lines or FHIR files, and folders of text, DICOM or NIfTI files. Rules read
    the text; so does `model`, if an OpenAI-compatible `endpoint` is named. `attributes` is a YAML file of
    further attributes, `review` the corrected review sheets, and `labels` a table of true values.
    `columns` names the "case" and "text" columns. Replies are kept in the folder `cache`.

    The result has the tables `cases`, `evidence`, `review` and `coverage`, and with labels `accuracy`.
    """
    check_choice("preference", prefer, ("rules", "model"))
    for role in columns or ():
        check_choice("column role", role, ("case", "text"))
    if bool(endpoint) != bool(model) or (prefer == "model" and not model):
        raise InputError("To use a language model, give both --endpoint URL and --model NAME.")
    for name, value, most in (
        ("workers", workers, 256),
        ("timeout", timeout, 86_400),
        ("context", context, 10**7),
    ):
        if not 0 < value <= most:
            raise InputError(f"--{name} is {value}. Give a number above 0 and up to {most:,}.")
    address = chat_address(endpoint, allow_remote=allow_remote) if endpoint else None

    custom = _custom_attributes(Path(attributes)) if attributes else []
    wanted = [*BUILT_IN, *custom]
    others = [Path(one) for one in (labels, *_each(review)) if isinstance(one, str | os.PathLike)]
    found = read_sources(_each(reports), columns or {}, wanted, other_inputs=others)
    # Sorted, so that the order of rows and files changes nothing.
    records = sorted(
        found.records, key=lambda record: (record.case, record.text, sorted(record.fields.items()))
    )
    dossiers = {record.case: Dossier() for record in records}
    notes = [*found.notes, *_repeats(records)]
    sheets = [read_review(sheet, wanted, dossiers) for sheet in _each(review)]
    for sheet in sheets:
        for (case, _), claim in sheet.corrections.items():
            dossiers[case].readings.append([claim])
    truth, own = read_labels(labels, wanted, dossiers) if labels is not None else (None, [])
    notes += own

    texts = list(dict.fromkeys(record.text for record in records if record.text))
    replies: dict[str, Replies] = {}
    if address and model:
        with closing(ModelServer(address, model, timeout=timeout)) as server:
            store = ReplyCache(Path(cache) if cache else None)
            replies = ask_model(texts, wanted, server, store, workers=workers, context=context)
        notes += _model_notes(replies)
    elif custom and texts:
        notes.append(
            f"With no language model, {quoted(one.name for one in custom)} can be found only where a "
            f"report uses that name."
        )
    _file_claims(records, dossiers, wanted, read_all_by_rules(texts, custom), replies)

    order = precedence(prefer)
    # A sheet that was corrected in place is the user's now, so the next one gets a new name.
    part = extraction_part(
        dossiers, wanted, order, labels=truth, sheet=f"review_{len(sheets) + 1}" if sheets else "review"
    )
    notes += [note for sheet in sheets for note in review_notes(sheet, part.exports["cases"])]
    settings = {"model": model, "precedence": list(order), "attributes": [one.name for one in wanted]}
    facts = {**part.facts, "reports": len({(record.case, record.text) for record in records if record.text})}
    return Result(
        [replace(part, settings=settings, facts=facts, notes=tuple(notes))], title="Case attributes"
    )


def _each(tables: TableLike | Sequence[TableLike]) -> list[Any]:
    return list(tables) if isinstance(tables, list | tuple) else [tables]


def _custom_attributes(path: Path) -> list[Attribute]:
    document = read_document(path)
    if isinstance(document, list):
        document = {"attributes": document}
    return validated(AttributeFile, document, str(path)).attributes


def _file_claims(
    records: Sequence[Record],
    dossiers: Mapping[str, Dossier],
    wanted: Sequence[Attribute],
    by_rules: Mapping[str, list[Claim]],
    by_model: Mapping[str, Replies],
) -> None:
    """Put what each source says into the dossier of its case."""
    fields = FieldReader(wanted)
    for record in records:
        if record.fields:
            dossiers[record.case].readings.append(fields.claims(record.fields, record.method))
    for case, text in dict.fromkeys((record.case, record.text) for record in records if record.text):
        dossier = dossiers[case]
        dossier.readings.append(by_rules[text])
        if replies := by_model.get(text):
            dossier.asked = True
            dossier.unanswered |= bool(replies.fault)
            for answer in replies.answers:
                accepted, rejected = checked_claims(text, answer, wanted)
                dossier.readings.append(accepted)
                dossier.rejected += rejected


def _repeats(records: Sequence[Record]) -> list[str]:
    rows = Counter(record.case for record in records if record.text)
    if repeated := [case for case, count in rows.items() if count > 1]:
        return [
            f"{counted(len(repeated), 'case has', 'cases have')} several reports "
            f"({quoted(repeated, most=3)}). All were "
            "read: the largest tumour stands for the case, and values that conflict are listed for review."
        ]
    return []


def _model_notes(replies: Mapping[str, Replies]) -> list[str]:
    notes = []
    if split := sum(len(own.answers) > 1 for own in replies.values()):
        notes.append(f"The model read {counted(split, 'long report')} in pieces.")
    for fault, count in sorted(Counter(own.fault for own in replies.values() if own.fault).items()):
        notes.append(
            f"Only the rules read {counted(count, 'report')}, for which the server gave {fault}. A rerun asks again."
        )
    return notes
