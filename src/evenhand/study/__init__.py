"""Several questions at once, and stored results."""
