# A perceptron in R, for every rule: oddsproof conform -- Rscript r.R
library(jsonlite)

# `parameters` is the bias and then the weights, and `design` has a first column of ones.
train_on_rows <- function(request, design, parameters, rows, draws) {
  rule <- request$rule
  for (trial in seq_along(rows)) {
    row <- rows[trial]
    net_input <- sum(parameters * design[row, ])
    response <- if (rule == "rescorla-wagner") net_input else plogis(net_input)
    if (rule == "increasing-returns" && draws[trial] > response) next
    if (rule == "gamblers-fallacy" && draws[trial] > 1 - response) next
    slope <- if (rule %in% c("delta", "rescorla-wagner")) 1 else response * (1 - response)
    step <- request$learning_rate * (request$targets[row] - response) * slope
    parameters <- parameters + step * design[row, ]
  }
  parameters
}

answer_request <- function(request) {
  design <- cbind(1, request$inputs)
  if (request$op == "replay") {
    start <- c(request$bias, request$weights)
    parameters <- train_on_rows(request, design, start, seq_len(nrow(design)), request$draws)
  } else if (request$op == "train") {
    set.seed(request$seed)
    rows <- c(replicate(request$epochs, sample.int(nrow(design))))
    start <- c(0, runif(ncol(design) - 1, -0.1, 0.1))
    parameters <- train_on_rows(request, design, start, rows, runif(length(rows)))
  } else if (request$rule == "delta") {
    parameters <- glm.fit(design, request$targets, family = binomial())$coefficients
  } else if (request$rule == "rescorla-wagner") {
    parameters <- lm.fit(design, request$targets)$coefficients
  } else {
    return(list(unsupported = TRUE))
  }
  list(weights = unname(parameters[-1]), bias = unname(parameters[1]))
}

input <- file("stdin", open = "r")
while (length(line <- readLines(input, n = 1)) > 0) {
  # Without digits = NA, jsonlite rounds to four decimals.
  cat(toJSON(answer_request(fromJSON(line)), digits = NA), "\n", sep = "")
  flush(stdout())
}
