\name{calibration_metrics}
\alias{calibration_metrics}
\alias{calibration_curve}
\alias{decision_curve}
\title{Metrics and curves from two vectors}
\description{
  The metric suite, the event rate along the scores, and the net benefit of acting at each
  threshold. They need the Python package calibridge, in the Python that reticulate uses.
  They also take a table and the names of its columns, as in
  \code{calibration_metrics(rows, died, risk)}. \code{\link{diagnose}} adds groups, intervals and tests.
}
\usage{
calibration_metrics(y, p, sample_weight = NULL, ...)
calibration_curve(y, p, ...)
decision_curve(y, p, thresholds = NULL, ...)
}
\arguments{
  \item{y}{Outcomes: 0/1, logical, or a factor or text. Unless the labels are yes and no, name the
    event with \code{pos_label}; it is never guessed from the order of the levels.}
  \item{p}{Probabilities of the event. For \code{calibration_metrics}, it may be a matrix or a data
    frame with a column for each class.}
  \item{sample_weight}{Frequencies: how many independent cases each row stands for.}
  \item{thresholds}{From 0 up to, but not including, 1. The default is 0, 0.01, \dots, 0.99.}
  \item{...}{The options below, by name.}
}
\section{Options}{
  All three take \code{sample_weight}, and:
  \describe{
    \item{\code{pos_label}}{The label of the event.}
    \item{\code{classes}}{The label of each column of a matrix. With three or more, the default is
      their names, if the labels are among them, or else a factor's levels.}
    \item{\code{sampling_weight}}{The inverse of each row's chance of being sampled.}
    \item{\code{cluster}}{Each row's label, or a data frame of several. Rows that share them are not
      independent.}
    \item{\code{follow_up}, \code{horizon}}{Each row's time to the event or to censoring, and the
      time that the scores are for, as a number in the same units.}
    \item{\code{competing}, \code{censoring}}{As in \code{\link{diagnose}}.}
  }
  \code{calibration_metrics} also takes:
  \describe{
    \item{\code{metrics}}{The names of those wanted. The default is all.}
    \item{\code{n_bins}, \code{strategy}, \code{seed}, \code{density}}{As in \code{\link{lcs}}.}
  }
  \code{calibration_curve} also takes \code{n_bins}, \code{seed} and:
  \describe{
    \item{\code{method}}{\code{"quantile"} (the default), \code{"uniform"}, \code{"moving_average"},
      \code{"local"}, \code{"isotonic"} or \code{"smooth"}. The third and fourth take no weights.}
    \item{\code{interval}, \code{level}}{A method of \code{binom::binom.confint} for bins and
      windows, \code{"probit"} by default; and the coverage, 0.95.}
    \item{\code{n_resamples}, \code{random_state}}{The bootstrap behind \code{"local"}.}
  }
}
\value{
  A data frame of \code{metric} and \code{value}; of \code{score}, \code{observed}, \code{lower} and
  \code{upper}; or of \code{threshold}, \code{net_benefit}, \code{act_on_all} and the 95\% limits
  \code{lower} and \code{upper}. The curves are drawn in R alone.
}
\examples{
\dontrun{
calibration_metrics(c(0, 1, 0, 1), c(0.1, 0.4, 0.5, 0.8), metrics = c("brier", "auc"))
p <- runif(500)
plot(decision_curve(rbinom(500, 1, p), p))
}
}
