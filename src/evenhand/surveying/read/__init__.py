"""Screenings and decisions."""
