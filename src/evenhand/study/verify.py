"""Run a stored result again and compare."""

import contextlib
import inspect
import os
import re
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

import evenhand
from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.core.part import Part, Provenance
from evenhand.core.words import quoted
from evenhand.files.folder import file_sha256, sha256
from evenhand.metrics.loading import CodeRefused, named_by
from evenhand.results.recording import replay_check
from evenhand.results.result import RESULT_OF, Result
from evenhand.results.result_json import Stored, is_export, is_withheld, plain, read_stored
from evenhand.study.comparison import csv_difference, table_difference, value_difference
from evenhand.study.result import Verification
from evenhand.subgrouping.method_change import MethodChange
from evenhand.version import __version__

Check: TypeAlias = tuple[str, str, str]  # its kind, what was checked, and the difference or ""
_METHOD = "method"  # the kind of what could not be checked, since its method has changed

_REPLAYABLE = ("audit", "draft", "evaluate", "extract", "plan", "rank", "run", "score", "subgroups", "survey")
# Where and how the work ran does not change its numbers, and is not for a stored file to decide.
_LOCAL = ("scheduler", "workers", "cache")
_UNSTORED = re.compile(r"<\w+>")


class _Refusal(InputError):
    """The replay was not tried to the end, which says nothing about the result."""


def verify(
    folder: str | os.PathLike[str],
    *,
    start: str | os.PathLike[str] | None = None,
    endpoint: str | None = None,
    allow_remote: bool = False,
    allow_code: bool = False,
    **again: Any,
) -> Verification:
    """Run a stored result again and say whether it still holds. If not, the command's exit status is 1.

    What an earlier method of evenhand computed cannot be run again. It is named, and is no failure.

    Args:
        folder: The folder that holds result.json. It is only read.
        start: The folder that the command ran in, if the result has moved away from it.
        endpoint: The language model's server, if the result used one. The stored address is never used unasked.
        allow_remote: Allow an endpoint outside this machine.
        allow_code: Run the Python files that the result names as metrics.
        again: The arguments that result.json cannot hold, such as a data frame or a script's own metric.

    Returns:
        A `Verification`. The result holds if `checks["holds"].all()`.

    Examples:
        >>> from pathlib import Path
        >>> _ = Path("dice.csv").write_text("case,A,B\\n1,0.9,0.7\\n2,0.8,0.6\\n")
        >>> _ = evenhand.rank("dice.csv").save("ranked")
        >>> evenhand.verify("ranked").checks["holds"].all()
        True
    """
    stored = read_stored(Path(folder))
    provenance = stored.provenance
    if is_withheld(provenance):
        raise InputError(
            f"{folder} withholds the paths of its inputs, so it cannot be run again. "
            "Verify the result that holds the real names."
        )
    home = _home(stored, start)
    notes = []
    if provenance.version != __version__:
        notes.append(f"The result is from evenhand {provenance.version}, and the rerun from {__version__}.")
    checks = list(_file_checks(stored, notes))
    permitted = {"endpoint": endpoint, "allow_remote": allow_remote, "allow_code": allow_code}
    token = replay_check.set(partial(_keep_local, permitted))
    try:
        with contextlib.chdir(home), named_by(stored.folder / "result.json", Path(), allow_code=allow_code):
            fresh = _replayed(provenance.command, provenance.settings, again)
    except (_Refusal, CodeRefused):
        raise
    except InputError as error:
        inputs = list(_input_checks(provenance, home, None))
        if not any(difference for *_, difference in inputs):
            raise InputError(f"The inputs are unchanged, but cannot be run again here.\n{error}") from None
        checks = [*inputs, ("rerun", "The rerun", f"stops. {error}".rstrip(".")), *checks]
    else:
        checks = [*_input_checks(provenance, home, fresh._provenance), *_rerun_checks(stored, fresh), *checks]
    finally:
        replay_check.reset(token)
    table = pl.DataFrame(
        [
            (kind, name, None if kind == _METHOD else not difference, difference)
            for kind, name, difference in checks
        ],
        {"check": pl.String, "name": pl.String, "holds": pl.Boolean, "detail": pl.String},
        orient="row",
    )
    part = Part("verification", tables={"checks": table}, notes=tuple(notes))
    return Verification(
        [part],
        Provenance("verify", {"folder": plain(folder)}, reading=provenance.reading or ()),
        f"{stored.title}: verification",
    )


def _home(stored: Stored, start: str | os.PathLike[str] | None) -> Path:
    """The folder from which the inputs are found."""
    paths = [path for path in stored.provenance.inputs if not path.startswith("<")]
    homes = [Path(start).absolute()] if start else [Path(stored.provenance.folder), Path.cwd()]
    for home in homes:
        if home.is_dir() and (not paths or any(os.path.exists(home / path) for path in paths)):  # noqa: PTH110
            return home
    raise InputError(
        f"{stored.folder} was made from {quoted(paths, most=3) or 'inputs'}, not found from {homes[0]}.\n"
        f"Put the inputs back, or name the folder that the command ran in with {option('start')}."
    )


