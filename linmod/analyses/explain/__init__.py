"""`fit.explain()`: what each coefficient means, worked out from the design."""
