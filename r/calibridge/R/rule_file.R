# Reading and writing rule files, in R alone.

load_rule <- function(path) {
  refuse <- function(...) fail(path, ": ", ...)
  if (!file.exists(path) || dir.exists(path)) refuse("There is no such file.")
  if (file.size(path) > 64 * 2^20) refuse("The file's size is beyond the limit of 64 MiB.")
  bytes <- readBin(path, "raw", file.size(path))
  content <- tryCatch(
    # The only warning is of a byte-order mark, which some editors add.
    suppressWarnings(parse_bytes(bytes)),
    error = function(e) {
      refuse("It is damaged, or no rule file: ", sub("\n.*", "", conditionMessage(e)))
    }
  )
  if (nested_beyond(content, 16)) refuse("Its nesting is beyond the limit of 16 levels.")
  if (!is.list(content) || !identical(content[["format"]], "calibridge-rule")) {
    refuse("It is not a calibridge rule file.")
  }
  if (is_number(content[["version"]]) && content[["version"]] > 4) {
    refuse(
      "It has format version ", content[["version"]],
      ", which is newer than the 4 that this release reads. Upgrade calibridge."
    )
  }
  rule <- tryCatch(decode_rule(content), error = function(e) {
    refuse("The rule file is damaged: ", conditionMessage(e))
  })
  # R would print doubles with too few digits, so the file's own bytes are kept for save_rule().
  kind <- if (!is.null(rule[["classes"]])) "calibridge_class_rule"
  structure(rule, bytes = bytes, class = c(kind, "calibridge_rule"))
}

save_rule <- function(rule, path) {
  if (!inherits(rule, "calibridge_rule")) fail("rule must come from fit_rule() or load_rule().")
  scratch <- tempfile(tmpdir = dirname(path))
  on.exit(unlink(scratch))
  writeBin(attr(rule, "bytes"), scratch)
  if (!identical(load_rule(scratch), rule)) fail("The rule has been edited; edit its file instead.")
  if (!file.rename(scratch, path)) fail("Cannot write ", path, ".")
  invisible(path)
}

parse_bytes <- function(bytes) jsonlite::parse_json(`Encoding<-`(rawToChar(bytes), "UTF-8"))

record_of <- function(rule) suppressWarnings(parse_bytes(attr(rule, "bytes")))

nested_beyond <- function(content, levels) {
  is.list(content) &&
    (levels == 0 || any(vapply(Filter(is.list, content), nested_beyond, NA, levels - 1)))
}

entry <- function(content, name, is_valid) {
  if (!is.list(content) || sum(names(content) == name) != 1) {
    fail("'", name, "' is missing or repeated.")
  }
  if (!isTRUE(is_valid(content[[name]]))) fail("'", name, "' has a value that it cannot have.")
  content[[name]]
}

is_number <- function(x) is.numeric(x) && is.finite(x)

is_filled_list <- function(x) is.list(x) && length(x) > 0

decode_rule <- function(content) {
  version <- entry(content, "version", function(x) is_number(x) && x %in% 1:4)
  if (!is.null(content[["classes"]])) {
    return(decode_class_rule(content))
  }
  group <- entry(content, "group", function(x) is.null(x) || is.character(x))
  parts <- entry(content, "parts", is_filled_list)
  labels <- lapply(parts, entry, "group", function(x) {
    if (is.null(x)) is.null(group) || version > 1 else is.character(x) && !is.null(group)
  })
  if (anyDuplicated(labels)) fail("two parts are for the same group.")
  parts <- lapply(parts, decode_part, version)
  costs <- decode_costs(content, version)
  if (is.null(costs$cost_fp) && "gain" %in% unlist(lapply(parts, `[[`, "policy"))) {
    fail("a policy that acts on the gain needs costs.")
  }
  costs$costs <- decode_cost_table(content[["costs"]], parts)
  is_pooled <- !is.null(group) & vapply(labels, is.null, NA)
  if (all(is_pooled)) fail("it names a group column, but has no part for any group.")
  c(
    list(
      method = entry(content, "method", is.character),
      score = entry(content, "score", is.character),
      group = group,
      event = entry(content, "event", function(x) is.atomic(x) && length(x) == 1)
    ),
    costs,
    list(parts = stats::setNames(parts[!is_pooled], unlist(labels))),
    if (any(is_pooled)) list(pooled = parts[is_pooled][[1]]),
    if ("correction" %in% names(content)) list(correction = decode_correction(content$correction))
  )
}

