"""Runs the rules over many reports, on every core if that pays."""

import gc
import pickle
import subprocess
import sys
from collections.abc import Sequence

from evenhand.extraction.attributes import Attribute
from evenhand.extraction.claims import Claim
from evenhand.extraction.rules.report import read_by_rules
from evenhand.runtime.processes import module_command, usable_cores, worker_environment
from evenhand.runtime.progress import track
from evenhand.runtime.threaded import as_finished

BATCH_CHARACTERS = 8_000_000  # several seconds of work, against half a second to start a process
_MOST_PROCESSES = 8


def read_all_by_rules(reports: Sequence[str], custom: Sequence[Attribute]) -> dict[str, list[Claim]]:
    count = max(sum(map(len, reports)) // BATCH_CHARACTERS, 1)
    processes = min(usable_cores(), _MOST_PROCESSES, count)
    count -= count % processes  # so that no core idles at the end
    batches = [reports[first::count] for first in range(count)]

    def read(batch: Sequence[str]) -> dict[str, list[Claim]]:
        claims = _read_elsewhere(batch, custom) if processes > 1 else None
        return dict(zip(batch, claims or _read(batch, custom), strict=True))

    found: dict[str, list[Claim]] = {}
    with track("Reading reports", len(reports)) as advance:
        for done in as_finished(read, batches, processes):
            found |= done
            advance(len(done))
    return found


def _read(reports: Sequence[str], custom: Sequence[Attribute]) -> list[list[Claim]]:
    return [read_by_rules(report, custom) for report in reports]


def _read_elsewhere(reports: Sequence[str], custom: Sequence[Attribute]) -> list[list[Claim]] | None:
    """None if no process could do it; the caller then does."""
    try:
        done = subprocess.run(
            module_command(__name__),
            input=pickle.dumps((reports, custom)),
            capture_output=True,
            check=True,
            env=worker_environment(),
        )
        claims: list[list[Claim]] = pickle.loads(done.stdout)
    except (OSError, subprocess.CalledProcessError, pickle.UnpicklingError, EOFError):
        return None
    return claims


if __name__ == "__main__":
    gc.disable()  # the rules make no cycles, and looking for them costs a fifth of the time
    pickle.dump(_read(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
