"""`fit.worked()`: least squares as a student does it by hand."""
