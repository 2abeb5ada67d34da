"""Ridge, the lasso, PCR, PLS and their kin, as one kind of path with a solver for each method."""
