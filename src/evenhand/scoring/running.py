"""Scoring every case that the cache lacks, through the deaths of workers."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import NamedTuple

from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.core.problems import Problem
from evenhand.files.disk import record_input
from evenhand.files.folder import file_sha256, sha256
from evenhand.metrics.mask_metric import MaskMetric
from evenhand.metrics.user_function import MetricFailure
from evenhand.runtime import progress
from evenhand.runtime.cache import Cache, content_key
from evenhand.runtime.executor import Submit, as_finished, threads, usable_cores
from evenhand.runtime.parcel import Parcel
from evenhand.runtime.worker import WorkerLost
from evenhand.scoring.jobs import Job, Recipe, ReferenceRecord, ScoredCase, failed
from evenhand.scoring.read.companions import without_companions
from evenhand.scoring.read.submissions import Files, Source, Submissions, Submitted

# These may be the machine's fault, so the next run tries again.
TRANSIENT = ("out of memory", "crashed")
_UNREADABLE = Problem("unreadable", "It is a broken link, or cannot be opened.")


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
    parcel, hashes = recipe.packed(), _fingerprints(submissions)

    def key(*sides: Files) -> str:
        return content_key(
            [{name: hashes[_place(path)].sha256 for name, path in files.items()} for files in sides]
        )

    def unchanged(*sides: Files) -> bool:
        paths = [path for files in sides for path in files.values()]
        return all(
            hashes[_place(path)].sha256 and hashes[_place(path)].stamp == _stamp(path) for path in paths
        )

    cases, jobs = {}, []
    for case, reference in submissions.references.items():
        cached: ReferenceRecord | None = cache.get(key(reference))
        cases[case], unscored = ScoredCase(cached or {}, {}), {}
        for team, entries in submissions.teams.items():
            if isinstance(entry := entries[case], Problem):
                cases[case].teams[team] = failed(entry)
            elif not all(hashes[_place(path)].sha256 for path in entry.files.values()):
                cases[case].teams[team] = failed(_UNREADABLE)
            elif (known := cache.get(key(reference, entry.files))) is not None:
                cases[case].teams[team] = known
            else:
                unscored[team] = _absolute(entry.files)
        if unscored or cached is None:
            jobs.append(Job(parcel, case, _absolute(reference), unscored))
    if not jobs:
        return cases
    with place as submit, progress.track("Scoring", sum(len(job.predictions) for job in jobs)) as advance:
        for job, scored in _finished(jobs, submit, work):
            reference = submissions.references[job.case]
            if problem := scored.reference.get("problem"):
                raise _bad_reference(job.case, reference, *problem)
            cases[job.case].reference.update(scored.reference)
            cases[job.case].teams.update(scored.teams)
            keep: dict[str, object] = {key(reference): scored.reference} if scored.reference else {}
            for team, record in scored.teams.items():
                entry = submissions.teams[team][job.case]
                transient = any(kind in TRANSIENT for kind, _ in record.get("problems", {}).values())
                if isinstance(entry, Submitted) and not transient and unchanged(entry.files):
                    keep[key(reference, entry.files)] = record
            cache.put(keep if unchanged(reference) else {})
            advance(len(scored.teams))
    if cache.failure:
        notes.append(
            f"The cache could not be written ({cache.failure}), so a rerun will score these cases again."
        )
    return cases


def _finished(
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
            _blame_users_metric(job, submit, work)
            crash = Problem("crashed", f"The worker failed twice on it: {loss}.")
            reference: ReferenceRecord = {} if job.predictions else {"problem": (crash.kind, crash.detail)}
            yield job, ScoredCase(reference, {team: failed(crash) for team in job.predictions})
        else:
            yield job, future.result()


def _blame_users_metric(job: Job, submit: Submit, work: Callable[[Job], ScoredCase]) -> None:
    """Add users' metrics one at a time. If a worker dies only with one of them, no team is at fault."""
    recipe = job.recipe.open()
    users = [metric for metric in recipe.metrics if metric.code]
    built_in = [metric for metric in recipe.metrics if not metric.code]
    for count in range(len(users) + 1) if users else ():
        trial = replace(job, recipe=replace(recipe, metrics=(*built_in, *users[:count])).packed())
        if isinstance(next(as_finished(submit, work, [trial]))[1].exception(), WorkerLost):
            if count:
                raise MetricFailure(users[count - 1].name, "ended its process.", job.place(*job.predictions))
            return


