"""`fit.summary()`: the coefficient table and the overall test, as R, PROC GLM and PROC REG give them."""
