"""The cross-check against R."""
