NAMED = {"outcome": "y", "score": "bold"}
EQUAL_COSTS = {"cost_fp": 1, "cost_fn": 1}
