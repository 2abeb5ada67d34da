"""A fit, and the engines on which every analysis is built: its covariance, Lβ, F tests, leverage, criteria and folds.

An analysis takes the commonest of them from here.
"""

from linmod.fit.core import Fit, Fitted, OnRows, fit_sample, fits_of
from linmod.fit.criteria import CRITERIA, Candidates
from linmod.fit.distributions import Alternative, Simultaneous, divide, f_tail, multiplier, ratio, t_tails
from linmod.fit.folds import SEED, Folds, Score
from linmod.fit.linear import (
    combined,
    estimable,
    estimate,
    estimate_columns,
    over_design,
    shifted,
    warn_if_perfect,
    whiten,
)
from linmod.fit.sample import Sample, learn, prepare
