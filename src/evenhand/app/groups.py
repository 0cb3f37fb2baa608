"""The attributes that results can be compared by, each with the groups that the answers give it."""

import re
from dataclasses import dataclass, field

from evenhand.app.answers import NO_CLUSTER, Answers
from evenhand.core.attributes import attribute_kind
from evenhand.core.cases import Cases
from evenhand.core.errors import InputError
from evenhand.core.words import name_key
from evenhand.subgrouping.groups import MAX_GROUPS, named_attributes
from evenhand.subgrouping.periods import column_dates

_PATIENT = ("patient", "patientid", "subject", "subjectid")
_FEW_GROUPS = 20  # an attribute with more is offered, but ticked only if it is of a usual kind


@dataclass(eq=False)
class OfferedAttribute:
    name: str
    is_number: bool
    is_date: bool = False
    request: str = ""  # as `by` takes it
    counts: dict[str, int] = field(default_factory=dict)  # of cases, by group
    is_chosen: bool = False
    reference: str = ""
    unfit: str = ""  # why it makes no groups
    problem: str = ""  # with its cut points


def likely_patient(cases: Cases) -> str:
    """The attribute that several cases of one patient seem to share."""
    shared = (
        name for name in cases.attributes if cases.text[name].drop_nulls().n_unique() < cases.text.height
    )
    return next((name for name in shared if name_key(name) in _PATIENT), "")


def chosen_cluster(cases: Cases, answers: Answers) -> str:
    if answers["cluster"] == NO_CLUSTER:
        return ""
    return answers["cluster"] if answers["cluster"] in cases.attributes else likely_patient(cases)


def offered_attributes(cases: Cases, answers: Answers) -> list[OfferedAttribute]:
    cluster = chosen_cluster(cases, answers)
    names = [name for name in cases.attributes if answers[f"column:{name}"] in ("", "attribute")]
    return [_offered(cases, name, answers) for name in names if name != cluster]


def _offered(cases: Cases, name: str, answers: Answers) -> OfferedAttribute:
    offered = OfferedAttribute(name, name in cases.numbers.columns)
    try:
        offered.is_date = column_dates(cases, name, asked=False) is not None
    except InputError as error:
        offered.unfit = str(error)
        return offered
    values = cases.text[name].drop_nulls().n_unique()
    is_cut = offered.is_number or offered.is_date
    if values < 2 or (values > MAX_GROUPS and not is_cut):
        offered.unfit = (
            "It has no two values." if values < 2 else f"It has {values:,} values; the limit is {MAX_GROUPS}."
        )
        return offered
    is_usual = bool(attribute_kind(name)) or (
        (is_cut or values <= _FEW_GROUPS) and name_key(name) not in _PATIENT
    )
    offered.is_chosen = bool(answers.fields.get(f"by:{name}", is_usual and not answers["only-ticked"]))
    try:
        offered.request = f"{name}:{cuts}" if (cuts := _cuts(offered, answers)) else name
        (grouping,) = named_attributes(cases, [offered.request], [])
    except InputError as error:
        offered.problem = str(error)
        return offered
    offered.counts = dict(zip(grouping.labels, map(int, grouping.counts()), strict=True))
    offered.reference = reference if (reference := answers[f"reference:{name}"]) in offered.counts else ""
    return offered


def _cuts(attribute: OfferedAttribute, answers: Answers) -> str:
    if attribute.is_date:
        return answers[f"period:{attribute.name}"]
    edges = cut_points(answers[f"edges:{attribute.name}"]) if attribute.is_number else []
    return ",".join(f"{edge:.15g}" for edge in edges)


def cut_points(text: str) -> list[float]:
    """Commas, spaces or semicolons set them apart. The page shows the groups that they make."""
    if re.search(r"\d,\d", text) and re.search(r"\d[\s;,]*[\s;][-.\d]", text):
        raise InputError(f'"{text}" could hold a decimal comma. Use a decimal point, as in 1.5, 3.')
    try:
        return sorted({float(number) for number in re.split(r"[\s,;]+", text) if number})
    except ValueError:
        raise InputError(f'"{text}" is not a list of numbers. Write cut points such as 20, 40.') from None
