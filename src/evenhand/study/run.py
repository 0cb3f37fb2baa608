"""`evenhand.run`: every part of a study, in one result."""

import os
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

import evenhand
from evenhand.core.errors import InputError
from evenhand.core.part import Provenance
from evenhand.inputs.cases import NoAttributes
from evenhand.inputs.scores import reading_once
from evenhand.metrics.loading import named_by
from evenhand.protocols.protocol import find_protocol, shared_with
from evenhand.results.arguments import located, step_arguments
from evenhand.results.recording import verb
from evenhand.results.result import DEFAULT_TITLE, Result
from evenhand.study.read.study_file import Study, read_study
from evenhand.study.result import Report

_STEPS = ("score", "extract", "rank", "subgroups", "audit", "survey")
_REPORT_ORDER = ("rank", "subgroups", "audit", "score", "extract", "survey")


@verb
def run(
    study: str | os.PathLike[str],
    *,
    cache: str | os.PathLike[str] | None = None,
    allow_remote: bool = False,
    allow_code: bool = False,
) -> Report:
    """Run every part of a study file, into one report.

    Scores that `score` makes, and attributes that `score` and `extract` find, feed the later parts.

    Args:
        study: A YAML file that names the inputs. `evenhand init` writes one.
        cache: A folder in which scoring and extraction keep their work, so that a second run resumes.
        allow_remote: Let the study send reports to a language model on another machine.
        allow_code: Run the Python files that the study names as metrics.

    Returns:
        A `Report`, with the tables of all parts.

    Examples:
        >>> from pathlib import Path
        >>> _ = Path("dice.csv").write_text("case,A,B\\n1,0.9,0.7\\n2,0.8,0.6\\n")
        >>> _ = Path("study.yaml").write_text("scores: dice.csv\\nrank: {scheme: mean}\\n")
        >>> evenhand.run("study.yaml").leaderboard["team"].to_list()
        ['A', 'B']
    """
    path = Path(study)
    contents, shared = read_study(path)
    sections = _sections(contents, path)
    # The steps add their tables to these lists, after every section has been checked.
    scores, named_cases = located(contents.scores, path), located(contents.cases, path)
    cases = list(named_cases)
    shared |= {"scores": scores, "rng": contents.seed}
    supplied: dict[str, dict[str, Any]] = {
        "score": {"cache": cache} if cache else {},
        "extract": {"allow_remote": allow_remote} | ({"cache": cache} if cache else {}),
        "rank": shared | ({"cases": cases} if contents.cases or "extract" in sections else {}),
        "subgroups": shared | {"cases": cases},
        "audit": ({"cards": located(contents.card, path)} if contents.card else {})
        | ({"cases": named_cases} if named_cases else {}),
        "survey": {},
    }
    calls = {
        name: step_arguments(_verb(name), section, supplied[name], path) for name, section in sections.items()
    }

    named = located(contents.protocol, path)
    protocol = find_protocol(named) if named else None
    if "rank" in calls:
        calls["rank"] |= {"allow_code": allow_code} | ({"protocol": named} if protocol else {})
    if protocol and "subgroups" in calls:
        ranking = protocol.arguments(evenhand.rank, with_scoring="score" not in calls)
        calls["subgroups"] = shared_with(evenhand.subgroups, ranking) | calls["subgroups"]

    hides = bool(calls.get("subgroups", {}).get("hide_below"))
    notes = []
    if hides and "cases" not in sections.get("audit", {"cases": None}) and calls["audit"].pop("cases", None):
        notes.append(
            "Small cells are hidden, so the audit did not count the cases table, which would show them."
        )

    results: dict[str, Result] = {}
    with reading_once(), named_by(path, path.parent, allow_code=allow_code):
        for name, arguments in calls.items():
            if name == "subgroups" and not arguments["cases"]:
                if contents.subgroups is None:
                    continue
                arguments["cases"] = None  # the attributes stand beside the scores
            if arguments.get("scores") == [results.get("score")] and (
                protocol or "pooled" in results["score"].tables
            ):
                # Alone, a result of `score` can stand for its pooled metrics.
                arguments["scores"] = results["score"]
            following = (
                protocol.following(_verb(name), arguments, allow_code=allow_code)
                if protocol and name == "score"
                else nullcontext(arguments)
            )
            try:
                with following as arguments:
                    if name == "score":
                        from evenhand.scoring.verb import with_listed_cases  # slow to load

                        arguments = with_listed_cases(arguments, named_cases)
                    result = results[name] = _verb(name)(**arguments)
            except NoAttributes:
                raise InputError(
                    f'{path}: "subgroups" needs attributes. Name their table under "cases".'
                ) from None
            if name == "score":
                scores.append(result)
            if name in ("score", "extract") and result.tables.get("cases", pl.DataFrame()).width > 1:
                cases.append(result)
    parts = [part for name in _REPORT_ORDER if name in results for part in results[name]._parts]
    parts[0] = replace(parts[0], notes=(*notes, *parts[0].notes))
    return Report(parts, Provenance(seed=contents.seed), contents.title or DEFAULT_TITLE)


def _sections(contents: Study, path: Path) -> dict[str, dict[str, Any]]:
    has_scores = bool(contents.scores or contents.score)
    implied = {"rank": has_scores, "subgroups": has_scores, "audit": bool(contents.card)}
    sections = {}
    for name in _STEPS:
        section = getattr(contents, name)
        if isinstance(section, dict) or (section is None and implied.get(name)):
            sections[name] = section or {}
        if (
            name in ("rank", "subgroups")
            and name in sections
            and not (has_scores or "scores" in sections[name])
        ):
            raise InputError(f'{path}: "{name}" needs scores. Name their file or folder under "scores".')
    if not sections or (
        sections.keys() == {"subgroups"}
        and contents.subgroups is None
        and not (contents.cases or contents.extract)
    ):
        raise InputError(
            f'{path} names nothing to analyse. Add "scores", "card", "score", "extract" or "survey".'
        )
    return sections


def _verb(name: str) -> Callable[..., Result]:
    """Imported only when used: scoring alone takes a second to load."""
    function: Callable[..., Result] = getattr(evenhand, name)
    return function
