"""The stored part, with the words for its groups and measures."""

import math
import re
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from itertools import starmap
from typing import Any

import polars as pl

from evenhand.core.attributes import UNKNOWN, attribute_kind, band_limits, standard_value
from evenhand.core.errors import check_choice
from evenhand.core.words import counted, listed, number_text, percent_text, shortened
from evenhand.metrics.definitions import described
from evenhand.metrics.pooled import GroupSplit, PooledMetric
from evenhand.pages.formats import capitalised
from evenhand.subgrouping.estimators import ESTIMATORS
from evenhand.subgrouping.facts import SubgroupPart
from evenhand.subgrouping.report.first_method import with_later_columns
from evenhand.subgrouping.terms import ALL_REGIONS, NO_TUMOUR

Row = Mapping[str, Any]
MEASURE = ("task", "metric", "region")
_OR_UNKNOWN = f" or {UNKNOWN}"
_LESION_WORDS = ("tumour", "tumor", "lesion", "nodule")
_MOST_ROWS = 60_000
CHARTED_TEAMS = 60  # side by side in one chart

# A column's heading, where it is not its name with a capital.
_HEADINGS = {
    "label": "Group",
    "n": "Cases",
    "rank": "Place",
    "p_adjusted": "Adjusted p",
    "low": "From",
    "high": "To",
}


