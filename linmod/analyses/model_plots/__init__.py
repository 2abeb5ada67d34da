"""`fit.plot()`: the residual panel, and a model's other plots."""
