"""Released names, arguments, defaults, flags and columns stay. `public_surface.json` only ever grows."""

import inspect
import json
from pathlib import Path
from typing import get_args

import polars as pl
import pytest

import evenhand
from evenhand.cli.main import COMMANDS, build_app

PINNED = json.loads((Path(__file__).parent / "public_surface.json").read_text())


def arguments(function):
    """Each argument as it would be declared, with a star before those that are keyword-only."""
    found = []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            options = get_args(parameter.annotation)
            found += [f"*{key}" for key in options[0].__annotations__] if options else [f"**{name}"]
        else:
            star = "*" if parameter.kind is parameter.KEYWORD_ONLY else ""
            found.append(
                star + name + ("" if parameter.default is parameter.empty else f"={parameter.default!r}")
            )
    return found


def flags(command):
    app = build_app()
    collection = app[command].assemble_argument_collection(default_parameter=app.default_parameter)
    return sorted(
        {name for one in collection if not one.children for name in one.names if name.startswith("--")}
    )


def test_nothing_is_public_by_accident():
    assert sorted(evenhand.__all__) == sorted([*PINNED["functions"], *PINNED["names"]])
    assert sorted(name for name in vars(evenhand.Result) if not name.startswith("_")) == PINNED["Result"]
    assert sorted(COMMANDS) == sorted(PINNED["commands"])


@pytest.mark.parametrize("name", PINNED["functions"])
def test_arguments_keep_their_names_places_and_defaults(name):
    now, pinned = arguments(getattr(evenhand, name)), PINNED["functions"][name]
    positional = [argument for argument in pinned if not argument.startswith("*")]
    assert now[: len(positional)] == positional
    assert set(pinned) <= set(now)


@pytest.mark.parametrize("command", PINNED["commands"])
def test_flags_stay_and_have_help(command, cli):
    assert set(PINNED["commands"][command]) <= set(flags(command))
    outcome = cli(command, "--help")
    assert (outcome.status, f"evenhand {command}" in outcome.out) == (0, True)


@pytest.mark.parametrize("table", PINNED["columns"])
def test_columns_stay(table, demo_folder):
    assert set(PINNED["columns"][table]) <= set(pl.read_csv(demo_folder / table, n_rows=0).columns)
