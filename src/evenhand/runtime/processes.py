"""Starting worker processes. Unlike those of `multiprocessing`, these never import the user's script."""

import os
import sys


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def module_command(module: str, *arguments: str) -> list[str]:
    return [sys.executable, "-P", "-m", module, *arguments]


def worker_environment() -> dict[str, str]:
    """This process's environment, with its import path, so that a worker finds the same evenhand."""
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
