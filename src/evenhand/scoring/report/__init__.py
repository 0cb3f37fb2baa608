"""How did each team score, and whose files could not be scored?"""

import polars as pl

from evenhand.core.metric import Metric
from evenhand.core.predictions import MEAN_OF_LABELS
from evenhand.core.words import counted, listed, number_text
from evenhand.pages.blocks import Block, Chart, Details, Section, Table
from evenhand.pages.theme import PALETTE
from evenhand.scoring.facts import ScoringPart
from evenhand.scoring.report.files import FILES
from evenhand.scoring.report.wording import convention_of, headings, methods, metrics_of, pooled_names

_MOST_PROBLEMS = 2000
_MEANS = {"mean_of_regions": "Mean of region means", "mean_of_cells": "Mean of pooled cells"}
_NO_ROWS = pl.DataFrame(schema={"metric": pl.String})


def build(part: ScoringPart) -> Section:
    problems, convention, metrics = part.tables["problems"], convention_of(part), metrics_of(part)
    means = part.tables["means"].with_columns(pl.col("region").fill_null(""))
    labels = headings(part)
    pooled = pooled_names(part)
    blocks: list[Block] = _means(means, labels, metrics, pooled) if means.height else []
    if "overall" in part.tables:
        blocks.append(_both_means(part.tables["overall"], labels))
    if "froc" in part.tables and part.tables["froc"].height:
        blocks += _froc(part)
    if problems.height:
        blocks.append(_problems(problems))
    scored = f"{counted(len(part.facts.teams), 'team')} on {counted(part.facts.cases, 'case')}"
    if convention:
        scored += f" and {counted(len(part.facts.regions), 'region')}"
        scored += f", by the {convention.name} convention"
    answers = [
        *_range(means, metrics, pooled),
        *_other_leader(part, metrics),
        f"Scored {scored}. {_failures(problems)}",
    ]
    question, sources = "How did each team score?", [convention.source] if convention else []
    summary = _summary(means, labels, part.tables.get("stand_ins"))
    if "stand_ins" in part.tables:
        blocks.append(_stand_ins(part.tables["stand_ins"], labels))
    return Section(
        question, answers, blocks, methods(part), sources, summary, prepares_data=True, files=FILES
    )


def _overall(means: pl.DataFrame) -> pl.DataFrame:
    """Each team's values, averaged over regions."""
    keys = [name for name in ("task", "metric", "team") if name in means.columns]
    value = pl.col("value")
    return means.group_by(keys, maintain_order=True).agg(
        pl.when(value.null_count() == 0).then(value.fill_nan(None).mean())
    )


def _other_leader(part: ScoringPart, metrics: dict[str, Metric]) -> list[str]:
    """The first metric in which the two meanings of "the mean" put different teams first."""
    for (name,), rows in (
        part.tables.get("overall", _NO_ROWS).drop_nulls().group_by("metric", maintain_order=True)
    ):
        leaders = [
            rows.filter(pl.col(mean) * metrics[name].sign == (pl.col(mean) * metrics[name].sign).max())[
                "team"
            ].to_list()
            for mean in _MEANS
        ]
        if all(leaders) and set(leaders[0]).isdisjoint(leaders[1]):
            return [
                f"In {metrics[name].label}, the mean of region means puts {listed(leaders[0])} first, and the mean of "
                f"pooled cells {listed(leaders[1])}."
            ]
    return []


def _both_means(overall: pl.DataFrame, labels: dict[str, str]) -> Details:
    reading = (
        "In the mean of region means every region counts equally, and in the mean of pooled cells every score does. "
        "Rank by them with the schemes region-mean and mean."
    )
    data, title = overall.with_columns(pl.col("metric").replace(labels)), "The two means over regions"
    return Details(
        title,
        [
            Table(
                "scoring-overall",
                title,
                data,
                {"team": "Team", **_MEANS},
                reading=reading,
                choices=["metric"],
            )
        ],
    )


