# How the worker process calls R functions. Names and data arrive as values, never as code.

# What has come up in the request that is being served.
request <- new.env()

# Runs `action`, and returns what happened as plain vectors.
guarded <- function(action) {
  rm(list = ls(request), envir = request)
  outcome <- tryCatch(
    withCallingHandlers(list(values = action()), warning = function(w) {
      request$warnings <- union(request$warnings, conditionMessage(w))
      tryInvokeRestart("muffleWarning")
    }),
    packageNotFoundError = function(e) list(missing_package = e$package),
    error = function(e) {
      said <- paste(conditionMessage(e), collapse = " ")
      list(error = said, exporters = exporters(said))
    }
  )
  c(outcome, list(warnings = as.character(request$warnings), "what was used" = newly_used()))
}

# The installed packages that export the function which an error could not find.
exporters <- function(error) {
  name <- regmatches(error, regexec('could not find function "([^"]+)"', error))[[1]][2]
  if (is.na(name)) {
    return(character())
  }
  if (is.null(exports_of$all)) {
    files <- Sys.glob(file.path(.libPaths(), "*", "Meta", "nsInfo.rds"))
    packages <- dirname(dirname(files))
    exports_of$all <- structure(Map(exports, files, packages), names = basename(packages))
  }
  unique(names(Filter(function(exported) name %in% exported, exports_of$all)))
}

exports_of <- new.env()

exports <- function(file, package) {
  namespace <- readRDS(file)
  topics <- file.path(package, "help", "aliases.rds")
  # What a pattern exports is not known without loading the package, but it is documented.
  has_pattern <- length(namespace$exportPatterns) && file.exists(topics)
  c(namespace$exports, if (has_pattern) names(readRDS(topics)))
}

# The library paths of an R that has read the user's profiles, which this one has not.
profile_libraries <- function() {
  listed <- tempfile()
  code <- "writeLines(base::.libPaths(), commandArgs(TRUE))"
  system2(file.path(R.home("bin"), "Rscript"), shQuote(c("-e", code, listed)))
  if (file.exists(listed)) readLines(listed) else .libPaths()
}

use_libraries <- function(paths) .libPaths(strsplit(paths, "\n")[[1]])

attach_package <- function(package) {
  guarded(function() {
    library(package, character.only = TRUE)
    list()
  })
}

load_source <- function(path) {
  guarded(function() {
    source(path, local = globalenv())
    list()
  })
}

global_functions <- function() {
  Filter(is.function, as.list(globalenv(), all.names = TRUE, sorted = TRUE))
}

of_profile <- global_functions()

# The arguments of each function that the sources define.
defined <- function() {
  functions <- global_functions()
  is_old <- vapply(names(functions), function(n) identical(functions[[n]], of_profile[[n]]), NA)
  lapply(functions[!is_old], function(f) as.character(names(formals(args(f)))))
}

# The names that code looks up, so not the `auc` of `fit$auc` or of `pROC::auc`, nor one that an
# earlier statement has set.
names_used <- function(code) {
  head_of <- function(node) if (is.call(node) && is.name(node[[1]])) as.character(node[[1]]) else ""
  walk <- function(node) {
    if (!is.call(node)) {
      return(if (is.name(node)) as.character(node))
    }
    looked_up <- switch(head_of(node), `$` = , `@` = 2, `<-` = , `=` = 3, `::` = , `:::` = 0, TRUE)
    unlist(lapply(as.list(node)[looked_up], walk))
  }
  found <- guarded(function() {
    used <- set <- character()
    for (statement in str2expression(code)) {
      used <- union(used, setdiff(walk(statement), set))
      if (head_of(statement) %in% c("<-", "=")) set <- c(set, deparse(statement[[2]]))
    }
    used
  })
  c(found, list(global = intersect("data", ls(globalenv()))))
}

read_numbers <- function(text) list(values = as.double(strsplit(text, " ")[[1]]))

# A pair's expression is the user's own code. Its inputs are bound to names as values.
evaluate <- function(code, inputs, seed, fields = character()) {
  guarded(function() {
    inputs <- lapply(inputs, as_input)
    given <- list2env(inputs, parent = globalenv())
    # The sources' functions may read the further inputs as globals, for the time of this call.
    further <- setdiff(as.character(names(inputs)), c("data", "obs", "scores"))
    hidden <- mget(intersect(further, ls(globalenv())), globalenv())
    list2env(inputs[further], globalenv())
    on.exit({
      rm(list = further, envir = globalenv())
      list2env(hidden, globalenv())
    })
    set.seed(seed)
    value <- eval(str2expression(code), given)
    if (length(fields)) describe_fields(value, fields) else describe(value)
  })
}

call_function <- function(name, arguments, seed) {
  guarded(function() {
    set.seed(seed)
    fields <- flatten(do.call(get(name, globalenv()), arguments, envir = globalenv()))
    structure(fields, names = make.unique(as.character(names(fields))))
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

# R's version, and which of the packages that the reference can call are there.
installation <- function() {
  packages <- c(
    "locfit", "binom", "pROC", "betacal", "rms", "yardstick", "survey", "sandwich", "survival",
    "riskRegression"
  )
  is_there <- nzchar(vapply(packages, function(p) system.file(package = p), ""))
  list(R = as.character(getRversion()), installed = packages[is_there])
}
