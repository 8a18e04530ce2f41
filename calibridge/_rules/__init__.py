"""The numbers of a rule, which is a map and a policy: how it is fitted, and how it decides."""
