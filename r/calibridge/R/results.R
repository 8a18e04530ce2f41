# Results: plain lists of data frames, which carry what Python needs to report them.

python_version <- function() reticulate::py_str(python_module()$`__version__`)

# `main` names the table that as.data.frame() gives. Bytes survive saveRDS, as no pointer would.
as_result <- function(result, main, ...) {
  structure(
    c(as_data_frames(result$frames()), list(...)),
    text = in_r_words(reticulate::py_str(result)),
    main = main,
    python = list(
      version = python_version(),
      pickle = as_raw(python_module("pickle")$dumps(result))
    ),
    class = "calibridge_result"
  )
}

# By its tables, which results from earlier releases have too.
kind_of <- function(x) {
  marks <- c(diagnosis = "tests", contest = "recommendation", simulation = "tables")
  c(names(marks)[marks %in% names(x)], "rule")[1]
}

# The rows with these values, or an error that lists what there is.
rows_where <- function(table, ...) {
  wanted <- list(...)
  for (name in names(wanted)) {
    known <- unique(table[[name]])
    if (length(wanted[[name]]) == 0 || !all(wanted[[name]] %in% known)) {
      absent <- toString(setdiff(wanted[[name]], known))
      known <- toString(known, width = 200)
      fail("The result has no ", name, " '", absent, "'; it has ", known, ".")
    }
    table <- table[table[[name]] %in% wanted[[name]], ]
  }
  table
}

python_result <- function(result) {
  if (!inherits(result, "calibridge_result")) {
    fail("result must come from diagnose(), run_contest() or run_simulation().")
  }
  stored <- attr(result, "python")
  if (!identical(stored$version, python_version())) {
    fail(
      "This result is from another version of calibridge. Its tables and figures still work; ",
      "to report it, run the analysis again."
    )
  }
  in_python(python_module("pickle")$loads(stored$pickle))
}

# A rule goes either way as its file.
as_rule <- function(python_rule) {
  path <- tempfile(fileext = ".json")
  on.exit(unlink(path))
  call_python("save_rule", python_rule, path)
  load_rule(path)
}

python_rule <- function(rule) {
  path <- tempfile(fileext = ".json")
  on.exit(unlink(path))
  save_rule(rule, path)
  call_python("load_rule", path)
}

as_path <- function(path, name) {
  if (!is.character(path) || length(path) != 1 || is.na(path) || !nzchar(path)) {
    fail(name, " must be one path.")
  }
  path.expand(path)
}

write_report <- function(result, path) {
  call_python("write_report", python_result(result), as_path(path, "path"))
  invisible(path)
}

save_results <- function(result, folder) {
  call_python("save_results", python_result(result), as_path(folder, "folder"))
  invisible(folder)
}

print.calibridge_result <- function(x, ...) {
  say(attr(x, "text"), "\n\nComponents: ", toString(names(x)))
  invisible(x)
}

summary.calibridge_result <- function(object, ...) {
  chkDots(...)
  object
}

as.data.frame.calibridge_result <- function(x, row.names = NULL, optional = FALSE, ...,
                                            table = NULL) {
  tables <- names(Filter(is.data.frame, unclass(x)))
  # A result saved by the first release names no main table.
  if (is.null(table)) table <- c(attr(x, "main"), tables)[1]
  if (!is.character(table) || !isTRUE(table %in% tables)) {
    fail("table must be one of ", toString(tables), ".")
  }
  as.data.frame(x[[table]], row.names = row.names)
}

summary.calibridge_rule <- function(object, ...) {
  chkDots(...)
  structure(as_result(python_rule(object), "parts"), rule = object)
}

as.data.frame.calibridge_rule <- function(x, row.names = NULL, optional = FALSE, ...,
                                          table = NULL) {
  as.data.frame(summary(x), row.names = row.names, table = table)
}
