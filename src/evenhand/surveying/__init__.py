"""Many cards to the state of a field: screening, agreement, and figures with their denominators."""
