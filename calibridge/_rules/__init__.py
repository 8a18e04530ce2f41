"""A rule is a map and a policy: fitting it, its file, and applying it."""
