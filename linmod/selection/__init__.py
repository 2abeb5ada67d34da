"""Choosing a model: stepwise search, exact best subsets, validation and comparison."""
