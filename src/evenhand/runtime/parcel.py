"""A value that may hold users' functions, on its way to workers that cannot import the user's script."""

import hashlib
import pickle
import site
import sys
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from functools import cached_property, lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any, Generic, TypeVar

import cloudpickle

from evenhand.core.errors import InputError

Value = TypeVar("Value")
_INSTALLED: tuple[str | Path, ...] = (
    sys.prefix,
    sys.base_prefix,
    site.getusersitepackages(),
    Path(__file__).parents[1],
)


class Parcel(Generic[Value]):
    """`files` define the functions. The user's own modules beside them travel too, since a cluster lacks them."""

    def __init__(self, value: Value, files: Collection[str] = ()) -> None:
        self._value, self._files = value, [Path(file).resolve() for file in files]

    def open(self) -> Value:
        return self._value if hasattr(self, "_value") else _unpacked(self._packed)

    def digest(self) -> str:
        """It changes with the functions, with the values and functions that they use, and with their files."""
        sources = [file.read_bytes() for file in self._files if file.is_file()]
        named = b" ".join(
            [self._packed, *sources]
        )  # a module that a function imports when called is only named
        beside = [path for file in self._files for path in sorted(file.parent.glob("*.py"))]
        sources += [path.read_bytes() for path in beside if path.stem.encode() in named and path.is_file()]
        return hashlib.sha256(b"\0".join([self._packed, *sources])).hexdigest()

    def __getstate__(self) -> dict[str, bytes]:
        return {"_packed": self._packed}

    @cached_property
    def _packed(self) -> bytes:
        with suppress(Exception), ExitStack() as stack:  # a module may hold what cannot be pickled
            for module in self._users_modules():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
            return bytes(cloudpickle.dumps(self._value))
        try:
            return bytes(cloudpickle.dumps(self._value))
        except Exception as error:
            raise _cannot_travel(error) from error

    def _users_modules(self) -> Iterator[ModuleType]:
        folders = [Path.cwd(), *(file.parent for file in self._files)] if self._files else []
        for name, module in list(sys.modules.items()) if folders else ():
            file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
            if isinstance(file, str) and file.endswith(".py") and name == module.__name__ != "__main__":
                # Only a module that is imported from one of these folders, and not one deep inside them.
                root = Path(file).parents[name.count(".") + file.endswith("__init__.py") :][:1]
                if (
                    root
                    and root[0].resolve() in folders
                    and not any(map(Path(file).is_relative_to, _INSTALLED))
                ):
                    yield module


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
