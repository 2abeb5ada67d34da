"""Seeded simulations: each test rejects a true hypothesis about as often as it says, and each interval covers.

With 300 runs, a true rate of 5% falls between 2% and 9% with probability 0.99. Where least squares is run beside a
remedy, it must fail, which shows that the fault is real. `SIMULATIONS=4000 pytest -s` prints the rates of the manual.
"""

import os

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from linmod import gls, lm, rlm

RUNS = int(os.environ.get("SIMULATIONS", 300))


def drifting(random, shape, rho):
    """Stationary AR(1), along the last axis."""
    shocks = random.normal(size=shape)
    shocks[..., 0] /= (1 - rho**2) ** 0.5
    return lfilter([1], [1, -rho], shocks).ravel()


def simulated(fault, random):
    """y = 1 + x + 0 z + an error."""
    n, size = {"serial": (400, 400), "panel": (200, 5), "small": (20, 1)}.get(fault, (100, 1))
    x, z, error = (drifting(random, (n // size, size), {"serial": 0.5, "panel": 0.8}.get(fault, 0)) for _ in range(3))
    if fault == "fanned":
        error *= 0.3 + abs(x)
    elif fault == "heavy":
        error = random.standard_t(2, n)
    elif fault == "small":
        z, error = z + x, random.exponential(size=n) ** 2
    return pd.DataFrame({"x": x, "z": z, "g": np.arange(n) // size, "y": 1 + x + error})


def misses(limits, truth=1):
    return not limits[0] <= truth <= limits[1]


def of_slope(result):
    return misses(result.confint().to_numpy()[1])


TRIALS = {
    "none": {
        "curvature": lambda d, f: f.curvature().to_frame()["p"].iloc[0] < 0.05,
        "Tukey's test": lambda d, f: f.curvature().to_frame()["p"].iloc[-1] < 0.05,
        "Box-Cox": lambda d, f: misses(f.update("exp(y) ~ .").boxcox().interval, 0),
        "delta method": lambda d, f: misses(f.delta_method("x / Intercept").to_frame().to_numpy()[0, -2:]),
        "bootstrap of residuals": lambda d, f: of_slope(f.bootstrap(399, method="residuals")),
    },
    "fanned": {
        "lm": lambda d, f: of_slope(f),
        "HC4": lambda d, f: of_slope(f.robust("HC4")),
        "bootstrap of cases": lambda d, f: of_slope(f.bootstrap(399)),
        "wild bootstrap": lambda d, f: of_slope(f.bootstrap(399, method="wild")),
    },
    "serial": {
        "lm": lambda d, f: of_slope(f),
        "HAC": lambda d, f: of_slope(f.robust("HAC")),
        "gls": lambda d, f: of_slope(gls("y ~ x + z", d)),
    },
    "panel": {
        "lm": lambda d, f: of_slope(f),
        "cluster jackknife": lambda d, f: of_slope(f.robust("HC3", cluster="g")),
        "bootstrap of clusters": lambda d, f: of_slope(f.bootstrap(399, cluster="g")),
        "gls by ML": lambda d, f: of_slope(f.gls(groups="g", method="ml")),
    },
    "heavy": {
        "rlm": lambda d, f: of_slope(rlm("y ~ x + z", d)),
        "rlm, bisquare": lambda d, f: of_slope(f.rlm(psi="bisquare")),
    },
    "small": {"permutation test": lambda d, f: f.permutation_test("z", n=199).p <= 0.05},
}


@pytest.mark.parametrize("fault", TRIALS)
def test_tests_hold_their_level_and_intervals_their_coverage(fault):
    random, trials, errors = np.random.default_rng(0), TRIALS[fault], []
    for _ in range(RUNS):
        data = simulated(fault, random)
        fit = lm("y ~ x + z", data)
        errors.append([trial(data, fit) for trial in trials.values()])
    rates = dict(zip(trials, np.mean(errors, axis=0).tolist()))
    print(fault, rates)
    assert rates.pop("lm", 1) > 0.1
    assert {name: rate for name, rate in rates.items() if not 0.02 <= rate <= 0.09} == {}
