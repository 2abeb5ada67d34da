"""`fit.boxcox()`: the power of the response under which the model fits best."""
