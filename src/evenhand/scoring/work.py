"""One case: read and prepare its reference once, then score each team against it."""

from pathlib import Path

from evenhand.core.errors import InputError
from evenhand.core.problems import Problem
from evenhand.metrics.user_function import MetricFailure
from evenhand.scoring.jobs import Job, ScoredCase, failed

OUT_OF_MEMORY = Problem("out of memory", "Scoring it took more memory than a worker may use.")


def score_case(job: Job) -> ScoredCase:
    recipe, place, teams = job.recipe.open(), job.place(), {}
    assert recipe.task.prepare
    try:
        reference = recipe.task.prepare(recipe, job.reference)
        for team, files in job.predictions.items():
            place = job.place(team)
            try:
                teams[team] = reference.score(files)
            except (Problem, MemoryError) as error:
                teams[team] = failed(error if isinstance(error, Problem) else OUT_OF_MEMORY)
    except (Problem, MemoryError) as error:
        problem = error if isinstance(error, Problem) else OUT_OF_MEMORY
        return ScoredCase({"problem": (problem.kind, problem.detail)}, {})
    except MetricFailure as error:
        raise error.at(place) from error.__cause__
    except ModuleNotFoundError as error:  # no team is to blame
        raise InputError(
            f"A worker lacks {error.name}. Install evenhand again, with its dependencies."
        ) from None
    return ScoredCase(reference.record, teams)


def score_remotely(job: Job) -> ScoredCase:
    """A file that a worker cannot see is the cluster's fault, and must not count against a team."""
    for files in (job.reference, *job.predictions.values()):
        for path in files.values():
            if isinstance(path, Path) and not path.exists():
                raise InputError(f"A worker of the cluster cannot see {path}. Put the folders where all can.")
    return score_case(job)
