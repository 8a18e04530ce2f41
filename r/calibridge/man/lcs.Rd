\name{lcs}
\alias{ece}
\alias{ece_vec}
\alias{ece_chapter}
\alias{ece_chapter_vec}
\alias{qmse}
\alias{qmse_vec}
\alias{wmse}
\alias{wmse_vec}
\alias{lcs}
\alias{lcs_vec}
\title{The chapter's metrics, for yardstick}
\description{
  Class probability metrics for \code{yardstick::metric_set}, all to be minimised. They need Python,
  and those for data frames need yardstick, whose own \code{brier_class} is the Brier score.
  \describe{
    \item{\code{ece}}{Mean gap between score and event rate over bins.}
    \item{\code{qmse}}{Mean squared gap over quantile bins.}
    \item{\code{wmse}}{Squared gap of a moving average, weighted by where the scores lie.}
    \item{\code{lcs}}{Squared gap of a local regression, weighted likewise.}
    \item{\code{ece_chapter}}{The chapter's gap between accuracy and score. It is large even for
      true probabilities, so never rank or tune models by it.}
  }
}
\usage{
ece(data, truth, ..., estimator = NULL, na_rm = TRUE,
    event_level = "first", case_weights = NULL, n_bins = NULL, seed = NULL,
    density = NULL, strategy = NULL)
ece_chapter(data, truth, ..., estimator = NULL, na_rm = TRUE,
    event_level = "first", case_weights = NULL, n_bins = NULL, seed = NULL,
    density = NULL, strategy = NULL)
qmse(data, truth, ..., estimator = NULL, na_rm = TRUE,
    event_level = "first", case_weights = NULL, n_bins = NULL, seed = NULL,
    density = NULL, strategy = NULL)
wmse(data, truth, ..., estimator = NULL, na_rm = TRUE,
    event_level = "first", case_weights = NULL, n_bins = NULL, seed = NULL,
    density = NULL, strategy = NULL)
lcs(data, truth, ..., estimator = NULL, na_rm = TRUE,
    event_level = "first", case_weights = NULL, n_bins = NULL, seed = NULL,
    density = NULL, strategy = NULL)
ece_vec(truth, estimate, estimator = NULL, na_rm = TRUE,
    event_level = "first", case_weights = NULL, n_bins = NULL, seed = NULL,
    density = NULL, strategy = NULL)
ece_chapter_vec(truth, estimate, estimator = NULL, na_rm = TRUE,
    event_level = "first", case_weights = NULL, n_bins = NULL, seed = NULL,
    density = NULL, strategy = NULL)
qmse_vec(truth, estimate, estimator = NULL, na_rm = TRUE,
    event_level = "first", case_weights = NULL, n_bins = NULL, seed = NULL,
    density = NULL, strategy = NULL)
wmse_vec(truth, estimate, estimator = NULL, na_rm = TRUE,
    event_level = "first", case_weights = NULL, n_bins = NULL, seed = NULL,
    density = NULL, strategy = NULL)
lcs_vec(truth, estimate, estimator = NULL, na_rm = TRUE,
    event_level = "first", case_weights = NULL, n_bins = NULL, seed = NULL,
    density = NULL, strategy = NULL)
}
\arguments{
  \item{data}{A data frame, which may be grouped.}
  \item{truth}{A factor with two levels, or its column.}
  \item{..., estimate}{The event's probabilities: one column, or a vector.}
  \item{estimator}{\code{NULL} or \code{"binary"}.}
  \item{strategy}{For \code{ece}, bins of equal widths (\code{"uniform"}, the default) or of equal
    counts (\code{"quantile"}).}
  \item{na_rm}{Whether to leave out incomplete rows. If not, or if none is left, the value is
    \code{NA}.}
  \item{event_level}{Which level is the event. As in yardstick, the default is the first.}
  \item{case_weights}{Weights, or their column. Only \code{ece} has a weighted form, and the others
    refuse them.}
  \item{n_bins}{The bins of \code{ece}, \code{ece_chapter} and \code{qmse}; 10 by default.}
  \item{seed}{The seed for the noise that \code{lcs} adds; 1 by default.}
  \item{density}{For \code{wmse} and \code{lcs}: \code{"r4.4"}, the default, follows R's
    \code{density} from that version on, and \code{"r4.3"} before it.}
}
\value{
  A tibble of \code{.metric}, \code{.estimator} and \code{.estimate}, with a row for each group; or,
  from the \code{_vec} forms, one number.
}
\examples{
\dontrun{
measure <- yardstick::metric_set(lcs, qmse, yardstick::brier_class)
measure(yardstick::two_class_example, truth, Class1)
}
}