def _replayed(command: Any, stored: Mapping[str, Any], again: Mapping[str, Any]) -> Result:
    if command not in _REPLAYABLE:
        raise _Refusal(f'This result was not made by a command that can be run again ("{command}").')
    if unknown := again.keys() - stored.keys():
        raise _Refusal(f"This result was not run with {quoted(sorted(unknown))}.")
    for name, value in stored.items():
        if name not in (*again, *_LOCAL) and _was_in_memory(value):
            raise _Refusal(
                f'"{name}" was given in Python, and is not stored. Give it again: evenhand.verify(folder, {name}=...).'
            )
    try:
        settings = {name: again[name] if name in again else _remade(value) for name, value in stored.items()}
        result: Result = getattr(evenhand, command)(**settings)
    except InputError:
        raise
    except (TypeError, ValueError, LookupError, AttributeError) as error:
        raise _Refusal(f"The stored settings do not fit evenhand {__version__}: {error}.") from error
    return result


def _remade(value: Any) -> Any:
    """An argument that was another verb's result is run again first."""
    if isinstance(value, dict) and RESULT_OF in value:
        return _replayed(value[RESULT_OF], value["settings"], {})
    return [_remade(item) for item in value] if isinstance(value, list) else value


def _keep_local(permitted: Mapping[str, Any], call: inspect.BoundArguments) -> None:
    """A stored result may be someone else's, so nothing runs or goes to an address on its word alone."""
    for name in call.arguments.keys() & _LOCAL:
        call.arguments[name] = call.signature.parameters[name].default
    if (address := call.arguments.get("endpoint")) and not permitted["endpoint"]:
        raise _Refusal(
            f"This result was made with the language model at {quoted([str(address)])}.\n"
            f"To send the reports there, or to another server, name it with {option('endpoint')}."
        )
    for name in call.arguments.keys() & permitted.keys():
        call.arguments[name] = permitted[name] if address or name != "endpoint" else None


def _was_in_memory(value: Any) -> bool:
    if isinstance(value, list | dict):
        return any(map(_was_in_memory, [*value, *value.values()] if isinstance(value, dict) else value))
    return isinstance(value, str) and bool(_UNSTORED.fullmatch(value))


def _input_checks(stored: Provenance, home: Path, fresh: Provenance | None) -> Iterator[Check]:
    read = fresh.inputs if fresh else {}
    for path, digest in stored.inputs.items():
        now = read.get(path) or file_sha256(home / path)
        yield "input", path, "" if now == digest else "has changed" if now else "is missing"
    for path in sorted(read.keys() - stored.inputs.keys()):
        yield "input", path, "is new"


def _file_checks(stored: Stored, notes: list[str]) -> Iterator[Check]:
    deleted = []
    for name, digest in stored.files.items():
        now = file_sha256(stored.folder / name)
        if not now and is_export(name):
            deleted.append(name)
        else:
            yield (
                "file",
                name,
                "" if now == digest else "has changed since it was written" if now else "is missing",
            )
    if deleted:
        notes.append(f"Exports that were deleted, and so not checked: {quoted(deleted, most=3)}.")


def _rerun_checks(stored: Stored, fresh: Result) -> Iterator[Check]:
    kinds, fresh_kinds = ([part.kind for part in parts] for parts in (stored.parts, fresh._parts))
    if kinds != fresh_kinds:
        yield "rerun", "result.json", f"has the parts {quoted(kinds)}, and the rerun {quoted(fresh_kinds)}"
        return
    changes: dict[str, MethodChange] = {}
    for old, new in zip(stored.parts, fresh._parts, strict=True):
        change, facts = None, (old.facts, plain(new.facts))
        if old.kind == "subgroups" and MethodChange.applies(old.facts):
            change = MethodChange(old.tables["groups"], new.tables["groups"])
            changes |= dict.fromkeys(old.tables, change)
            facts = change.facts(facts[0]), change.facts(facts[1])
            yield (
                _METHOD,
                old.kind,
                "its intervals, tests and verdicts come from an earlier method of evenhand",
            )
        for tables, fresh_tables, label in (
            (old.tables, new.tables, ""),
            (old.plotted, new.plotted, " (drawn)"),
        ):
            for name, table in tables.items():
                # A table is stored as NAME_updated where the user's edited sheet has its name.
                fresh_table = fresh_tables.get(
                    name, fresh_tables.get(name.removesuffix("_updated"), pl.DataFrame())
                )
                pair = [change.table(name, one) if change else one for one in (table, fresh_table)]
                if pair[0].width or not table.width:
                    yield "rerun", f"{old.kind} > {name}{label}", table_difference(*pair)
        yield "rerun", f"{old.kind} > facts", value_difference(*facts)
    # The files too: some are not in result.json, and a hash that is there may have been edited with its file.
    for name, data in fresh._data_files().items():
        path = stored.folder / name
        # A reading that changed shows in the numbers, and its wording may change between releases.
        if name.endswith(".csv") and name != "reading.csv" and name in stored.files and path.is_file():
            same = file_sha256(path) == sha256(data)
            table_name = name.removesuffix(".csv").removeprefix("subgroups_")
            change = changes.get(table_name)
            kept = partial(change.table, table_name) if change else None
            yield "rerun", name, "" if same else csv_difference(path.read_bytes(), data, kept)
