"""A platform's file names no team, so its path does."""

import re
from collections.abc import Sequence
from pathlib import Path

from evenhand.files.tabular import table_stem

_PLAIN_WORDS = (
    r"all|scores?|results?|metrics?|summary|info|outputs?|eval|evaluation|validation|raw|postprocessed|parsed|"
    r"panoptica|stats|per_?case|fold_(\d+|all)|crossval_results_folds[_\d]*|cv_niftis"
)
_PLAIN_WORD = re.compile(rf"(?i)(?<![^\W_])({_PLAIN_WORDS})(?![^\W_])")
_TASK = re.compile(r"(?i)(sub)?task|phase|dataset")


def telling_part(name: str) -> str:
    """What is left of a file's or folder's name without the words that tools put in every name."""
    return re.sub(r"[\W_]+", " ", _PLAIN_WORD.sub("", name)).strip()


def team_path(place: Path, suffix: str | None) -> tuple[str, ...]:
    """The folds of a cross-validation come out alike, and so are pooled."""
    names = (*place.parts[1:-1], table_stem(place.name) if suffix is None else suffix.strip("_- "))
    return tuple(name for name in names if _PLAIN_WORD.sub("", name).strip("_- .")) or ("model",)


def tasks_and_teams(paths: Sequence[tuple[str, ...]]) -> list[tuple[str, str]]:
    """Cut the paths to the stretch that tells them apart, and read that as `team` or `task/team`."""
    distinct = list(dict.fromkeys(paths))
    levels = [set(names) for names in zip(*distinct, strict=False)]
    start = next((depth for depth, names in enumerate(levels) if len(names) > 1), len(levels))
    end = start + 1
    while len({path[:end] for path in distinct}) < len(distinct):
        end += 1
    stretches = [path[start:end] or path[-1:] for path in paths]
    if all(len(names) > 1 and _TASK.match(names[-1]) and not _TASK.match(names[0]) for names in stretches):
        return [("/".join(names[1:]), names[0]) for names in stretches]
    return [("/".join(names[:-1]), names[-1]) for names in stretches]
