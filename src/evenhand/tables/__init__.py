"""The spine: scores, cases and predictions going in, parts of a result coming out."""
