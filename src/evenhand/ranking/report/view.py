"""A stored ranking, as the blocks and sentences need it."""

import polars as pl

from evenhand.core.part import Part
from evenhand.core.words import counted
from evenhand.metrics.definitions import described
from evenhand.metrics.pooled import PooledMetric
from evenhand.metrics.registry import find_metric
from evenhand.ranking.facts import RankingFacts, TaskFacts
from evenhand.ranking.schemes import find_scheme
from evenhand.ranking.settings import RankingSettings

CHARTED_TEAMS = 60


class RankingView:
    def __init__(self, part: Part[RankingSettings, RankingFacts]) -> None:
        self.settings, self.facts, self._frames = part.settings, part.facts, {**part.tables, **part.plotted}
        self.scheme = find_scheme(part.settings.scheme)
        self.doubts = part.doubts
        self.predictions = part.facts.source == "predictions"
        self.tasks = [RankedTaskView(self, facts) for facts in part.facts.tasks]
        self.choices = ["task"] if len(self.tasks) > 1 else []
        self.level = f"{100 * (1 - part.settings.alpha):g}%"
        # What a missing result counts as, unless it is left out.
        usual = "empty" if any(facts.from_masks for facts in part.facts.tasks) else "the worst"
        ranked = [find_metric(facts.tested_metric or "") for facts in part.facts.tasks if self.predictions]
        self.missing_as = next((one.missing_as for one in ranked if isinstance(one, PooledMetric)), "")
        self.stand_in = self.missing_as or usual

    def label(self, name: str) -> str:
        """Of an entry in the table of schemes, which for predictions lists metrics."""
        if self.predictions and name != self.scheme.name:
            return described(name, self.facts.user_metrics).label
        return find_scheme(name).label

    @property
    def score(self) -> str:
        """What the score is, and which way is better."""
        kinds = {(task.meaning, task.facts.direction) for task in self.tasks}
        return "{} ({} is better)".format(*kinds.pop()) if len(kinds) == 1 else "score"

    def frame(self, name: str) -> pl.DataFrame:
        """Empty where no task has it."""
        return self._frames.get(name, pl.DataFrame(schema={"task": pl.String}))

    def positioned(self, name: str, column: str = "team") -> pl.DataFrame:
        """A frame with each team's `position` on the leaderboard."""
        position = pl.int_range(1, pl.len() + 1).over("task")
        positions = self.frame("leaderboard").select("task", pl.col("team").alias(column), position=position)
        return self.frame(name).join(positions, on=["task", column], maintain_order="left")

    def charted(self, name: str, column: str = "team") -> pl.DataFrame:
        """The same, for the teams that a chart has room for."""
        return self.positioned(name, column).filter(pl.col("position") <= CHARTED_TEAMS)

    @property
    def cut_note(self) -> str:
        """Ends the caption of a chart that leaves teams out."""
        crowded = any(task.board.height > CHARTED_TEAMS for task in self.tasks)
        return f" The first {CHARTED_TEAMS} teams are shown." if crowded else ""


class RankedTaskView:
    def __init__(self, ranking: RankingView, facts: TaskFacts) -> None:
        self.ranking, self.facts, self.name = ranking, facts, facts.task
        self.board = self.frame("leaderboard")
        self.leaders = firsts(self.board)
        self.top_tier: list[str] = self.board.filter(pl.col("tier") == 1)["team"].to_list()
        self.meaning = ranking.label(facts.meaning) if ranking.predictions else facts.meaning
        self.meaning = f"macro {self.meaning}" if facts.labels else self.meaning
        self.tested = (
            f"by {ranking.label(facts.tested_metric)}"
            if ranking.predictions
            else "on the gaps behind the score"
            if facts.test_of
            else "case by case"
        )
        clusters = f" in {counted(facts.units, 'cluster')}" if ranking.settings.cluster else ""
        self.sample = counted(facts.cases, "case") + clusters

    def frame(self, name: str) -> pl.DataFrame:
        return self.ranking.frame(name).filter(pl.col("task") == self.name)


def firsts(frame: pl.DataFrame) -> list[str]:
    return frame.filter(pl.col("rank") == pl.col("rank").min())["team"].to_list()
