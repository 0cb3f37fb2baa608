"""Cases from `extract`: each organ's scores are grouped by its own tumour, and the reading's errors are kept."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import compress
from typing import Any

import polars as pl

from evenhand.core.cases import Cases, merge_cases
from evenhand.core.errors import InputError, check_choice
from evenhand.core.options import option
from evenhand.core.organs import ORGANS, organ_in_name
from evenhand.core.scores import Task
from evenhand.core.words import counted, listed
from evenhand.subgrouping.facts import SubgroupPart
from evenhand.subgrouping.preparation import TaskInput
from evenhand.subgrouping.read.extracted import Extracted

_OF_A_TUMOUR = re.compile(r"(?i)tumour[ _]?(?:present|size|location|count)")


def checked_organ(organ: str | None, extracted: Extracted | None) -> str | None:
    if organ is None:
        return None
    if not extracted or extracted.tumours is None:
        raise InputError(
            f"{option('organ')} needs the cases.csv of `extract`, with its tumours.csv beside it."
        )
    organ = organ_in_name(organ) or organ
    check_choice("organ", organ, ORGANS)
    return organ


def by_organ(
    inputs: list[TaskInput],
    extracted: Extracted | None,
    read: Callable[[list[Any]], Cases | None],
    notes: list[str],
) -> list[TaskInput]:
    """`read` joins tables of cases. Columns that only `inputs` have, such as those from detections, stay."""
    if not extracted or (tumours := extracted.tumours) is None:
        return inputs

    def cases_of(organ: str, whole: Cases) -> Cases:
        own = read(extracted.for_organ(organ)) or whole
        added = [name for name in whole.attributes if name not in own.attributes]
        numbers = whole.numbers.select("case", *(name for name in added if name in whole.numbers.columns))
        rest = Cases(whole.source, whole.text.select("case", *added), numbers)
        return merge_cases([own, rest]) if added else own

    return [part for given in inputs for part in _split(given, tumours, cases_of, notes)]


def with_accuracy(part: SubgroupPart, extracted: Extracted | None) -> SubgroupPart:
    """Add the measured accuracy of the attributes that the cases were grouped by, or say that there is none."""
    if not extracted:
        return part
    used = pl.col("attribute").is_in(
        [attribute.name for task in part.facts.tasks for attribute in task.attributes]
    )
    if extracted.accuracy is not None and (accuracy := extracted.accuracy.filter(used)).height:
        return replace(part, tables={**part.tables, "attribute_accuracy": accuracy})
    advice = "Label a random sample and give it to `extract` with --labels."
    return replace(
        part, notes=(*part.notes, f"How well the extracted attributes were read is not known. {advice}")
    )


def _split(
    given: TaskInput, tumours: pl.DataFrame, cases_of: Callable[[str, Cases], Cases], notes: list[str]
) -> Iterator[TaskInput]:
    """The organ is the one in the settings, or else in a region's or the task's name. Each makes a task."""
    task, settings = given.task, given.settings
    if settings.by and not any(map(_OF_A_TUMOUR.match, (*settings.by, *settings.adjust))):
        yield given
        return
    regions = [measure.region for measure in task.measures] if isinstance(task, Task) else [""]
    organs = [settings.organ or organ_in_name(region) or organ_in_name(task.name) for region in regions]
    # An organ in which no report finds a tumour has nothing to group by.
    with_tumours = tumours.filter(pl.col("present").str.to_lowercase() == "true")
    if len(set(organs)) > 1:
        organs = [organ if organ in with_tumours["organ"] else "" for organ in organs]
    if not any(organs) and (
        several := with_tumours.filter(pl.col("case").is_duplicated())["case"].n_unique()
    ):
        count = "Some cases have" if settings.hide_below else counted(several, "case has", "cases have")
        notes.append(
            f"{count} tumours in several organs, and the largest was used. To use the organ that was scored, "
            f"name it with {option('organ')}."
        )
    # The organ with the most tumours leads. Another that gives nothing to group by is left out with a note.
    distinct = sorted(set(organs), key=lambda organ: (-(with_tumours["organ"] == organ).sum(), organ))
    for organ in distinct:
        part = task
        if len(distinct) > 1 and isinstance(task, Task):
            kept = [other == organ for other in organs]
            name = f"{task.name} {organ or 'other regions'}".strip()
            part = replace(
                task, name=name, measures=tuple(compress(task.measures, kept)), values=task.values[:, :, kept]
            )
        yield replace(
            given,
            task=part,
            cases=cases_of(organ, given.cases) if organ else given.cases,
            repeats=organ != distinct[0],
            unasked=organ != distinct[0],
        )
    if named := list(filter(None, distinct)):
        notes.append(
            f"A tumour's presence, size and location are those in the organ that was scored ({listed(named)}), "
            "from tumours.csv."
            + " For other regions they are those of the case's main tumour."
            * ("" in distinct)
        )
