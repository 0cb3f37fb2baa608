"""Sheets to fill in, and merged cards."""
