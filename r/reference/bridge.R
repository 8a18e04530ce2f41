# How the worker process calls R functions. Names and data arrive as values, never as code.

# Runs `action`, and returns what happened as plain vectors.
guarded <- function(action) {
  warned <- character()
  outcome <- tryCatch(
    withCallingHandlers(list(values = action()), warning = function(w) {
      warned <<- union(warned, conditionMessage(w))
      invokeRestart("muffleWarning")
    }),
    packageNotFoundError = function(e) list(missing_package = e$package),
    error = function(e) list(error = conditionMessage(e))
  )
  c(outcome, list(warnings = warned))
}

load_source <- function(path) {
  guarded(function() {
    source(path, local = globalenv())
    list()
  })
}

# The arguments of each function that the sources define.
defined <- function() {
  functions <- Filter(is.function, as.list(globalenv()))
  lapply(functions, function(f) as.character(names(formals(args(f)))))
}

call_function <- function(name, arguments, seed) {
  guarded(function() {
    set.seed(seed)
    flatten(do.call(get(name, globalenv()), arguments, envir = globalenv()))
  })
}

# A list of double vectors, named by their paths. Doubles have no NA that Python could misread.
flatten <- function(value, path = "") {
  if (is.list(value)) {
    paths <- paste0(path, if (nzchar(path)) "$", names(value))
    return(as.list(unlist(unname(Map(flatten, value, paths)), recursive = FALSE)))
  }
  if (!is.atomic(value) || is.null(value)) {
    return(list())
  }
  if (is.factor(value)) value <- as.character(value)
  structure(list(suppressWarnings(as.double(value))), names = path)
}

versions <- function() {
  packages <- c("locfit", "binom", "pROC", "betacal")
  installed <- packages[nzchar(vapply(packages, function(p) system.file(package = p), ""))]
  found <- lapply(installed, function(p) utils::packageDescription(p)$Version)
  c(list(R = as.character(getRversion())), structure(found, names = installed))
}
