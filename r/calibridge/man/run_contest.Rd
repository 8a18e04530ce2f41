\name{run_contest}
\alias{run_contest}
\alias{run_simulation}
\title{Run the contest of decision rules, or the simulation study}
\description{
  These call Python's \code{run_contest} and \code{simulate}. The second is renamed, so as not to
  mask \code{stats::simulate}.
}
\usage{
run_contest(data = NULL, ...)
run_simulation(...)
}
\arguments{
  \item{data}{A data frame, or the path of a file. The default is Spambase.}
  \item{...}{Arguments of the Python function, such as \code{outcome}, \code{score} and
    \code{cost_ratio}; or \code{replications}, \code{alpha} and \code{methods}.}
}
\value{
  A list of data frames that prints as the command does. A contest's also has its
  \code{recommendation} and, for existing scores, that \code{rule}.
}
\examples{
\dontrun{
run_contest(estimators = "logreg", cost_ratio = 10, seeds = 5)
run_simulation(replications = 10, alpha = 3)$tables
}
}
