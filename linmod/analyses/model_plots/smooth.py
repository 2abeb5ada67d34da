"""Cleveland's lowess, as R draws it through residuals: a span of 2/3 and three robust passes."""

import numpy as np

MOST_ROWS, MOST_PLACES, PASSES = 4000, 60, 3
EXACT = 1e-7  # misses below this share of |y| leave nothing to be robust against
NO_SPREAD = 1e-3  # the share of the range of x below which a neighbourhood cannot support a slope


def lowess(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The curve at some of the x. Of many rows it takes a fixed sample."""
    if len(x) > MOST_ROWS:
        rows = np.random.default_rng(0).choice(len(x), MOST_ROWS, replace=False)
        x, y = x[rows], y[rows]
    places = np.unique(x)
    if len(places) > MOST_PLACES:
        spaced = np.linspace(places[0], places[-1], MOST_PLACES // 2)
        places = np.union1d(spaced, np.quantile(x, np.linspace(0, 1, MOST_PLACES // 2)))
    gaps = x - places[:, None]
    neighbours = min(max(2 * len(x) // 3, 2), len(x))
    reach = np.partition(abs(gaps), neighbours - 1, axis=1)[:, neighbours - 1 : neighbours]
    distance = np.divide(abs(gaps), reach, out=(gaps != 0) * 1.0, where=reach > 0)
    near = (1 - np.minimum(distance, 1) ** 3) ** 3
    curve = _local_lines(gaps, y, near)
    for _ in range(PASSES):
        misses = abs(y - np.interp(x, places, curve))
        if (limit := 6 * np.median(misses)) <= EXACT * abs(y).mean():
            break
        weights = near * (1 - np.minimum(misses / limit, 1) ** 2) ** 2
        curve = _local_lines(gaps, y, np.where(weights.any(axis=1, keepdims=True), weights, near))
    return places, curve


def _local_lines(gaps: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each row of weights, the height at gap zero of the weighted line; of the mean where x hardly varies."""
    weights = weights / weights.sum(axis=1, keepdims=True)
    centre = (weights * gaps).sum(axis=1)
    apart = gaps - centre[:, None]
    variance = (weights * apart**2).sum(axis=1)
    variance[variance <= (NO_SPREAD * np.ptp(gaps[0])) ** 2] = np.inf
    return weights @ y - centre * ((weights * apart) @ y) / variance
