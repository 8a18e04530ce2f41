"""Rewrites mgcv_answers.csv: python -m tests.reference.regenerate_mgcv. It needs R's mgcv."""

import subprocess

import numpy as np

from benchmarks.curves import MGCV, means

FIT = """
input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) {
  rows <- matrix(scan(text = line, quiet = TRUE), ncol = 2)
  z <- qlogis(rows[, 1])
  fit <- mgcv::gam(rows[, 2] ~ s(z), family = binomial, method = "REML")
  curve <- predict(fit, se.fit = TRUE)
  cat(sprintf("%.17g", plogis(c(curve$fit) + outer(c(curve$se.fit), c(0, -1.96, 1.96)))), "\\n")
  flush(stdout())
}
"""

if __name__ == "__main__":
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["Rscript", "-e", FIT], text=True, **pipes) as r:

        def fit(p, y):
            print(*p, *y.astype(int), file=r.stdin, flush=True)
            return np.array(r.stdout.readline().split(), dtype=float).reshape(3, -1)

        means(fit).round(6).to_csv(MGCV)
