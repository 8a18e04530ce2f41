# A calibration analysis in tidyverse style, under the chapter's function names.
library(dplyr, warn.conflicts = FALSE)

brier_score <- function(obs, scores) mean((obs - scores)^2)

get_summary_bins <- function(obs, scores, k = 10, threshold = .5) {
  edges <- tibble(label = 0:k, edge = quantile(scores, label / k)) |>
    filter(!duplicated(edge, fromLast = TRUE))
  tibble(obs, scores) |>
    mutate(score_class = cut(scores, edges$edge, edges$label[-1], include.lowest = TRUE)) |>
    group_by(score_class) |>
    summarise(
      nb = n(), mean_obs = mean(obs), mean_score = mean(scores), sum_obs = sum(obs),
      accuracy = mean(obs == (scores > threshold))
    )
}

qmse_error <- function(obs, scores) {
  get_summary_bins(obs, scores, k = 10) |>
    summarise(error = sum(nb * (mean_obs - mean_score)^2) / sum(nb)) |>
    pull(error)
}
