"""Running work: one executor, one cache, and progress."""
