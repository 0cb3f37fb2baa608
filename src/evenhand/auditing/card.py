"""The card: what a challenge task says about its data. A field left out is `None`: not reported."""

from collections.abc import Mapping
from functools import cache
from operator import attrgetter
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, WithJsonSchema, model_validator

from evenhand.auditing import fields, vocabulary
from evenhand.auditing.compound_fields import (
    Distribution,
    ExtraTerms,
    LicenceNames,
    Paths,
    Required,
    entries,
    term_list,
)
from evenhand.auditing.fields import Answer, Count, Date, Described, Flag, Items, Names, Number, Text, Year
from evenhand.auditing.rules import RULES, find_rule
from evenhand.core.errors import check_choice
from evenhand.core.words import name_key, quoted

CARD_VERSION = 2
# These say who screened what, or where a file lies, and nothing of the task.
BOOKKEEPING = ("version", "name", "screener", "drafted_by", "not_found", "decided_by", "unsettled", "records")
_BRITISH = {"license": "licence", "center": "centre", "organiz": "organis"}


class CardSection(BaseModel):
    """Part of a card. Field names are read in any letter case, and in American spelling."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _respell(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            if isinstance(given, cls):
                return given
            raise ValueError(f'should hold fields such as "{next(iter(cls.model_fields))}: ..." beneath it')
        known, respelt = cls.model_fields, {}
        for key, value in given.items():
            name = key
            if name not in known:
                spelling = name_key(str(key))
                for american, british in _BRITISH.items():
                    spelling = spelling.replace(american, british)
                spellings = (spelling, spelling + "s", spelling.removesuffix("s"))
                name = next((field for field in known if name_key(field) in spellings), str(key))
            if name not in known and (homes := _sections_with(cls, name)):
                raise ValueError(f'"{name}" belongs under {quoted(homes, last="or")}. Indent it beneath that')
            if name in respelt:
                raise ValueError(f'"{name}" is given twice, in two spellings. Keep one')
            if value is not None or name not in known:
                respelt[name] = value
        return respelt


def _sections_with(model: type[CardSection], field: str) -> list[str]:
    return [
        name
        for name, info in model.model_fields.items()
        if isinstance(info.default, CardSection) and field in type(info.default).model_fields
    ]


class Challenge(CardSection):
    name: Text = None
    """The challenge that this task belongs to. Tasks of one challenge give the same name and year."""
    series: Text = None
    """The name that the editions of a recurring challenge share."""
    edition: Count = None
    """1 for the first edition."""
    year: Year = None
    """The year in which it was held."""
    venue: Text = None
    """The conference or host, such as MICCAI or ISBI."""
    date: Date = None
    """When the results were announced."""
    organisers: Names = None
    """People or institutions."""
    website: Text = None
    """The address of its website."""
    website_works: Answer = None
    """Does the website still open?"""
    participants: Count = None
    """Teams that made a final submission."""
    submission_types: Annotated[Items, *term_list(vocabulary.SUBMISSION_TYPES)] = None
    """What teams hand in."""
    awards: Annotated[Items, *term_list(vocabulary.AWARDS)] = None
    """The kinds of award, or none."""
    prize_amount: Number = None
    """All prize money together."""
    prize_currency: Text = None
    """Such as USD or EUR."""
    published: Answer = None
    """Has a paper on the results appeared?"""
    publication: Text = None
    """That paper's DOI or citation."""
    publication_date: Date = None
    """When that paper appeared."""


class TaskDescription(CardSection):
    problems: Annotated[Items, *term_list(vocabulary.PROBLEMS)] = None
    """What the algorithms do."""
    modalities: Annotated[Items, *term_list(vocabulary.MODALITIES)] = None
    """The kinds of image."""
    body_regions: Annotated[Items, *term_list(vocabulary.BODY_REGIONS)] = None
    """What the images show."""


