"""What can still be compared between a result of an earlier method and its rerun."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from evenhand.subgrouping.terms import METHOD, NO_TUMOUR

_TESTS = ("p_value", "p_adjusted")
# By table, the columns that depend on the method.
_OF_METHOD = {
    "groups": (
        "low", "high", "shortfall_low", "shortfall_high", *_TESTS, "verdict", "cases_needed", "hard_for",
    ),
    "gaps": _TESTS,
    "worst_groups": ("low", "high"),
}  # fmt: skip
_FACTS_OF_METHOD = ("method", "unseen_failure")
# These are adjusted or searched over all groups at once.
_OVER_ALL_GROUPS = ("intersections", "adjusted_gaps", "reversals")
_GROUP = ["task", "attribute", "group"]


class MethodChange:
    """The current method may also add tasks for lesions, and split the scans with no tumour off the unknown ones."""

    def __init__(self, stored: pl.DataFrame, fresh: pl.DataFrame) -> None:
        """From the two tables of groups."""
        self._tasks = stored["task"].unique().to_list()
        old, new = (set(table.select(_GROUP).iter_rows()) for table in (stored, fresh))
        self._same_groups = old == new
        split = {name for task, name, group in new - old if task in self._tasks and NO_TUMOUR in group}
        self._regrouped = sorted(split)

    @staticmethod
    def applies(facts: Mapping[str, Any]) -> bool:
        return bool(facts.get("method", 1) != METHOD)

    def table(self, name: str, table: pl.DataFrame) -> pl.DataFrame:
        """The rows and columns of a table, stored or fresh, that the change leaves as they were."""
        if name in _OVER_ALL_GROUPS and not self._same_groups:
            return pl.DataFrame()
        if "task" in table.columns:
            table = table.filter(pl.col("task").cast(pl.String).fill_null("").is_in(self._tasks))
        for column in {"attribute", "other_attribute"} & set(table.columns):
            table = table.filter(~pl.col(column).cast(pl.String).fill_null("").is_in(self._regrouped))
        return table.drop(_OF_METHOD.get(name, ()), strict=False)

    def facts(self, facts: Mapping[str, Any]) -> dict[str, Any]:
        changed = _FACTS_OF_METHOD if self._same_groups else (*_FACTS_OF_METHOD, "pairs_tested", "search")
        kept = {name: value for name, value in facts.items() if name not in changed}
        return kept | {"tasks": [task for task in facts["tasks"] if task["task"] in self._tasks]}
