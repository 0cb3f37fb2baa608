"""Scoring every case that the cache lacks, through the deaths of workers."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

from evenhand.core.errors import InputError
from evenhand.core.problems import Problem
from evenhand.files.disk import record_input
from evenhand.files.folder import file_sha256
from evenhand.runtime import progress
from evenhand.runtime.cache import Cache, content_key
from evenhand.runtime.executor import Submit, as_finished, threads, usable_cores
from evenhand.runtime.worker import WorkerLost
from evenhand.scoring.jobs import Done, Facts, Job, Outcome, Plan, failed
from evenhand.scoring.read.submissions import Entry, Files, Submissions
from evenhand.scoring.work import score_case

# These may be the machine's fault, so the next run tries again.
PASSING = ("out of memory", "crashed")
_REMEDIES = {"out of memory": "Raise --memory", "crashed": "Check the installation and the free memory"}


class _Print(NamedTuple):
    sha256: str  # "" where the file cannot be read
    stamp: tuple[int, int] | None


def score_cases(
    plan: Plan,
    submissions: Submissions,
    cache_folder: Path | None,
    pool: Callable[[], AbstractContextManager[Submit]],
    notes: list[str],
) -> dict[str, Done]:
    """By case, the reference's facts and every team's outcome."""
    cache = Cache(cache_folder and cache_folder / f"scores-{content_key(_code_hash(), asdict(plan))}")
    prints = _fingerprints(submissions)

    def key(*sides: Files) -> str:
        return content_key([{name: prints[path].sha256 for name, path in files.items()} for files in sides])

    def unchanged(*sides: Files) -> bool:
        paths = [path for files in sides for path in files.values()]
        return all(prints[path].sha256 and prints[path].stamp == _stamp(path) for path in paths)

    done, jobs = {}, []
    for case, reference in submissions.references.items():
        facts: Facts | None = cache.get(key(reference))
        done[case], due = Done(facts or {}, {}), {}
        for team, entries in submissions.teams.items():
            if isinstance(entry := entries[case], Problem):
                done[case].outcomes[team] = failed(entry)
            elif not all(prints[path].sha256 for path in entry.files.values()):
                done[case].outcomes[team] = failed(
                    Problem("unreadable", "It is a broken link, or cannot be opened.")
                )
            elif (known := cache.get(key(reference, entry.files))) is not None:
                done[case].outcomes[team] = known
            else:
                due[team] = _absolute(entry.files)
        if due or facts is None:
            jobs.append(Job(plan, case, _absolute(reference), due))
    if not jobs:
        return done
    with pool() as submit, progress.track("Scoring", sum(len(job.predictions) for job in jobs)) as advance:
        for job, result in _results(jobs, submit):
            reference = submissions.references[job.case]
            if problem := result.facts.get("problem"):
                path = next(iter(reference.values()))
                raise InputError(
                    f"{path if len(reference) == 1 else path.parent}: {problem[1]}\n"
                    f"{_REMEDIES.get(problem[0], 'Mend or remove this reference')}, and run again."
                )
            done[job.case].facts.update(result.facts)
            done[job.case].outcomes.update(result.outcomes)
            keep: dict[str, Facts | Outcome] = {key(reference): result.facts} if result.facts else {}
            for team, outcome in result.outcomes.items():
                entry = submissions.teams[team][job.case]
                passing = any(kind in PASSING for kind, _ in outcome.get("problems", {}).values())
                if isinstance(entry, Entry) and not passing and unchanged(entry.files):
                    keep[key(reference, entry.files)] = outcome
            cache.put(keep if unchanged(reference) else {})
            advance(len(result.outcomes))
    if cache.failure:
        notes.append(
            f"The cache could not be written ({cache.failure}), so a rerun will score these cases again."
        )
    return done


def _results(jobs: list[Job], submit: Submit) -> Iterator[tuple[Job, Done]]:
    """When a worker is lost, the job is tried again in pieces, so that only a team whose file kills it fails."""
    pieces = []
    for job, future in as_finished(submit, score_case, jobs):
        if isinstance(future.exception(), WorkerLost):
            alone = [{}, *({team: files} for team, files in job.predictions.items())]
            pieces += [replace(job, predictions=predictions) for predictions in alone]
        else:
            yield job, future.result()
    for job, future in as_finished(submit, score_case, pieces):
        if isinstance(loss := future.exception(), WorkerLost):
            crash = Problem("crashed", f"The worker failed twice on it: {loss}.")
            facts: Facts = {} if job.predictions else {"problem": (crash.kind, crash.detail)}
            yield job, Done(facts, {team: failed(crash) for team in job.predictions})
        else:
            yield job, future.result()


def _fingerprints(submissions: Submissions) -> Mapping[Path, _Print]:
    entries = [
        entry for own in submissions.teams.values() for entry in own.values() if isinstance(entry, Entry)
    ]
    sides = [*submissions.references.values(), *(entry.files for entry in entries)]
    paths = [path for files in sides for path in files.values()]
    prints: dict[Path, _Print] = {}
    with threads(usable_cores()) as submit, progress.track("Hashing", len(paths)) as advance:
        batches = [paths[at : at + 16] for at in range(0, len(paths), 16)]
        for batch, future in as_finished(submit, lambda batch: list(map(_fingerprint, batch)), batches):
            prints |= zip(batch, future.result(), strict=True)
            advance(len(batch))
    for path, (digest, _) in prints.items():
        if digest:
            record_input(path.as_posix(), digest)
    return prints


def _fingerprint(path: Path) -> _Print:
    stamp = _stamp(path)
    try:
        return _Print(file_sha256(path) or "", stamp)
    except OSError:
        return _Print("", stamp)


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def _absolute(files: Files) -> dict[str, Path]:
    return {name: path.absolute() for name, path in files.items()}


def _code_hash() -> str:
    """A change to the code that scores makes earlier results stale, whether or not the version changed."""
    package = Path(__file__).parents[1]
    patterns = ("version.py", "scoring/**/*.py", "metrics/*.py", "geometry/*.py", "files/images/*.py")
    sources = (path.read_bytes() for pattern in patterns for path in sorted(package.glob(pattern)))
    return hashlib.sha256(b"".join(sources)).hexdigest()
