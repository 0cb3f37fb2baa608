"""Pages that are drawn from a stored result."""
