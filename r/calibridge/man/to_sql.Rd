\name{to_sql}
\alias{to_sql}
\title{A rule as one SELECT}
\description{
  The query gives a table's columns, with \code{probability} and any \code{decision} added. Both are
  NULL in a row that \code{predict} would refuse. Writing it needs Python; running it does not.
}
\usage{
to_sql(rule, table, ...)
}
\arguments{
  \item{rule}{From \code{\link{fit_rule}} or \code{\link{load_rule}}.}
  \item{table}{The name of a table or view, perhaps as \code{"schema.table"}.}
  \item{...}{The options below, by name.}
}
\section{Options}{
  \describe{
    \item{\code{dialect}}{\code{"sqlite"}, \code{"duckdb"}, \code{"postgres"}, \code{"mysql"},
      \code{"bigquery"}, \code{"snowflake"} or \code{"spark"}. Without it, the query suits the first two.}
    \item{\code{score}, \code{group}, \code{cost_fp}, \code{cost_fn}, \code{cost_tp},
      \code{cost_tn}}{The columns, if their names differ from those in the rule.}
    \item{\code{unseen_group}}{\code{"pooled"} gives a new group the part fitted to all rows.}
    \item{\code{prefix}}{Put before the new names.}
  }
}
\value{One string, with no closing semicolon.}
\examples{
\dontrun{
rule <- load_rule(system.file("extdata", "rule.json", package = "calibridge"))
cat(to_sql(rule, "claims"))
}
}
