# Answers one JSON request a line: evaluates `code` with the given frames in scope. Started by oracle.py.
options(warn = -1, width = 80)

column <- function(given) {
  values <- sapply(given$values, function(value) if (is.null(value)) NA else value)
  if (!is.null(given$levels)) return(factor(values, unlist(given$levels), ordered = given$ordered))
  if (is.numeric(values)) as.numeric(values) else values
}

frame <- function(given) {
  data.frame(lapply(given$columns, column), row.names = unlist(given$index), check.names = FALSE)
}

described <- function(value) {
  if (is.character(value) && is.null(dim(value))) return(list(strings = I(unname(value))))
  if (is.null(dim(value))) return(list(values = I(as.numeric(value)), index = I(names(value) %||% list())))
  value <- data.matrix(as.data.frame(unclass(value), row.names = rownames(value), optional = TRUE), TRUE)
  list(values = unname(value), index = I(rownames(value) %||% list()), columns = I(colnames(value) %||% list()))
}

input <- file("stdin", "r", encoding = "UTF-8")
while (length(line <- readLines(input, 1))) {
  request <- jsonlite::fromJSON(line, simplifyVector = FALSE)
  answer <- tryCatch({
    scope <- list2env(lapply(request$frames, frame))
    capture.output(value <- suppressMessages(eval(parse(text = request$code), scope)))
    described(value)
  }, error = function(error) list(error = conditionMessage(error)))
  answer$version <- R.version.string
  cat(jsonlite::toJSON(answer, digits = I(15), na = "string", auto_unbox = TRUE), "\n", sep = "")
  flush(stdout())
}
