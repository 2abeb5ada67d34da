"""The errors of a least-squares fit on rows held out of it, without fitting again.

With Z the weighted design in orthonormal coordinates and e the residuals, a fit without the rows F misses them by
e_F + Z_F (I − Z_F'Z_F)⁻¹ Z_F'e_F. For one row this is e/(1 − h). Where I − Z_F'Z_F is nearly singular, the fold is
almost alone in informing some direction, as when it holds all of a level; that fold is fitted again after all.
"""

from collections.abc import Iterator

import numpy as np

from linmod.fit import Fit, Sample, over_design
from linmod.fit.leverage import left_out, leverage
from linmod.solve.design import slices, subtract
from linmod.solve.routes import triangulate
from linmod.solve.solution import solve

CHUNK = 2**22  # numbers gathered at once
DOUBTFUL = 1e-5  # an eigenvalue below which the formula would lose printed digits
NO_RESIDUAL = 1e-12  # in units of σ: what rounding leaves in a row that the model fits by force


def held_out_errors(fit: Fit, sample: Sample, folds: list[np.ndarray]) -> np.ndarray:
    """y − ŷ for the rows of each fold; NaN elsewhere, and where the other folds do not determine ŷ."""
    errors = np.full(sample.design.n, np.nan)
    for rows in folds:
        found = _by_downdate(fit, sample, rows)
        errors[rows] = _by_refit(sample, rows) if found is None else found
    return errors


def leave_one_out_errors(fit: Fit, sample: Sample) -> np.ndarray:
    hat = leverage(fit, sample)
    errors = left_out(fit.residuals, hat, DOUBTFUL)
    # A leverage of 1 may be one that only rounds to 1, and the row then still has a residual.
    for row in np.flatnonzero((1 - hat <= DOUBTFUL) & ((hat < 1) | (abs(fit.residuals) > NO_RESIDUAL * fit.sigma))):
        errors[row] = _by_refit(sample, np.array([row]))[0]
    return errors


def _by_downdate(fit: Fit, sample: Sample, rows: np.ndarray) -> np.ndarray | None:
    problem, solution = sample.problem, fit.solution
    rotation = np.block([[solution.root.T, np.zeros((fit.rank, 1))], [-solution.beta, 1.0]])

    def blocks() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Rows of [Z e], unweighted."""
        for part in slices(len(rows), CHUNK // len(rotation.T)):
            yield rows[part], rotation @ subtract(problem.augmented.block(rows[part]), fit.triangle.shift)

    gram = np.zeros((fit.rank + 1, fit.rank + 1))
    for part, block in blocks():
        weighted = block if problem.weights is None else block * np.sqrt(problem.weights[part])
        gram += weighted @ weighted.T
    values, vectors = np.linalg.eigh(np.eye(fit.rank) - gram[:-1, :-1])
    if (values < DOUBTFUL).any():
        return None
    coef = np.append(vectors @ (gram[-1, :-1] @ vectors / values), 1.0)
    return coef @ block if len(part) == len(rows) else np.concatenate([coef @ block for _, block in blocks()])


def _by_refit(sample: Sample, rows: np.ndarray) -> np.ndarray:
    training = np.ones(sample.design.n, bool)
    training[rows] = False
    value, _, possible = over_design(solve(triangulate(sample.problem.on(training))), sample.design, None)
    errors = sample.problem.y.take(rows) - value.take(rows)
    return np.where(possible.take(rows), errors, np.nan)
