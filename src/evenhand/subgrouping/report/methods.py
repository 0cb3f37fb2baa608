"""What was run, in sentences for a paper."""

from evenhand.core.attributes import UNKNOWN
from evenhand.core.words import listed
from evenhand.subgrouping.estimators import ESTIMATORS
from evenhand.subgrouping.outcomes import RESAMPLES
from evenhand.subgrouping.report.groups import margins_text
from evenhand.subgrouping.report.view import SubgroupView
from evenhand.subgrouping.terms import MIN_CASES, PREVALENCE


def methods(view: SubgroupView) -> list[str]:
    settings, tables = view.settings, view.part.tables
    used = [estimator for estimator in ESTIMATORS.values() if estimator in view.estimators.values()]
    metrics = listed(dict.fromkeys(metric.label for metric in view.metrics.values()), most=12)
    attributes = listed((_with_bands(view, name) for name in view.attributes), most=20)
    sentences = [f"Cases were grouped by {attributes}, and compared on each team's {metrics}."]
    sentences += [user.method for user in view.facts.user_metrics]
    if settings.per:
        sentences.append(f"Rows with the same {settings.per} were first joined into one case.")
    if view.of_classifiers and not all(estimator.continuous for estimator in used):
        sentences.append(f"Probabilities from {settings.threshold:g} up counted as positive, in every group.")
    if view.part.plotted["missing"]["missing"].sum():
        fate = "counted as the worst possible"
        if settings.missing != "worst":
            fate = "were left out for every team"
        elif any(estimator.continuous for estimator in used):
            fate = (
                "counted as the worst: the penalty if set, else the metric's bound, else the worst value seen"
            )
        sentences.append(f"Missing results {fate}.")
    intervals = dict.fromkeys(estimator.interval for estimator in used)
    sentences.append(f"The 95% intervals used, for {'; for '.join(intervals)}.")
    if any(estimator.resampled for estimator in used):
        sentences.append(
            f"Those metrics were tested by Student's t and Welch's F on the variance of {RESAMPLES:,} resamples, and "
            "again on the groups' pooled variance; the larger p-value was kept."
        )
    if view.allows_for_failure:
        sentences.append(
            "For scores, the unseen case on the worse side was an outright failure, and the 5% was divided "
            "unequally between the two limits."
        )
    if settings.cluster:
        sentences.append(f"Intervals and tests allowed for clustering by {settings.cluster}.")
    sentences.append(
        f"For each team, measure and attribute, the equality of all known groups of at least {MIN_CASES} cases was "
        "tested, and each group against the others together, allowing for skew and unequal variances. Each of "
        "these two families was adjusted for a false discovery rate of 5% (Benjamini and Hochberg 1995). "
        f"The margin was {margins_text(view)}."
    )
    if "adjusted_gaps" in tables:
        sentences += _adjustment(view)
    if search := view.facts.search:
        sentences.append(
            "Intersections of up to three attributes were tested against the largest standardised shortfall, over "
            f"all teams and measures, in {search.permutations:,} permutations (Westfall and Young 1993), and "
            "shrunk by empirical Bayes towards an additive model."
        )
    if "reversals" in tables:
        sentences.append(
            "Reversals of the overall order within a group were tested on paired cases, and adjusted "
            "over all pairs and groups."
        )
    if settings.population:
        sentences.append(
            f"Cases were raked to the population's shares of {listed(settings.population)}; the "
            "effective size is Kish's."
        )
    if settings.hide_below:
        sentences.append(
            f"Groups under {settings.hide_below} cases were pooled or hidden, with enough others to "
            "prevent subtraction."
        )
    return sentences


def _adjustment(view: SubgroupView) -> list[str]:
    table = view.part.tables["adjusted_gaps"]
    covariates = listed(map(view.name, view.settings.adjust), most=20) or "the other attributes"
    sentences = []
    if (table["held_equal"] != PREVALENCE).any():
        sentences.append(
            f"Adjusted gaps came from standardisation over a linear model with {covariates}, with "
            "robust standard errors."
        )
    of_both = view.metrics_where(lambda split: split.both_classes)
    if metrics := [view.metrics[name].label for name in of_both if name in table["metric"]]:
        sentences.append(
            f"For adjusted gaps in {listed(metrics)}, positive and negative cases were standardised apart, and "
            f"every group was given the same share of positive cases."
        )
    return sentences


def _with_bands(view: SubgroupView, attribute: str) -> str:
    bands = [view.group(attribute, band) for band in view.attributes[attribute].bands if band != UNKNOWN]
    return view.name(attribute) + (f" ({', '.join(bands)})" if bands else "")
