"""What every command shares: flags from a verb, and what the terminal shows."""
