"""A result that holds no patient, built from the list in `public.yaml` of what may go in."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

from evenhand.core.errors import InputError
from evenhand.core.part import Part
from evenhand.core.words import listed
from evenhand.files.documents import parse_yaml

FEWEST_PATIENTS = 11  # where no subgroups set the number


@cache
def _allowed() -> dict[str, Any]:
    path = Path(__file__).with_name("public.yaml")
    return dict(parse_yaml(path.read_text("utf-8"), path.name))


def public_parts(parts: Sequence[Part], remarks: list[str]) -> list[Part]:
    """The parts are as `result.json` holds them. The organiser is told in `remarks` what stayed behind."""
    kinds = _allowed()["kinds"]
    subgroups = [part for part in parts if part.kind == "subgroups"]
    lone_validation = [part.kind for part in parts] == ["validation"]
    if (lone_validation and not _may_go(parts[0])) or not all(
        _may_go(part) and part.facts.get("counts_patients") for part in subgroups
    ):
        raise InputError(
            "These subgroups may show single patients. Compute them again with "
            f"`evenhand subgroups --hide-below {FEWEST_PATIENTS}` (in Python, hide_below={FEWEST_PATIENTS}), "
            "and publish that result."
        )
    least = max((part.settings["hide_below"] for part in subgroups), default=FEWEST_PATIENTS)
    public = [_public(part, kinds[part.kind], least) for part in parts if _may_go(part)]
    if not public:
        raise InputError(f"Only {listed(kinds)} can be published this way, and this result has none of them.")
    if others := [part.kind for part in parts if not _may_go(part)]:
        remarks.append(f"Left out of the public copy: {listed(dict.fromkeys(others))}.")
    return public


def _may_go(part: Part) -> bool:
    """A validation that hides nothing also comes with a ranking at chosen thresholds, which can go without it."""
    if part.kind in ("subgroups", "validation"):
        return bool(part.settings["hide_below"] > 1)
    return part.kind in _allowed()["kinds"]


def _public(part: Part, allowed: dict[str, list[str]], least: int) -> Part:
    tables, plotted = (
        {
            name: _columns(table, allowed.get("texts", []))
            for name, table in frames.items()
            if name in allowed.get(side, ())
        }
        for side, frames in (("tables", part.tables), ("plotted", part.plotted))
    )
    settings = {
        name: value for name, value in part.settings.items() if name not in allowed.get("without", ())
    }
    public = Part(
        part.kind, settings, part.facts, tables, plotted, doubts=part.doubts, warnings=part.warnings
    )
    if "curves" in tables and part.kind == "validation":  # a group's points could be set against those of all
        return replace(public, tables=tables | {"curves": tables["curves"].filter(attribute="")})
    return _ranking(public, least) if part.kind == "ranking" else public


def _columns(table: pl.DataFrame, further: list[str]) -> pl.DataFrame:
    """A column of text that is not on the list is emptied."""
    texts = [*_allowed()["texts"], *further]
    return table.with_columns(
        pl.lit(None, pl.String).alias(column.name)
        for column in table
        if not (column.dtype.is_numeric() or column.dtype == pl.Boolean or column.name in texts)
    )


def _ranking(part: Part, least: int) -> Part:
    if (fewest := min(task["units"] for task in part.facts["tasks"])) < least:
        raise InputError(f"A ranking rests on only {fewest:,} cases or clusters. A public one needs {least}.")
    tables = dict(part.tables)
    if "median" in tables["team_metrics"].columns:  # which is one case's own score
        tables["team_metrics"] = (
            tables["team_metrics"]
            .filter(pl.col("n") >= least)
            .with_columns(pl.col("median").round_sig_figs(2))
        )
    # Means that weigh the cases in other ways could be subtracted from the leaderboard's.
    tables["schemes"] = tables["schemes"].with_columns(score=pl.lit(None, pl.Float64))
    return replace(part, tables=tables)
