"""Reports and image headers to case attributes, each with its evidence."""
