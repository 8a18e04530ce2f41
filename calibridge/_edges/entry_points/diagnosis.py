"""`diagnose`, for a table or a path."""

from calibridge._edges.data import accepting_paths
from calibridge._work.diagnosis import run

diagnose = accepting_paths(run.diagnose)
