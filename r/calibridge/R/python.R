# Calling Python. Nothing here runs until a function needs Python.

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

# Evaluates calls to Python, with their warnings and their errors as R's.
in_python <- function(calls) {
  warnings <- python_module("warnings")
  category <- python_module()$CalibrationWarning
  recorder <- warnings$catch_warnings(record = TRUE)
  recorded <- recorder$`__enter__`()
  on.exit(recorder$`__exit__`(NULL, NULL, NULL))
  warnings$simplefilter("always", category)
  result <- tryCatch(calls, error = function(e) {
    around <- "^[a-z_.]*(Input|Type)Error: |\n[^\n]*py_last_error.*$"
    fail(in_r_words(trimws(gsub(around, "", conditionMessage(e)))))
  })
  for (note in reticulate::iterate(recorded, simplify = FALSE)) {
    warning(in_r_words(reticulate::py_str(note$message)), call. = FALSE)
  }
  result
}

# Calls a public function. The dots are ready for Python, and `options` are as the user gave them.
call_python <- function(name, ..., options = list(), owner = python_module()) {
  callee <- owner[[name]]
  arguments <- c(list(...), as_options(options))
  in_python(do.call(callee, arguments))
}

as_options <- function(options) {
  if (sum(nzchar(names(options))) < length(options)) fail("Every option must be given by name.")
  Map(as_option, options, names(options))
}

as_option <- function(value, name) {
  if (name == "where" && !is.null(value)) {
    if (anyNA(value, recursive = TRUE)) fail("where must not be NA.")
    return(lapply(as.list(value), function(own) as.list(first_spelling(own))))
  }
  if (is.factor(value)) value <- as.character(value)
  # reticulate would hand NA over as True, or as the text "NA".
  if (is.atomic(value) && anyNA(value)) fail(name, " must not be NA.")
  if (inherits(value, "difftime")) fail(name, " must be a plain number, in follow_up's units.")
  # R writes whole numbers as doubles, and Python counts with integers.
  is_whole <- is.numeric(value) && all(value == round(value) & abs(value) < 2^31)
  if (is_whole) as.integer(value) else value
}

python_list <- function(values) unlist(reticulate::py_to_r(values$tolist()))

as_raw <- function(bytes) reticulate::py_to_r(python_module("builtins")$bytearray(bytes))

# R exits without shutting Python down, so idle workers would hold its output open for five minutes.
stop_workers <- function(namespace) {
  is_running <- isNamespaceLoaded("reticulate") && reticulate::py_available()
  if (is_running && length(python_module("multiprocessing")$active_children()) > 0) {
    python_module("joblib.externals.loky")$get_reusable_executor(reuse = TRUE)$shutdown()
    python_module("atexit")$`_run_exitfuncs`()
  }
}

.onLoad <- function(...) reg.finalizer(topenv(), stop_workers, onexit = TRUE)
