"""What each of the scoring's files holds."""

FILES = {
    "scores.csv": "Every score, by team, case, region and metric. Ranking and subgroups read it.",
    "pooled.csv": "What each case adds to the metrics of the whole test set.",
    "adjusted.csv": "The scores as a ranking counts them, where a mask is empty.",
    "means.csv": "Each team's mean, by region and metric.",
    "overall.csv": "Each team's means over all regions.",
    "stand_ins.csv": "How many scores in each mean were missing or infinite.",
    "problems.csv": "Each prediction that could not be scored, and why.",
    "matches.csv": "Which file was taken for which team and case, and which were not used.",
    "cases.csv": "What the references show of each case, such as the size of its largest tumour.",
    "lesions.csv": "Each reference lesion and its size.",
    "detections.csv": "Whether each team found each lesion.",
    "froc.csv": "The share of lesions found at each rate of false positives.",
}
