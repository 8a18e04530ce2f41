by_arm <- function(data) aggregate(cbind(x, n) ~ arm, data, mean)
