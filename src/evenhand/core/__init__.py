"""What every question shares: metrics, scores, cases, predictions, parts of a result, errors."""
