"""Results of files that are more likely a mistake in the input than a team's merit."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from evenhand.core.options import option
from evenhand.core.words import listed, name_key, quoted
from evenhand.geometry.renumbering import BACKGROUND
from evenhand.scoring.jobs import Recipe, ScoredCase, TeamRecord
from evenhand.scoring.read.label_maps import is_label

_FEWEST_CASES = 3  # in which one label must be hidden, if it is the only one


def doubts_of(recipe: Recipe, teams: Sequence[str], cases: Mapping[str, ScoredCase]) -> tuple[str, ...]:
    if recipe.read_as.get("doubts") == "checked":
        return ()
    records = {team: [scored.teams[team] for scored in cases.values()] for team in teams}
    doubts = []
    if copies := [team for team in teams if _is_a_copy(records[team])]:
        doubts.append(
            f"The files of {quoted(copies)} equal the references in every case that was scored. "
            "Check that the references were not copied among the predictions."
        )
    for team in teams:
        if hidden := _renumbered(recipe, records[team]):
            pairs = [
                f"{label} as {'the background' if other == BACKGROUND else other}" for label, other in hidden
            ]
            doubts.append(
                f"{quoted([team])} seems to number its labels differently: it marks {listed(pairs, most=3)}, with a "
                "nearly perfect overlap that its scores do not show. Make the labels agree, and score again."
            )
    way_out = f" If all is as it should be, give {option('read_as', {'doubts': 'checked'})}."
    return tuple(doubt + way_out * (doubt is doubts[-1]) for doubt in doubts)


def numbering_warnings(recipe: Recipe, cases: Mapping[str, ScoredCase]) -> tuple[str, ...]:
    """Where the references give one name or colour several numbers, and numbers are all that was matched."""
    numbers, names = defaultdict(set), defaultdict(set)
    for scored in cases.values():
        for number, name in scored.reference.get("segments", {}).items():
            numbers[name_key(name)].add(number)
            names[number].add(name_key(name))
    varying = {key for key, found in numbers.items() if len(found) > 1 or len(names[min(found)]) > 1}
    numbered = {name_key(name) for name, members in recipe.regions.items() if any(map(is_label, members))}
    by_number = (
        not recipe.legend.get("segments")
        or numbered
        or any(record.get("by_number") for scored in cases.values() for record in scored.teams.values())
    )
    if not by_number or varying <= numbered:
        return ()
    return (
        "The references number their segments differently from case to case, and some labels went by "
        "number alone, so a label may stand for different things. Give each name its number with "
        f"{option('regions', {'NAME': 'LABEL'})}.",
    )


def _is_a_copy(records: Sequence[TeamRecord]) -> bool:
    """Agreeing that a case is empty is no sign of it."""
    compared = [record["identical"] for record in records if "identical" in record]
    return (
        bool(compared) and all(compared) and 2 * sum("scores" in record for record in records) >= len(records)
    )


def _renumbered(recipe: Recipe, records: Sequence[TeamRecord]) -> list[tuple[str, str]]:
    """Mistaking one class for another now and then is an error like any other, so this must be the team's rule."""

    def regions_of(label: str) -> set[str]:
        return {
            name for name, members in recipe.regions.items() if label == name or {label, "*"} & set(members)
        }

    cells = Counter[tuple[str, str]]()
    for label, other in (pair for record in records for pair in record.get("found_under", {}).items()):
        if not recipe.regions:
            cells[label, other] += 1
        elif regions := regions_of(label):  # labels that only ever count together may change places
            cells[
                label, label if other not in ("", BACKGROUND) and regions == regions_of(other) else other
            ] += 1
    hidden = Counter({pair: count for pair, count in cells.items() if pair[1] not in ("", pair[0])})
    if 2 * hidden.total() >= cells.total():
        return [pair for pair, _ in hidden.most_common()]
    held = Counter[str]()
    for (label, _), count in cells.items():
        held[label] += count
    return [
        (label, other)
        for (label, other), count in hidden.most_common()
        if count >= max(_FEWEST_CASES, held[label] / 2)
        and not cells[label, label]
        and not cells[other, other]
    ]
