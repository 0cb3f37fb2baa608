"""What each of the survey's files holds."""

FILES = {
    "catalogue.html": "Every task, as a page to search and sort.",
    "catalogue.csv": "Every task, as a table.",
    "summary.csv": "Every share, with its interval and the review's figure.",
    "medians.csv": "The median and spread of each quantity.",
    "years.csv": "Each share, year by year.",
    "trends.csv": "The test of each share's trend over the years.",
    "venues.csv": "Each share, venue by venue.",
    "coverage.csv": "The number of tasks for each modality, body region and continent.",
    "agreement.csv": "How well the screeners agree on each field.",
    "disagreements.csv": "Each answer on which the screeners differ, and what was decided.",
    "decisions-*.xlsx": "The open disagreements, as a sheet to fill in.",
    "skipped.csv": "The cards and decisions that were not used, and why.",
    "merged-cards/*": "Each task's card, merged from those of its screeners.",
}
