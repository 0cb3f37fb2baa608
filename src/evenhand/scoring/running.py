"""Scoring every case that the cache lacks, through the deaths of workers."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.core.problems import Problem
from evenhand.files.disk import record_input
from evenhand.files.folder import file_sha256, sha256
from evenhand.runtime import progress
from evenhand.runtime.cache import Cache, content_key
from evenhand.runtime.executor import Submit, as_finished, threads, usable_cores
from evenhand.runtime.parcel import Parcel
from evenhand.runtime.worker import WorkerLost
from evenhand.scoring.jobs import Job, Recipe, ReferenceRecord, ScoredCase, TeamRecord, failed
from evenhand.scoring.read.submissions import Entry, Files, Source, Submissions

# These may be the machine's fault, so the next run tries again.
PASSING = ("out of memory", "crashed")


class _Fingerprint(NamedTuple):
    sha256: str  # "" where the file cannot be read
    stamp: tuple[int, int] | None


def score_cases(
    recipe: Recipe,
    submissions: Submissions,
    cache_folder: Path | None,
    place: AbstractContextManager[Submit],
    work: Callable[[Job], ScoredCase],
    notes: list[str],
) -> dict[str, ScoredCase]:
    """By case, the reference's facts and every team's record."""
    cache = Cache(cache_folder and cache_folder / f"scores-{_recipe_key(recipe)}")
    parcel = Parcel(recipe, [file for metric in recipe.metrics for file in metric.files])
    prints = _fingerprints(submissions)

    def key(*sides: Files) -> str:
        return content_key(
            [{name: prints[_place(path)].sha256 for name, path in files.items()} for files in sides]
        )

    def unchanged(*sides: Files) -> bool:
        paths = [path for files in sides for path in files.values()]
        return all(
            prints[_place(path)].sha256 and prints[_place(path)].stamp == _stamp(path) for path in paths
        )

    results, jobs = {}, []
    for case, reference in submissions.references.items():
        facts: ReferenceRecord | None = cache.get(key(reference))
        results[case], due = ScoredCase(facts or {}, {}), {}
        for team, entries in submissions.teams.items():
            if isinstance(entry := entries[case], Problem):
                results[case].teams[team] = failed(entry)
            elif not all(prints[_place(path)].sha256 for path in entry.files.values()):
                results[case].teams[team] = failed(
                    Problem("unreadable", "It is a broken link, or cannot be opened.")
                )
            elif (known := cache.get(key(reference, entry.files))) is not None:
                results[case].teams[team] = known
            else:
                due[team] = _absolute(entry.files)
        if due or facts is None:
            jobs.append(Job(parcel, case, _absolute(reference), due))
    if not jobs:
        return results
    with place as submit, progress.track("Scoring", sum(len(job.predictions) for job in jobs)) as advance:
        for job, result in _results(jobs, submit, work):
            reference = submissions.references[job.case]
            if problem := result.reference.get("problem"):
                raise _bad_reference(job.case, reference, *problem)
            results[job.case].reference.update(result.reference)
            results[job.case].teams.update(result.teams)
            keep: dict[str, ReferenceRecord | TeamRecord] = (
                {key(reference): result.reference} if result.reference else {}
            )
            for team, record in result.teams.items():
                entry = submissions.teams[team][job.case]
                passing = any(kind in PASSING for kind, _ in record.get("problems", {}).values())
                if isinstance(entry, Entry) and not passing and unchanged(entry.files):
                    keep[key(reference, entry.files)] = record
            cache.put(keep if unchanged(reference) else {})
            advance(len(result.teams))
    if cache.failure:
        notes.append(
            f"The cache could not be written ({cache.failure}), so a rerun will score these cases again."
        )
    return results


def _results(
    jobs: list[Job], submit: Submit, work: Callable[[Job], ScoredCase]
) -> Iterator[tuple[Job, ScoredCase]]:
    """When a worker is lost, the job is tried again in pieces, so that only a team whose file kills it fails."""
    pieces = []
    for job, future in as_finished(submit, work, jobs):
        if isinstance(future.exception(), WorkerLost):
            alone = [{}, *({team: files} for team, files in job.predictions.items())]
            pieces += [replace(job, predictions=predictions) for predictions in alone]
        else:
            yield job, future.result()
    for job, future in as_finished(submit, work, pieces):
        if isinstance(loss := future.exception(), WorkerLost):
            crash = Problem("crashed", f"The worker failed twice on it: {loss}.")
            facts: ReferenceRecord = {} if job.predictions else {"problem": (crash.kind, crash.detail)}
            yield job, ScoredCase(facts, {team: failed(crash) for team in job.predictions})
        else:
            yield job, future.result()


def _bad_reference(case: str, files: Files, kind: str, detail: str) -> InputError:
    first = next(iter(files.values()))
    place = (
        f'The reference for "{case}"'
        if not isinstance(first, Path)
        else first
        if len(files) == 1
        else first.parent
    )
    remedies = {
        "out of memory": f"Raise {option('memory')}",
        "crashed": "Check the installation and the free memory",
    }
    return InputError(
        f"{place}: {detail}\n{remedies.get(kind, 'Mend or remove this reference')}, and run again."
    )


def _fingerprints(submissions: Submissions) -> Mapping[Path | int, _Fingerprint]:
    sources, prints = submissions.sources, dict[Path | int, _Fingerprint]()
    with threads(usable_cores()) as submit, progress.track("Hashing", len(sources)) as advance:
        batches = [sources[at : at + 16] for at in range(0, len(sources), 16)]
        for batch, future in as_finished(submit, lambda batch: list(map(_fingerprint, batch)), batches):
            prints |= zip(map(_place, batch), future.result(), strict=True)
            advance(len(batch))
    if submissions.in_memory:
        record_input("<arrays>", sha256("".join(prints[id(array)].sha256 for array in sources).encode()))
    for path, (digest, _) in prints.items():
        if digest and isinstance(path, Path):
            record_input(path.as_posix(), digest)
    return prints


def _place(source: Source) -> Path | int:
    return source if isinstance(source, Path) else id(source)


def _fingerprint(source: Source) -> _Fingerprint:
    if not isinstance(source, Path):
        return _Fingerprint(
            sha256(f"{source.shape} {source.dtype} {hashlib.sha256(source.data).hexdigest()}".encode()), None
        )
    stamp = _stamp(source)
    try:
        return _Fingerprint(file_sha256(source) or "", stamp)
    except OSError:
        return _Fingerprint("", stamp)


def _stamp(path: Source) -> tuple[int, int] | None:
    try:
        if not isinstance(path, Path):
            return None
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def _absolute(files: Files) -> Files:
    return {name: path.absolute() if isinstance(path, Path) else path for name, path in files.items()}


def _recipe_key(recipe: Recipe) -> str:
    metrics = [
        Parcel(metric, metric.files).digest() if metric.code else metric.name for metric in recipe.metrics
    ]
    return content_key(
        _code_hash(),
        vars(recipe) | {"task": recipe.task.name, "convention": recipe.convention.name, "metrics": metrics},
    )


def _code_hash() -> str:
    """A change to the code that scores makes earlier results stale, whether or not the version changed."""
    package = Path(__file__).parents[1]
    patterns = ("version.py", "scoring/**/*.py", "metrics/*.py", "geometry/*.py", "files/images/*.py")
    sources = (path.read_bytes() for pattern in patterns for path in sorted(package.glob(pattern)))
    return hashlib.sha256(b"".join(sources)).hexdigest()
