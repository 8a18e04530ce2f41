# The chapter's data generator.

sim_data <- function(n_obs = 2000, seed, alpha = 1, gamma = 1) {
  set.seed(seed)
  x1 <- runif(n_obs)
  x2 <- runif(n_obs)
  x3 <- runif(n_obs)
  x4 <- runif(n_obs)
  eta <- -0.1 * x1 + 0.05 * x2 + 0.2 * x3 - 0.05 * x4 + rnorm(n_obs, sd = 0.5)
  p <- plogis(eta)
  data.frame(p, p_u = plogis(gamma * eta)^alpha, d = rbinom(n_obs, 1, p), x1, x2, x3, x4)
}

get_samples <- function(seed, n_obs = 2000, alpha = 1, gamma = 1) {
  data_all <- sim_data(n_obs, seed, alpha, gamma)
  list(data_all = data_all, calib_index = sample(n_obs, floor(0.6 * n_obs)))
}
