"""A rule as SQL."""
