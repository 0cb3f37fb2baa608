"""The fixed words and levels of the tables, which the report reads too."""

METHOD = 2  # the version of the tests and intervals; it rises whenever they change a result
ALPHA = 0.05
MIN_CASES = 10  # a smaller group is shown, but enters no gap
MIN_OF_CLASS = 5  # for the AUC, in each class; for F1, cases that are not true negatives

PREVALENCE = "the share of positive cases"
ALL_REGIONS, MEAN_RANK = "all regions", "mean rank"
WORSE = "worse"
WITHIN_MARGIN = "no gap larger than the margin"
TOO_FEW = "too few cases to tell"
MISCALIBRATED = (
    "miscalibrated"  # in place of any verdict but worse, where the group's calibration slope is off
)
RISES, FALLS, NO_DRIFT = "rises", "falls", "no drift shown"
HIDDEN = "hidden"
NO_TUMOUR = "no tumour"  # the group of scans without one, by an attribute of tumours
THE_REST = "the rest"
# What made a group worse. A metric without a score for each case has only its estimate.
TYPICAL, FAILURES, ESTIMATE = "typical score", "failure rate", "estimate"
BOTH = f"{TYPICAL} and {FAILURES}"