class SubgroupView:
    def __init__(self, part: SubgroupPart) -> None:
        self.part = part
        self.groups, self.gaps = part.tables["groups"], part.tables["gaps"]
        if part.facts.method == 1:
            self.groups = with_later_columns(self.groups)
        self.units = {task.task: task.unit for task in part.facts.tasks}
        self.settings, self.facts = part.settings, part.facts
        self.attributes = {item.name: item for task in part.facts.tasks for item in task.attributes}
        self.outcomes = {
            (task.task, item.metric, item.region): item for task in part.facts.tasks for item in task.outcomes
        }
        for item in self.outcomes.values():
            check_choice("kind of outcome", item.kind, ESTIMATORS)
        self.estimators = {key: ESTIMATORS[item.kind] for key, item in self.outcomes.items()}
        self.of_classifiers = part.settings.threshold is not None and part.facts.has_classes
        takes = "classification" if self.of_classifiers else None
        self.metrics = {name: described(name, part.facts.user_metrics, takes) for _, name, _ in self.outcomes}
        # In a table of scores, a sensitivity is one case's own, and so is not split as a classifier's is.
        self.splits: dict[str, GroupSplit] = {}
        for name, metric in self.metrics.items():
            if self.of_classifiers and isinstance(metric, PooledMetric) and metric.by_group:
                self.metrics[name], self.splits[name] = metric.in_groups, metric.by_group

    def metrics_where(self, condition: Callable[[GroupSplit], bool]) -> list[str]:
        return [name for name, split in self.splits.items() if condition(split)]

    @cached_property
    def teams(self) -> list[str]:
        """The best first, by their mean place over all measures."""
        places = (
            self.part.plotted["overall"].group_by("team", maintain_order=True).agg(pl.mean("overall_rank"))
        )
        return places.sort("overall_rank", maintain_order=True)["team"].to_list()

    @cached_property
    def lacking(self) -> dict[str, int]:
        """For teams whose missing results count as the worst, their number."""
        counts = (
            self.part.plotted["missing"].group_by("team").agg(pl.sum("missing")).filter(pl.col("missing") > 0)
        )
        return dict(counts.iter_rows()) if self.settings.missing == "worst" else {}

    @cached_property
    def adjusted(self) -> dict[tuple[str, ...], Row]:
        """The adjusted gaps, by measure, team, attribute and worst group."""
        table = self.part.tables.get("adjusted_gaps")
        rows = () if table is None else table.drop_nulls("p_adjusted").iter_rows(named=True)
        return {
            tuple(row[name] for name in (*MEASURE, "team", "attribute", "worst_group")): row for row in rows
        }

    @cached_property
    def margins(self) -> pl.DataFrame:
        return self.groups.group_by(MEASURE).agg(pl.max("margin"))

    @property
    def has_scores(self) -> bool:
        return any(estimator.is_score for estimator in self.estimators.values())

    @property
    def asks_two_questions(self) -> bool:
        """Whether groups were compared on their typical score and their failures."""
        return self.has_scores and self.facts.method > 1

    def choices(self, *names: str) -> list[str]:
        """The reader's choices, without a task or region where there is none."""
        return [
            name
            for name in ("task", *names)
            if name not in ("task", "region") or (self.groups[name] != "").any()
        ]

    def shown(self, table: pl.DataFrame, lead: Row | None, *, featured: bool = True) -> pl.DataFrame:
        """Every team, in as many measures as a page can hold, with the lead finding's measure and team first."""
        measures = sorted(
            self.outcomes, key=lambda key: lead is None or key != tuple(lead[name] for name in MEASURE)
        )
        first = [lead["team"]] if lead and featured else []
        teams = list(dict.fromkeys([*first, *self.teams]))
        places = {team: place for place, team in enumerate(self.teams)}
        order = pl.DataFrame(measures, schema=list(MEASURE), orient="row").with_row_index("measure_order")
        team_order = pl.DataFrame({"team": teams, "place": [places[team] for team in teams]})
        rows = (
            table.join(order, on=MEASURE, maintain_order="left")
            .join(team_order.with_row_index("team_order"), on="team", maintain_order="left")
            .sort("measure_order", "team_order", maintain_order=True)
        )
        if rows.height > _MOST_ROWS:
            rows = rows.filter(pl.col("measure_order") < max(rows["measure_order"][_MOST_ROWS], 1))
        return rows.drop("measure_order", "team_order")

    def labelled(self, table: pl.DataFrame) -> pl.DataFrame:
        """Add `label`, such as "age: 40 to <60", and `order`, its place in the user's order."""
        pairs = self.groups.select("attribute", "group").unique(maintain_order=True)
        pairs = pairs.sort(pl.col("attribute").cast(pl.Enum(list(self.attributes))), maintain_order=True)
        labels = [f"{self.name(name)}: {self.group(name, group)}" for name, group in pairs.iter_rows()]
        pairs = pairs.with_columns(label=pl.Series(labels, dtype=pl.String)).with_row_index("order")
        return table.join(pairs, on=["attribute", "group"], maintain_order="left")

    def name(self, attribute: str) -> str:
        """Such as "tumour size": the unit goes with the bands."""
        unit = self.attributes[attribute].unit if attribute in self.attributes else ""
        if unit == "years" and sum(other.unit == unit for other in self.attributes.values()) == 1:
            return "age"
        return re.sub(rf"[ (\[]+(in )?{unit}[)\]]?$", "", plain(attribute)) if unit else plain(attribute)

    def group(self, attribute: str, group: str) -> str:
        """Such as "under 20 mm"."""
        facts = self.attributes[attribute]
        if group.endswith(_OR_UNKNOWN):
            return self.group(attribute, group.removesuffix(_OR_UNKNOWN)) + _OR_UNKNOWN
        if not (facts.bands and (limits := band_limits(group))):
            return group
        (low, high), unit = limits, f" {facts.unit}" if facts.unit in ("mm", "cm") else ""
        if math.isinf(high):
            return f"{low:,.10g}{unit} or more"
        return f"{'' if math.isinf(low) else f'{low:,.10g} to '}under {high:,.10g}{unit}"

    def worded(self, gaps: pl.DataFrame) -> pl.DataFrame:
        """A table of gaps, with its attributes and groups as the charts name them."""
        return gaps.with_columns(
            pl.col("attribute").replace({name: self.name(name) for name in self.attributes}),
            *(self.group_words(gaps, "attribute", column) for column in ("worst_group", "best_group")),
        )

    def group_words(self, table: pl.DataFrame, attribute: str, group: str) -> pl.Series:
        return pl.Series(
            group, list(starmap(cache(self.group), table.select(attribute, group).iter_rows())), pl.String
        )

    def intersection(self, group: str) -> str:
        """An intersection's label in words."""
        terms = [term.partition(": ")[::2] for term in group.split(" & ")]
        if not all(name in self.attributes for name, _ in terms):
            return group
        return listed(f"{self.name(name)} {self.group(name, label)}" for name, label in terms)

    def cases(self, attribute: str, group: str, task: str | None = None) -> str:
        """Such as "female patients" or "tumours under 20 mm". A `task` of detections says what has that size."""
        unit = "case" if task is None else self.units[task]
        kind, name, span = (
            attribute_kind(attribute),
            shortened(self.name(attribute)),
            self.group(attribute, group),
        )
        if group == UNKNOWN:
            return f"cases of unknown {name}"
        if group == NO_TUMOUR or (attribute, group) == ("tumour_count", "0"):
            return "scans with no tumour"
        if group.endswith(_OR_UNKNOWN):
            known = self.cases(attribute, group.removesuffix(_OR_UNKNOWN), task)
            return f"{known} (pooled with cases of unknown {name})"
        if span != group:
            if kind == "age":
                return f"patients aged {span}"
            if kind == "size" and unit != "case":
                lesions = f"lesions {'' if span.startswith('under') else 'of '}{span}"
                return lesions if unit == "lesion" else f"{unit}s whose largest lesion is {span}"
            if kind == "size" and (noun := name.split()[0].lower()) in _LESION_WORDS:
                return f"{noun}s {'' if span.startswith('under') else 'of '}{span}"
            return f"cases with {name} {span}"
        if kind == "sex" and (sex := standard_value(kind, group)) in ("female", "male"):
            return f"{sex} patients"
        if kind == "location" and unit == "lesion":
            return f"lesions in “{shortened(group)}”"
        if kind == "centre":
            return f"cases from {name} {shortened(group)}"
        if kind == "manufacturer":
            return f"scans from {standard_value(kind, group) or shortened(group)} machines"
        return f"cases with {name} “{shortened(group)}”"

    def measure(self, row: Row) -> str:
        split = self.splits.get(row["metric"])
        metric = (split and split.value_label) or self.metrics[row["metric"]].label
        if self.units[row["task"]] != "case":
            return f"{metric} in {plain(row['region'])}" if len(self.regions) > 1 else metric
        words = (
            f"{metric} across regions" if row["region"] == ALL_REGIONS else f"{plain(row['region'])} {metric}"
        )
        return words.strip() + (f" in {row['task']}" if row["task"] else "")

    def worse_side(self, row: Row) -> str:
        return (
            "under"
            if self.outcomes[row["task"], row["metric"], row["region"]].direction == "higher"
            else "over"
        )

    @cached_property
    def regions(self) -> set[str]:
        """Those with detections."""
        return {region for task, _, region in self.outcomes if self.units[task] != "case"}

    def counted(self, row: Row) -> str:
        """Such as "36 positive cases"."""
        split = self.splits.get(row["metric"])
        return counted(row["n"], split.counts if split else self.units[row["task"]])

    def glossary(self) -> str:
        meanings = {
            metric.label: f": {metric.meaning}"
            if metric.code
            else f" is {metric.meaning[0].lower()}{metric.meaning[1:]}"
            for metric in self.metrics.values()
            if metric.meaning
        }
        return " ".join(capitalised(label) + meaning for label, meaning in meanings.items())

    def value(self, row: Row, number: float) -> str:
        if self.estimators[row["task"], row["metric"], row["region"]].is_percentage:
            return percent_text(number)
        if 1 < abs(number) < 999:
            return f"{number:#.3g}".rstrip(".")
        return (
            f"{number:.2f}"
            if 0.1 <= abs(number) < 0.99 and abs(row.get("shift") or 1) > 0.03
            else number_text(number)
        )

    def pair(self, row: Row, *names: str) -> list[str]:
        """The row's values in these columns, with as many decimals as each other where both are small."""
        texts = [self.value(row, row[name]) for name in names]
        if any(text.endswith("%") for text in texts) or max(abs(row[name]) for name in names) > 1:
            return texts
        return texts if len(set(map(len, texts))) == 1 else [number_text(row[name]) for name in names]


def headings(*names: str, **special: str) -> dict[str, str]:
    """A table's columns in order, with their headings."""
    return {name: special.get(name) or _HEADINGS.get(name) or capitalised(plain(name)) for name in names}


def plain(name: str) -> str:
    return name.replace("_", " ")
