"""What each of the subgroups' files holds."""

FILES = {
    "groups.csv": "Each team's result in each group, with its interval and verdict.",
    "gaps.csv": "For each attribute, the gap between the best and the worst group, and its test.",
    "adjusted_gaps.csv": "The same gaps with the other attributes held equal.",
    "drift.csv": "How much each result changes in a year, and the test for drift.",
    "intersections.csv": "The worst combinations of attributes that the search found.",
    "group_ranks.csv": "The ranking within each group.",
    "reversals.csv": "Groups in which a team beats one that stands above it overall.",
    "worst_groups.csv": "The leaderboard by each team's worst group.",
    "reweighted.csv": "The leaderboard with the cases weighted to match a population.",
    "attribute_accuracy.csv": "How well each extracted attribute agreed with your labels.",
    "coverage.csv": "The number of cases in each group, and in each pair of groups.",
}
