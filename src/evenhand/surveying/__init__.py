"""The state of a field, from many cards: screening, agreement, and figures with their denominators."""
