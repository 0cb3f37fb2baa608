"""Is the benchmark fair: representative, reusable and documented?"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, cast, get_args

from evenhand.auditing.assessment import (
    Assessment,
    AuditFacts,
    analyse_cohort,
    assess,
    audit_part,
    card_folders,
    slug,
)
from evenhand.auditing.card import Card
from evenhand.auditing.cohort import CaseGroups
from evenhand.auditing.drafts import DraftedCard, DraftPart, draft_part
from evenhand.auditing.licence_names import identify
from evenhand.auditing.policy import Policy, known_level
from evenhand.auditing.read.cards import DocumentLike, parse_card, read_card, read_model
from evenhand.auditing.read.challenges import Grouping, draft_documents
from evenhand.auditing.read.rounds import nothing_read, read_round
from evenhand.auditing.report.datasheet import datasheet
from evenhand.auditing.report.fixes import fixes_page, unreadable_page
from evenhand.auditing.representation import Population
from evenhand.auditing.result import Audit, Draft
from evenhand.auditing.write.card_template import draft_text
from evenhand.auditing.write.croissant import croissant_bytes, date_published
from evenhand.core.errors import InputError, check_choice
from evenhand.core.options import option
from evenhand.core.part import Part
from evenhand.core.words import counted
from evenhand.files.tabular import TableLike
from evenhand.inputs.cases import read_cases
from evenhand.language.access import model_access
from evenhand.language.reader import Reader
from evenhand.pages.blocks import distinct
from evenhand.results.recording import verb
from evenhand.results.result import Result


@verb
def audit(
    cards: DocumentLike | Draft | Sequence[DocumentLike | Draft],
    *,
    cases: TableLike | Sequence[TableLike] | None = None,
    policy: DocumentLike | None = None,
    population: DocumentLike | None = None,
    merge_with: Sequence[str | Path] = (),
    fail_on: str | None = None,
    group: Literal["auto", "one", "each"] = "auto",
) -> Audit:
    """Is the benchmark fair? Check a card's licence, access, documentation and data.

    Args:
        cards: Cards, or folders of them; "evenhand init" writes one. A Croissant, Hugging Face, Zenodo,
            DataCite, BIDS or AWS registry file can stand in for a card, and so can a dictionary, or the
            result of `draft`, in Python.
            Documents, or folders of them, are first drafted into cards, as by "evenhand draft" with no model.
        cases: A table with one row per case, to check the card against.
        policy: A venue's allowed licences and required items, as in a YAML file.
        population: The shares of age, sex or other groups, as in a YAML file, to compare the cases with.
        merge_with: The licence or the card of other data, to ask whether the two may be merged.
        fail_on: A card fails the gate, and the command exits with 1, on a finding of this level or worse:
            note, warning or error. The categories uncertain, pseudo-open and non-compliant are steps from
            warning to error.
        group: Whether the documents describe one challenge, or each file or folder among them its own, as in a
            folder of proposals. By default that is told from the files.

    Returns:
        An `Audit`, with the `findings` and a `summary` of each card, whose column `passed` is the gate's verdict.

    Examples:
        >>> card = {"name": "Liver", "licences": "CC BY 4.0", "access": {"registration": True}}
        >>> result = evenhand.audit(card, fail_on="warning")
        >>> "registration-open" in result.findings["rule"], result.summary["passed"].item()
        (True, False)
    """
    check_choice("grouping", group, get_args(Grouping))
    venue = None if policy is None else read_model(Policy, policy, "the policy")
    level = known_level(fail_on) if fail_on is not None else venue.fail_on if venue else None
    if population is not None and cases is None:
        raise InputError(
            f"A population is compared with the cases table. Name that table too, with {option('cases')}."
        )
    settings = [Path(given) for given in (policy, population) if isinstance(given, str | os.PathLike)]
    given = read_round(cast("DocumentLike | Sequence[DocumentLike]", cards), group, skip=settings)
    others = [
        _other_data(name) for name in ([merge_with] if isinstance(merge_with, str | Path) else merge_with)
    ]
    analysis = None
    if cases is not None:
        cohort = CaseGroups(read_cases(cases))
        reference = None if population is None else read_model(Population, population, "the population")
        analysis = analyse_cohort(cohort, reference)
    assessments = [assess(loaded, analysis, venue, others) for loaded in given.cards]
    part = audit_part(assessments, analysis, venue, level, given.faults)
    folders = card_folders([loaded.card.name for loaded in given.cards])
    notes = [*given.notes, *given.faults.values(), *part.notes]
    if undated := sum(not date_published(loaded.card) for loaded in given.cards):
        notes.append(
            f'Croissant requires "datePublished", and for {counted(undated, "card")} no date is known. '
            'Fill in "data.release_date".'
        )
    parts: list[Part] = [
        replace(part, notes=tuple(notes), files=dict(_files(assessments, folders, given.faults)))
    ]
    if drafted := {
        f"{folder}card.yaml": one for folder, one in zip(folders, given.drafts, strict=True) if one
    }:
        parts.append(_with_cards(drafted, {}, given.documents, None))
    return Audit(parts, title="Benchmark audit")


@verb
def draft(
    documents: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    *,
    group: Literal["auto", "one", "each"] = "auto",
    endpoint: str | None = None,
    model: str | None = None,
    allow_remote: bool = False,
    workers: int = 4,
    timeout: float = 300,
    context: int = 4096,
    reply_tokens: int | None = None,
    request_fields: Mapping[str, Any] | None = None,
    cache: str | os.PathLike[str] | None = None,
) -> Draft:
    """Draft a card from a challenge's own documents, with a quotation for each value.

    Args:
        documents: A repository's folder, a README, a LICENSE, saved web pages, PDF or Word files, or archives'
            records. A folder of challenges gives a card for each.
        group: Whether the documents describe one challenge, or each file or folder among them its own. By
            default that is told from the files.
        endpoint: An OpenAI-compatible server, such as `http://127.0.0.1:8080/v1`, whose model reads the free
            text. A key is read from `EVENHAND_API_KEY`.
        model: The model's name on that server.
        allow_remote: Let the documents go to an endpoint that is not on this machine.
        workers: How many requests to send to the model at once.
        timeout: Seconds to wait for one reply.
        context: The tokens that the server allows for one request. Longer documents are split.
        reply_tokens: The most tokens that one reply may take. Raise it for a model that reasons first.
        request_fields: Further fields of each request, such as `reasoning_effort=low`. A value may be JSON,
            and `null` takes a field out. They are stored with the result.
        cache: A folder for the model's replies, so that a stopped run resumes.

    Returns:
        A `Draft`, with the quotations in `evidence`. Its `save` writes `card.yaml`.

    Examples:
        >>> from pathlib import Path
        >>> _ = Path("README.md").write_text("The code is under the MIT License, and the data under CC BY 4.0.")
        >>> evenhand.draft("README.md").drafts["licence"].item()
        'CC-BY-4.0'
    """
    check_choice("grouping", group, get_args(Grouping))
    access = model_access(
        endpoint,
        model,
        allow_remote=allow_remote,
        workers=workers,
        timeout=timeout,
        context=context,
        reply_tokens=reply_tokens,
        request_fields=request_fields,
        cache=None if cache is None else Path(cache),
    )
    paths = list(map(Path, [documents] if isinstance(documents, str | os.PathLike) else documents))
    with Reader(access) if access else nullcontext() as reader:
        drafting = draft_documents(paths, group, reader, model)
    if not drafting.drafts:
        raise nothing_read(
            drafting.faults,
            "Found no document. Name PDF, Word, HTML, Markdown or text files, or folders of them.",
        )
    names = distinct(slug(one.document["name"]) for one in drafting.drafts)
    files = [f"cards/{name}/card.yaml" for name in names] if len(names) > 1 else ["card.yaml"]
    part = _with_cards(
        dict(zip(files, drafting.drafts, strict=True)), drafting.faults, drafting.documents, model
    )
    notes = (*drafting.faults.values(), *(reader.notes if reader else ()))
    return Draft([replace(part, notes=notes)], title="Draft of a card")


def _with_cards(
    drafts: Mapping[str, DraftedCard], faults: Mapping[str, str], documents: int, model: str | None
) -> DraftPart:
    files = {path: draft_text(one.document).encode(errors="replace") for path, one in drafts.items()}
    return replace(draft_part(drafts, faults, documents, model), files=files)


def gate_failed(result: Result) -> bool:
    gates = [part.facts.gate for part in result._parts if isinstance(part.facts, AuditFacts)]
    return any(gate and not gate.passed for gate in gates)


def _other_data(name: str | Path) -> Card:
    if isinstance(name, Path) and not name.is_file():  # a study file turns every entry into a path
        name = name.name
    if isinstance(name, str) and identify(name):
        return parse_card(
            {"name": f"data under {name}", "licences": name, "access": {"agreement": False}}, name
        )
    if not os.path.isfile(name):  # noqa: PTH113 (Path raises on a name too long for a file)
        raise InputError(
            f'Cannot merge with "{name}": it is neither a known licence nor a card. Give an SPDX id or a path.'
        )
    return read_card(Path(name))


def _files(
    assessments: Sequence[Assessment], folders: Sequence[str], faults: Mapping[str, str]
) -> Iterator[tuple[str, bytes]]:
    for folder, assessment in zip(folders, assessments, strict=True):
        yield f"{folder}croissant.json", croissant_bytes(assessment.loaded)
        yield f"{folder}datasheet.md", datasheet(assessment).encode(errors="replace")
        yield f"{folder}fixes.html", fixes_page(assessment)
    for name, file in zip(distinct(slug(Path(file).stem) for file in faults), faults, strict=True):
        problem = faults[file].replace(str(Path(file)), Path(file).name)
        yield f"cards/unread-{name}/fixes.html", unreadable_page(Path(file).name, problem)
