"""The study file: the inputs of one report, and the settings of each part."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, create_model

import evenhand
from evenhand.files.documents import read_document, validated
from evenhand.results.arguments import (
    StudyFields,
    as_list,
    given_values,
    model_fields,
    readable_fields,
)
from evenhand.results.parameters import parameters

STUDY_VERSION = 1
Paths = Annotated[list[str], BeforeValidator(as_list)]
# The arguments of a verb; true runs it with none, and false leaves it out.
Step = Annotated[
    dict[str, Any] | Literal[False] | None, BeforeValidator(lambda value: {} if value is True else value)
]


class Study(StudyFields):
    version: Literal[1] = 1
    title: str | None = None
    seed: int = Field(default=0, ge=0)

    protocol: str | None = None
    scores: Paths = Field(default_factory=list)
    cases: Paths = Field(default_factory=list)
    card: Paths = Field(default_factory=list)

    score: Step = None
    extract: Step = None
    rank: Step = None
    subgroups: Step = None
    audit: Step = None
    survey: Step = None


def read_study(path: Path) -> tuple[Study, dict[str, Any]]:
    """The study, and the options that it gives to ranking and subgroups at once: any that both of them take."""
    document = readable_fields(read_document(path), path, "study", STUDY_VERSION)
    names = {option.name for option in parameters(evenhand.subgroups)} - Study.model_fields.keys()
    shared = [option for option in parameters(evenhand.rank) if option.name in names]
    study = validated(create_model("Study", __base__=Study, **model_fields(shared, {})), document, str(path))
    return study, given_values(study, shared, path)
