"""`evenhand.run`: every part of a study, in one result."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import evenhand
from evenhand.core.errors import InputError
from evenhand.core.part import Provenance
from evenhand.files.tabular import DerivedFrame
from evenhand.inputs.scores import reading_once
from evenhand.results.recording import verb
from evenhand.results.result import DEFAULT_TITLE, Result
from evenhand.study.read.study_file import SHARED_FIELDS, Study, read_study
from evenhand.study.result import Report
from evenhand.study.steps import located, step_arguments

_STEPS = ("score", "extract", "rank", "subgroups", "audit", "survey")
_REPORT_ORDER = ("rank", "subgroups", "audit", "score", "extract", "survey")


@verb
def run(
    study: str | os.PathLike[str], *, cache: str | os.PathLike[str] | None = None, allow_remote: bool = False
) -> Report:
    """Run each part for which a study file has input.

    Scores that `score` makes, and attributes that `score` and `extract` find, feed the later parts.
    `cache` is a folder in which those two keep their work, so that a second run resumes.
    `allow_remote` lets `extract` send reports to an endpoint on another machine.
    """
    path = Path(study)
    plan = read_study(path)
    sections = _sections(plan, path)
    # The steps add their tables to these lists, after every section has been checked.
    scores, own_cases = located(plan.scores, path), located(plan.cases, path)
    cases = list(own_cases)
    shared = plan.model_dump(include=SHARED_FIELDS, exclude_none=True) | {"scores": scores, "rng": plan.seed}
    if plan.truth:
        shared["truth"] = located(plan.truth, path)
    supplied: dict[str, dict[str, Any]] = {
        "score": {"cache": cache} if cache else {},
        "extract": {"allow_remote": allow_remote} | ({"cache": cache} if cache else {}),
        "rank": shared | ({"cases": cases} if plan.cases or "extract" in sections else {}),
        "subgroups": shared | {"cases": cases},
        "audit": ({"cards": located(plan.card, path)} if plan.card else {})
        | ({"cases": own_cases} if own_cases else {}),
        "survey": {},
    }
    calls = {
        name: step_arguments(_verb(name), section, supplied[name], path) for name, section in sections.items()
    }

    hides = bool(calls.get("subgroups", {}).get("hide_below"))
    notes = []
    if hides and "cases" not in sections.get("audit", {"cases": None}) and calls["audit"].pop("cases", None):
        notes.append(
            "Small cells are hidden, so the audit did not count the cases table, which would show them."
        )
    if hides and {"score", "extract"} & calls.keys():
        notes.append(
            "Small cells are hidden, but scoring and extraction describe single cases. "
            "To publish, run a study that names their scores.csv and cases.csv as inputs."
        )

    results = {}
    with reading_once():
        for name, arguments in calls.items():
            if name == "subgroups" and not arguments["cases"]:
                if plan.subgroups is None:
                    continue
                raise InputError(f'{path}: "subgroups" needs attributes. Name their table under "cases".')
            results[name] = _verb(name)(**arguments)
            if name in ("score", "extract"):
                made = results[name].tables
                if "scores" in made:
                    scores.append(DerivedFrame(made["scores"], "scores.csv"))
                if "cases" in made and made["cases"].width > 1:
                    cases.append(DerivedFrame(made["cases"], f"cases.csv (from {name})"))
    parts = [part for name in _REPORT_ORDER if name in results for part in results[name]._parts]
    parts[0] = replace(parts[0], notes=(*notes, *parts[0].notes))
    return Report(parts, Provenance(seed=plan.seed), plan.title or DEFAULT_TITLE)


def _sections(plan: Study, path: Path) -> dict[str, dict[str, Any]]:
    has_scores = bool(plan.scores or plan.score)
    implied = {"rank": has_scores, "subgroups": has_scores, "audit": bool(plan.card)}
    sections = {}
    for name in _STEPS:
        section = getattr(plan, name)
        if isinstance(section, dict) or (section is None and implied.get(name)):
            sections[name] = section or {}
        if (
            name in ("rank", "subgroups")
            and name in sections
            and not (has_scores or "scores" in sections[name])
        ):
            raise InputError(f'{path}: "{name}" needs scores. Name their file or folder under "scores".')
    if not sections or (
        sections.keys() == {"subgroups"} and plan.subgroups is None and not (plan.cases or plan.extract)
    ):
        raise InputError(
            f'{path} names nothing to analyse. Add "scores", "card", "score", "extract" or "survey".'
        )
    return sections


def _verb(name: str) -> Callable[..., Result]:
    """Imported only when used: scoring alone takes a second to load."""
    function: Callable[..., Result] = getattr(evenhand, name)
    return function
