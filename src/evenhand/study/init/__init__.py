"""Start a study: a card and a study file to fill in."""
