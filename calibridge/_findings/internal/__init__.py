"""The numbers of an internal validation."""
