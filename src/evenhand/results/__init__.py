"""What a verb returns, how it was called, and how it is stored."""
