"""Choosing a model's terms: `drop1`, `add1`, `step` and `best_subsets`."""