class Data(CardSection):
    countries: Names = None
    """Where the data was acquired: names or ISO codes."""
    centres: Count = None
    """Hospitals or other sites that gave data."""
    devices: Count = None
    """Different scanners or cameras."""
    device_models: Described = None
    """Their makers and models."""
    patients: Count = None
    """Different people in all splits together."""
    metadata: Described = None
    """What comes with each image, such as spacing or acquisition settings."""
    release_date: Date = None
    """When the data was first offered."""


class Splits(CardSection):
    training: Count = None
    """Training cases."""
    validation: Count = None
    """Validation cases."""
    test: Count = None
    """Test cases."""
    method: Described = None
    """How cases were assigned to the splits, and why."""


class Annotation(CardSection):
    annotators: Count = None
    """People who annotated, in all."""
    annotators_per_case: Number = None
    """People who annotated each case."""
    protocol: Described = None
    """The instructions that annotators followed, and how their labels were merged."""
    tools: Described = None
    """The software used to annotate."""
    variability: Described = None
    """Measured agreement between or within raters."""


class Cohort(CardSection):
    population: Described = None
    """Who the subjects were."""
    clinical_information: Described = None
    """What is known of each subject, such as diagnosis or stage."""
    selection: Described = None
    """How cases were picked: consecutively, at random, or by hand."""
    eligibility: Described = None
    """Criteria for inclusion and exclusion."""
    sex: Distribution = None
    """Cases by sex, as counts or percentages: {female: 120, male: 130}."""
    age: Distribution = None
    """Cases by age in years: {0-39: 20, 40-64: 130, 65+: 100}."""
    age_mean: Number = None
    """In years."""
    age_sd: Number = None
    """Standard deviation, in years."""
    age_median: Number = None
    """In years."""
    age_min: Number = None
    """In years."""
    age_max: Number = None
    """In years."""
    attributes: dict[str, Distribution] = Field(default_factory=dict)
    """Other distributions, by column of the cases table: {phase: {arterial: 40, venous: 210}}."""


class Ethics(CardSection):
    approval: Described = None
    """The board and the number of its approval or waiver."""
    deidentification: Described = None
    """How identifying details were removed."""


class Design(CardSection):
    metrics: Described = None
    """The metrics that decide the ranking."""
    ranking: Described = None
    """How their values become a ranking."""
    missing_cases: Described = None
    """What a team gets for a case that it did not answer."""


class Access(CardSection):
    available: Flag = None
    """Can the data still be had?"""
    registration: Flag = None
    """Must one register first?"""
    approval: Flag = None
    """Must someone approve each request?"""
    context_limited: Flag = None
    """Is access limited by country, time or event, such as to this challenge or its participants?"""
    agreement: Flag = None
    """Is there a data-use agreement on top of the licence?"""
    bulk_download: Flag = None
    """Can all the data be had in one action?"""
    url: Text = None
    """Where to get the data."""


class LicenceEntry(CardSection):
    source: Text = None
    """The place that states it: website, design document, repository, paper."""
    licence: LicenceNames = ()
    """As written there; a list if it states several; "custom" for terms of its own; "none" if it states none."""
    extra_terms: ExtraTerms = ()
    """Conditions added to the licence."""
    terms: Text = None
    """The terms, pasted. They are searched for a licence and for restrictions."""
    file: Text = None
    """A LICENSE or terms file, relative to the card."""
    covers_all: Flag = None
    """False if some of the data falls outside this licence."""


class Upstream(CardSection):
    name: Text = None
    """The earlier collection."""
    licence: LicenceNames = ()
    """Its licence."""
    attributed: Flag = None
    """Is it credited where this data is offered?"""


class Waiver(CardSection):
    rule: Annotated[
        Required, AfterValidator(lambda rule: find_rule(rule).id), WithJsonSchema({"enum": list(RULES)})
    ]
    """The id of a rule. Its findings stay in the report, but pass the gate."""
    reason: Required
    """Why this is acceptable."""


