"""The simulations of `linmod.demos`.

The engine is `numbers`, `tables`, `plots`, `sliders` and `report`. Each demo, in `lessons`, is a function that
simulates and a declaration of its words, its sliders and its plots.
"""
