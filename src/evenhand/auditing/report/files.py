"""What each of the audit's files holds."""

FILES = {
    "findings.csv": "Each problem that was found, and its fix.",
    "summary.csv": "Each card's stars, licence and number of problems.",
    "stars.csv": "The parts of the reusability grade, and the reason for each.",
    "reuse.csv": "What may be done with the data, and why.",
    "documentation.csv": "Which items of the checklist each card reports.",
    "origins.csv": "The countries that the data comes from.",
    "checks.csv": "What the card states, beside what the cases show.",
    "composition.csv": "The number and share of cases in each group.",
    "population.csv": "Each group's share, beside its share of the population.",
    "shift.csv": "Each group's share of the training cases and of the test cases.",
    "overlap.csv": "Patients who are in more than one split. It holds their ids, so do not publish it.",
    "croissant.json": "The card as Croissant metadata.",
    "datasheet.md": "The card as a datasheet.",
    "cards/*": "Each card as Croissant metadata and as a datasheet.",
}
