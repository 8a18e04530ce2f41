"""The calibrators, their table, and the classifier that wraps them."""
