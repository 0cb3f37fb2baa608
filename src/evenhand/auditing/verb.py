"""Is the benchmark fair: representative, reusable and documented?"""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from evenhand.auditing.assessment import Assessment, AuditFacts, analyse_cohort, assess, audit_part
from evenhand.auditing.card import Card
from evenhand.auditing.cohort import CaseGroups
from evenhand.auditing.licence_names import identify
from evenhand.auditing.policy import Policy, known_level
from evenhand.auditing.read.cards import DocumentLike, load_cards, parse_card, read_card, read_model
from evenhand.auditing.report.datasheet import datasheet
from evenhand.auditing.representation import Population
from evenhand.auditing.result import Audit
from evenhand.auditing.write.croissant import croissant_bytes
from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.files.tabular import TableLike
from evenhand.inputs.cases import read_cases
from evenhand.results.recording import verb
from evenhand.results.result import Result


@verb
def audit(
    cards: DocumentLike | Sequence[DocumentLike],
    *,
    cases: TableLike | Sequence[TableLike] | None = None,
    policy: DocumentLike | None = None,
    population: DocumentLike | None = None,
    merge_with: Sequence[str | Path] = (),
    fail_on: str | None = None,
) -> Audit:
    """Is the benchmark fair? Check a card's licence, access, documentation and data.

    Args:
        cards: Cards, or folders of them; "evenhand init" writes one. A Croissant, Hugging Face, Zenodo,
            DataCite or BIDS file can stand in for a card, and so can a dictionary in Python.
        cases: A table with one row per case, to check the card against.
        policy: A venue's allowed licences and required items, as in a YAML file.
        population: The shares of age, sex or other groups, as in a YAML file, to compare the cases with.
        merge_with: The licence or the card of other data, to ask whether the two may be merged.
        fail_on: A card fails the gate, and the command exits with 1, on a finding of this level or worse:
            note, warning or error. The categories uncertain, pseudo-open and non-compliant are steps from
            warning to error.

    Returns:
        An `Audit`, with the `findings` and a `summary` of each card, whose column `passed` is the gate's verdict.

    Examples:
        >>> card = {"name": "Liver", "licences": "CC BY 4.0", "access": {"registration": True}}
        >>> result = evenhand.audit(card, fail_on="warning")
        >>> "registration-open" in result.findings["rule"], result.summary["passed"].item()
        (True, False)
    """
    venue = None if policy is None else read_model(Policy, policy, "the policy")
    level = known_level(fail_on) if fail_on is not None else venue.fail_on if venue else None
    if population is not None and cases is None:
        raise InputError(
            f"A population is compared with the cases table. Name that table too, with {option('cases')}."
        )
    settings = [Path(given) for given in (policy, population) if isinstance(given, str | os.PathLike)]
    loaded_cards, notes = load_cards(cards, skip=settings)
    others = [
        _other_data(name) for name in ([merge_with] if isinstance(merge_with, str | Path) else merge_with)
    ]
    analysis = None
    if cases is not None:
        cohort = CaseGroups(read_cases(cases))
        reference = None if population is None else read_model(Population, population, "the population")
        analysis = analyse_cohort(cohort, reference)
    assessments = [assess(loaded, analysis, venue, others) for loaded in loaded_cards]
    part = audit_part(assessments, analysis, venue, level)
    part = replace(part, notes=(*notes, *part.notes), files=dict(_files(assessments)))
    return Audit([part], title="Benchmark audit")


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


def _files(assessments: Sequence[Assessment]) -> Iterator[tuple[str, bytes]]:
    for number, assessment in enumerate(assessments, 1):
        slug = re.sub(r"[^a-z0-9]+", "-", assessment.loaded.card.name.lower())[:40].strip("-")
        folder = f"cards/{number}-{slug or 'card'}/" if len(assessments) > 1 else ""
        yield f"{folder}croissant.json", croissant_bytes(assessment.loaded)
        yield f"{folder}datasheet.md", datasheet(assessment).encode(errors="replace")
