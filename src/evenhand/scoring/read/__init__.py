"""Submissions and landmarks."""
