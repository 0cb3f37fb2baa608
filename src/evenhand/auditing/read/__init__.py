"""Cards, records and policies."""
