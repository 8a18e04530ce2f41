import sys
from pathlib import Path

RELEASE = Path(__file__).parents[1] / "release/4fd02fd"
PROGRAM = [sys.executable, "-m", "calibridge"]
METRICS = "metrics t.csv --outcome y --score good"
CONTEST = "contest t.csv --outcome y --score good --seeds 3 --cost-ratio 2 --size 100"
DIAGNOSIS = {"settings.json", "report.html"} | {
    f"{name}.csv"
    for name in ("metrics", "differences", "tests", "objections", "curves", "net_benefit")
}


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in Path(folder).iterdir()}
