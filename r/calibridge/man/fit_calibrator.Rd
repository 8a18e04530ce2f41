\name{fit_calibrator}
\alias{fit_calibrator}
\alias{predict.calibridge_calibrator}
\alias{coef.calibridge_calibrator}
\alias{as.data.frame.calibridge_calibrator}
\title{Fit a calibrator}
\description{
  Fitting needs Python. The result holds plain numbers, so it survives \code{saveRDS} and predicts
  in R alone.
}
\usage{
fit_calibrator(y, p, method = "shrinkage", sample_weight = NULL, pos_label = NULL,
               classes = NULL)
\method{predict}{calibridge_calibrator}(object, newdata, ...)
\method{coef}{calibridge_calibrator}(object, ...)
\method{as.data.frame}{calibridge_calibrator}(x, row.names = NULL, optional = FALSE, ...)
}
\arguments{
  \item{y, p, sample_weight}{As in \code{\link{calibration_metrics}}.}
  \item{method}{Any of calibridge's method names, such as \code{"platt"}, \code{"isotonic"},
    \code{"beta"}, \code{"intercept"} or \code{"locfit_1"}.}
  \item{pos_label}{The label of the event.}
  \item{classes}{As in \code{\link{calibration_metrics}}. With a column of \code{p} for each class,
    the result is a \link[=fit_rule]{rule} with no decisions, whose \code{predict} needs Python and
    gives a matrix. \code{method} may then be \code{"temperature"}.}
  \item{object, x}{A fitted calibrator.}
  \item{newdata}{New scores.}
  \item{row.names, optional}{As in \code{\link{as.data.frame}}.}
  \item{...}{Not used.}
}
\value{
  A calibrator, whose \code{predict} method returns probabilities.

  \code{coef} gives \code{intercept} and \code{slope} for \code{"platt"} and \code{"logistic"}
  (on the log-odds) and
  \code{"platt_chapter"} (on the score), \code{intercept} for \code{"intercept"}, and \code{a},
  \code{b} and \code{c} for the beta methods. Other methods have none, and are refused.
  \code{as.data.frame} gives \code{term}, \code{estimate} and \code{standard_error}, which is
  \code{NA} for beta. The errors are for independent rows; for any other design, see the
  \code{coefficients} of \code{\link{diagnose}}.
}
\examples{
\dontrun{
fit <- fit_calibrator(c(0, 1, 0, 1), c(0.1, 0.2, 0.4, 0.8), "isotonic")
predict(fit, c(0.3, 0.6))
}
}
