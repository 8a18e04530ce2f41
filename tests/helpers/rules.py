from tests.reference import FOLDER

VERSION_1 = FOLDER / "rule_v1.json"
COSTS = {"cost_fp": 3, "cost_fn": 1}
