"""A population to compare with."""
