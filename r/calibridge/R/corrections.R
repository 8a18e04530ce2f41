# A rule's correction by features, in R alone. docs/formats.md defines it.

missing_words <- c("", "na", "n/a", "#n/a", "#nv", "<na>", "nan", "null")

decode_correction <- function(content) {
  is_texts <- function(x) is.list(x) && all(vapply(x, is.character, NA))
  features <- lapply(entry(content, "features", is.list), function(feature) {
    list(
      kind = entry(feature, "kind", function(x) x %in% c("number", "date", "label")),
      labels = unlist(entry(feature, "labels", function(x) all(vapply(x, is_number, NA)))),
      missing = as.character(entry(feature, "missing", is_texts)),
      unusual = entry(feature, "unusual", is_number),
      span = vapply(c("lowest", "highest"), entry, 0, content = feature, is_number)
    )
  })
  # It gives the tree's largest leaf.
  checked <- function(tree) {
    entry(tree, "feature", function(x) is.null(x) || x %in% names(features))
    for (end in c("above", "up_to")) entry(tree, end, function(x) is.null(x) || is_number(x))
    sides <- lapply(c("yes", "no"), entry, content = tree, function(x) is.list(x) || is_number(x))
    max(vapply(sides, function(side) if (is.list(side)) checked(side) else abs(side), 0))
  }
  trees <- entry(content, "trees", is.list)
  if (sum(vapply(trees, checked, 0)) > 600) fail("its trees could add over 600 to the log-odds.")
  list(features = features, trees = trees)
}

# By feature: numbers, days since 1970, or the places of labels from 0, with -1 for a new one.
feature_values <- function(correction, table, rows) {
  features <- correction$features
  if (length(features) > 0 && !is.list(table)) {
    fail("This rule needs each row's ", toString(names(features)), ": pass a data frame as newdata.")
  }
  columns <- lapply(names(features), column_of, data = table)
  Map(function(feature, name, column) {
    values <- read_feature(column, feature, name)
    for (doubt in feature_doubts(feature, values, rows)) {
      warning("The feature ", name, " ", doubt, call. = FALSE)
    }
    values
  }, features, names(features), columns)
}

# As in Python.
feature_doubts <- function(feature, values, rows) {
  said <- function(what, count, advice) sprintf("%s in %d of %d rows. %s", what, count, rows, advice)
  unusual <- sum(is.na(values) | (feature$kind == "label" & values < 0))
  later <- sum(values > feature$span[2], na.rm = TRUE)
  beyond <- later + sum(values < feature$span[1], na.rm = TRUE)
  c(
    if (unusual > 2 * feature$unusual * rows + 5 * (feature$unusual > 0)) {
      said("is missing or has a new label", unusual, "Check how it is written.")
    },
    if (feature$kind == "date" && later > 0.01 * rows) {
      said("is later than any that was fitted", later, "They get no correction by date.")
    },
    if (feature$kind == "number" && beyond > 0.1 * rows + 5) {
      said("is outside its fitted range", beyond, "Check its unit.")
    }
  )
}

read_feature <- function(x, feature, name) {
  if (inherits(x, "integer64")) x <- integer64_text(x)
  if (feature$kind == "number" && inherits(x, "difftime")) x <- as.double(x, units = "days")
  if (feature$kind == "number" && (is.numeric(x) || is.logical(x))) {
    return(as.double(x))
  }
  if (feature$kind == "date" && is_time(x)) x <- format(x, "%Y-%m-%d")
  if (inherits(x, "POSIXlt")) x <- as.POSIXct(x)
  distinct <- x[!duplicated(x) & !is.na(x)]
  text <- if (length(distinct) > 0) spelling(distinct) else character()
  known <- match(text, names(feature$labels), 0)
  is_missing <- known == 0 & (tolower(text) %in% missing_words | text %in% feature$missing)
  written <- trimws(as.character(distinct))
  values <- switch(feature$kind,
    label = c(-1, feature$labels)[known + 1],
    number = suppressWarnings(as.double(written)),
    date = as.double(as.Date(sub("^(\\d{4}-\\d\\d-\\d\\d)?.*", "\\1", written), "%Y-%m-%d"))
  )
  if (any(wrong <- is.na(values) & !is_missing)) {
    wanted <- if (feature$kind == "date") "dates, such as 2024-03-31" else "numbers"
    fail("The feature ", name, " must hold ", wanted, ", but has '", written[wrong][1], "'.")
  }
  unname(replace(values, is_missing, NA))[match(x, distinct)]
}

# What the trees add to each row's log-odds.
added_by <- function(correction, scores, values) {
  leaves <- function(tree) {
    if (!is.list(tree)) {
      return(tree)
    }
    x <- if (is.null(tree$feature)) scores else values[[match(tree$feature, names(values))]]
    holds <- if (is.null(c(tree$above, tree$up_to))) is.na(x) else !is.na(x)
    if (!is.null(tree$above)) holds <- holds & x > tree$above
    if (!is.null(tree$up_to)) holds <- holds & x <= tree$up_to
    ifelse(holds, leaves(tree$yes), leaves(tree$no))
  }
  Reduce(function(total, tree) total + leaves(tree), correction$trees, numeric(length(scores)))
}

say_correction <- function(record) {
  if (length(record$trees) == 0) {
    return(say("No correction by features is shown to help, so the rule has none."))
  }
  say("It corrects by ", toString(names(record$features)), ". On average:")
  for (segment in record$largest) say("  ", segment$where, ": odds x ", signif(segment$odds, 3))
  if (!is.null(record$saving)) {
    saved <- sprintf("%.2f%%", 100 * unlist(record$saving[c("value", "lower", "upper")]))
    say("On other rows, it saved ", saved[1], " of the log loss (", saved[2], " to ", saved[3], ").")
  }
}
