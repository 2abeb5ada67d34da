"""Simulations set beside theory. Each is seeded, and returns a table that has a `.plot()`."""

from linmod.analyses.demos.designs import bias_variance, collinearity, noise_selection, train_test
from linmod.analyses.demos.models import ridge, sampling
from linmod.analyses.demos.report import Demo

__all__ = ["Demo", "bias_variance", "collinearity", "noise_selection", "ridge", "sampling", "train_test"]
