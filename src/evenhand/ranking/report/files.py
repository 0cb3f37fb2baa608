"""What each of a ranking's files holds."""

FILES = {
    "leaderboard.csv": "Each team's rank, score and tier, with their uncertainty.",
    "pairs.csv": "The test of each pair of teams that was compared: the gap, the p-values and the verdict.",
    "schemes.csv": "Each team's rank under other schemes or metrics.",
    "team_metrics.csv": "Each team's value of each metric.",
    "label_metrics.csv": "Each team's value of each metric, label by label.",
    "decisive.csv": "The cases or teams without which another team would come first.",
    "stability.csv": "Each team's ranks in resampled test sets.",
    "missing.csv": "Each team's missing results, and its rank under both policies for them.",
    "consensus.csv": "The ranking over all tasks.",
    "task_similarity.csv": "How alike the rankings of each two tasks are.",
}
