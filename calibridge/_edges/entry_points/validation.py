"""`validate`, for a table or a path."""

from calibridge._edges.data import accepting_paths
from calibridge._work.validation import run

validate = accepting_paths(run.validate)
