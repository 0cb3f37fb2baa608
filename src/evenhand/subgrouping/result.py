"""What `subgroups` returns."""

from evenhand.results.result import Result, TableAttribute


class Subgroups(Result):
    """How each team does in each group of cases."""

    groups = TableAttribute("Each team's estimate, interval, shortfall and verdict in each group.")
    gaps = TableAttribute("The gap between each team's best and worst group, for each attribute.")
    worst_groups = TableAttribute("The ranking by each team's worst group.")
    coverage = TableAttribute("How many cases each group and each pair of groups has.")
    adjusted_gaps = TableAttribute("With several attributes: the gaps with the others held equal.")
    group_ranks = TableAttribute("With several teams: the ranking within each group.")
    reversals = TableAttribute("With several teams: where one beats another that stands higher overall.")
    attribute_accuracy = TableAttribute("With cases from `extract` and its `labels`: how well each was read.")
    intersections = TableAttribute("With `search`: the worst intersections of up to three attributes.")
    drift = TableAttribute("By a column of dates: each result's change per year, and its test.")
    performance = TableAttribute("For predictions: each team's figures with intervals, overall and by group.")
    curves = TableAttribute("For predictions: the points and bands of every curve.")
    cohort = TableAttribute("For predictions: the cases in each group, and how many are positive.")
    exclusions = TableAttribute("For predictions: how many cases were left out or unanswered, and why.")
    confusion = TableAttribute("For classifiers: the confusion matrices.")
    thresholds = TableAttribute("For scores of two classes: each team's threshold.")
    calibration = TableAttribute("For probabilities: the calibration intercept and slope, with verdicts.")
    questions = TableAttribute("With `goal` or `non_inferior_to`: the verdicts, overall and by group.")
    reweighted = TableAttribute("With `population`: the ranking in that population.")
