"""What each of the extraction's files holds."""

FILES = {
    "cases.csv": "The attributes found for each case. Subgroups reads it.",
    "tumours.csv": "For each case and organ, whether there is a tumour, with its size and place.",
    "evidence.csv": "The source of each value. It quotes the reports, so do not publish it.",
    "review*.csv": "Doubtful values for a person to correct. It quotes the reports, so do not publish it.",
    "coverage.csv": "For each attribute, how many cases state it.",
    "accuracy.csv": "The precision and recall of each attribute against your labels.",
}
