"""The card, and what can be said of a benchmark from it: licences, access, documentation, cohort."""