class Card(CardSection):
    """What a challenge task says about its data. A field left out means "not reported"."""

    version: fields.CardVersion = 1
    """The version of this format."""
    name: Required
    """The task's name."""
    description: Text = None
    """What the data is, in a sentence or two."""
    challenge: Challenge = Challenge()
    task: TaskDescription = TaskDescription()
    data: Data = Data()
    splits: Splits = Splits()
    annotation: Annotation = Annotation()
    cohort: Cohort = Cohort()
    ethics: Ethics = Ethics()
    design: Design = Design()
    protocol: Text = None
    """A protocol that "evenhand protocols" lists, or a protocol file, relative to the card."""
    access: Access = Access()
    licences: Annotated[tuple[LicenceEntry, ...] | None, entries("licence")] = None
    """One entry for each place that states a licence; [] if none does."""
    promised_licence: Text = None
    """The licence that the organisers named when the challenge was reviewed."""
    derived_from: Annotated[tuple[Upstream, ...] | None, entries("name")] = None
    """Earlier collections that this data reuses; [] if it is all new."""
    records: Paths = ()
    """Croissant, Hugging Face, Zenodo, DataCite, BIDS or AWS registry files, relative to the card."""
    waivers: tuple[Waiver, ...] = ()
    """Findings accepted on purpose."""
    screener: Text = None
    """Who filled in this card, in a survey."""
    drafted_by: Text = None
    """What made this draft. It stands as a machine's screening until "screener" names a person."""
    not_found: Paths = ()
    """The fields that a draft did not find, by dotted name. The value "not found" puts a field here."""
    decided_by: dict[str, str] = Field(default_factory=dict)
    """In a merged card, who settled each field, by its dotted name."""
    unsettled: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """In a merged card, the fields on which screeners still differ, by dotted name, with what each said."""

    @model_validator(mode="before")
    @classmethod
    def _gather_not_found(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        document = cls._respell(given)  # type: ignore[operator]
        not_found = []
        for name, value in document.items():
            section = getattr(cls.model_fields.get(name), "default", None)
            if isinstance(section, CardSection) and isinstance(value, dict):
                absent = {key: item for key, item in value.items() if _is_not_found(item)}
                not_found += [f"{name}.{key}" for key in section._respell(absent)]  # type: ignore[operator]
                document[name] = {key: item for key, item in value.items() if key not in absent}
            elif _is_not_found(value):
                not_found.append(name)
        if not not_found:
            return given
        kept = {name: value for name, value in document.items() if name not in not_found}
        return kept | {"not_found": [*fields.read_items(document.get("not_found", ())), *not_found]}

    @model_validator(mode="after")
    def _keep_only_open_fields_as_not_found(self) -> Self:
        for field in self.not_found:
            check_choice("field", field, card_fields())
        still_open = tuple(field for field in self.not_found if value_at(self, field) is None)
        object.__setattr__(self, "not_found", still_open)
        return self

    @model_validator(mode="after")
    def _refuse_impossible_ages(self) -> Self:
        cohort = self.cohort
        for middle in (cohort.age_mean, cohort.age_median):
            ages = [age for age in (cohort.age_min, middle, cohort.age_max) if isinstance(age, float)]
            if ages != sorted(ages):
                raise ValueError("cohort: the mean and median age must lie from age_min to age_max")
        return self


def _is_not_found(value: Any) -> bool:
    return isinstance(value, str) and value.strip().casefold() == fields.NOT_FOUND


@cache
def card_fields() -> tuple[str, ...]:
    """The dotted name of every field that holds a value."""
    names: list[str] = []
    for name, info in Card.model_fields.items():
        is_section = isinstance(info.default, CardSection)
        names += [f"{name}.{inner}" for inner in type(info.default).model_fields] if is_section else [name]
    return tuple(names)


def nested(values: Mapping[str, Any]) -> dict[str, Any]:
    """Turn dotted names into a card's document."""
    document: dict[str, Any] = {}
    for name, value in values.items():
        section, _, inner = name.partition(".")
        if inner:
            document.setdefault(section, {})[inner] = value
        else:
            document[section] = value
    return document


def value_at(card: Card, field: str) -> Any:
    """The value of a field with a dotted name, such as `access.approval`."""
    return attrgetter(field)(card)
