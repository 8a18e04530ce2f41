"""`run_contest`, for a table or a path."""

from calibridge._edges.data import accepting_paths
from calibridge._work.contest import run

run_contest = accepting_paths(run.run_contest)
