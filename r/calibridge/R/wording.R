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
  ", with your table as FILE" = ", with your table as data",
  "see \\.metrics" = "see $metrics"
)

in_r_words <- function(text) {
  for (pattern in names(in_r)) {
    text <- gsub(gsub(" ", "\\\\s", pattern), in_r[[pattern]], text, perl = TRUE)
  }
  text
}

# A finding that advises a command gives R's call in its place.
finding_in_r <- function(result) {
  text <- reticulate::py_str(result)
  commands <- gregexpr("(?m)calibridge fit FILE .*$", text, perl = TRUE)
  regmatches(text, commands) <- list(vapply(regmatches(text, commands)[[1]], command_in_r, ""))
  in_r_words(text)
}

command_in_r <- function(command) {
  words <- utils::head(unlist(reticulate::py_to_r(python_module("shlex")$split(command)))[-(1:3)], -2)
  switches <- list(
    `--drop-missing` = list(drop_missing = TRUE), `--stream` = list(stream = TRUE),
    `--independent` = list(cluster = FALSE)
  )
  pairs <- matrix(words[!words %in% names(switches)], nrow = 2)
  names <- sub("^positive$", "pos_label", chartr("-", "_", substring(pairs[1, ], 3)))
  options <- split(pairs[2, ], factor(names, unique(names)))
  is_number <- names(options) %in% c(cost_names, "horizon")
  options[is_number] <- utils::type.convert(options[is_number], as.is = TRUE)
  if (!is.null(where <- options[["where"]])) {
    options$where <- split(sub("^[^=]*=", "", where), sub("=.*", "", where))
  }
  for (name in intersect(words, names(switches))) options <- c(options, switches[[name]])
  deparse1(as.call(c(quote(fit_rule), quote(data), options)), control = "niceNames")
}
