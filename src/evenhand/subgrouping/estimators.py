"""The ways in which a group's value is estimated. Each is one value that carries what sets it apart."""

from dataclasses import dataclass

from evenhand.core.arrays import Floats


@dataclass(frozen=True)
class Estimator:
    name: str  # as a stored result gives it
    interval: str  # ends the sentence "The 95% intervals used, for ..."
    continuous: bool = False  # a mean of numbers that every case has
    binomial: bool = False  # a share of 1s among 1s and 0s; a case with NaN is no trial
    concordance: bool = False  # the share of pairs of a positive and a negative case that are in order
    resampled: bool = False  # it has no formula for its variance
    best_at_zero: bool = False  # the mean can be off on either side
    # The mean is J = TP / (TP + FP + FN), and is reported as 2J / (1 + J). True negatives still count in `n`.
    from_jaccard: bool = False

    @property
    def is_percentage(self) -> bool:
        return self.binomial and not self.from_jaccard

    @property
    def is_score(self) -> bool:
        return self.continuous and not self.best_at_zero

    def reported(self, means: Floats) -> Floats:
        return 2 * means / (1 + means) if self.from_jaccard else means


SCORE = Estimator(
    "score",
    "means, a moment-matched Bayesian bootstrap (Rubin 1981) with one unseen case beyond each group's range",
    continuous=True,
)
PROPORTION = Estimator("proportion", "proportions, Wilson's method (Wilson 1927)", binomial=True)
F1 = Estimator(
    "f1",
    "F1, Wilson's method on the share of true positives among all cases but true negatives",
    binomial=True,
    from_jaccard=True,
)
AUC = Estimator("auc", "the AUC, DeLong's variance on the logit scale (DeLong et al. 1988)", concordance=True)
CALIBRATION = Estimator("calibration", SCORE.interval, continuous=True, best_at_zero=True)
BOOTSTRAP = Estimator(
    "bootstrap", "other pooled metrics, the expanded percentile bootstrap (Hesterberg 2015)", resampled=True
)
ESTIMATORS = {each.name: each for each in (SCORE, PROPORTION, F1, AUC, CALIBRATION, BOOTSTRAP)}
