"""Files that go with a reference and are no part of it, such as a map of its organs.

They travel among the reference's files, so they are hashed, cached and sent to workers with it. Each is named
ROLE/STRUCTURE, which no file's own name can be.
"""

from collections.abc import Mapping
from dataclasses import replace

from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.core.problems import Problem
from evenhand.core.words import counted, quoted
from evenhand.scoring.read.submissions import Files, Submissions, Submitted

EVALUATION_MASKS = "evaluation_masks"


def with_companions(
    submissions: Submissions, role: str, entries: Mapping[str, Submitted | Problem]
) -> Submissions:
    """`role` is the option that gave them. A case may have none."""
    references, lacking = dict(submissions.references), []
    for case, entry in entries.items():
        if isinstance(entry, Submitted):
            references[case] = {
                **references[case],
                **{f"{role}/{n}": file for n, file in entry.files.items()},
            }
        elif entry.kind == "missing":
            lacking.append(case)
        else:
            raise InputError(f'{option(role)}, case "{case}": {entry.detail} Keep one.')
    notes = [f"{option(role)} has nothing for {counted(len(lacking), 'case')} ({quoted(lacking, most=3)})."]
    return replace(submissions, references=references, notes=[*submissions.notes, *notes[: len(lacking)]])


def companions(files: Files, role: str) -> Files:
    return {name.partition("/")[2]: file for name, file in files.items() if name.startswith(f"{role}/")}


def without_companions(files: Files) -> Files:
    return {name: file for name, file in files.items() if "/" not in name}