decode_costs <- function(content, version) {
  if (version == 1) {
    is_cost <- function(x) is_number(x) && x > 0
    return(sapply(cost_names[1:2], entry, content = content, is_valid = is_cost, simplify = FALSE))
  }
  is_cost <- function(x) {
    if (is.null(content[["cost_fp"]])) is.null(x) else is_number(x) || is.character(x)
  }
  costs <- sapply(cost_names, entry, content = content, is_valid = is_cost, simplify = FALSE)
  check_cost_order(costs)
  costs
}

# The parts must all give the same kind of decision, and only actions that have a cost.
decode_cost_table <- function(table, parts) {
  named <- unlist(lapply(parts, `[[`, "actions"))
  kinds <- match(vapply(parts, policy_of, ""), c("actions", "none"), 0)
  if (any(kinds != kinds[1]) || is.null(named) != is.null(table) || !all(named %in% names(table))) {
    fail("its policies do not agree with each other, or with its costs.")
  }
  is_row <- function(x) length(x) == 2 && all(vapply(x, is_number, NA))
  rows <- lapply(stats::setNames(nm = names(table)), entry, content = table, is_valid = is_row)
  do.call(rbind, lapply(rows, function(row) unlist(row)[names(rows[[1]])]))
}

decode_cutoff <- function(policy, kind) {
  endless <- c(never = Inf, always = -Inf)
  reach <- if (is.null(kind) || kind == "probability") 0.5 + 1e-8 else Inf
  threshold <- entry(policy, "threshold", function(x) {
    if (is.character(x)) x %in% names(endless) else is_number(x) && abs(x - 0.5) <= reach
  })
  decoded <- list(threshold = if (is.character(threshold)) endless[[threshold]] else threshold)
  if (identical(kind, "gain") && "markup" %in% names(policy)) {
    decoded$markup <- entry(policy, "markup", function(x) is_number(x) && x > 0)
  }
  decoded
}

decode_actions <- function(policy) {
  actions <- entry(policy, "actions", function(x) {
    is_filled_list(x) && all(vapply(x, is.character, NA)) && !anyDuplicated(x)
  })
  cuts <- entry(policy, "cuts", function(x) {
    is.list(x) && length(x) == length(actions) - 1 && all(vapply(x, is_number, NA)) &&
      !is.unsorted(c(0, unlist(x), 1))
  })
  list(actions = unlist(actions), cuts = as.double(unlist(cuts)))
}

# A part of a version 1 file has no `policy`, and acts on the probability.
decode_part <- function(part, version) {
  policy <- if (version > 1) entry(part, "policy", is.list) else part
  kinds <- c("probability", "score", "gain", "actions", "none")
  kind <- if (version > 1) entry(policy, "kind", function(x) is.character(x) && x %in% kinds)
  decoded <- switch(c(kind, "probability")[1],
    none = list(),
    actions = decode_actions(policy),
    decode_cutoff(policy, kind)
  )
  decoded$map <- decode_map(entry(part, "map", is.list))
  decoded$policy <- kind
  if (version > 1 && !is.null(part[["basis"]])) {
    ends <- c("lowest_score", "highest_score")
    decoded$basis <- sapply(ends, entry, content = part$basis, is_number, simplify = FALSE)
  }
  decoded
}

decode_map <- function(content) {
  kind <- entry(content, "kind", function(x) is.character(x) && x %in% names(map_fields))
  if (kind == "average") {
    return(list(kind = kind, maps = lapply(entry(content, "maps", is_filled_list), decode_map)))
  }
  is_per_knot <- function(x) {
    is_filled_list(x) && length(x) == length(content[["knots"]]) && all(vapply(x, is_number, NA))
  }
  map <- lapply(stats::setNames(nm = map_fields[[kind]]), function(name) {
    is_valid <- if (name %in% c("knots", "values", "slopes")) is_per_knot else is_number
    as.double(unlist(entry(content, name, is_valid)))
  })
  if (is.unsorted(map[["knots"]], strictly = TRUE)) fail("the knots do not rise.")
  if (kind == "beta") entry(map, "clip", function(x) x >= 1e-16 && x <= 0.25)
  if (kind %in% c("linear", "step", "extended_linear")) {
    entry(map, "values", function(x) all(abs(x - 0.5) <= 0.5 + 1e-9))
  }
  if (kind == "odds_ratio") {
    entry(map, "ratio", function(x) x > 0)
    map$map <- decode_map(entry(content, "map", is.list))
  }
  c(list(kind = kind), map)
}
