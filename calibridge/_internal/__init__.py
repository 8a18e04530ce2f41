"""The validation of a model on the rows that built it."""
