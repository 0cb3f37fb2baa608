"""The names of the metrics, and the sentences for a paper's methods. Both come from the definitions."""

from evenhand.core.errors import check_choice
from evenhand.core.metric import Metric
from evenhand.core.words import counted, listed
from evenhand.geometry.conventions import CONVENTIONS, Convention
from evenhand.geometry.matching import Matcher
from evenhand.metrics.definitions import described
from evenhand.metrics.formulas import is_formula
from evenhand.metrics.mask_metric import MaskMetric
from evenhand.metrics.mask_pair import usual_matcher
from evenhand.metrics.pooled import PooledMetric
from evenhand.pages.formats import capitalised
from evenhand.scoring.facts import ScoringPart
from evenhand.scoring.tasks import TASKS

_ASSIGNMENTS = {
    "confidence": "one to one in order of confidence",
    "greedy": "one to one with the closest pair first",
    "optimal": "one to one for the most pairs",
    "many-to-one": "to every candidate that hit them",
    "total-overlap": "one to one for the greatest total {}",
}


def metrics_of(part: ScoringPart) -> dict[str, Metric]:
    check_choice("task", part.settings.task, TASKS)
    takes = TASKS[part.settings.task].takes
    return {name: described(name, part.facts.user_metrics, takes) for name in part.settings.metrics}


def pooled_names(part: ScoringPart) -> set[str]:
    """The metrics whose value is that of the whole test set, and not a mean over cases."""
    names = {
        name
        for name, metric in metrics_of(part).items()
        if isinstance(metric, PooledMetric) or is_formula(name)
    }
    return names | {user.name for user in part.facts.user_metrics if user.pooled}


def convention_of(part: ScoringPart) -> Convention | None:
    return CONVENTIONS[part.settings.convention] if part.settings.convention else None


def headings(part: ScoringPart) -> dict[str, str]:
    """Each metric's name with its unit."""
    convention, found = convention_of(part), {}
    for name, metric in metrics_of(part).items():
        in_voxels = (
            convention
            and convention.voxel_units
            and isinstance(metric, MaskMetric)
            and metric.measure
            and not metric.of_lesions
        )
        found[name] = capitalised(metric.label) + (
            f" ({'voxels' if in_voxels else metric.unit})" if metric.unit else ""
        )
    return found


def methods(part: ScoringPart) -> list[str]:
    settings, convention, metrics = part.settings, convention_of(part), metrics_of(part).values()
    sentences = [f"Predictions were scored by {listed((metric.label for metric in metrics), most=30)}."]
    if convention and not all(metric.code for metric in metrics):
        sentences.append(f"The definitions were those of {convention.description}.")
    unions = [
        f"{name} ({' + '.join(labels)})" for name, labels in settings.regions.items() if list(labels) != ["*"]
    ]
    if unions:
        sentences.append(f"The regions and their labels were {listed(unions, most=20)}.")
    fields = _fields(part)
    templates = [
        *(template for metric in metrics for template in metric.methods),
        TASKS[settings.task].method,
    ]
    sentences += filter(None, (template.format_map(fields) for template in dict.fromkeys(templates)))
    sentences += [user.method for user in part.facts.user_metrics]
    if settings.penalties or settings.both_empty:
        return [*sentences, *_fixed_rules(part)]
    if TASKS[settings.task].matcher:
        sentences.append(
            "Where a reference was empty, a team that marked nothing took the best value if another team marked "
            "something there or failed; otherwise a score that was not defined was left out."
        )
    return [*sentences, "A prediction that was absent or could not be scored counted as missing."]


def _fixed_rules(part: ScoringPart) -> list[str]:
    metrics = metrics_of(part)
    penalties, both_empty = (
        "".join(f"{value:.12g} for {metrics[name].label}, " for name, value in rules.items())
        + "and otherwise " * bool(rules)
        for rules in (part.settings.penalties, part.settings.both_empty)
    )
    sentences = [
        "A prediction that was absent or could not be scored, and an infinite distance, counted as "
        f"{penalties}the metric's worst value, or where it has none as the worst seen."
    ]
    if part.settings.convention:
        sentences.append(f"Two empty masks scored {both_empty}the best value, if the metric applied there.")
    return sentences


def _matching(part: ScoringPart) -> str:
    convention = convention_of(part)
    matcher = part.settings.matcher or (usual_matcher(convention) if convention else Matcher())
    joined = f" with {matcher.connectivity} neighbours" if matcher.connectivity else ""
    grown = (
        f", after dilating the reference by {counted(matcher.dilation, 'voxel')}" if matcher.dilation else ""
    )
    how = _ASSIGNMENTS[matcher.assignment].format("Dice" if matcher.criterion == Matcher.criterion else "IoU")
    repeats = " A further candidate on a found lesion was ignored." if matcher.repeats == "ignored" else ""
    objects = TASKS[part.settings.task].objects
    return f"Lesions were {objects}{joined}{grown}, matched {how} and found at {matcher.hit_phrase}.{repeats}"


def _fields(part: ScoringPart) -> dict[str, str]:
    """What a metric's or a task's sentence may name."""
    settings, convention = part.settings, convention_of(part)
    by_region = [f"{value:g} mm for {name}" for name, value in settings.tolerances.items()]
    tolerance = listed([*by_region, f"{settings.tolerance:g} mm{' elsewhere' if by_region else ''}"], most=20)
    if convention and convention.voxel_units:
        tolerance = "half a voxel for whole regions, and a voxel's shortest side for lesions"
    return {
        "tolerance": tolerance,
        "matching": _matching(part),
        "min_lesion_volume": f"{settings.min_lesion_volume:g}",
        "data_range": "{:g} to {:g}, to which PSNR and SSIM clipped both images".format(*settings.data_range)
        if settings.data_range
        else "each reference's own",
        "masked": "Only the voxels of each case's evaluation mask counted." * settings.masked,
        "in_mask": " Only the voxels of each case's mask counted in it." * settings.masked,
        "threshold": "each team's own threshold" if settings.threshold is None else f"{settings.threshold:g}",
    }
