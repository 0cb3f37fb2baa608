"""The results of the verbs that span several questions."""

from typing import TYPE_CHECKING

import polars as pl

from evenhand.results.result import Result, TableAttribute


class Report(Result):
    """The parts of a study or of a stored result. Its tables are those of its parts, so any name may be one."""

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> pl.DataFrame: ...


class Evaluation(Report):
    """A challenge, scored and ranked by its protocol. Or, without references, the check of one submission."""

    official = TableAttribute("The challenge's own figures: `team`, `metric` and `value`.")
    leaderboard = TableAttribute("Each team's official `rank`, with its `tier`.")
    problems = TableAttribute("What is wrong with the submissions.")


class Verification(Result):
    """Whether a stored result still holds."""

    checks = TableAttribute("Each input, file and rerun table that was checked, and whether it `holds`.")
