"""What a cases table can say for a new card."""

from typing import Any

from evenhand.auditing.cohort import CaseGroups, tally
from evenhand.auditing.consistency import age_summary


def prefilled(cohort: CaseGroups) -> dict[str, dict[str, Any]]:
    """Counts are given only where every case has a value, since an unknown one may be a further centre."""
    data: dict[str, Any] = {}
    people: dict[str, Any] = {}
    for field, role in (("centres", "centre"), ("devices", "device")):
        if (column := cohort.column(role)) and not (labels := cohort.labels(column)).null_count():
            data[field] = labels.n_unique()
    if cohort.patients is not None and not cohort.patients.null_count():
        data["patients"] = cohort.patients.n_unique()
    if column := cohort.column("country"):
        data["countries"] = list(tally(cohort.labels(column)))
    if column := cohort.column("model"):
        data["device_models"] = _device_models(cohort, column)
    elif column := cohort.column("manufacturer"):
        data["device_models"] = "partial: " + ", ".join(tally(cohort.labels(column)))
    for role in ("sex", "age"):
        if (column := cohort.column(role)) and (grouped := cohort.default_groups(column)):
            labels, order = grouped
            counts = tally(labels)
            people[role] = {group: counts[group] for group in order}
            people[role] |= {"unknown": labels.null_count()} if labels.null_count() else {}
    ages = cohort.numbers(column) if (column := cohort.column("age")) else None
    if ages is not None and ages.count() > 1 and not (ages < 0).any():
        people |= {f"age_{name}": round(value, 1) for name, value in age_summary(ages.drop_nulls()).items()}
    splits = {} if cohort.splits is None else tally(cohort.splits)
    return {
        "data": data,
        "splits": {name: splits[name] for name in ("training", "validation", "test") if name in splits},
        "cohort": people,
    }


def _device_models(cohort: CaseGroups, column: str) -> str:
    models = cohort.labels(column)
    if maker := cohort.column("manufacturer"):
        models = (cohort.labels(maker) + " ").fill_null("") + models
    return ", ".join(tally(models))
