"""Scores, predictions and cases, as several questions read them."""
