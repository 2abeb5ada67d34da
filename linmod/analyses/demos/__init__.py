"""The simulations of `linmod.demos`. `designs` and `models` have the public calls."""
