"""The values in a study or a protocol as the arguments of a verb, checked against the verb's own signature."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, create_model

from evenhand.core.errors import InputError
from evenhand.files.documents import validated
from evenhand.metrics.choosing import MetricsLike
from evenhand.results.parameters import REQUIRED, Parameter, parameters

# A study has one seed. It may be someone else's file, so it cannot allow code, or reports to leave the machine.
_NOT_FROM_A_STUDY = ("rng", "allow_remote", "allow_code")


class StudyFields(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, protected_namespaces=()
    )


def step_arguments(
    verb: Callable[..., Any], section: Mapping[str, Any], supplied: Mapping[str, Any], study: Path
) -> dict[str, Any]:
    """The section's values, over those of `supplied` that the verb takes."""
    taken = {parameter.name: parameter for parameter in parameters(verb)}
    model = create_model(verb.__name__, __base__=StudyFields, **model_fields(taken.values(), supplied))
    checked = validated(model, without_blanks(section), f"{study}, {verb.__name__}")
    given = given_values(checked, taken.values(), study)
    return {name: value for name, value in supplied.items() if name in taken} | given


def model_fields(options: Iterable[Parameter], supplied: Mapping[str, Any]) -> dict[str, Any]:
    return {
        option.name: (
            _as_yaml(option),
            ... if option.default is REQUIRED and option.name not in supplied else None,
        )
        for option in options
        if option.name not in _NOT_FROM_A_STUDY
    }


def given_values(checked: BaseModel, options: Iterable[Parameter], study: Path) -> dict[str, Any]:
    given = [
        (option, getattr(checked, option.name))
        for option in options
        if option.name in checked.model_fields_set
    ]
    return {option.name: located(value, study) if option.takes_paths else value for option, value in given}


def located(value: Any, study: Path) -> Any:
    """Paths in a study start from its own folder."""
    if isinstance(value, list):
        return [located(item, study) for item in value]
    if isinstance(value, str) and "://" in value:  # a licence's address
        return value
    return study.parent / Path(value.replace("\\", "/")).expanduser() if isinstance(value, str) else value


def as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def without_blanks(fields: Mapping[Any, Any]) -> dict[str, Any]:
    """Read field names in any letter case or as flags are spelt, and an empty field as one left out."""
    return {
        str(name).strip().lower().replace("-", "_"): value
        for name, value in fields.items()
        if value is not None
    }


def readable_fields(document: Any, path: Path, kind: str, newest: int) -> Any:
    """A document without its blanks, unless a later release wrote it. Any other fault is for its model to name."""
    if not isinstance(document, dict):
        return document
    fields = without_blanks(document)
    if isinstance(version := fields.get("version"), int) and version > newest:
        raise InputError(f"{path} is a {kind} of version {version}. Upgrade evenhand to read it.")
    return fields


def _as_yaml(option: Parameter) -> Any:
    """The type without what only Python can give, and with one item standing for a list of one."""
    if option.takes_paths:
        return Annotated[Any, BeforeValidator(_path_or_mapping)]
    if option.annotation == MetricsLike:
        return dict[str, str] | list[str] | str
    if {get_origin(member) for member in option.types} == {Sequence}:
        return Annotated[option.annotation, BeforeValidator(as_list)]
    return option.annotation


def _path_or_mapping(value: Any) -> Any:
    if not all(isinstance(item, str | dict) for item in as_list(value)):
        raise ValueError("should be a path. Put quotes around it")
    return value
