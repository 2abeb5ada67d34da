"""A fit, and the engines on which every analysis is built: its covariance, Lβ, F tests, leverage, criteria and folds.

An analysis takes the commonest of them from here.
"""

from linmod.fit.core import Fit, Fitted, fit_sample, fits_of
from linmod.fit.distributions import divide, f_tail, multiplier, ratio, t_tails
from linmod.fit.linear import estimable, estimate, is_perfect, over_design, shifted, warn_if_perfect, whiten
from linmod.fit.sample import Sample, learn, prepare
