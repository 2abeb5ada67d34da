"""Huber's M-estimators, by iterated weighted least squares, with the scale from the median absolute residual.

The steps start from least squares, which decides where the bisquare's settle. Once they are small, their matrix is
kept and the last few are extrapolated (Anderson's method), which reaches the same point in far fewer passes.
"""

import math
from collections import deque
from dataclasses import replace
from typing import ClassVar, Literal, cast

import numpy as np

from linmod.errors import DataError, check_choice, check_count, check_number
from linmod.fit.basis import Basis
from linmod.fit.core import Fit
from linmod.fit.refusals import start_for
from linmod.frozen import Frozen
from linmod.solve.triangle import EPS

type Psi = Literal["huber", "bisquare"]

TUNING = {"huber": 1.345, "bisquare": 4.685}  # each is 95% efficient for normal errors
NORMAL_MAD = 0.6745  # to four digits, as in R
MOST_STEPS = 1000
NEAR = 3e-3  # a move of the fitted values, in scales, below which steps are extrapolated
MANY_ROWS = 500  # with fewer, solutions can lie close together, so the move must be smaller still
MEMORY, PATIENCE = 6, 40  # the steps that an extrapolation uses, and how many are tried
SETTLED = 1e-10  # a step, in standard errors, after which no printed digit moves
NO_SCALE = 1e-12  # the share of the response below which a scale is rounding
UNINFORMED = 1e-10  # the share of a direction's weight below which no row informs it


class MEstimator(Frozen):
    psi: Psi
    k: float
    most_steps: int
    sigma: float = math.nan
    steps: int = 0

    name: ClassVar[str] = "rlm"
    departure: ClassVar[str] = "gives less weight to rows with large residuals"
    likelihood: ClassVar[None] = None

    @property
    def settings(self) -> dict[str, str]:
        return {"psi": f'"{self.psi}"'} | ({} if self.k == TUNING[self.psi] else {"k": f"{self.k:g}"})

    def weights(self, scaled: np.ndarray) -> np.ndarray:
        """ψ(u)/u, for residuals u in scales."""
        size = abs(scaled) / self.k
        if self.psi == "huber":
            return 1 / np.maximum(size, 1)
        size = np.minimum(size, 1)
        return np.square(1 - np.square(size))

    def _slopes(self, scaled: np.ndarray) -> np.ndarray:
        """ψ'(u)."""
        size = abs(scaled) / self.k
        squares = size.clip(max=1) ** 2
        return (squares < 1).astype(float) if self.psi == "huber" else (1 - squares) * (1 - 5 * squares)

    def __call__(self, plain: Fit) -> Fit:
        sample, start = plain.rows.sample("rlm()"), plain.solution
        if plain.nobs <= max(plain.rank, 1):
            raise DataError(f"rlm() needs two rows, and more rows than coefficients; it has {plain.nobs}. Drop terms.")
        basis = Basis(plain, sample)
        effects, residuals, scale, steps = self._settle(basis)
        # Huber's covariance is a multiple of (X'WX)⁻¹, so a triangle with these effects and this RSS stands for it.
        rss = self._spread(residuals, scale, plain.rank) ** 2 * plain.df_residual
        beta, r = start.root @ effects, start.triangle.r.copy()
        r[:, -1] = r[:, :-1] @ beta
        r[-1, -1] = math.sqrt(rss)
        solution = replace(start, triangle=replace(start.triangle, r=r), beta=beta, effects=effects, rss=rss)
        return replace(plain, solution=solution, start=start, estimator=replace(self, sigma=scale, steps=steps))

    def _settle(self, basis: Basis) -> tuple[np.ndarray, np.ndarray, float, int]:
        """The coefficients on the basis, the weighted residuals, their scale, and the number of steps."""
        fit, problem = basis.fit, basis.sample.problem
        y, effects = basis.weighted(problem.y - fit.triangle.shift[-1]), fit.solution.effects
        level = abs(fit.triangle.shift[-1]) * math.sqrt(fit.triangle.weight_sum / fit.nobs)
        level += abs(y).min(where=y != 0, initial=abs(y).max())
        history: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=MEMORY)
        near, jumps = NEAR * math.sqrt(fit.nobs) * min(fit.nobs / MANY_ROWS, 1), 0
        for steps in range(1, self.most_steps + 1):
            residuals, length = y - basis.combine(effects), math.sqrt(effects @ effects)
            scale = _scale(residuals, NO_SCALE * (level + length / math.sqrt(fit.nobs)))
            weights = self.weights(residuals / scale)
            if not history:
                inverse = _inverse(fit, basis.products(weights))
            step = inverse @ basis.effects(weights * residuals)
            size = math.sqrt(step @ step)
            if size <= SETTLED * scale + 8 * EPS * length:
                return effects, residuals, scale, steps
            if size < near * scale and jumps < PATIENCE:
                history.append((effects, step))
                if (jump := _extrapolated(history, NEAR * math.sqrt(fit.nobs) * scale)) is not None:
                    step, jumps = jump, jumps + 1
            else:
                history.clear()
            effects = effects + step
        raise DataError(
            f"rlm() did not converge in {self.most_steps:,} steps, so it has no estimates. Raise maxit; or, as the "
            "steps can cycle when the rows are few, try the other psi, or fewer terms."
        )

    def _spread(self, residuals: np.ndarray, scale: float, rank: int) -> float:
        """What stands for σ in the standard errors (Huber, Robust Statistics, 1981)."""
        n, scaled = len(residuals), residuals / scale
        pulls, slopes = self.weights(scaled) * residuals, self._slopes(scaled)
        mean = float(slopes.mean())
        if mean <= 0:
            raise DataError(f"With k = {self.k:g}, rlm() leaves too few rows their weight to have errors. Raise k.")
        correction = 1 + rank * float(slopes.var(ddof=1)) / (n * mean**2)
        return math.sqrt(pulls @ pulls / (n - rank)) * correction / mean


