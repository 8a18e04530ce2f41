#!/usr/bin/env bash
# Installs the wheel with the oldest declared dependencies and no extras, and runs the quick tests
# and a short contest away from the checkout.
set -euo pipefail
checkout="$PWD"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT

"$PYTHON" -m venv --without-pip "$scratch/env"
export PATH="$scratch/env/bin:$PATH"
python - > "$scratch/oldest.txt" <<'END'
import tomllib

with open("pyproject.toml", "rb") as file:
    project = tomllib.load(file)
print(*(name.replace(">=", "==") for name in project["project"]["dependencies"]), sep="\n")
print(*project["dependency-groups"]["test"], sep="\n")
END
"$UV" build --quiet --python "$scratch/env" --wheel --out-dir "$scratch"
"$UV" pip install --quiet --python "$scratch/env" "$scratch"/*.whl --requirement "$scratch/oldest.txt"

cp -r "$checkout"/{tests,benchmarks,conftest.py,pyproject.toml} "$scratch"
cd "$scratch"
# Old libraries warn of their own dependencies' changes.
pytest --quiet tests -W ignore::DeprecationWarning
calibridge contest --estimator logreg --seeds 2 --jobs 1 > /dev/null
test -s results/contest/costs.csv
test -s env/lib/python*/site-packages/calibridge/data/r_reference/bridge.R
