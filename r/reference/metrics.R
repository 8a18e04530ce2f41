# The chapter's metrics.

brier_score <- function(obs, scores) mean((scores - obs)^2)

e_calib_error <- function(obs, scores, k = 10, threshold = .5) {
  bins <- get_summary_bins(obs, scores, k, threshold)
  weighted.mean(abs(bins$accuracy - bins$mean_score), bins$nb)
}

qmse_error <- function(obs, scores, k = 10, threshold = .5) {
  bins <- get_summary_bins(obs, scores, k, threshold)
  weighted.mean((bins$mean_obs - bins$mean_score)^2, bins$nb)
}

reflected_density <- function(scores, points) {
  density(c(-scores, scores, 2 - scores), from = 0, to = 1, n = points)$y
}

weighted_mse <- function(local_scores, scores) {
  gaps <- local_scores$xlim - local_scores$mean
  weighted.mean(gaps^2, reflected_density(scores, nrow(local_scores)))
}

local_calib_score <- function(obs, scores) {
  noisy <- scores + rnorm(length(scores), sd = 0.001)
  grid <- seq(0, 1, length.out = 100)
  inside <- grid >= min(noisy) & grid <= max(noisy)
  gaps <- grid - locfit_map(obs, noisy, nn = 0.15, deg = 0)(grid)
  weighted.mean(gaps[inside]^2, reflected_density(noisy, 100)[inside])
}

compute_metrics <- function(obs, scores, true_probas, linspace) {
  varies <- min(scores) < max(scores)
  rates <- vapply(linspace, function(tau) mean(nearest_outcomes(obs, scores, tau, 0.15)), 0)
  data.frame(
    mse = mean((true_probas - scores)^2),
    brier = brier_score(obs, scores),
    ece = if (varies) e_calib_error(obs, scores) else NA,
    qmse = if (varies) qmse_error(obs, scores) else NA,
    wmse = weighted_mse(data.frame(xlim = linspace, mean = rates), scores),
    lcs = local_calib_score(obs, scores)
  )
}

compute_gof <- function(true_prob, obs, pred, threshold = .5) {
  positive <- pred > threshold
  data.frame(
    mse = mean((true_prob - pred)^2),
    accuracy = mean(positive == obs),
    missclass_rate = mean(positive != obs),
    sensitivity = mean(positive[obs == 1]),
    specificity = mean(!positive[obs == 0]),
    threshold = threshold,
    FPR = mean(positive[obs == 0])
  )
}
