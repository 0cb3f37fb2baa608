"""What a benchmark returns, and how it is timed."""

import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@dataclass(frozen=True)
class Figure:
    what: str
    measured: str
    goal: str = ""
    met: bool | None = None  # None where there is no goal, or the peer is not installed


def cpu_clock():
    """The processor time of this process and of its finished children."""
    return sum(os.times()[:4])


def best_seconds(work, repeats=3, clock=time.perf_counter):
    """The shortest of several runs, which other load on the machine disturbs least."""
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def command_seconds(command, **options):
    return best_seconds(
        lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **options), 1, cpu_clock
    )


def small_model():
    """The arguments that reach the measured model at `MODEL_ENDPOINT`, and keep its slow replies."""
    return {
        "endpoint": os.environ["MODEL_ENDPOINT"],
        "model": "SmolLM2-1.7B-Instruct",
        "timeout": 3600,
        "cache": user_cache_path("evenhand") / "benchmark",
    }
