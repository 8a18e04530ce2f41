"""`fit_rule`, for a table or a path."""

from calibridge._edges.data import accepting_paths
from calibridge._work import rules

fit_rule = accepting_paths(rules.fit_rule)
