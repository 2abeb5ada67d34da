"""Simulations set beside theory. Each is seeded, and returns a table that has `.plot()` and `.interact()`."""

from linmod.analyses.demos.lessons.choice import criteria, noise_selection, r_squared
from linmod.analyses.demos.lessons.designs import collinearity, gauss_markov, misspecification
from linmod.analyses.demos.lessons.geometry import constraints, projection
from linmod.analyses.demos.lessons.models import ridge, sampling
from linmod.analyses.demos.lessons.penalties import elastic_net, prior, shrinkage
from linmod.analyses.demos.lessons.points import outlier, same_correlation
from linmod.analyses.demos.lessons.polynomials import bias_variance, train_test
from linmod.analyses.demos.lessons.validation import folds, learning_curves
from linmod.analyses.demos.report import Demo

__all__ = [
    "Demo",
    "bias_variance",
    "collinearity",
    "constraints",
    "criteria",
    "elastic_net",
    "folds",
    "gauss_markov",
    "learning_curves",
    "misspecification",
    "noise_selection",
    "outlier",
    "prior",
    "projection",
    "r_squared",
    "ridge",
    "same_correlation",
    "sampling",
    "shrinkage",
    "train_test",
]
