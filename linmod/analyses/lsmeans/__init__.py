"""`fit.lsmeans()`: computed in `means` and `comparisons`, printed by `tables`, and drawn by `plots`."""
