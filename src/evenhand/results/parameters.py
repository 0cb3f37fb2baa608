"""A verb's parameters, read from its signature and docstring: the one place where an option is declared.

The command line makes its flags from these, and a study file is checked against them.
"""

import inspect
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import docstring_parser

REQUIRED = inspect.Parameter.empty


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: Any
    default: Any
    help: str
    group: str = ""  # the summary of the set of options that it belongs to

    @property
    def types(self) -> list[Any]:
        """The members of its union, without None."""
        is_union = get_origin(self.annotation) in (Union, UnionType)
        members = get_args(self.annotation) if is_union else [self.annotation]
        return [member for member in members if member is not NoneType]

    def of_origin(self, origin: Any) -> Any:
        """The first member such as `Mapping[str, float]` for `Mapping`, or None."""
        return next((member for member in self.types if get_origin(member) is origin), None)

    @property
    def takes_paths(self) -> bool:
        return _mentions_path(self.annotation)


def parameters(verb: Callable[..., Any]) -> Iterator[Parameter]:
    hints, helps = get_type_hints(verb), _helps(verb)
    for name, parameter in inspect.signature(verb).parameters.items():
        if parameter.kind is not parameter.VAR_KEYWORD:
            yield Parameter(name, hints.get(name, Any), parameter.default, helps.get(name, ""))
            continue
        for options in get_args(hints[name]):  # the TypedDict in `Unpack[...]`
            group, option_helps = summary(options).rstrip("."), _helps(options)
            for key, hint in get_type_hints(options).items():
                yield Parameter(key, hint, None, option_helps.get(key, ""), group)


def summary(documented: Any) -> str:
    return docstring_parser.parse(documented.__doc__ or "").short_description or ""


def _helps(documented: Any) -> dict[str, str]:
    entries = docstring_parser.parse(documented.__doc__ or "").params
    return {entry.arg_name: " ".join((entry.description or "").split()) for entry in entries}


def _mentions_path(annotation: Any) -> bool:
    return annotation in (Path, os.PathLike[str]) or any(map(_mentions_path, get_args(annotation)))
