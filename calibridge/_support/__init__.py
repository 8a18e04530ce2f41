"""Plumbing that every layer may use: warnings, parallel runs and atomic writes."""
