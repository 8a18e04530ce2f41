"""The numbers of a contest: splits, fits, costs, tests, and the rule that they favour."""
