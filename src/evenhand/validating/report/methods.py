"""What was run, in sentences for a paper."""

from collections.abc import Iterator

from evenhand.core.predictions import MEAN_OF_LABELS
from evenhand.validating.calibration import LEAST_RISK, TOLERANCE
from evenhand.validating.facts import RESAMPLES, ValidationPart

_RESAMPLED = f"percentile intervals from {RESAMPLES:,} bootstrap resamples (Efron and Tibshirani 1993)."
_BY_METRIC = {
    "sensitivity": "Proportions had Wilson's 95% intervals (Wilson 1927).",
    "auc": "The AUC had DeLong's interval on the logit scale (DeLong et al. 1988).",
    "brier": "The Brier score had Hall's interval (Hall 1992).",
    "precision_at_prevalence": "Predictive values at the given prevalence came from the likelihood ratios, whose "
    "intervals combined those of sensitivity and specificity (Donner and Zou 2012).",
    "c_index": f"The C-index had {_RESAMPLED}",
    "froc_score": f"The FROC score and curve had {_RESAMPLED}",
}
_BY_CURVE = {
    "roc": "Curves had pointwise 95% bands, which combined Wilson's limits of their terms (Zou and Donner 2008).",
    "reliability": "Reliability curves had up to ten bins of equal size.",
    "decision": "Decision curves showed the net benefit (Vickers and Elkin 2006).",
    "kaplan-meier": "Survival was estimated in thirds of predicted risk (Kaplan and Meier 1958), with Greenwood's "
    "variance on the log-log scale.",
}


def methods(part: ValidationPart) -> Iterator[str]:
    settings, tables, performance = part.settings, part.tables, part.tables["performance"]
    yield from (sentence for name, sentence in _BY_METRIC.items() if name in performance["metric"])
    if part.facts.rule:
        yield (
            f"Each team's threshold was chosen on {'a tuning set' if part.facts.tuned else 'the test set'} for "
            f"{part.facts.rule}. It was chosen again in {RESAMPLES:,} resamples, and the change that this made to "
            "a figure was added to its interval (Zou and Donner 2008)."
        )
    if MEAN_OF_LABELS in performance["task"] or MEAN_OF_LABELS in performance["region"]:
        yield "Means over labels were unweighted, and their intervals allowed for the labels' correlations."
    if "calibration" in tables:
        yield (
            "The calibration intercept, at a slope of 1, and the slope came from logistic regression on the logit of "
            f"the risks (Cox 1958), which were kept {LEAST_RISK:g} from 0 and 1; missing risks were left out. "
            "Wald tests used the larger of the model's and the sandwich variance, at a false discovery rate of 5% "
            f"(Benjamini and Hochberg 1995). An error within a factor of {TOLERANCE:g} did not count."
        )
    if "curves" in tables:
        yield from (sentence for name, sentence in _BY_CURVE.items() if name in tables["curves"]["curve"])
    if settings.reference_team:
        yield (
            "Differences from the reference had Tango's score interval for paired proportions (Tango 1998), and "
            "DeLong's for AUCs."
        )
    if "questions" in tables:
        yield (
            "A goal or non-inferiority was met if the two-sided 95% interval excluded its bound, which is a one-sided "
            "test at 2.5%. A claim for all groups needs each of them, so no adjustment was made (Berger 1982)."
        )
    if settings.cluster:
        yield f"All intervals allowed for clustering by {settings.cluster} (Korn and Graubard 1998; Obuchowski 1997)."
