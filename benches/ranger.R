# Times ranger on one input. harness/libraries.py describes a worker.
library(ranger)

arguments <- commandArgs(trailingOnly = TRUE)
job <- setNames(as.list(sub("^[^=]*=", "", arguments)), sub("=.*", "", arguments))
threads <- as.integer(job$threads)

read_npy <- function(name, type, size) {
  stream <- file(file.path(job$directory, paste0(name, ".npy")), "rb")
  on.exit(close(stream))
  readBin(stream, "raw", 8)
  header <- readChar(stream, readBin(stream, "integer", size = 2, endian = "little"))
  shape <- as.integer(strsplit(sub(".*\\((.*)\\).*", "\\1", header), ",")[[1]])
  values <- readBin(stream, type, prod(shape), size, endian = "little")
  if (length(shape) == 1) {
    return(values)
  }
  matrix(values, shape[1], byrow = TRUE, dimnames = list(NULL, paste0("x", seq_len(shape[2]))))
}

x <- read_npy("train_x", "double", 4)
test <- read_npy("test_x", "double", 4)
classify <- job$task == "classification"
y <- if (classify) factor(read_npy("train_y", "integer", 4)) else read_npy("train_y", "double", 8)

train <- function(x, y, trees) {
  ranger(
    x = x, y = y, num.trees = trees, mtry = as.integer(job$features), min.node.size = 1,
    oob.error = FALSE, num.threads = threads, seed = 1, verbose = FALSE
  )
}
predict_all <- function() predict(forest, test, num.threads = threads, verbose = FALSE)$predictions
seconds <- function(work) {
  start <- Sys.time()
  force(work)
  as.double(Sys.time() - start, units = "secs")
}

rows <- head(seq_along(y), as.integer(job$warm_up_rows))
invisible(suppressWarnings(train(x[rows, , drop = FALSE], y[rows], 1)))

fit_seconds <- seconds(forest <- train(x, y, as.integer(job$trees)))
if (job$measure == "file") {
  cat(sprintf(
    '{"save":%g,"load":%g,"bytes":%.0f}\n', seconds(saveRDS(forest, job$model, compress = FALSE)),
    seconds(readRDS(job$model)), file.size(job$model)
  ))
} else {
  predictions <- paste(predict_all(), collapse = ",")
  predict_seconds <- min(replicate(as.integer(job$batches), seconds(predict_all())))
  cat(sprintf('{"fit":%g,"predict":%g,"predictions":[%s]}\n', fit_seconds, predict_seconds, predictions))
}
flush(stdout())
invisible(readLines("stdin"))
