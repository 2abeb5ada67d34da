"""Simulations set beside theory. Each is seeded, and returns a table that has a `.plot()`."""

from linmod.demos.designs import bias_variance, collinearity, noise_selection, train_test
from linmod.demos.models import ridge, sampling
from linmod.demos.result import Demo

__all__ = ["Demo", "bias_variance", "collinearity", "noise_selection", "ridge", "sampling", "train_test"]
