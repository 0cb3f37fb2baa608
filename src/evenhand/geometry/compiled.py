"""Compiling kernels. They allocate nothing and take one set of types, which keeps the first run short."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def kernel(function: Function) -> Function:
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # no folder can hold the cache, as in a read-only container
        return cast(Function, numba.njit(**_OPTIONS)(function))


def helper(function: Function) -> Function:
    """For a function of numbers that only kernels in the same file call."""
    return cast(
        Function, numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)(function)
    )