def _scale(residuals: np.ndarray, least: float) -> float:
    sizes, half = abs(residuals), len(residuals) // 2
    sizes.partition(half)  # np.median partitions three times
    median = sizes[half] if len(sizes) % 2 else (sizes[half] + sizes[:half].max()) / 2
    if median <= least:
        raise DataError(
            "rlm() cannot converge: it fits half of the rows or more exactly, so the scale of the errors falls to "
            "zero. That happens with few rows for each coefficient, or a response that is mostly one value. "
            "Use lm()."
        )
    return float(median) / NORMAL_MAD


def _inverse(fit: Fit, products: np.ndarray) -> np.ndarray:
    sizes, directions = np.linalg.eigh(products)
    if len(sizes) and sizes[0] <= UNINFORMED * sizes[-1]:
        moves = abs(fit.solution.root @ directions[:, 0]) * np.linalg.norm(fit.solution.r, axis=0)
        raise DataError(
            f"rlm() gives no weight to any row that informs {fit.blueprint.names[moves.argmax()]!r}, so it cannot "
            "converge. Those rows are few and far apart: check them, merge their level, or use psi='huber'."
        )
    return directions / sizes @ directions.T


def _extrapolated(history: deque[tuple[np.ndarray, np.ndarray]], longest: float) -> np.ndarray | None:
    """To where the steps would vanish if they were linear. A long or backward jump may lead to another solution."""
    step = history[-1][1]
    if len(history) < 2:
        return None
    both = np.diff(np.array(history), axis=0)
    mixture = np.linalg.lstsq(both[:, 1].T, step)[0]
    jump = step - mixture @ both.sum(axis=1)
    return jump if jump @ step > 0 and jump @ jump < longest**2 else None


def m_estimate(fit: Fit, psi: Psi, k: float | None, most_steps: int) -> Fit:
    psi = cast(Psi, psi.lower()) if isinstance(psi, str) else psi
    check_choice("psi", psi, Psi)
    if k is not None:
        check_number("k", k, 0.1, 1e6, f"a number of scales, 0.1 or more, such as {TUNING[psi]}")
    most_steps = check_count("maxit", most_steps)
    return MEstimator(psi, float(k or TUNING[psi]), most_steps)(start_for(fit, "rlm()"))
