"""A command from a verb: each parameter becomes a flag, with the help that the verb's docstring gives it."""

import functools
import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeAlias, get_args

import cyclopts

from evenhand.core.errors import InputError
from evenhand.core.options import command_flags, option
from evenhand.results.parameters import REQUIRED, Parameter, parameters, summary
from evenhand.results.result import Result
from evenhand.terminal.display import say, show_summary

Call: TypeAlias = functools.partial[Any]  # the verb, with the arguments that the flags gave
Command: TypeAlias = Callable[..., int | None]
Parser: TypeAlias = Callable[[list[str]], Any]
Out: TypeAlias = Annotated[
    Path, cyclopts.Parameter(help="The folder for the report, result.json and the tables.")
]
DEFAULT_OUT = Path("evenhand-out")
# A flag that is repeated names one thing at a time.
_FLAG_NAMES = {
    "columns": "column", "lesions": "lesion", "levels": "level", "metrics": "metric", "penalties": "penalty",
    "records": "record",
    "regions": "region", "teams": "team", "weights": "weight", "widths": "width", "rng": "seed",
    "roles": "role", "sheets": "sheet", "ignore_labels": "ignore-label", "request_fields": "request-field",
}  # fmt: skip


def deliver(call: Callable[[], Result], *, out: Out = DEFAULT_OUT) -> None:
    """The body of most commands."""
    delivered(call, out)


def delivered(call: Callable[[], Result], out: Path) -> Result:
    """Check the folder, do the work, then write and summarise its result."""
    from evenhand.files.folder import check_writable
    from evenhand.pages.vega import bundling_meanwhile

    with bundling_meanwhile():
        check_writable(out)
        result = call()
        report = result.save(out)
    show_summary(result)
    say(f"Report: {report}", "bold")
    return result


def command(
    verb: Callable[..., Any],
    *,
    positional: bool = True,
    without: Collection[str] = (),
    parsers: Mapping[str, tuple[str, Parser]] | None = None,
) -> Callable[[Command], Command]:
    """Decorate `body(call, *, flags of its own)`. The verb's first parameter is `positional`, or else a flag.

    `parsers` gives, for a parameter whose type does not say how it is typed, its form and its parser.
    """

    def decorate(body: Command) -> Command:
        _, *own = parameters(body)
        taken = {*without, *(one.name for one in own)}
        given = [one for one in parameters(verb) if one.name not in taken]
        forms = {one.name: form for one in given if (form := (parsers or {}).get(one.name) or _form(one))}
        flags = {
            one.name: "--" + _FLAG_NAMES.get(one.name, one.name).replace("_", "-") for one in (*given, *own)
        }
        declared = [_declared(one, flags[one.name], forms.get(one.name, ("",))[0]) for one in given]
        if positional:
            declared[0] = _positional(given[0])
            del flags[given[0].name]
        for one, parameter in zip(own, list(inspect.signature(body).parameters.values())[1:], strict=True):
            described: Any = Annotated[parameter.annotation, cyclopts.Parameter(help=one.help)]
            declared.append(parameter.replace(annotation=described) if one.help else parameter)
        signature = inspect.Signature(sorted(declared, key=lambda parameter: parameter.kind))

        def run(*args: Any, **kwargs: Any) -> int | None:
            values = signature.bind(*args, **kwargs).arguments
            own_values = {one.name: values.pop(one.name) for one in own if one.name in values}
            if positional and declared[0].kind is inspect.Parameter.VAR_POSITIONAL:
                values[given[0].name] = list(args)
            token = command_flags.set(flags)
            try:
                values |= {name: forms[name][1](values[name]) for name in values.keys() & forms}
                return body(functools.partial(verb, **values), **own_values)
            finally:
                command_flags.reset(token)

        run.__signature__, run.__doc__ = signature, summary(verb)  # type: ignore[attr-defined]
        run.__annotations__ = {one.name: one.annotation for one in declared}
        return run

    return decorate


def named_texts(name: str, entries: Sequence[str]) -> dict[str, str]:
    """Parse the repeated NAME=VALUE flags of a parameter."""
    pairs = {}
    for entry in entries:
        key, equals, value = entry.partition("=")
        if not (equals and key.strip() and value.strip()):
            raise InputError(f"{option(name)} {entry}: write it as NAME=VALUE.")
        pairs[key.strip()] = value.strip()
    return pairs


def named_numbers(name: str, entries: Sequence[str]) -> dict[str, float]:
    numbers = {}
    for key, value in named_texts(name, entries).items():
        try:
            numbers[key] = float(value)
        except ValueError:
            entry = value if key == "*" else f"{key}={value}"
            raise InputError(f'{option(name)} {entry}: "{value}" is not a number.') from None
    return numbers


def number_or_named(name: str, entries: Sequence[str]) -> float | dict[str, float]:
    """A bare number is for all, or beside named ones for the rest, under the name "*"."""
    numbers = named_numbers(name, [entry if "=" in entry else f"*={entry}" for entry in entries])
    return numbers["*"] if list(numbers) == ["*"] else numbers


def _form(parameter: Parameter) -> tuple[str, Parser] | None:
    if parameter.takes_paths or not (mapping := parameter.of_origin(Mapping)):
        return None
    if parameter.of_origin(Sequence):
        return "", list
    if str in parameter.types:  # the text says all that the mapping can
        return " ", ",".join
    if float in parameter.types:
        return "NUMBER, or NAME=NUMBER.", functools.partial(number_or_named, parameter.name)
    if get_args(mapping)[1] is float:
        return "NAME=NUMBER.", functools.partial(named_numbers, parameter.name)
    return "NAME=VALUE.", functools.partial(named_texts, parameter.name)


def _declared(parameter: Parameter, flag: str, form: str) -> inspect.Parameter:
    sequence = parameter.of_origin(Sequence)
    kind: Any = parameter.types[0]
    if parameter.takes_paths and not form:
        kind = list[Path] if sequence else Path
    elif form or sequence or parameter.of_origin(Mapping):
        kind = list[float] if sequence == Sequence[float] and not form else list[str]
    repeated = getattr(kind, "__origin__", None) is list
    default = parameter.default
    if default is not REQUIRED and (repeated or default is None):
        kind, default = kind | None, None
    text = " ".join(
        filter(None, [parameter.help, form.strip(), "Repeat for several." * (repeated and not form)])
    )
    signed = bool(form) and sequence == Sequence[float]  # -1024,3000 is no flag
    described = cyclopts.Parameter(
        name=flag, help=text, group=parameter.group or "Parameters", allow_leading_hyphen=signed
    )
    return inspect.Parameter(
        parameter.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, described]
    )


def _positional(parameter: Parameter) -> inspect.Parameter:
    several = parameter.of_origin(Sequence)
    return inspect.Parameter(
        parameter.name,
        inspect.Parameter.VAR_POSITIONAL if several else inspect.Parameter.POSITIONAL_ONLY,
        annotation=Annotated[Path, cyclopts.Parameter(help=parameter.help)],
    )
