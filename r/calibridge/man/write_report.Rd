\name{write_report}
\alias{write_report}
\alias{save_results}
\alias{as.data.frame.calibridge_result}
\alias{as.data.frame.calibridge_rule}
\title{Report, save or convert a result}
\description{
  \code{write_report} writes one HTML page. \code{save_results} writes a folder of that page, the
  tables as CSV, the settings and any rule.
}
\usage{
write_report(result, path)
save_results(result, folder)
\method{as.data.frame}{calibridge_result}(x, row.names = NULL, optional = FALSE, ...,
              table = NULL)
\method{as.data.frame}{calibridge_rule}(x, row.names = NULL, optional = FALSE, ...,
              table = NULL)
}
\arguments{
  \item{result}{From \code{\link{diagnose}}, \code{\link{run_contest}} or
    \code{\link{run_simulation}}.}
  \item{path, folder}{Where to write.}
  \item{x}{A result or a rule.}
  \item{table}{Which data frame. The default is a diagnosis's \code{metrics}, a contest's
    \code{summary}, a simulation's \code{tables} and a rule's \code{parts}.}
  \item{row.names, optional}{As in \code{\link{as.data.frame}}.}
  \item{...}{Not used.}
}
\section{After saveRDS and readRDS}{
  A result's tables, figures and printed finding work in R alone.
  \code{write_report} and \code{save_results} need Python with the version of calibridge that made
  the result, and refuse another. They read a Python pickle that the result carries, so they do not
  see edits to its tables; and since a pickle can run code, use them only on files that you trust.
}
\value{The path, invisibly; or a data frame.}
\examples{
\dontrun{
p <- runif(500)
found <- diagnose(data.frame(p, y = rbinom(500, 1, p^2)), "y", "p")
as.data.frame(found, table = "tests")
write_report(found, tempfile(fileext = ".html"))
}
}
