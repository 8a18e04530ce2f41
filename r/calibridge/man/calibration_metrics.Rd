\name{calibration_metrics}
\alias{calibration_metrics}
\alias{diagnose}
\title{Measure calibration}
\description{
  \code{calibration_metrics} gives the metric suite for two vectors. \code{diagnose} takes a table,
  and adds groups, intervals and tests. Both need the Python package calibridge, in the Python that
  reticulate uses.
}
\usage{
calibration_metrics(y, p, sample_weight = NULL, ...)
diagnose(data, outcome, score, ...)
}
\arguments{
  \item{y}{Outcomes: 0/1, logical, or a factor or text. Unless the labels are yes and no, name the
    event with \code{pos_label}; it is never guessed from the order of the levels.}
  \item{p}{Probabilities of the event.}
  \item{sample_weight}{Frequencies.}
  \item{data}{A data frame, or the path of a file.}
  \item{outcome, score}{Column names. \code{score} may hold several.}
  \item{...}{Arguments of the Python function of the same name, such as \code{pos_label},
    \code{metrics}, or for \code{diagnose} \code{group} and \code{n_resamples}.}
}
\value{
  A data frame of \code{metric} and \code{value}; or a list of the data frames \code{metrics},
  \code{differences}, \code{tests} and \code{curves}.
}
\examples{
\dontrun{
calibration_metrics(c(0, 1, 0, 1), c(0.1, 0.4, 0.5, 0.8), metrics = c("brier", "auc"))
}
}
