"""What was run, in sentences for a paper."""

from evenhand.core.attributes import UNKNOWN
from evenhand.core.words import listed
from evenhand.metrics.pooled import PooledMetric
from evenhand.metrics.registry import find_metric
from evenhand.stats.brunner_munzel import SMALL
from evenhand.subgrouping.estimators import ESTIMATORS
from evenhand.subgrouping.outcomes import RESAMPLES
from evenhand.subgrouping.report.first_method import first_method_sentences
from evenhand.subgrouping.report.groups import failures_text, margins_text
from evenhand.subgrouping.report.view import SubgroupView
from evenhand.subgrouping.terms import MIN_CASES, PREVALENCE

_SHARES = "Wilson's intervals (Wilson 1927) and Fisher's test with the mid-p (Lancaster 1961)"
_MEANS = "Hall's skewness-corrected t intervals (Hall 1992)"
_COMPARISONS = {
    "score": "Typical scores were compared by the Brunner-Munzel test (Brunner and Munzel 2000), by permutation in "
    f"groups under {SMALL} cases (Neubert and Brunner 2007), and by the Hodges-Lehmann shift (Hodges and Lehmann "
    f"1963) with Newson's interval (Newson 2006). Failure rates had {_SHARES}. These two tests were corrected for "
    "each other by the discrete Bonferroni method (Westfall and Wolfinger 1997) with Hochberg's step (Hochberg 1988). "
    f"Means had {_MEANS}.",
    "proportion": f"Proportions had {_SHARES}.",
    "f1": f"F1 had {_SHARES}, on the share of true positives among all cases but true negatives.",
    "auc": "AUCs had intervals and tests from DeLong's variance on the logit scale (DeLong et al. 1988).",
    "calibration": f"Calibration had {_MEANS} and Welch's test (Welch 1947).",
    "bootstrap": f"Other pooled metrics had t intervals and Welch's test (Welch 1947) on the variance of {RESAMPLES:,} "
    "bootstrap resamples within groups (Efron and Tibshirani 1993), on the logit or log scale where they are bounded.",
}
_WITH_CLUSTERS = {
    "means had cluster-robust variances (Bell and McCaffrey 2002)": ("score", "calibration"),
    "rank statistics had Obuchowski's variance (Obuchowski 1997)": ("score", "auc"),
    "proportions had intervals at their effective sample size (Korn and Graubard 1998) and also had to pass Rao and "
    "Scott's test (Rao and Scott 1992)": ("score", "proportion", "f1"),
    "the bootstrap drew whole clusters": ("bootstrap",),
}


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
        threshold = "each team's own threshold" if settings.own_thresholds else f"{settings.threshold:g}"
        sentences.append(f"Probabilities from {threshold} up counted as positive, in every group.")
    if view.part.plotted["missing"]["missing"].sum():
        fate = "counted as the worst possible"
        if settings.missing != "worst":
            fate = "were left out for every team"
        elif any(estimator.continuous for estimator in used):
            fate = (
                "counted as the worst: the penalty if set, else the metric's bound, else the worst value seen"
            )
        if settings.missing == "worst" and view.facts.from_masks:
            fate = f"counted as empty predictions in pooled metrics, and in any others {fate}"
        sentences.append(f"Missing results {fate}.")
        for metric in map(find_metric, settings.metrics if settings.missing == "worst" else ()):
            if isinstance(metric, PooledMetric) and metric.missing_as:
                sentences.append(f"In the {metric.label}, they counted as {metric.missing_as} instead.")
    if view.facts.method == 1:
        unseen_failure = view.has_scores and view.facts.unseen_failure
        kinds = [estimator.name for estimator in used]
        sentences += first_method_sentences(kinds, unseen_failure=unseen_failure, cluster=settings.cluster)
    else:
        sentences += _comparisons(view, [estimator.name for estimator in used])
    sentences.append(
        "The tests of groups and those of attributes were each adjusted for a false discovery rate of 5% (Benjamini "
        f"and Hochberg 1995). The margin was {margins_text(view)}."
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


def _comparisons(view: SubgroupView, kinds: list[str]) -> list[str]:
    sentences = [_COMPARISONS[kind] for kind in kinds]
    if view.has_scores:
        sentences.append(f"A failure was a missing score, or {failures_text(view)}.")
    if "lesion" in view.units.values():
        sentences.append(
            "Lesion sensitivity was pooled over all lesions, each in the group of its own size and location."
        )
    if any(task.clusters for task in view.facts.tasks):
        how = "; ".join(words for words, suited in _WITH_CLUSTERS.items() if set(suited) & set(kinds))
        sentences.append(f"To allow for clustering by {view.settings.cluster or 'patient'}, {how}.")
    sentences.append(
        f"Each group of at least {MIN_CASES} cases was compared with the other known groups together, by two-sided "
        "tests and 95% intervals; that of a difference in estimates combined the limits of its terms (Newcombe 1998; "
        "Zou and Donner 2008). An attribute was tested by Simes's combination of its groups' tests (Simes 1986). "
        "Where it mattered, groups were also compared with the leading one, with Bonferroni's correction "
        "for that choice."
    )
    if references := [f"{group} for {view.name(name)}" for name, group in view.settings.references.items()]:
        sentences.append(
            f"Groups were compared with a reference group instead: {listed(references, most=20)}."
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
