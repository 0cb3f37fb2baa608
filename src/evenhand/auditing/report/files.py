"""What each of the audit's and the draft's files holds."""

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
    "fixes.html": "A page of what to fix, to send to the card's authors.",
    "design.csv": "The metrics, the ranking and the rule for missing cases, with known pitfalls.",
    "skipped.csv": "The files that could not be read, and why.",
    "cards/*": "Each card's page of what to fix, its Croissant metadata and its datasheet.",
}
DRAFT_FILES = {
    "card.yaml": "The drafted card, to check and complete.",
    "cards/*": "The drafted cards, to check and complete.",
    "drafts.csv": "Each draft's licence, and how many of its fields are filled.",
    "evidence.csv": "Each value with its quotation and its place.",
    "not_found.csv": "The fields that a person should look for.",
    "skipped.csv": FILES["skipped.csv"],
}
