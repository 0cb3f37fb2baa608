"""Blocks, charts, the page and its exports. It knows no question."""