def _stand_ins(stand_ins: pl.DataFrame, labels: dict[str, str]) -> Details:
    data = stand_ins.with_columns(
        pl.col("metric").replace(labels),
        fixed=pl.when("fixed").then(pl.lit("a fixed value")).otherwise(pl.lit("the worst value of any team")),
    )
    columns = {
        "team": "Team",
        "region": "Region",
        "metric": "Metric",
        "scores": "Scores",
        "fixed": "Counted as",
    }
    reading = "These scores are missing or infinite, so the means hold a stand-in for each."
    title = "Scores that were not measured"
    return Details(
        title, [Table("scoring-stand-ins", title, data.head(_MOST_PROBLEMS), columns, reading=reading)]
    )


def _range(means: pl.DataFrame, metrics: dict[str, Metric], pooled: set[str]) -> list[str]:
    if means.is_empty() or "task" in means.columns:
        return []
    metric = means["metric"][0]
    values = _overall(means).filter(pl.col("metric") == metric)["value"].fill_nan(None).drop_nulls().sort()
    if values.is_empty():
        return []
    name = f"The {'' if metric in pooled else 'mean '}{metrics[metric].label}"
    name += ", as the mean of region means," if means["region"].n_unique() > 1 else ""
    if values[0] == values[-1]:
        return [f"{name} is {number_text(values[0])}."]
    return [f"{name} runs from {number_text(values[0])} to {number_text(values[-1])} among the teams."]


def _failures(problems: pl.DataFrame) -> str:
    if problems.is_empty():
        return "Every prediction could be scored."
    kinds = problems.group_by("problem").len().sort("len", "problem", descending=[True, False])
    return (
        f"{counted(problems.height, 'prediction')} from {counted(problems['team'].n_unique(), 'team')} could not be "
        f"scored and {'counts' if problems.height == 1 else 'count'} as missing "
        f"({'; '.join(f'{kind}: {count:,}' for kind, count in kinds.rows())})."
    )


def _means(
    means: pl.DataFrame, labels: dict[str, str], metrics: dict[str, Metric], pooled: set[str]
) -> list[Block]:
    places: list[str] = [
        name for name in ("task", "region") if name in means.columns and means[name].n_unique() > 1
    ]
    signs = {name: metrics[name].sign for name in means["metric"].unique(maintain_order=True)}
    drawn = means.filter(pl.col("value").is_finite()).select(
        *places,
        "metric",
        "team",
        "value",
        order=-pl.col("value") * pl.col("metric").replace_strict(signs, return_dtype=pl.Int64),
    )
    of_set = [metrics[name].label for name in signs if name in pooled]
    what = "Value on the test set" if len(of_set) == len(signs) else "Score" if of_set else "Mean over cases"
    teams: dict[str, object] = {"field": "team", "type": "nominal", "title": None, "sort": {"field": "order"}}
    values = {"field": "value", "type": "quantitative", "title": what, "axis": {"tickCount": 6}}
    spec = {
        "width": "container",
        "height": {"step": 24},
        "mark": {"type": "point", "filled": True, "size": 90, "opacity": 1},
        "encoding": {
            "y": teams | {"axis": {"grid": True}},
            "x": values | {"scale": {"zero": False, "padding": 12}},
            "tooltip": [{"field": "team"}, {"field": "value", "format": ".4~g"}],
        },
    }
    reading = (
        "A missing or infinite score counts as the penalty or the worst value, else as the worst of any team."
    )
    if 0 < len(of_set) < len(signs):
        reading = (
            f"Computed on the whole test set: {listed(of_set)}. The rest are means over cases. {reading}"
        )
    wide, columns = _wide(means, places), {name: labels[name] for name in signs}
    if means["team"].n_unique() == 1:
        # With one team, the regions are what there is to compare.
        names = {name: name.capitalize() for name in places} or {"team": "Team"}
        return [Table("scoring-means", what, wide, names | columns, reading=reading)]
    headers = {"team": "Team", **columns}
    table = Table("scoring-means", f"{what}, by team", wide, headers, reading=reading, choices=places)
    alternative = "A dot for each team, with the best at the top."
    reading = f"The best is at the top, but a gap here may be chance: a ranking tests that. {reading}"
    chart = Chart("scoring-teams", "Scores by team", spec, drawn, reading, alternative, [*places, "metric"])
    return [chart, Details("All metrics as a table", [table])] if drawn.height else [table]


