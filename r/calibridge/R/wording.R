# Python's messages and findings, with R's names and notation for what they advise.

# Patterns, and what takes the place of each. A space in either may be a line break in a finding.
in_r <- c(
  " \\((or use |or |calibridge fit |fit )?--[^()]*\\)" = "",
  "cluster=False" = "cluster = FALSE",
  "confidence=None" = "confidence = NULL",
  "where=\\{('[^']*'): ('[^']*')\\}" = "where = list(\\1 = \\2)",
  "\\{'split': 'test'\\}" = "list(split = 'test')",
  "\\b(imputation|limits|method|cutoff)=([\"'])" = "\\1 = \\2",
  "\\(NaN or None\\)" = "(NA)",
  "make_calibrator|MulticlassCalibrator" = "fit_calibrator",
  ", as from predict_proba" = "",
  "name its --encoding" = "name its encoding",
  ", with your table as FILE" = "",
  "[(][)] got an unexpected keyword argument" = "() has no option",
  "From predict_proba, pass column \\[:, 1\\]" = "Pass the event's column",
  "If the layout was misjudged, give separator or header_row" = "Or read the file in R first",
  ", or call compute[(][)] on a Dask DataFrame" = "",
  ", such as \\{'approve'.*\\}" = "",
  "see \\.metrics" = "see $metrics"
)

in_r_words <- function(text) {
  for (pattern in names(in_r)) {
    text <- gsub(gsub(" ", "\\\\s", pattern), in_r[[pattern]], text, perl = TRUE)
  }
  text
}

only_of_diagnosis <- c(
  "margin", "relative_margin", "max_regret", "date", "period", "metrics", "thresholds", "n_bins",
  "strategy", "n_resamples", "compare_calibrators", "random_state", "n_jobs", "group", "feature"
)

# Where a finding advises a command, it gives the user's own `call`, made into one of fit_rule.
with_calls <- function(text, call, scores) {
  call <- call[!names(call) %in% only_of_diagnosis]
  call[[1]] <- quote(fit_rule)
  if (!is.language(call$data)) call$data <- quote(data)
  as_call <- function(command) {
    words <- unlist(reticulate::py_to_r(python_module("shlex")$split(command)))
    value <- function(name) words[which(words == paste0("--", name)) + 1]
    for (name in c("group", "feature", "cutoff", "method", "score"[scores > 1])) {
      if (length(value(name)) > 0) call[[name]] <- value(name)
    }
    if (scores > 1 && rlang::is_formula(call$outcome)) call$outcome <- call$outcome[[2]]
    if (scores > 1 && !is.null(call[["horizon"]])) call$horizon <- as.double(value("horizon"))
    deparse1(call)
  }
  commands <- gregexpr("(?m)calibridge fit FILE .*$", text, perl = TRUE)
  regmatches(text, commands) <- list(vapply(regmatches(text, commands)[[1]], as_call, ""))
  text
}
