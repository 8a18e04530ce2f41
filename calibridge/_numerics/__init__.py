"""Arrays in, arrays out. Callers have checked the input."""
