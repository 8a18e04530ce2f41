# Which files and packages the user's code uses.

used <- new.env()

# Make a package's function call `hook` on some of its arguments before it does its own work.
call_first <- function(name, namespace, hook, ...) {
  changed <- namespace[[name]]
  body(changed) <- call("{", as.call(list(hook, ...)), body(changed))
  unlockBinding(name, namespace)
  assign(name, changed, namespace)
  lockBinding(name, namespace)
}

note_files <- function(paths, kind = "files") {
  if (is.character(paths)) {
    paths <- paths[!is.na(paths)]
    is_relative <- !grepl("^([/\\\\~]|[A-Za-z]:)", paths, useBytes = TRUE)
    used[[kind]] <- union(used[[kind]], ifelse(is_relative, paste0(getwd(), "/", paths), paths))
  }
}

# R's own readers open a connection. Those in compiled code, such as readr's, data.table's and
# readxl's, first ask R about the path; only foreign's do not.
watch_files <- function() {
  for (name in c("file", "gzfile", "bzfile", "xzfile", "unz")) {
    call_first(name, baseenv(), note_files, quote(description))
  }
  for (name in c("normalizePath", "path.expand")) call_first(name, baseenv(), note_files, quote(path))
  call_first("file.info", baseenv(), note_files, quote(c(...)))
  for (name in c("list.files", "dir")) call_first(name, baseenv(), note_files, quote(path), "folders")
  call_first("Sys.glob", baseenv(), note_files, quote(sub("[^/]*[*?[].*", ".", paths)), "folders")
  setHook(packageEvent("foreign", "onLoad"), function(...) {
    for (name in c("read.dbf", "read.dta", "read.spss", "read.xport")) {
      call_first(name, asNamespace("foreign"), note_files, quote(file))
    }
  })
  profiles <- c(Sys.getenv("R_PROFILE_USER"), ".Rprofile", "~/.Rprofile")
  if (!"--no-init-file" %in% commandArgs()) note_files(profiles[file.exists(profiles)][1])
}

# What has been used since the last call, other than R itself and its packages' own files.
newly_used <- function() {
  loaded <- setdiff(loadedNamespaces(), used$packages)
  used$packages <- c(used$packages, loaded)
  is_base <- function(name) identical(utils::packageDescription(name, fields = "Priority"), "base")
  loaded <- sort(Filter(Negate(is_base), loaded))
  versions <- lapply(loaded, function(name) unname(getNamespaceVersion(name)))
  files <- as.character(used$files)
  if (length(files)) {
    files <- normalizePath(files[utils::file_test("-f", files)], "/")
    own <- normalizePath(c(.libPaths(), R.home(), tempdir(), "/etc", "/proc", "/sys", "/dev"), "/", FALSE)
    is_own <- Reduce(`|`, lapply(paste0(own, "/"), startsWith, x = files))
    files <- files[!is_own & !grepl("/zoneinfo/", files, fixed = TRUE)]
  }
  folders <- normalizePath(as.character(used$folders), "/", FALSE)
  used$files <- used$folders <- NULL
  list(files = files, folders = folders, packages = structure(versions, names = loaded))
}

watch_files()
watch_ranks()
