"""One fit from all the strata, on which means and contrasts are built.

An effect is estimated in the lowest stratum that has information on it, and has that stratum's error. In a complete
design this is least squares. With incomplete blocks it is the estimate within blocks, as in emmeans. A covariate may
have another slope in each stratum, so each adjusts its effects by its own, as its table does.
"""

from dataclasses import replace

import numpy as np

from linmod.analyses.strata.numbers import Stratified
from linmod.fit import Fit, fit_sample
from linmod.fit.covariance import Covariance, Strata
from linmod.solve.triangle import TINY, upper

NO_INFORMATION = 1e-7  # the root of the share of an effect's information, below which a stratum has none
UNKNOWN = 1e6  # a stratum without residuals counts as this many times the noisiest, so that what needs it gets no error
NO_SHARE = 1e-9  # allows for rounding in weights that are whole numbers


def combine(source: Stratified) -> Fit:
    if source.combined:
        return source.combined
    plain = fit_sample(source.sample("This result"))
    solution, strata = plain.solution, source.strata
    levels = [*([source.mean] if source.mean else []), *strata]
    gains = _gains([stratum.fit.solution.r for stratum in levels], plain)
    roots = [solution.root @ gain for gain in gains]
    beta = solution.beta
    for root, stratum in zip(roots, levels):
        own = stratum.fit.solution
        beta = beta + root @ (own.effects - own.r @ solution.beta)
    # Each piece of the root has the variance of one stratum, times a weight.
    pieces = [(root, position, 1.0) for position, root in enumerate(roots[len(levels) - len(strata) :])]
    if source.mean:
        pieces += [(roots[0], position, weight) for position, weight in enumerate(_for_the_mean(source)) if weight]
    return replace(plain, solution=replace(solution, beta=beta), chosen_covariance=_covariance(source, pieces))


def _gains(triangles: list[np.ndarray], plain: Fit) -> list[np.ndarray]:
    """How the effects of each stratum move the coefficients, in coordinates where X'X is the identity."""
    blueprint, solution = plain.blueprint, plain.solution
    numeric = [j for layout in blueprint.layouts if set(layout.term) - blueprint.codings.keys() for j in layout.columns]
    covariates: np.ndarray = solution.r[:, numeric]
    lengths: np.ndarray = np.linalg.norm(covariates, axis=0)
    open_directions = np.eye(solution.rank)
    gains: list[np.ndarray] = []
    for r in reversed(triangles):
        own = r @ solution.root
        left, sizes, right = np.linalg.svd(own @ open_directions)
        count = np.count_nonzero(sizes > NO_INFORMATION)
        reader = _net_of(r[:, numeric] / (lengths + TINY), left[:, :count])
        gain = open_directions @ right[:count].T / sizes[:count] @ reader
        gains = [gain, *(lower - gain @ (own @ lower) for lower in gains)]
        open_directions = open_directions @ right[count:].T
    return gains


def _net_of(covariates: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """The rows that give the coefficients on an orthonormal basis, once the covariates outside it are fitted too."""
    columns = basis
    for column in covariates.T:
        wider = np.column_stack([columns, column])
        if abs(upper(wider)[-1, -1]) > NO_INFORMATION:
            columns = wider
    return np.linalg.pinv(columns)[: basis.shape[1]]


def _for_the_mean(source: Stratified) -> np.ndarray:
    """The weights of the strata's variances in that of the grand mean, which has the component of every term.

    A stratum has those of the terms nested in its own. So nested blocks give the top stratum's variance, and rows
    crossed with columns give rows + columns − within.
    """
    terms = [stratum.units for stratum in source.strata]
    has = np.array([[inner.holds_constant(outer.codes) for outer in terms] for inner in terms], dtype=float)
    weights = np.linalg.solve(has, np.ones(len(terms)))
    return np.where(abs(weights) > NO_SHARE, weights, 0.0)


def _covariance(source: Stratified, pieces: list[tuple[np.ndarray, int, float]]) -> Covariance:
    fits = [stratum.fit for stratum in source.strata]
    df = np.array([fit.df_residual for fit in fits])
    noisiest = max((fit.sigma for fit in fits if fit.df_residual), default=0.0) or 1.0
    sigmas = [fit.sigma if fit.df_residual else UNKNOWN * noisiest for fit in fits]
    root = np.hstack([own * sigmas[position] * abs(weight) ** 0.5 for own, position, weight in pieces])
    widths = [own.shape[1] for own, _, _ in pieces]
    owners, signs = np.repeat([(position, np.sign(weight)) for _, position, weight in pieces], widths, axis=0).T
    unknown = df[owners.astype(int)] == 0
    negative = (signs < 0) & ~unknown
    order = np.argsort(negative + 2 * unknown, kind="stable")
    shares = (owners[:, None] == np.flatnonzero(df)) * signs[:, None]
    return Covariance(
        root[:, order],
        int(df[df > 0].min(initial=df.max())),
        name=", ".join(stratum.name for stratum in source.strata),
        negative=int(negative.sum()),
        unknown=int(unknown.sum()),
        strata=Strata(shares[order], df[df > 0]),
    )
