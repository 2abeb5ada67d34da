"""`fit.bootstrap()` and `fit.permutation_test()`: errors and tests from the data drawn again."""
