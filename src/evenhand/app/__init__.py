"""The local page: drop in tables, confirm how they are read, and get the report."""
