# The way to Python and back. Nothing here runs until a function needs Python.

fail <- function(...) stop(..., call. = FALSE)

python_module <- function(name = "calibridge") {
  advice <- paste(
    "This function needs the Python package calibridge and the R package reticulate.",
    "Run `pip install .` in a clone of calibridge, and point reticulate at that Python with",
    "reticulate::use_python() or RETICULATE_PYTHON. load_rule() and predict() need neither."
  )
  tryCatch(
    reticulate::import(name, convert = FALSE),
    error = function(e) fail(advice, "\nThe cause: ", conditionMessage(e))
  )
}

# Calls a public Python function, with its warnings and its errors as R's.
call_python <- function(name, ..., options = list()) {
  callee <- python_module()[[name]]
  warnings <- python_module("warnings")
  recorder <- warnings$catch_warnings(record = TRUE)
  recorded <- recorder$`__enter__`()
  on.exit(recorder$`__exit__`(NULL, NULL, NULL))
  warnings$simplefilter("always", python_module()$CalibrationWarning)
  arguments <- c(list(...), lapply(options, as_option))
  result <- tryCatch(do.call(callee, arguments), error = function(e) {
    fail(trimws(gsub("^[a-z_.]*InputError: |\n[^\n]*py_last_error.*$", "", conditionMessage(e))))
  })
  for (note in reticulate::iterate(recorded, simplify = FALSE)) {
    warning(reticulate::py_str(note$message), call. = FALSE)
  }
  result
}

# R writes whole numbers as doubles, and Python counts with integers.
as_option <- function(value) {
  if (is.factor(value)) value <- as.character(value)
  is_whole <- is.double(value) && isTRUE(all(value == round(value) & abs(value) < 2^31))
  if (is_whole) as.integer(value) else value
}

# Numbers go as doubles, since Python would read an integer NA as a number; labels go as text.
# Both go as plain lists, since older releases of reticulate cannot make arrays of NumPy 2.
as_column <- function(values) {
  if (is.factor(values) || is.character(values) || is.logical(values)) {
    labels <- as.list(enc2utf8(as.character(values)))
    labels[is.na(values)] <- list(NULL)
    return(labels)
  }
  if (NCOL(values) != 1) fail("Expected one column of values; got ", NCOL(values), ".")
  # R's NA is a signalling NaN, at which NumPy warns.
  as.list(replace(as.double(values), is.na(values), NaN))
}

as_table <- function(data) {
  python_module()
  if (is.null(data) || is.character(data)) {
    return(data)
  }
  if (!is.data.frame(data)) fail("data must be a data frame or the path of a file.")
  twin <- anyDuplicated(names(data))
  if (twin > 0) fail("Two columns are named ", names(data)[twin], ".")
  lapply(data, as_column)
}

as_data_frame <- function(frame) {
  names <- unlist(reticulate::py_to_r(frame$columns$tolist()))
  columns <- lapply(names, function(name) {
    column <- frame$get(name)
    if (reticulate::py_to_r(column$dtype$kind) %in% c("f", "i", "u")) {
      numbers <- column$to_numpy(dtype = "float64", na_value = NaN)
      values <- as.double(unlist(reticulate::py_to_r(numbers$tolist())))
      return(replace(values, is.nan(values), NA))
    }
    as.character(unlist(reticulate::py_to_r(column$tolist())))
  })
  list2DF(stats::setNames(columns, names))
}

# A plain list that survives saveRDS: the result's tables, and its summary.
as_result <- function(result, ...) {
  frames <- result$frames()
  names <- unlist(reticulate::iterate(frames$keys(), reticulate::py_str))
  tables <- lapply(stats::setNames(nm = names), function(name) as_data_frame(frames$get(name)))
  structure(c(tables, list(...)), text = reticulate::py_str(result), class = "calibridge_result")
}

as_rule <- function(python_rule) {
  path <- tempfile(fileext = ".json")
  on.exit(unlink(path))
  call_python("save_rule", python_rule, path)
  load_rule(path)
}
