"""Whole analyses. Each returns a frozen result of tidy frames and its settings."""
