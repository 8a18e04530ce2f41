# The chapter's bins and windows.

get_summary_bins <- function(obs, scores, k = 10, threshold = .5) {
  edges <- quantile(scores, (0:k) / k, names = FALSE)
  last_of_equals <- !duplicated(edges, fromLast = TRUE)
  label <- if (sum(last_of_equals) == 1) {
    rep(k, length(scores))
  } else {
    bin <- cut(scores, edges[last_of_equals], labels = FALSE, include.lowest = TRUE)
    (0:k)[last_of_equals][bin + 1]
  }
  by_bin <- function(values, statistic) as.vector(tapply(values, label, statistic))
  data.frame(
    score_class = sort(unique(label)),
    nb = by_bin(obs, length),
    mean_obs = by_bin(obs, mean),
    mean_score = by_bin(scores, mean),
    sum_obs = by_bin(obs, sum),
    accuracy = by_bin((scores > threshold) == obs, mean)
  )
}

binomial_limits <- function(events, rows, prob, method) {
  limits <- binom::binom.confint(events, rows, conf.level = prob, methods = method)
  limits[c("mean", "lower", "upper")]
}

ci_scores_bins <- function(obs, scores, k, prob = .95, method = "probit") {
  bins <- get_summary_bins(obs, scores, k)
  data.frame(
    binomial_limits(bins$sum_obs, bins$nb, prob, method),
    prediction = bins$mean_score, score_class = bins$score_class, nb = bins$nb
  )
}

nearest_outcomes <- function(obs, scores, tau, nn) {
  obs[order(abs(scores - tau))][seq_len(round(length(scores) * nn))]
}

local_ci_scores <- function(obs, scores, tau, nn, prob = .95, method = "probit") {
  window <- nearest_outcomes(obs, scores, tau, nn)
  data.frame(xlim = tau, binomial_limits(sum(window), length(window), prob, method))
}
