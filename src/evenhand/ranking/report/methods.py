"""What was run, in sentences for a paper."""

from collections.abc import Mapping

from evenhand.core.words import listed, quoted
from evenhand.ranking.report.view import RankingView

_TESTS = {
    "delong": "DeLong's test (DeLong et al. 1988)",
    "jackknife": "a jackknife t-test",
    "bootstrap": "a t-test with a bootstrap standard error",
}


def methods(view: RankingView) -> list[str]:
    settings = view.settings
    several = any(len(task.facts.metrics) > 1 for task in view.tasks)
    sentences = (
        [_set_scheme(view)] if view.predictions else [view.scheme.method(settings, several), _measures(view)]
    )
    sentences += [metric.method for metric in view.facts.user_metrics]
    sentences += weighting(settings.weights)
    if view.frame("missing").height:
        absent = "missing prediction" if view.predictions else "result that only some teams lacked"
        sentences.append(f"A {absent} was {_handling(view)}.")
    sentences += stand_ins(view)
    if settings.cluster:
        equal = ", and each such cluster counted equally" if settings.equal_clusters else ""
        sentences.append(
            f'Cases with the same "{settings.cluster}" were tested and resampled together{equal}.'
        )
    if view.frame("pairs").height:
        sentences += _tests(view)
    if counts := sorted({task.facts.resamples for task in view.tasks} - {0}):
        sentences.append(
            f"Stability and {view.level} percentile intervals came from "
            f"{listed((f'{count:,}' for count in counts), last='or')} bootstrap resamples of the {view.settings.unit}s "
            "(Wiesenfarth et al. 2021)."
        )
    if len(view.tasks) > 1:
        sentences.append(
            "The consensus was the mean rank over tasks, with a skipped task counted as last place."
        )
    return sentences


def weighting(weights: Mapping[str, float]) -> list[str]:
    given = listed((f"{weight:g} for {name}" for name, weight in weights.items()), most=50)
    return [f"Weights were {given}, and 1 otherwise."] if weights else []


def stand_ins(view: RankingView) -> list[str]:
    """The values that means, quantiles and charts use for scores that are missing or infinite."""
    by_value: dict[float | None, dict[str, None]] = {}
    for task in view.tasks:
        for metric, value in task.facts.stand_ins.items():
            by_value.setdefault(value, {})[metric] = None
    sentences = []
    if by_value:
        kinds = ["missing"] if view.frame("missing").height and view.settings.missing != "drop" else []
        kinds += ["infinitely bad"] if any(task.facts.infinitely_bad for task in view.tasks) else []
        values = "; ".join(
            f"{'the worst value seen' if value is None else f'{value:.12g}'} for {listed(metrics, most=20)}"
            for value, metrics in by_value.items()
        )
        sentences.append(f"Where a value was needed, {' or '.join(kinds)} scores counted as {values}.")
    if any(task.facts.infinitely_good for task in view.tasks):
        sentences.append("Where a value was needed, infinitely good scores counted as the best value seen.")
    return sentences


def _handling(view: RankingView) -> str:
    if view.settings.missing == "drop":
        return "left out for all teams"
    if not view.predictions:
        return "placed last wherever teams were ranked within a case"
    if view.missing_as or any(task.facts.from_masks for task in view.tasks):
        return f"counted as {view.stand_in}"
    if any(task.facts.extreme_risks for task in view.tasks):
        return "given to the authors' function as the lowest risk for an event, and the highest for a censored case"
    regression = {task.facts.regression for task in view.tasks}
    largest, worst = "the largest error that any team made", "the worst possible"
    if len(regression) > 1:
        return f"counted as {worst}, or in regression as {largest}"
    return f"counted as {largest if regression.pop() else worst}"


def _measures(view: RankingView) -> str:
    metrics = {name: way for task in view.tasks for name, way in task.facts.metrics.items()}
    ways = " and ".join(
        f"{listed((name for name in metrics if metrics[name] == way), most=20)} ({way} is better)"
        for way in dict.fromkeys(metrics.values())
    )
    text = f"The {'metrics were' if len(metrics) > 1 else 'metric was'} {ways}"
    if regions := sorted({region for task in view.tasks for region in task.facts.regions}):
        text += f"; the {'regions were' if len(regions) > 1 else 'region was'} {listed(regions, most=20)}"
    return f"{text}."


def _set_scheme(view: RankingView) -> str:
    if not view.scheme.pooling:
        text = listed(dict.fromkeys(task.meaning for task in view.tasks), last="or")
    else:
        metrics = listed(map(view.label, view.tasks[0].facts.metrics), most=20)
        text = f"the {view.scheme.pooling} of their ranks in {metrics}"
    text = f"Teams were ordered by {text}, computed on the whole test set."
    threshold = "each team's own" if view.facts.threshold is None else f"{view.facts.threshold:g}"
    if labels := view.tasks[0].facts.labels:
        text += f" Each metric was the unweighted mean over the {labels:,} labels."
        if view.tasks[0].facts.probabilities:
            text += f" Where a decision was needed and none given, the threshold was {threshold}."
    if positive := sorted({task.facts.positive for task in view.tasks if task.facts.positive}):
        text += f" The positive class was {quoted(positive, last='or')}."
        if any(task.facts.probabilities for task in view.tasks):
            text += f" Where a label was needed and none given, the threshold was {threshold}."
    return text


def _tests(view: RankingView) -> list[str]:
    used = set(view.frame("pairs")["method"])
    exact = "an exact two-sided paired permutation test"
    if view.predictions:
        metrics = listed(
            dict.fromkeys(view.label(task.facts.tested_metric) for task in view.tasks), last="or"
        )
        tests = {_TESTS.get(method, exact) for method in used - {"none"}}
        how = f"on {metrics} by {listed(sorted(tests), last='or')}" if tests else "where the cases allowed it"
    else:
        how = f"by {exact} of {view.tasks[0].facts.test_of or 'their cumulative case-wise ranks'}"
    if "rounded" in used:
        how += ", on differences rounded to 1/512 of their root mean square"
    top = max(task.facts.top_tested for task in view.tasks)
    pairs = (
        f"Each pair of the first {top} teams, and the first team with every other,"
        if top
        else "Each pair of teams"
    )
    return [
        f"{pairs} was compared {how}, and p-values were adjusted over all pairs of a task (Holm 1979).",
        f"A team beat another if it was placed higher and the test favoured it at an adjusted p of at most "
        f"{view.settings.alpha:g}; tiers and simultaneous rank intervals followed from these wins.",
    ]
