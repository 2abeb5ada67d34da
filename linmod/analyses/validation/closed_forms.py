"""The errors of a least-squares fit on rows held out of it, without fitting again.

With Z the weighted design in orthonormal coordinates and e the residuals, a fit without the rows F misses them by
e_F + Z_F (I − Z_F'Z_F)⁻¹ Z_F'e_F. For one row this is e/(1 − h). Where I − Z_F'Z_F is nearly singular, the fold is
almost alone in informing some direction, as when it holds all of a level; that fold is fitted again after all.
"""

from collections.abc import Iterator

import numpy as np

from linmod.fit import Fit, Sample, over_design
from linmod.fit.basis import Basis
from linmod.fit.leverage import left_out, leverage
from linmod.solve.design import slices, subtract
from linmod.solve.routes import triangulate
from linmod.solve.solution import solve

CHUNK = 2**22  # numbers gathered at once
PASS = 200  # multiplications that cost as much as one row of a pass over the whole design
DOUBTFUL = 1e-5  # an eigenvalue below which the formula would lose printed digits
NO_RESIDUAL = 1e-12  # in units of σ: what rounding leaves in a row that the model fits by force


def held_out_errors(fit: Fit, sample: Sample, folds: list[np.ndarray]) -> np.ndarray:
    """y − ŷ for the rows of each fold; NaN elsewhere, and where the other folds do not determine ŷ."""
    errors, basis = np.full(sample.design.n, np.nan), Basis(fit, sample)
    for rows in folds:
        large = len(rows) > fit.rank and len(rows) * fit.rank**2 > PASS * len(errors)
        by_codes = large and basis.has_many_levels and basis.on_design
        found = _by_codes(basis, rows) if by_codes else _by_downdate(fit, sample, rows)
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
    if (move := _move(gram[:-1, :-1], gram[-1, :-1])) is None:
        return None
    coef = np.append(move, 1.0)
    return coef @ block if len(part) == len(rows) else np.concatenate([coef @ block for _, block in blocks()])


def _by_codes(basis: Basis, rows: np.ndarray) -> np.ndarray | None:
    """The same, with no factor expanded."""
    residuals, places = basis.fit.residuals, basis.positions.searchsorted(rows)
    held = np.zeros(basis.fit.nobs)
    held[places] = 1.0
    if (move := _move(basis.products(held), basis.effects(held * basis.weighted(residuals)))) is None:
        return None
    return residuals[rows] + basis.combine(move)[places] / basis.sample.problem.weigh(rows, np.ones(len(rows)))


def _move(products: np.ndarray, scores: np.ndarray) -> np.ndarray | None:
    """(I − Z_F'Z_F)⁻¹ Z_F'e_F, unless an eigenvalue is doubtful."""
    identity = np.eye(len(scores))
    try:
        np.linalg.cholesky((1 - DOUBTFUL) * identity - products)
    except np.linalg.LinAlgError:
        return None
    return np.linalg.solve(identity - products, scores)


def _by_refit(sample: Sample, rows: np.ndarray) -> np.ndarray:
    training = np.ones(sample.design.n, bool)
    training[rows] = False
    value, _, possible = over_design(solve(triangulate(sample.problem.on(training))), sample.design, None)
    errors = sample.problem.y.take(rows) - value.take(rows)
    return np.where(possible.take(rows), errors, np.nan)
