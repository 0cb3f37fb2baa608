"""One case: read and prepare its reference once, then score each team against it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from evenhand.core.errors import InputError
from evenhand.core.problems import Problem
from evenhand.scoring.jobs import Done, Facts, Job, Outcome, failed

OUT_OF_MEMORY = Problem("out of memory", "Scoring it took more memory than a worker may use. See --memory.")


class Judge(Protocol):
    facts: Facts

    def score(self, files: Mapping[str, Path]) -> Outcome: ...


def score_case(job: Job) -> Done:
    try:
        return _score_case(job)
    except ModuleNotFoundError as error:  # no team is to blame
        raise InputError(
            f"A worker lacks {error.name}. Install evenhand again, with its dependencies."
        ) from None


def _score_case(job: Job) -> Done:
    try:
        judge = _judge(job)
    except (Problem, MemoryError) as error:
        problem = error if isinstance(error, Problem) else OUT_OF_MEMORY
        return Done({"problem": (problem.kind, problem.detail)}, {})
    outcomes = {}
    for team, files in job.predictions.items():
        try:
            outcomes[team] = judge.score(files)
        except (Problem, MemoryError) as error:
            outcomes[team] = failed(error if isinstance(error, Problem) else OUT_OF_MEMORY)
    return Done(judge.facts, outcomes)


def _judge(job: Job) -> Judge:
    # Each task imports only what it needs: the kernels, scikit-image or polars.
    if job.plan.task == "synthesis":
        from evenhand.scoring.tasks.synthesis import SynthesisJudge

        return SynthesisJudge(job.plan, job.reference)
    if job.plan.task == "registration":
        from evenhand.scoring.tasks.registration import RegistrationJudge

        return RegistrationJudge(job.plan, job.reference)
    from evenhand.scoring.tasks.masks import SegmentationJudge

    return SegmentationJudge(job.plan, job.reference)
