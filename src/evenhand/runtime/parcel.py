"""A value that may hold users' functions, on its way to workers that cannot import the user's script."""

import hashlib
import io
import os
import pickle
import re
import site
import sys
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from functools import cached_property, lru_cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, Generic, TypeVar

import cloudpickle
from cloudpickle.cloudpickle import list_registry_pickle_by_value

from evenhand.core.errors import InputError

Value = TypeVar("Value")
_INSTALLED = (sys.prefix, sys.base_prefix, site.getusersitepackages(), str(Path(__file__).parents[1]))


class Parcel(Generic[Value]):
    """`files` define the functions. The user's own modules beside them travel too, since a cluster lacks them."""

    def __init__(self, value: Value, files: Collection[str] = ()) -> None:
        self._value, self._files = value, [Path(file).resolve() for file in files]
        self._folders = {Path.cwd(), *(file.parent for file in self._files)} if files else set()

    def open(self) -> Value:
        return self._value if hasattr(self, "_value") else _unpacked(self._packed)

    def digest(self) -> str:
        """It changes with the functions, with the values and functions that they use, and with their files."""
        content = self._pickled(_StablePickler)
        content += b"".join(file.read_bytes() for file in self._files if file.is_file())
        # A module that a function imports only when it is called is not in the pickle, but its name is.
        unread = sorted(path for folder in self._folders for path in folder.glob("*.py") if path.is_file())
        while imported := [path for path in unread if _imports(content, path.stem)]:
            content += b"".join(path.read_bytes() for path in imported)
            unread = [path for path in unread if path not in imported]
        return hashlib.sha256(content).hexdigest()

    def __getstate__(self) -> dict[str, bytes]:
        return {"_packed": self._packed}

    @cached_property
    def _packed(self) -> bytes:
        return self._pickled(cloudpickle.Pickler)

    def _pickled(self, pickler: type[pickle.Pickler]) -> bytes:
        # A user's module may hold what cannot be pickled. Local workers can still import it.
        for modules in (list(self._users_modules()), []):
            with ExitStack() as stack, io.BytesIO() as file:
                for module in modules:
                    cloudpickle.register_pickle_by_value(module)
                    stack.callback(cloudpickle.unregister_pickle_by_value, module)
                try:
                    pickler(file).dump(self._value)
                    return file.getvalue()
                except Exception as error:
                    cause = error
        raise _cannot_travel(cause) from cause

    def _users_modules(self) -> Iterator[ModuleType]:
        """Those that were imported from one of the folders, and are not installed packages."""
        for name, module in list(sys.modules.items()) if self._folders else ():
            file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
            if isinstance(file, str) and file.endswith(".py") and name == module.__name__ != "__main__":
                root = Path(file).parents[name.count(".") + file.endswith("__init__.py") :][:1]
                installed = any(map(Path(file).is_relative_to, _INSTALLED))
                if root and not installed and root[0].resolve() in self._folders:
                    yield module


class _StablePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """For a digest alone: it leaves out what differs between two runs of the same code."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self._classes: set[type] = set()

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # a notebook's cells get new file names in each session
            return value.co_code, value.co_consts, value.co_names, value.co_varnames
        if isinstance(value, set | frozenset):
            return sorted(value, key=repr)
        if isinstance(value, type) and value not in self._classes and _is_users(value):
            self._classes.add(value)
            return value.__bases__, {key: item for key, item in vars(value).items() if key[:4] != "_abc"}
        if isinstance(value, type):  # cloudpickle gives each class a random id, as numba does each function
            return f"{value.__module__}.{value.__qualname__}"
        if type(value).__module__.startswith("numba."):
            return getattr(getattr(value, "_dispatcher", value), "py_func", None)
        return None


def _is_users(kind: type) -> bool:
    name = kind.__module__
    return name == "__main__" or name not in sys.modules or name in list_registry_pickle_by_value()


def _imports(content: bytes, module: str) -> bool:
    """Whether the name stands in a line of source that imports, or alone as a string in a pickle."""
    name = re.escape(os.fsencode(module))
    return bool(re.search(rb"\b(from|import)\b.*\b%s\b|\x8c.%s\x94" % (name, name), content))


@lru_cache(maxsize=4)
def _unpacked(packed: bytes) -> Any:
    try:
        return pickle.loads(packed)
    except Exception as error:
        raise _cannot_travel(error) from error


def _cannot_travel(error: Exception) -> InputError:
    return InputError(
        f"A metric's function cannot be sent to the workers ({type(error).__name__}: {error}).\n"
        "Open files and connections inside the function, and install what it imports where the workers run."
    )
