"""The local page: drop in tables, see and correct how they are read, and get the report."""
