"""The files of a run, each with what it holds. A section describes its own, in `Section.files`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from evenhand.core.part import Part
from evenhand.pages.blocks import Section

_WHOLE_RUN = "The whole run"
_OF_ANY_RUN = {
    "report.html": "This page.",
    "result.json": "All that this page is drawn from, and how it was made.",
    "reading.csv": "How each input was read, and the flag that changes it.",
    "methods.*": "The methods and their references, for a paper.",
    "figures/*": "Each chart as SVG, PDF and PNG, and their captions.",
    "tables/*": "Each table as LaTeX and Markdown, and all of them in one workbook.",
}


@dataclass(frozen=True)
class ListedFiles:
    names: Sequence[str]
    holds: str  # empty if nothing describes them


def file_list(
    names: Collection[str], stored: Mapping[str, tuple[Part, str]], sections: Mapping[Part, Section]
) -> dict[str, list[ListedFiles]]:
    """By the title of the section that they belong to.

    `stored` gives the part of each stored table's file, and its name there. Other files are known by name alone,
    as they are to a result that was read back: with the part's kind in front if an earlier part took the name.
    """
    left = sorted(set(names) - stored.keys())
    listing: dict[str, list[ListedFiles]] = {}

    def take(pattern: str) -> list[str]:
        taken = [name for name in left if fnmatchcase(name, pattern)]
        left[:] = [name for name in left if not fnmatchcase(name, pattern)]
        return taken

    for part, section in sections.items():
        own = {in_part: name for name, (owner, in_part) in stored.items() if owner is part and name in names}
        entries = listing.setdefault(section.title, [])
        for pattern, holds in section.files.items():
            found = [own.pop(pattern)] if pattern in own else take(f"{part.kind}_{pattern}") or take(pattern)
            entries += [ListedFiles(found, holds)] if found else []
        entries += [ListedFiles([name], "") for name in own.values()]
    general = [
        ListedFiles(found, holds) for pattern, holds in _OF_ANY_RUN.items() if (found := take(pattern))
    ]
    listing[_WHOLE_RUN] = general + [ListedFiles([name], "") for name in left]
    return {title: entries for title, entries in listing.items() if entries}
