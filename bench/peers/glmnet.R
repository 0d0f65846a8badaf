# Fits the problem in a folder that tools.py wrote. It prints the fit's seconds and megabytes, without the loading.
suppressMessages(library(glmnet))
arguments <- commandArgs(trailingOnly = TRUE)
file_of <- function(name) file.path(arguments[1], paste0("glmnet-", name))
numbers <- function(name) readBin(file_of(name), "double", file.size(file_of(name)) / 8)

y <- numbers("y")
x <- if (file.exists(file_of("indptr"))) {
  starts <- numbers("indptr")
  Matrix::sparseMatrix(i = numbers("indices"), p = starts, x = numbers("data"), index1 = FALSE,
                       dims = c(length(y), length(starts) - 1))
} else {
  matrix(numbers("data"), nrow = length(y))
}
glmnet.control(fdev = 0, devmax = 1)  # Else it ends a path early.
settings <- list(x, y, alpha = as.numeric(arguments[2]), lambda = numbers("lambdas"), standardize = FALSE,
                 thresh = as.numeric(arguments[3]), maxit = 1e8)
folds <- numbers("folds")
solve <- function() {
  if (length(folds) > 0) do.call("cv.glmnet", c(settings, list(foldid = folds))) else do.call("glmnet", settings)
}

megabytes <- function(usage, column) sum(usage[, match(column, colnames(usage)) + 1])
before <- megabytes(gc(reset = TRUE), "used")
start <- Sys.time()
fit <- solve()
seconds <- as.numeric(Sys.time() - start, units = "secs")
cat(seconds, megabytes(gc(), "max used") - before)
writeBin(if (length(folds) > 0) as.vector(fit$cvm) else as.vector(as.matrix(fit$beta)), file_of("answer"))
