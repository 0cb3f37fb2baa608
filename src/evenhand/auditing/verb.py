"""Is the benchmark fair: representative, reusable and documented?"""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from evenhand.auditing.assessment import Assessment, assess, audit_part, view_cohort
from evenhand.auditing.card import Card
from evenhand.auditing.cohort import CaseGroups
from evenhand.auditing.licence_names import identify
from evenhand.auditing.policy import known_level
from evenhand.auditing.read.cards import CardLike, parse_card, read_card, read_dossiers
from evenhand.auditing.read.policies import DocumentLike, read_policy, read_population
from evenhand.auditing.report.datasheet import datasheet
from evenhand.auditing.write.croissant import croissant_bytes
from evenhand.core.errors import InputError
from evenhand.files.tabular import TableLike
from evenhand.inputs.cases import read_cases
from evenhand.results.recording import verb
from evenhand.results.result import Result


@verb
def audit(
    cards: CardLike | Sequence[CardLike],
    *,
    cases: TableLike | Sequence[TableLike] | None = None,
    policy: DocumentLike | None = None,
    population: DocumentLike | None = None,
    merge_with: Sequence[str | Path] = (),
    fail_on: str | None = None,
) -> Result:
    """Check each card's licence, access, documentation and representativeness.

    Args:
        cards: Cards as files, folders or dictionaries. A Croissant, Hugging Face, Zenodo, DataCite or BIDS
            file can stand in for one.
        cases: One row per case, to hold the card against.
        policy: A venue's allowed licences and required items.
        population: Shares of age, sex or other groups, to compare the cases with.
        merge_with: Licence names or cards of other data, to ask whether the two may be merged.
        fail_on: The least level that fails the gate: "note", "warning" or "error", or the category
            "uncertain", "pseudo-open" or "non-compliant". The verdict is `summary["passed"]`.
    """
    venue = None if policy is None else read_policy(policy)
    level = known_level(fail_on) if fail_on is not None else venue.fail_on if venue else None
    if population is not None and cases is None:
        raise InputError("A population is compared with the cases table. Name that table too, with --cases.")
    settings = [Path(given) for given in (policy, population) if isinstance(given, str | os.PathLike)]
    dossiers, notes = read_dossiers(cards, skip=settings)
    others = [
        _other_data(name) for name in ([merge_with] if isinstance(merge_with, str | Path) else merge_with)
    ]
    view = None
    if cases is not None:
        view = view_cohort(
            CaseGroups(read_cases(cases)), None if population is None else read_population(population)
        )
    assessments = [assess(dossier, view, venue, others) for dossier in dossiers]
    part = audit_part(assessments, view, venue, level)
    return Result(
        [replace(part, notes=(*notes, *part.notes), files=dict(_files(assessments)))], title="Benchmark audit"
    )


def gate_failed(result: Result) -> bool:
    gates = [part.facts["gate"] for part in result._parts if part.kind == "audit"]
    return any(gate and not gate["passed"] for gate in gates)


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
        slug = re.sub(r"[^a-z0-9]+", "-", assessment.dossier.card.name.lower())[:40].strip("-")
        folder = f"cards/{number}-{slug or 'card'}/" if len(assessments) > 1 else ""
        yield f"{folder}croissant.json", croissant_bytes(assessment.dossier)
        yield f"{folder}datasheet.md", datasheet(assessment).encode(errors="replace")
