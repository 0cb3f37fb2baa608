"""The documentation checklist, beside how often the field leaves each item out."""

import re
from dataclasses import dataclass
from typing import Literal

from evenhand.auditing.card import Card, value_at
from evenhand.auditing.fields import NOT_APPLICABLE, NOT_FOUND
from evenhand.auditing.rules import Finding, finding

Status = Literal["reported", "partial", "missing", "not found", "not applicable"]
LACKING = {
    "missing": "not reported",
    "partial": "reported only in part",
    "not found": "not found by the draft",
}


@dataclass(frozen=True)
class Item:
    id: str
    label: str
    field: str
    wanted: str  # what the field should give
    share_missing: float | None = None  # of the review's tasks; None where it gives no figure

    @property
    def fields(self) -> tuple[str, ...]:
        """Every field that its status depends on."""
        return (*_NEEDS.get(self.id, (self.field,)), *_PARTS.get(self.id, ()), *_CONTEXT.get(self.id, ()))

    @property
    def advice(self) -> str:
        return f'Under "{self.field}", give {self.wanted}.'

    def status(self, card: Card) -> Status:
        """Where the draft did not find a field that the item needs, what it lacks is not yet known."""
        status = self._stated(card)
        is_unsure = any(field in card.not_found for field in _NEEDS.get(self.id, (self.field,)))
        return NOT_FOUND if is_unsure and status in LACKING else status

    def _stated(self, card: Card) -> Status:
        needed = {field_status(card, field) for field in _NEEDS.get(self.id, (self.field,))}
        needed = needed - {NOT_APPLICABLE} or needed
        status: Status = needed.pop() if len(needed) == 1 else "partial"
        challenge = card.challenge
        if self.id == "website" and isinstance(challenge.website_works, bool):
            return "reported" if challenge.website_works else "missing"
        if (
            self.id == "prize"
            and status == "missing"
            and challenge.awards
            and "money" not in challenge.awards
        ):
            return NOT_APPLICABLE
        if self.id == "age" and status == "reported" and isinstance(card.cohort.age, str):
            # "Mean 61, range 20 to 90" is a summary; the review asks for the distribution.
            return "reported" if card.cohort.age == "reported" else "partial"
        if status == "missing" and value_at(card, self.field) is None:
            given = any(field_status(card, field) == "reported" for field in _PARTS.get(self.id, ()))
            return "partial" if given else "missing"
        return status


ITEMS = (
    Item("website", "Working website", "challenge.website",
         'the address, with "website_works: true" once checked', 0.03),
    Item("award", "Type of award", "challenge.awards",
         'the kinds of award, or "none"', 0.43),
    Item("prize", "Prize amount", "challenge.prize_amount",
         "the total prize money", 0.56),
    Item("devices", "Acquisition devices", "data.device_models",
         "each device's maker and model", 0.43),
    Item("split", "How the data was split", "splits.method",
         "how cases were assigned, by what unit, and why", 0.81),
    Item("metadata", "Metadata", "data.metadata",
         "what comes with each image, such as spacing and settings", 0.25),
    Item("deidentification", "De-identification", "ethics.deidentification",
         "how headers and images were cleared of identifying details", 0.40),
    Item("protocol", "Annotation protocol", "annotation.protocol",
         "the annotators' instructions and how their labels were merged", 0.60),
    Item("variability", "Rater variability", "annotation.variability",
         "the measured agreement between or within raters", 0.74),
    Item("tools", "Annotation tools", "annotation.tools",
         "the software and its version", 0.42),
    Item("population", "Study population", "cohort.population",
         "who the subjects were and why they were imaged", 0.41),
    Item("clinical-information", "Clinical information per subject", "cohort.clinical_information",
         "what is known of each subject, such as diagnosis or stage", 0.40),
    Item("selection", "Case selection", "cohort.selection",
         "whether cases were consecutive, random or picked, and when", 0.49),
    Item("eligibility", "Eligibility criteria", "cohort.eligibility",
         "the criteria for inclusion and exclusion", 0.50),
    Item("sex", "Sex distribution", "cohort.sex",
         "the cases of each sex", 0.70),
    Item("age", "Age distribution", "cohort.age",
         "the cases in each age band", 0.95),
    Item("ethics", "Ethics approval", "ethics.approval",
         "the board and the number of its approval or waiver", 0.35),
    Item("countries", "Origin of the data", "data.countries",
         "the countries where it was acquired"),
    Item("centres", "Number of centres", "data.centres",
         "how many sites gave data"),
    Item("sizes", "Sizes of the splits", "splits.test",
         'the test cases, with "training" and "validation" beside it'),
    Item("annotators", "Number of annotators", "annotation.annotators",
         'how many annotated, with "annotators_per_case" beside it'),
    Item("task", "Problem, modality and body region", "task.problems",
         'the problem, with "modalities" and "body_regions" beside it'),
    Item("reuse", "Reuse of earlier data", "derived_from",
         "the earlier collections that it reuses, or [] if it is all new"),
)  # fmt: skip

# By item: all the fields that it needs; those that report it in part; those that change its reading.
_NEEDS = {
    "sizes": ("splits.training", "splits.test"),
    "annotators": ("annotation.annotators", "annotation.annotators_per_case"),
    "task": ("task.problems", "task.modalities", "task.body_regions"),
}
_PARTS = {
    "devices": ("data.devices",),
    "split": ("splits.training", "splits.validation", "splits.test"),
    "age": ("cohort.age_mean", "cohort.age_sd", "cohort.age_median", "cohort.age_min", "cohort.age_max"),
}
_CONTEXT = {"website": ("challenge.website_works",), "prize": ("challenge.awards",)}


def field_status(card: Card, field: str) -> Status:
    value = value_at(card, field)
    if value is None or value == "missing":
        return "missing"
    if value == NOT_APPLICABLE:
        return NOT_APPLICABLE
    return "partial" if isinstance(value, str) and re.match(r"(?i)partial(:|$)", value) else "reported"


def documentation_findings(card: Card) -> list[Finding]:
    return [
        finding(f"documentation-{status.replace(' ', '-')}", f"{item.label}: {LACKING[status]}.", item.advice)
        for item in ITEMS
        if (status := item.status(card)) in LACKING
    ]
