"""The ways in which a group's value is estimated. Each is one value that carries what sets it apart."""

from dataclasses import dataclass

from evenhand.core.arrays import Floats


@dataclass(frozen=True)
class Estimator:
    name: str  # as a stored result gives it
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


SCORE = Estimator("score", continuous=True)
PROPORTION = Estimator("proportion", binomial=True)
F1 = Estimator("f1", binomial=True, from_jaccard=True)
AUC = Estimator("auc", concordance=True)
CALIBRATION = Estimator("calibration", continuous=True, best_at_zero=True)
BOOTSTRAP = Estimator("bootstrap", resampled=True)
ESTIMATORS = {each.name: each for each in (SCORE, PROPORTION, F1, AUC, CALIBRATION, BOOTSTRAP)}
