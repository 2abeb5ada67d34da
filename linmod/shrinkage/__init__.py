"""Biased estimators for collinear and wide data, as one kind of path with a solver for each method."""
