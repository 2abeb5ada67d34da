"""Tests of Lβ = c, and the confidence intervals and regions of the coefficients."""
