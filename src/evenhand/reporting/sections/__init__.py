"""One module or package for each kind of part, each with `build(part) -> Section`."""

from importlib import import_module

from evenhand.errors import InputError
from evenhand.reporting.blocks import Section
from evenhand.tables.part import Part

KINDS = ("ranking", "planning", "subgroups", "audit", "survey", "scoring", "extraction", "verification")


def build_section(part: Part) -> Section:
    if part.kind not in KINDS:
        raise InputError(f'This evenhand cannot draw a part of the kind "{part.kind}". Upgrade it.')
    section: Section = import_module(f"{__name__}.{part.kind}").build(part)
    return section
