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
  \item{...}{The options below, by name.}
}
\section{Options}{
  Both take \code{n_jobs}, the number of processes (all cores by default). \code{run_contest} takes:
  \describe{
    \item{\code{outcome}, \code{score}}{Column names. With no \code{score}, models are trained on
      the other columns.}
    \item{\code{feature}}{With \code{score}, columns by which one more rule is corrected.}
    \item{\code{ignore}, \code{estimators}}{Columns not to train on, and which models to train.}
    \item{\code{calibrators}}{The names of further methods to enter.}
    \item{\code{cost_fp}, \code{cost_fn}, \code{cost_tp}, \code{cost_tn}}{Numbers or columns, as in
      \code{\link{fit_rule}}. Your own data needs these, or \code{cost_ratio}.}
    \item{\code{cost_ratio}}{In their place, the cost of a false positive when a miss costs 1. The
      advice is for the first.}
    \item{\code{size}}{Numbers of held-out rows to fit the rules on.}
    \item{\code{seeds}}{How many splits; with \code{date}, how many test windows.}
    \item{\code{relative_margin}}{The share of the cost that would not matter; 0.05 by default.}
    \item{\code{date}}{A column of \code{Date}, \code{POSIXct}, numbers, or text such as
      \code{"2024-03-31"}. Everything is then fitted on earlier rows than it is costed on.}
    \item{\code{group}}{A column whose labels each stay on one side of every split.}
    \item{\code{cluster}, \code{sampling_weight}, \code{pos_label}, \code{where},
      \code{drop_missing}}{As in
      \code{\link{diagnose}}.}
    \item{\code{cache}}{A folder, from which an interrupted run resumes.}
  }
  \code{run_simulation} takes:
  \describe{
    \item{\code{replications}, \code{n_obs}}{How many samples, and the rows in each.}
    \item{\code{alpha}, \code{gamma}}{The distortions of the true probabilities.}
    \item{\code{methods}}{The calibrators to compare.}
    \item{\code{density}}{As in \code{\link{lcs}}.}
  }
}
\value{
  A list of data frames that prints as the command does. A contest's also has its
  \code{recommendation} and, for existing scores, that \code{rule}.
}
\seealso{\code{\link{write_report}}, for what can be done with a result.}
\examples{
\dontrun{
run_contest(estimators = "logreg", cost_ratio = 10, seeds = 5)
run_simulation(replications = 10, alpha = 3)$tables
}
}
