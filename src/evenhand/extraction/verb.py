"""The verb `extract`."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from evenhand.core.errors import InputError, check_choice
from evenhand.core.options import option
from evenhand.core.words import counted, quoted
from evenhand.extraction.assembly import CaseClaims, extraction_part
from evenhand.extraction.attributes import BUILT_IN, AttributeFile, AttributeSpec
from evenhand.extraction.claims import Claim
from evenhand.extraction.facts import ExtractionSettings
from evenhand.extraction.fields import FieldReader
from evenhand.extraction.merging import precedence
from evenhand.extraction.model_reading import ModelReading, read_by_model
from evenhand.extraction.read.judgements import read_labels, read_review, review_notes
from evenhand.extraction.read.records import CaseRecord
from evenhand.extraction.read.sources import read_sources
from evenhand.extraction.result import Extraction
from evenhand.extraction.rule_reading import read_all_by_rules
from evenhand.files.documents import read_document, validated
from evenhand.files.sources import each_source
from evenhand.files.tabular import TableLike
from evenhand.language.access import model_access
from evenhand.language.reader import Reader
from evenhand.results.recording import verb


@verb
def extract(
    reports: TableLike | Sequence[TableLike],
    *,
    endpoint: str | None = None,
    model: str | None = None,
    allow_remote: bool = False,
    prefer: Literal["rules", "model"] | None = None,
    attributes: str | os.PathLike[str] | None = None,
    review: TableLike | Sequence[TableLike] = (),
    labels: TableLike | None = None,
    columns: Mapping[str, str] | None = None,
    ignore: Sequence[str] = (),
    workers: int = 4,
    timeout: float = 300,
    context: int = 4096,
    reply_tokens: int | None = None,
    request_fields: Mapping[str, Any] | None = None,
    cache: str | os.PathLike[str] | None = None,
) -> Extraction:
    """Read case attributes from reports and image headers.

    Args:
        reports: Tables with the columns case and text, or files or folders of text, PDF, Word, HL7, JSON
            Lines, FHIR, DICOM or NIfTI.
        endpoint: An OpenAI-compatible server, such as `http://127.0.0.1:8080/v1`, whose model reads the
            reports; the rules are then a second opinion. A key is read from `EVENHAND_API_KEY`.
        model: The model's name on that server.
        allow_remote: Let the reports go to an endpoint that is not on this machine.
        prefer: Whose value is kept where the rules and the model disagree. By default the model's.
        attributes: A YAML file of your own attributes.
        review: The corrected review sheet of each earlier round.
        labels: A table of true values, to measure precision and recall.
        columns: Which column holds the ids (case) and which the reports (text).
        ignore: Leave out these columns.
        workers: How many requests to send to the model at once.
        timeout: Seconds to wait for one reply.
        context: The tokens that the server allows for one request. Longer reports are split.
        reply_tokens: The most tokens that one reply may take. Raise it for a model that reasons first.
        request_fields: Further fields of each request, such as `reasoning_effort=low`. A value may be JSON,
            and `null` takes a field out. They are stored with the result.
        cache: A folder for the model's replies, so that a stopped run resumes.

    Returns:
        An `Extraction`: the attributes in `cases`, the words behind each in `evidence`, and what a person
        should check in `review`.

    Example:
        >>> import polars as pl
        >>> reports = pl.DataFrame({"case": ["a"], "text": ["67-year-old woman. A 2 cm mass in the liver."]})
        >>> evenhand.extract(reports).cases.select("age", "sex", "tumour_organ").row(0)
        (67.0, 'female', 'liver')
    """
    prefer = prefer or ("model" if endpoint else "rules")
    check_choice("preference", prefer, ("rules", "model"))
    for role in columns or ():
        check_choice("column role", role, ("case", "text"))
    access = model_access(
        endpoint,
        model,
        allow_remote=allow_remote,
        workers=workers,
        timeout=timeout,
        context=context,
        reply_tokens=reply_tokens,
        request_fields=request_fields,
        cache=Path(cache, "replies") if cache else None,
    )
    if prefer == "model" and not access:
        both = f"{option('endpoint', 'URL')} and {option('model', 'NAME')}"
        raise InputError(f"To use a language model, give both {both}.")

    custom = _custom_attributes(Path(attributes)) if attributes else []
    wanted = [*BUILT_IN, *custom]
    others = [
        Path(source) for source in (labels, *each_source(review)) if isinstance(source, str | os.PathLike)
    ]
    found = read_sources(
        each_source(reports), columns or {}, wanted, ignore=each_source(ignore), other_inputs=others
    )
    # Sorted, so that the order of rows and files changes nothing.
    records = sorted(
        found.records, key=lambda record: (record.case, record.text, sorted(record.fields.items()))
    )
    claims_by_case = {record.case: CaseClaims() for record in records}
    notes = [*found.notes, *_repeats(records)]
    sheets = [read_review(sheet, wanted, claims_by_case) for sheet in each_source(review)]
    for sheet in sheets:
        for (case, _), claim in sheet.corrections.items():
            claims_by_case[case].readings.append([claim])
    truth, label_notes = read_labels(labels, wanted, claims_by_case) if labels is not None else (None, [])
    notes += label_notes

    texts = list(dict.fromkeys(record.text for record in records if record.text))
    by_rules = read_all_by_rules(texts, custom)
    by_model: dict[str, ModelReading] = {}
    if access:
        with Reader(access, noun="report") as reader:
            by_model = read_by_model(by_rules, wanted, reader, decides=prefer == "model")
        notes += reader.notes
    elif custom and texts:
        notes.append(
            f"With no language model, {quoted(attribute.name for attribute in custom)} can be found only where a "
            f"report uses that name."
        )
    _collect_claims(records, claims_by_case, wanted, by_rules, by_model)

    settings = ExtractionSettings(model, precedence(prefer), tuple(attribute.name for attribute in wanted))
    # A sheet that was corrected in place is the user's now, so the next one gets a new name.
    next_sheet = f"review_{len(sheets) + 1}" if sheets else "review"
    part = extraction_part(claims_by_case, wanted, settings, labels=truth, sheet=next_sheet)
    notes += [note for sheet in sheets for note in review_notes(sheet, part.exports["cases"])]
    return Extraction([replace(part, notes=tuple(notes))], title="Case attributes")


def _custom_attributes(path: Path) -> list[AttributeSpec]:
    document = read_document(path)
    if isinstance(document, list):
        document = {"attributes": document}
    return validated(AttributeFile, document, str(path)).attributes


def _collect_claims(
    records: Sequence[CaseRecord],
    claims_by_case: Mapping[str, CaseClaims],
    wanted: Sequence[AttributeSpec],
    by_rules: Mapping[str, list[Claim]],
    by_model: Mapping[str, ModelReading],
) -> None:
    """Add what each source says to the claims of its case."""
    fields = FieldReader(wanted)
    for record in records:
        if record.fields:
            claims_by_case[record.case].readings.append(fields.claims(record.fields, record.method))
    for case, text in dict.fromkeys((record.case, record.text) for record in records if record.text):
        gathered = claims_by_case[case]
        gathered.reports += 1
        gathered.readings.append(by_rules[text])
        if reading := by_model.get(text):
            gathered.asked = True
            gathered.unanswered |= reading.unanswered
            gathered.readings += reading.accepted
            gathered.rejected += reading.rejected


def _repeats(records: Sequence[CaseRecord]) -> list[str]:
    rows = Counter(record.case for record in records if record.text)
    if repeated := [case for case, count in rows.items() if count > 1]:
        return [
            f"{counted(len(repeated), 'case has', 'cases have')} several reports "
            f"({quoted(repeated, most=3)}). All were "
            "read: the largest tumour stands for the case, and values that conflict are listed for review."
        ]
    return []
