"""A challenge's rules as data: the file format, and one file for each challenge that is known by name."""