def _wide(means: pl.DataFrame, places: list[str]) -> pl.DataFrame:
    return means.pivot("metric", index=[*places, "team"], values="value")


def _summary(means: pl.DataFrame, labels: dict[str, str], stand_ins: pl.DataFrame | None) -> Table | None:
    if means.is_empty():
        return None
    places = ["task"] if "task" in means.columns else []
    wide = _wide(_overall(means), places)
    shown = {name: labels.get(name, name.capitalize()) for name in wide.columns[: len(places) + 7]}
    if places and MEAN_OF_LABELS in wide["task"]:
        wide = wide.with_columns(pl.col("task").replace(MEAN_OF_LABELS, "(mean)"))
        shown["task"] = "Label"
    if stand_ins is not None:
        counts = stand_ins.group_by("team").agg(pl.col("scores").sum().alias(" stand-ins"))
        wide = wide.join(counts, on="team", how="left", maintain_order="left").with_columns(
            pl.col(" stand-ins").fill_null(0)
        )
        shown[" stand-ins"] = "Scores not measured"
    return Table("scoring-summary", "Mean of region means", wide, shown)


def _froc(part: ScoringPart) -> list[Block]:
    curve = part.plotted["froc_curve"]
    choices = ["region"] if curve["region"].n_unique() > 1 else []
    team = {"field": "team", "type": "nominal", "title": None, "legend": {"columns": 4}}
    rates = {"field": "false_positives", "type": "quantitative", "title": "False positives per scan"}
    found = {"field": "sensitivity", "type": "quantitative", "title": "Lesions found"}
    spec = {
        "width": "container",
        "height": 280,
        "mark": {"type": "line", "interpolate": "step-after"},
        "encoding": {
            "x": rates | {"scale": {"type": "log", "base": 2}, "axis": {"format": "~g"}},
            "y": found | {"axis": {"format": "%"}, "scale": {"domain": [0, 1]}},
            "color": team,
            **({"strokeDash": team} if curve["team"].n_unique() > len(PALETTE) else {}),
            "tooltip": [{"field": "team"}, {"field": "sensitivity", "format": ".1%"}],
        },
    }
    scores = (
        part.tables["froc"].group_by("region", "team", maintain_order=True).agg(pl.col("sensitivity").mean())
    )
    return [
        Chart(
            "scoring-froc",
            "Lesions found against false positives (FROC)",
            spec,
            curve,
            "Higher is better: the share of all lesions that a team finds when allowed so many false positives.",
            "A rising line for each team.",
            choices,
        ),
        Table(
            "scoring-froc-means",
            "FROC score",
            scores,
            {"team": "Team", "sensitivity": "Mean sensitivity"},
            {"sensitivity": "percent"},
            "The mean at 1/8, 1/4, 1/2, 1, 2, 4 and 8 false positives per scan.",
            choices,
        ),
    ]


def _problems(problems: pl.DataFrame) -> Table:
    used: list[str] = [
        name for name in ("task", "team", "case", "region", "problem", "detail") if name in problems.columns
    ]
    columns = {name: name.capitalize() for name in used if (problems[name].fill_null("") != "").any()}
    reading = "Each counts as a missing score, which ranks last."
    if problems.height > _MOST_PROBLEMS:
        reading += f" These are the first {_MOST_PROBLEMS:,}; problems.csv has all."
    title = "Predictions that could not be scored"
    return Table("scoring-problems", title, problems.head(_MOST_PROBLEMS), columns, reading=reading)
