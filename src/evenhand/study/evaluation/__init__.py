"""A whole challenge by its protocol."""
