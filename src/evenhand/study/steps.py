"""A section of a study file to the arguments of its verb, checked against the verb's own signature."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

from pydantic import BeforeValidator, ConfigDict, PydanticUserError, TypeAdapter, create_model

from evenhand.files.documents import validated
from evenhand.study.read.study_file import as_list, without_blanks

PATH_ARGUMENTS = frozenset(
    {"scores", "cases", "truth", "references", "predictions", "reports", "attributes", "review"}
    | {"labels", "cards", "policy", "population", "merge_with", "decisions", "cache"}
)
# A study has one seed. It may be someone else's file, so it cannot allow reports to leave the machine.
_NOT_FROM_A_STUDY = ("rng", "allow_remote")


def step_arguments(
    verb: Callable[..., Any], section: Mapping[str, Any], supplied: Mapping[str, Any], study: Path
) -> dict[str, Any]:
    """The section's values, over those of `supplied` that the verb takes."""
    parameters = _parameters(verb)
    fields: dict[str, Any] = {
        name: (_checkable(name, annotation), ... if required and name not in supplied else None)
        for name, (annotation, required) in parameters.items()
        if name not in _NOT_FROM_A_STUDY
    }
    config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, protected_namespaces=())
    model = create_model(verb.__name__, __config__=config, **fields)
    checked = validated(model, without_blanks(dict(section)), f"{study}, {verb.__name__}")
    own = {name: getattr(checked, name) for name in checked.model_fields_set}
    own |= {name: located(own[name], study) for name in PATH_ARGUMENTS & own.keys()}
    return {name: value for name, value in supplied.items() if name in parameters} | own


def located(value: Any, study: Path) -> Any:
    """Paths in a study start from its own folder."""
    if isinstance(value, list):
        return [located(item, study) for item in value]
    if isinstance(value, str) and "://" in value:  # a licence's address
        return value
    return study.parent / Path(value.replace("\\", "/")).expanduser() if isinstance(value, str) else value


def _parameters(verb: Callable[..., Any]) -> dict[str, tuple[Any, bool]]:
    found: dict[str, tuple[Any, bool]] = {}
    for name, parameter in inspect.signature(verb).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            (options,) = get_args(parameter.annotation)
            found |= {key: (hint, False) for key, hint in get_type_hints(options).items()}
        else:
            found[name] = (parameter.annotation, parameter.default is parameter.empty)
    return found


def _checkable(name: str, annotation: Any) -> Any:
    if name in PATH_ARGUMENTS:
        return Annotated[Any, BeforeValidator(_path_or_mapping)]
    try:
        TypeAdapter(annotation).json_schema()
    except PydanticUserError:  # a type that only Python can give
        return None
    kinds = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    if {get_origin(kind) for kind in kinds if kind is not type(None)} == {Sequence}:
        return Annotated[annotation, BeforeValidator(as_list)]
    return annotation


def _path_or_mapping(value: Any) -> Any:
    if not all(isinstance(item, str | dict) for item in as_list(value)):
        raise ValueError("should be a path. Put quotes around it")
    return value
