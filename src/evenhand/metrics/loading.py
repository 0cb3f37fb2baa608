"""Users' metrics from a Python file or from an installed package."""

import sys
import types
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from evenhand.core.errors import InputError, suggest
from evenhand.core.options import option
from evenhand.core.words import name_key
from evenhand.files.disk import MIB, read_bytes
from evenhand.metrics.user import UserMetric
from evenhand.metrics.user_function import failure

ENTRY_POINTS = "evenhand.metrics"


class CodeRefused(InputError):
    """A file names Python code, and the user did not ask to run it."""


class _Naming(NamedTuple):
    file: Path
    folder: Path
    allowed: bool


_naming: ContextVar[_Naming | None] = ContextVar("naming", default=None)
_folders: set[Path] = set()  # of the files that were loaded


@contextmanager
def named_by(file: Path, folder: Path, *, allow_code: bool) -> Iterator[None]:
    """Inside the block, settings come from a `file` that may be someone else's. Its paths start from `folder`."""
    outer = _naming.get()
    token = _naming.set(_Naming(file, folder, allow_code and (outer is None or outer.allowed)))
    try:
        yield
    finally:
        _naming.reset(token)


def metric_from_file(file: str, name: str) -> UserMetric:
    naming = _naming.get()
    if naming and not naming.allowed:
        raise CodeRefused(
            f'{naming.file} names the Python code "{file}:{name}", which was not run.\n'
            f"If you trust that file, run again with {option('allow_code', True)}."
        )
    path = (naming.folder if naming else Path()) / Path(file).expanduser()
    # From the bytes that are recorded as an input, since compiled files miss an edit made within a second.
    source, module = read_bytes(path, limit=16 * MIB), types.ModuleType(f"evenhand_user_{path.stem}")
    module.__file__ = str(path.resolve())
    _import_from(path.resolve().parent)
    sys.modules[module.__name__] = module  # a dataclass looks itself up there
    try:
        exec(compile(source, module.__file__, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{path} cannot be loaded: it raised {failure(error, module.__file__)}") from error
    finally:
        del sys.modules[module.__name__]  # no worker could import it, so its functions must travel whole
    if name not in vars(module):
        names = [key for key, value in vars(module).items() if isinstance(value, UserMetric)]
        raise InputError(f'{path} defines no "{name}". {suggest(name, names)}')
    return _checked(vars(module)[name], f'{path}: "{name}"')


def _import_from(folder: Path) -> None:
    """Let a file import the modules beside it, and not those of the same names beside an earlier file."""
    for earlier in _folders - {folder}:
        for name in (path.stem for path in folder.glob("*.py")):
            if getattr(sys.modules.get(name), "__file__", None) == str(earlier / f"{name}.py"):
                del sys.modules[name]
    _folders.add(folder)
    first = next((at for at, entry in enumerate(sys.path) if Path(entry) in _folders), len(sys.path))
    if sys.path[first : first + 1] != [str(folder)]:
        sys.path.insert(first, str(folder))


def installed_names() -> list[str]:
    return sorted(metadata.entry_points(group=ENTRY_POINTS).names)


def installed_metric(name: str) -> UserMetric | None:
    """Only the package that offers this name is imported."""
    points = [
        point for point in metadata.entry_points(group=ENTRY_POINTS) if name_key(point.name) == name_key(name)
    ]
    if len({point.value for point in points}) > 1:
        raise InputError(
            f'Both {points[0].value} and {points[1].value} offer the metric "{name}". Uninstall one.'
        )
    for point in points:
        try:
            found = point.load()
        except Exception as error:
            raise InputError(
                f'The metric "{name}" cannot be loaded: {point.value} raised {failure(error)}'
            ) from error
        return _checked(found, point.value).renamed(point.name)
    return None


def _checked(found: Any, where: str) -> UserMetric:
    if not isinstance(found, UserMetric):
        raise InputError(
            f'{where} is not a metric yet. Put @evenhand.metric(direction="higher") or "lower" above it.'
        )
    return found
