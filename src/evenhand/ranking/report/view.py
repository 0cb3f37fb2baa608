"""A stored ranking, as the blocks and sentences need it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from evenhand.core.part import Part
from evenhand.core.words import counted

CHARTED_TEAMS = 60

_SCHEME_NAMES = {
    "permranker": "PermRanker",
    "rank-then-mean": "rank then mean",
    "rank-then-median": "rank then median",
    "significance": "Wilcoxon wins",
    "significance:holm": "Wilcoxon wins (Holm)",
    "metric-ranks-mean": "mean of metric ranks",
    "metric-ranks-median": "median of metric ranks",
    "rank-then-mean:challenger": "rank then mean (challengeR)",
    "rank-then-median:challenger": "rank then median (challengeR)",
    "auc": "AUC", "f1": "F1", "c_index": "C-index", "mae": "MAE", "rmse": "RMSE", "ece": "ECE",
    "brier": "Brier score",
}  # fmt: skip


def scheme_name(scheme: str) -> str:
    return _SCHEME_NAMES.get(scheme) or scheme.replace("-then-", " then ").replace("_", " ").replace(":", " ")


@dataclass(frozen=True, eq=False)
class View:
    part: Part

    @cached_property
    def tasks(self) -> list["TaskView"]:
        return [TaskView(self, facts) for facts in self.part.facts["tasks"]]

    @property
    def settings(self) -> Mapping[str, Any]:
        return dict(self.part.settings)

    @property
    def predictions(self) -> bool:
        return bool(self.part.facts["source"] == "predictions")

    @property
    def tests_its_score(self) -> bool:
        """Under other schemes the tests still compare case-wise ranks, or the first metric of predictions."""
        return bool(self.settings["scheme"] == "permranker")

    @property
    def choices(self) -> list[str]:
        return ["task"] if len(self.tasks) > 1 else []

    @property
    def level(self) -> str:
        return f"{100 * (1 - self.settings['alpha']):g}%"

    @property
    def unit(self) -> str:
        return "cluster" if self.settings["cluster"] else "case"

    @property
    def score(self) -> str:
        """What the score is, and which way is better."""
        kinds = {(task.meaning, task.facts["direction"]) for task in self.tasks}
        return "{} ({} is better)".format(*map(str, kinds.pop())) if len(kinds) == 1 else "score"

    def frame(self, name: str) -> pl.DataFrame:
        """Empty where no task has it."""
        return {**self.part.tables, **self.part.plotted}.get(name, pl.DataFrame(schema={"task": pl.String}))

    def charted(self, name: str, column: str = "team") -> pl.DataFrame:
        """The rows of the teams that a chart has room for, with each team's `position` on the leaderboard."""
        positions = (
            self.frame("leaderboard")
            .select("task", pl.col("team").alias(column), position=pl.int_range(1, pl.len() + 1).over("task"))
            .filter(pl.col("position") <= CHARTED_TEAMS)
        )
        return self.frame(name).join(positions, on=["task", column], maintain_order="left")

    @property
    def cut(self) -> str:
        """Ends the caption of a chart that leaves teams out."""
        crowded = any(task.board.height > CHARTED_TEAMS for task in self.tasks)
        return f" The first {CHARTED_TEAMS} teams are shown." if crowded else ""


@dataclass(frozen=True, eq=False)
class TaskView:
    whole: View
    facts: Mapping[str, Any]

    @property
    def name(self) -> str:
        return str(self.facts["task"])

    @property
    def meaning(self) -> str:
        meaning = str(self.facts["meaning"])
        return scheme_name(meaning) if self.whole.predictions else meaning

    @property
    def tested(self) -> str:
        return f"by {scheme_name(self.facts['tested_metric'])}" if self.whole.predictions else "case by case"

    @cached_property
    def board(self) -> pl.DataFrame:
        return self.frame("leaderboard")

    @property
    def leaders(self) -> list[str]:
        return firsts(self.board)

    @property
    def top_tier(self) -> list[str]:
        return self.board.filter(pl.col("tier") == 1)["team"].to_list()

    @property
    def sample(self) -> str:
        cases = counted(self.facts["cases"], "case")
        return (
            f"{cases} in {counted(self.facts['units'], 'cluster')}"
            if self.whole.settings["cluster"]
            else cases
        )

    def frame(self, name: str) -> pl.DataFrame:
        return self.whole.frame(name).filter(pl.col("task") == self.name)


def firsts(frame: pl.DataFrame) -> list[str]:
    return frame.filter(pl.col("rank") == pl.col("rank").min())["team"].to_list()
