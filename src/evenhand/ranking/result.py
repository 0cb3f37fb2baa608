"""What `rank` and `plan` return."""

from evenhand.results.result import Result, TableAttribute


class Ranking(Result):
    """Who won, and how firmly."""

    leaderboard = TableAttribute("Each team's rank, score, tier and plausible ranks.")
    pairs = TableAttribute("The gap between every two teams, with its p-values and verdict.")
    schemes = TableAttribute("The ranks under other schemes, or for predictions under other metrics.")
    team_metrics = TableAttribute("Each team's results in each metric.")
    label_metrics = TableAttribute("For multi-label tables: the same for each label.")
    decisive = TableAttribute("The cases or teams without which another team would come first.")
    stability = TableAttribute("With resamples: the ranks that each team took in them.")
    missing = TableAttribute("With missing scores: the ranks if they count as worst, and if left out.")
    official = TableAttribute("With a protocol: the challenge's own figures.")
    consensus = TableAttribute("With several tasks: each team's mean place.")
    task_similarity = TableAttribute("With several tasks: how alike every two of them rank the teams.")


class Plan(Result):
    """How many cases it takes to tell two teams apart."""

    plan = TableAttribute("For each task: the pilot's gap and power, and the cases needed.")
    detectable = TableAttribute("The smallest gap that the pilot can see, in each metric's units.")
