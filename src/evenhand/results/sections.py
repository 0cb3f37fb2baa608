"""One module or package for each kind of part, each with `build(part) -> Section`."""

from importlib import import_module

from evenhand.core.errors import InputError
from evenhand.core.part import Part
from evenhand.pages.blocks import Section

KINDS = {
    "ranking": "ranking.report",
    "planning": "ranking.report.planning",
    "subgroups": "subgrouping.report",
    "audit": "auditing.report",
    "survey": "surveying.report",
    "scoring": "scoring.report",
    "extraction": "extraction.report",
    "verification": "study.report.verification",
}


def build_section(part: Part) -> Section:
    if part.kind not in KINDS:
        raise InputError(f'This evenhand cannot draw a part of the kind "{part.kind}". Upgrade it.')
    section: Section = import_module(f"evenhand.{KINDS[part.kind]}").build(part)
    return section
