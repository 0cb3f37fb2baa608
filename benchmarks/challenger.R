# Ranks a long table (task, team, case, value) with an installed challengeR.
# Usage: Rscript challenger.R ranks SCORES.csv OUT.csv | Rscript challenger.R time SCORES.csv SCHEME RESAMPLES
suppressMessages(library(challengeR))
arguments <- commandArgs(trailingOnly = TRUE)
scores <- read.csv(arguments[2], colClasses = c("character", "character", "character", "numeric"))
challenge <- suppressMessages(as.challenge(
  scores, by = "task", algorithm = "team", case = "case", value = "value", smallBetter = FALSE
))
lowest_twentieth <- function(x) quantile(x, probs = 0.05)
schemes <- list(
  "mean" = function(ties) aggregateThenRank(challenge, FUN = mean, na.treat = 0, ties.method = ties),
  "median" = function(ties) aggregateThenRank(challenge, FUN = median, na.treat = 0, ties.method = ties),
  "quantile:0.05" = function(ties) aggregateThenRank(challenge, FUN = lowest_twentieth, na.treat = 0, ties.method = ties),
  "rank-then-mean" = function(ties) rankThenAggregate(challenge, FUN = mean, ties.method = ties),
  "rank-then-median" = function(ties) rankThenAggregate(challenge, FUN = median, ties.method = ties),
  "significance" = function(ties) testThenRank(challenge, alpha = 0.05, p.adjust.method = "none", na.treat = 0, ties.method = ties),
  "significance:holm" = function(ties) testThenRank(challenge, alpha = 0.05, p.adjust.method = "holm", na.treat = 0, ties.method = ties)
)

if (arguments[1] == "time") {
  ranking <- schemes[[arguments[3]]]("min")
  cat(system.time(bootstrap(ranking, nboot = as.integer(arguments[4]), progress = "none"))[["elapsed"]])
} else {
  rows <- list()
  for (scheme in names(schemes)) for (ties in if (startsWith(scheme, "significance")) "min" else c("min", "average")) {
    ranking <- schemes[[scheme]](ties)
    for (task in names(ranking$matlist)) {
      table <- ranking$matlist[[task]]
      rows[[length(rows) + 1]] <- data.frame(scheme, ties, task, team = rownames(table), peer = table$rank)
    }
    mean_ranks <- consensus(ranking, method = "euclidean")
    rows[[length(rows) + 1]] <- data.frame(scheme, ties, task = "consensus", team = names(mean_ranks), peer = as.numeric(mean_ranks))
  }
  write.csv(do.call(rbind, rows), arguments[3], row.names = FALSE)
}
