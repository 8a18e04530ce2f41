skip_without_python <- function() {
  skip_if(Sys.getenv("RETICULATE_PYTHON") == "", "RETICULATE_PYTHON does not name a Python")
}

set.seed(1)
p <- runif(400)
rows <- data.frame(
  p = p,
  y = rbinom(400, 1, p^2),
  site = factor(sample(c("north", "south"), 400, replace = TRUE)),
  weight = sample(3L, 400, replace = TRUE)
)
rows$label <- factor(rows$y, 1:0, c("ill", "well"))

rows$patient <- rep(1:100, 4)
rows$amount <- runif(400, 1, 9)
rows$time <- rexp(400, 0.2)
