"""How finely the data were stored, which decides how close to dependent two columns can be told apart.

Degrees Celsius and Fahrenheit saved with ten digits differ by 1e-10 of their size, and that is rounding. A tenth power
of x differs from the lower powers by as little, but it was computed to sixteen digits, so the difference is real.
"""

import numpy as np

from linmod.solve.problem import SAMPLE, Problem

DOUBLE, SINGLE = 1e-14, 1e-7  # a little above the rounding of a float64 written with 15 digits, and of a float32
FEWEST_DIGITS = 7  # shorter values, and whole numbers, are taken as exact


def data_precision(problem: Problem, r: np.ndarray) -> np.ndarray:
    """The relative rounding of each column of [X y]. It is looked for only when some column is nearly dependent."""
    precision = np.full(len(r), DOUBLE)
    sizes, left = abs(r[problem.intercept :]).sum(axis=0), abs(r.diagonal())
    close = (left < 1e-7 * (sizes + abs(r[0] + r[0, 0] * problem.shift))) & (left < 1e-4 * sizes) & (left > 0)
    if not close[:-1].any():
        return precision
    rows = problem.used.nonzero()[0][:: 4 * problem.nobs // SAMPLE + 1]
    found = {j: _rounding(vectors[0][rows]) for j, vectors in problem.design.plain if len(vectors) == 1}
    if any(found.get(j) for j in close.nonzero()[0].tolist()):
        precision[list(found)] = [rounding or DOUBLE for rounding in found.values()]
    return precision


def _rounding(values: np.ndarray) -> float | None:
    """None for values that use all the digits of a float64, as computed ones do."""
    values = values.astype(float)
    digits = max(len(f"{abs(value):.14e}".partition("e")[0].rstrip("0")) - 1 for value in values.tolist())
    if digits < FEWEST_DIGITS or not (values % 1).any():
        return DOUBLE
    if (values.astype(np.float32) == values).all() and (values * 1024 % 1).any():
        return SINGLE
    short = digits < 15 and all(float(f"{value:.14e}") == value for value in values.tolist())
    return 5 * 10.0**-digits if short else None
