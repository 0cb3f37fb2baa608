"""Statistics that more than one analysis needs."""
