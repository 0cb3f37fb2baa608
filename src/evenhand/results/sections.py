"""The module that draws each kind of part, by `build(part) -> Section`. It is loaded only when needed."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from typing import Any, get_args

from evenhand.core.errors import InputError
from evenhand.core.part import Part
from evenhand.pages.blocks import Section

KINDS = {
    "ranking": "ranking.report",
    "planning": "ranking.report.planning",
    "protocol": "ranking.report.protocol",
    "subgroups": "subgrouping.report",
    "validation": "validating.report",
    "sizing": "validating.report.sizing",
    "audit": "auditing.report",
    "draft": "auditing.report.draft",
    "survey": "surveying.report",
    "scoring": "scoring.report",
    "extraction": "extraction.report",
    "submission": "study.report.submission",
    "verification": "study.report.verification",
}


def build_section(part: Part) -> Section:
    """A stored part holds plain JSON, which is first checked against the types that `build` declares."""
    if part.kind not in KINDS:
        raise InputError(f'This evenhand cannot draw a part of the kind "{part.kind}". Upgrade it.')
    build: Callable[[Part], Section] = import_module(f"evenhand.{KINDS[part.kind]}").build
    types = zip(("settings", "facts"), get_args(build.__annotations__["part"]), strict=False)
    typed: dict[str, Any] = {name: _typed(getattr(part, name), kind) for name, kind in types}
    section = build(replace(part, **typed))
    return replace(section, answers=[*part.doubts, *section.answers, *part.warnings])


def _typed(value: Any, kind: type) -> Any:
    if isinstance(value, kind):
        return value
    from pydantic import TypeAdapter

    return TypeAdapter(kind).validate_python(value)
