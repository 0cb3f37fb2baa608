"""The reading of a run on files. Workers and the cache give each file's lines, and here alike ones become one."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from evenhand.core.reading import NOT_USED, Answer, ambiguous, record_reading
from evenhand.core.words import counted, listed, quoted
from evenhand.scoring.facts import ScoringPart
from evenhand.scoring.jobs import Recipe, ReferenceRecord, ScoredCase, TeamRecord
from evenhand.scoring.read.submissions import PREDICTIONS, REFERENCES, Submissions, Submitted

_MOST_VALUES = 3


def check_decided(cases: Mapping[str, ScoredCase]) -> None:
    teams = sorted(
        {team for case in cases.values() for team, one in case.teams.items() if one.get("undecided")}
    )
    if teams:
        raise ambiguous(
            "The references",
            f"their two orientation matrices disagree, and the files of {quoted(teams)} fit either, with different "
            "voxels paired. Which one is right?",
            Answer("the sform, which nibabel reads", "read_as", {"matrix": "sform"}),
            Answer("the qform, which ITK often reads", "read_as", {"matrix": "qform"}),
        )


def record_account(
    recipe: Recipe,
    submissions: Submissions,
    cases: Mapping[str, ScoredCase],
    part: ScoringPart,
    *,
    lesions_given: bool,
) -> None:
    if part.settings.convention:
        _record_regions(recipe, part.facts.regions, lesions_given)
    if submissions.in_memory:
        return
    _record_alike(REFERENCES, [scored.reference for scored in cases.values()])
    for team, entries in submissions.teams.items():
        place = f"{PREDICTIONS}/{team}"
        matches = Counter(entry.how for entry in entries.values() if isinstance(entry, Submitted))
        for how, count in matches.items():
            loose = how != "same name"
            why = f"{how} ({count:,} of {counted(len(entries), 'case')})"
            record_reading(
                place, "file names", "matched to cases", why, "--read-as names=exact" * loose, decisive=loose
            )
        if unused := submissions.unmatched[team]:
            record_reading(
                place, counted(len(unused), "other file"), NOT_USED, "they are no case's; see matches.csv"
            )
        _record_alike(place, [scored.teams[team] for scored in cases.values()])


def _record_regions(recipe: Recipe, regions: Sequence[str], lesions_given: bool) -> None:
    why = "each segment's name is one" if recipe.legend.get("by_name") else "each label or structure is one"
    why = (
        "the task has one"
        if list(recipe.regions) == [recipe.task.sole_region]
        else "you said so"
        if recipe.regions
        else why
    )
    record_reading(REFERENCES, "regions", listed(regions, most=12), why, "--region NAME=LABEL,LABEL")
    why = "you said so" if lesions_given else "by their names" if recipe.lesions else "no name tells"
    holders, matters = listed(recipe.lesions, most=12) or "all", recipe.scores_lesions
    record_reading(REFERENCES, "regions that hold lesions", holders, why, "--lesion REGION", decisive=matters)


def _record_alike(place: str, records: Sequence[ReferenceRecord | TeamRecord]) -> None:
    groups: dict[tuple[str, str, str], list[tuple[str, bool]]] = defaultdict(list)
    for record in records:
        for item, read_as, why, override, decisive in record.get("reading", ()):
            groups[item, why, override].append((read_as, decisive))
    for (item, why, override), found in groups.items():
        values, marks = zip(*found, strict=True)
        share = f" ({len(found):,} of {counted(len(records), 'case')})" * (len(found) < len(records))
        record_reading(place, item, _summary(values), why + share, override, decisive=any(marks))


def _summary(values: Iterable[str]) -> str:
    """Many sizes become a range along each axis, so that the line describes no single case."""
    distinct = sorted(set(values))
    sizes = [re.fullmatch(r"([\d.e+\- ×]+) (\w+)", value) for value in distinct]
    axes = [[float(side) for side in size[1].split("×")] for size in sizes if size]
    if len(distinct) == 1 or len(axes) < len(distinct) or len(set(map(len, axes))) > 1:
        return listed(distinct, most=_MOST_VALUES, last="or")
    ranges = [sorted({min(axis), max(axis)}) for axis in zip(*axes, strict=True)]
    return " × ".join("–".join(f"{end:g}" for end in ends) for ends in ranges) + " " + distinct[0].split()[-1]
