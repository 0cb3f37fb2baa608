"""Reads English reports by rule, with no model and no network."""
