import numpy as np

import calibridge as cb

GENERATOR = np.random.default_rng(0)
P = GENERATOR.uniform(0.02, 0.98, 400)
Y = (GENERATOR.random(400) < P).astype(int)
LOGITS = np.log(P / (1 - P))


def rule_on(scores, method="isotonic"):
    table = {"y": Y, "p": scores}
    return cb.fit_rule(table, outcome="y", score="p", cost_fp=1, cost_fn=1, method=method)
