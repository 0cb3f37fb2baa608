"""Runs the rules over many reports, on every core if that pays."""

import gc
from collections.abc import Sequence
from functools import partial

from evenhand.extraction.attributes import AttributeSpec
from evenhand.extraction.claims import Claim
from evenhand.extraction.rules.report import read_by_rules
from evenhand.runtime.executor import as_finished, processes, threads, usable_cores
from evenhand.runtime.progress import track

BATCH_CHARACTERS = 8_000_000  # several seconds of work, against half a second to start a process
_MOST_PROCESSES = 8


def read_all_by_rules(reports: Sequence[str], custom: Sequence[AttributeSpec]) -> dict[str, list[Claim]]:
    count = max(sum(map(len, reports)) // BATCH_CHARACTERS, 1)
    workers = min(usable_cores(), _MOST_PROCESSES, count)
    count -= count % workers  # so that no core idles at the end
    batches = [reports[first::count] for first in range(count)]
    place, work = (processes(workers), _read_in_worker) if workers > 1 else (threads(1), _read)
    found: dict[str, list[Claim]] = {}
    with place as submit, track("Reading reports", len(reports)) as advance:
        for batch, future in as_finished(submit, partial(work, custom=custom), batches):
            # What a worker could not read is read here.
            found |= zip(batch, _read(batch, custom) if future.exception() else future.result(), strict=True)
            advance(len(batch))
    return found


def _read(reports: Sequence[str], custom: Sequence[AttributeSpec]) -> list[list[Claim]]:
    return [read_by_rules(report, custom) for report in reports]


def _read_in_worker(reports: Sequence[str], custom: Sequence[AttributeSpec]) -> list[list[Claim]]:
    gc.disable()  # the rules make no cycles, and looking for them costs a fifth of the time
    return _read(reports, custom)