def _bad_reference(case: str, files: Files, kind: str, detail: str) -> InputError:
    files = without_companions(files)
    first, place = next(iter(files.values())), f'The reference for "{case}"'
    if isinstance(first, Path):
        place = str(first if len(files) == 1 else first.parent)
    remedy = {
        "out of memory": f"Raise {option('memory')}",
        "crashed": "Check the installation and the free memory",
    }
    return InputError(
        f"{place}: {detail}\n{remedy.get(kind, 'Mend or remove this reference')}, and run again."
    )


def _fingerprints(submissions: Submissions) -> Mapping[Path | int, _Fingerprint]:
    sources, hashes = submissions.sources, dict[Path | int, _Fingerprint]()
    with threads(usable_cores()) as submit, progress.track("Hashing", len(sources)) as advance:
        batches = [sources[at : at + 16] for at in range(0, len(sources), 16)]
        for batch, future in as_finished(submit, lambda batch: list(map(_fingerprint, batch)), batches):
            hashes |= zip(map(_place, batch), future.result(), strict=True)
            advance(len(batch))
    if submissions.in_memory:
        record_input("<arrays>", sha256("".join(hashes[id(array)].sha256 for array in sources).encode()))
    for path, (digest, _) in hashes.items():
        if digest and isinstance(path, Path):
            record_input(path.as_posix(), digest)
    return hashes


def _place(source: Source) -> Path | int:
    return source if isinstance(source, Path) else id(source)


def _fingerprint(source: Source) -> _Fingerprint:
    if not isinstance(source, Path):
        content = hashlib.sha256(source.data).hexdigest()
        return _Fingerprint(sha256(f"{source.shape} {source.dtype} {content}".encode()), None)
    stamp = _stamp(source)
    try:
        return _Fingerprint(file_sha256(source) or "", stamp)
    except OSError:
        return _Fingerprint("", stamp)


def _stamp(source: Source) -> tuple[int, int] | None:
    with suppress(OSError):
        if isinstance(source, Path):
            return (status := source.stat()).st_mtime_ns, status.st_size
    return None


def _absolute(files: Files) -> Files:
    return {name: path.absolute() if isinstance(path, Path) else path for name, path in files.items()}


def _recipe_key(recipe: Recipe) -> str:
    """Edge rules apply after the workers, so they leave the cache valid, unless they are charged for each lesion."""
    metrics = [
        Parcel(replace(metric, penalty=None), metric.files).digest()
        if metric.code
        else [metric.name, metric.penalty if isinstance(metric, MaskMetric) and metric.charging else None]
        for metric in recipe.metrics
    ]
    settings = {field.name: getattr(recipe, field.name) for field in fields(recipe)}
    names = {"task": recipe.task.name, "convention": recipe.convention.name}
    return content_key(
        _code_hash(),
        settings
        | names
        | {
            "metrics": metrics,
            "both_empty": None,
            "only_if_present": None,
            "matcher": asdict(recipe.matcher),
        },
    )


def _code_hash() -> str:
    """A change to the code that scores makes earlier results stale, whether or not the version changed."""
    package = Path(__file__).parents[1]
    patterns = ("version.py", "scoring/**/*.py", "metrics/*.py", "geometry/*.py", "files/images/*.py")
    sources = (path.read_bytes() for pattern in patterns for path in sorted(package.glob(pattern)))
    return hashlib.sha256(b"".join(sources)).hexdigest()
