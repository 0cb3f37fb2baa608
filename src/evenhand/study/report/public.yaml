# All that may go into a public folder. Notes, how the inputs were read, and their paths never do.
kinds:
  ranking:
    tables: [leaderboard, pairs, stability, schemes, missing, decisive, team_metrics, label_metrics, consensus, task_similarity]
    plotted: [blobs, tau, places, dendrogram]
  protocol:
    tables: [official]
  subgroups:
    tables: [groups, gaps, adjusted_gaps, intersections, group_ranks, reversals, worst_groups, drift]
    plotted: [overall, missing]
    without: [references, population]  # settings that may name a rare group
  validation:
    tables: [performance, calibration, questions, thresholds, confusion, cohort, exclusions, curves]
    texts: [question, reference_team, fault, curve, line, truth, predicted, reason, handling]

# The columns that may hold text.
texts: [
  task, other_task, team, better, worse, removed_team, first_team, removed, scheme, method,
  region, metric, label, attribute, group, worst_group, best_group, compared_with, held_equal,
  verdict, worse_by, hard_for,
]
