"""Evaluation programs for challenge platforms: writing their folder, and what runs inside it."""
