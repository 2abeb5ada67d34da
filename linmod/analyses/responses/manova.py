"""Multivariate analysis of variance: four statistics of the eigenvalues of E⁻¹H, each with its approximate F."""

import itertools
import math
from typing import Any, Literal

import numpy as np

from linmod.analyses.anova.numbers import SumsType, check_all_nested
from linmod.analyses.responses.numbers import Fits
from linmod.errors import DataError, LinmodError, check_choice, choices, listing
from linmod.fit import f_tail, shifted, whiten
from linmod.fit.overparametrised import overparametrise
from linmod.formula.blueprint import INTERCEPT
from linmod.frozen import Frozen
from linmod.solve.aliasing import TOLERANCE
from linmod.solve.triangle import invert

type Statistic = Literal["pillai", "wilks", "hotelling", "roy"]

COLUMNS = ["df", "statistic", "f", "num_df", "den_df", "p"]


class MultivariateTests(Frozen):
    fits: list[Fits]  # one, or the nested models in their order
    labels: list[Any]  # terms, or the numbers of the models
    tests: dict[str, np.ndarray]  # for each statistic, a row of COLUMNS for each label
    test: str
    type: int


def by_terms(fits: Fits, kind: SumsType, test: Any) -> MultivariateTests:
    check_choice("type", kind, SumsType)
    test, whitener = _statistic(test), _whitener(fits)
    parts = _in_sequence(fits) if kind == 1 else _adjusted(fits, int(kind))
    roots = [np.linalg.svdvals(part @ whitener) ** 2 if len(part) else np.empty(0) for part in parts.values()]
    tests = _tests(roots, list(map(len, parts.values())), len(fits.names), fits.df_residual)
    return MultivariateTests([fits], list(parts), tests, test, int(kind))


def between_models(models: list[Fits], test: Any) -> MultivariateTests:
    """Each model against the one before it, all on the error of the largest."""
    if not all(model.names.equals(models[0].names) for model in models):
        raise LinmodError("These models cannot be compared: their responses differ. Fit all to the same ones.")
    largest = min(models, key=lambda model: model.df_residual)
    test, whitener = _statistic(test), _whitener(largest)
    for position in range(len(largest.names)):
        check_all_nested([model.one(position) for model in models])
    errors = [model.solutions.error_root @ whitener for model in models]
    df = np.diff([model.df_residual for model in models]).tolist()
    roots = [abs(np.linalg.eigvalsh(one.T @ one - other.T @ other)) for one, other in itertools.pairwise(errors)]
    tests = _tests([np.empty(0), *roots], [0, *map(abs, df)], len(largest.names), largest.df_residual)
    for rows in tests.values():
        rows[:, 0] = [np.nan, *df]  # R's sign
    return MultivariateTests(models, list(range(1, len(models) + 1)), tests, test, 1)


def _statistic(test: Any) -> str:
    """R's spellings too, such as "Hotelling-Lawley"."""
    test = test.lower().removesuffix("-lawley") if isinstance(test, str) else test
    check_choice("test", test, Statistic)
    return test


def _whitener(fits: Fits) -> np.ndarray:
    """The inverse of a root of E."""
    if fits.df_residual < len(fits.names):
        raise DataError(
            f"MANOVA needs as many residual degrees of freedom as responses, and there are {fits.df_residual:,} for "
            f"{len(fits.names):,}. Test fewer responses, or each on its own with p_values."
        )
    root, triangle = fits.solutions.error_root, fits.solutions.triangle
    lengths, noise = np.sqrt(fits.solutions.rss), triangle.noise[triangle.width :]
    least = np.maximum(TOLERANCE * lengths, noise)
    if (dependent := abs(root.diagonal()) <= least).any():
        raise DataError(
            f"The response {listing(fits.names[dependent][:1])} follows exactly from the predictors and the responses "
            "before it, as a total or the last of some shares does. Leave it out for MANOVA."
        )
    return invert(root)


def _in_sequence(fits: Fits) -> dict[str, np.ndarray]:
    """For each term, a root of H. As in R, the intercept has its test, and an aliased term has none."""
    shared, blueprint = fits.solutions.shared, fits.blueprint
    effects, owners = fits.solutions.effects.copy(), blueprint.assign[shared.kept]
    if blueprint.terms.intercept:
        effects[0] += shared.r[0, 0] * fits.solutions.y_shift
    labels = [*blueprint.terms.labels, INTERCEPT]
    return {labels[owner]: effects[owners == owner] for owner in np.unique(owners).tolist()}


def _adjusted(fits: Fits, kind: int) -> dict[str, np.ndarray]:
    """The same, from the hypotheses that each response alone would have."""
    shared, full = fits.solutions.shared, overparametrise(fits.one(0))
    images, parts = shifted(shared, full.rows) @ shared.root, {}
    for position, label in enumerate(fits.blueprint.terms.labels):
        picked, given, own = full.hypothesis(position, kind)
        root = np.vstack([given, own]) @ images[picked]
        parts[label] = whiten(root @ fits.solutions.effects, root)[len(given) :]
    return parts


def _tests(roots: list[np.ndarray], dfs: list[int], responses: int, df_error: int) -> dict[str, np.ndarray]:
    tests = {name: np.full((len(dfs), len(COLUMNS)), np.nan) for name in choices(Statistic)}
    for row, (own, df) in enumerate(zip(roots, dfs)):
        found = _approximations(own, df, responses, df_error) if df else {}
        for name, rows in tests.items():
            rows[row, 0] = df
            if found:
                statistic, odds, top, bottom = found[name]
                f = odds * bottom / top if bottom > 0 else np.nan
                rows[row, 1:] = statistic, f, top, bottom, f_tail(f, top, bottom)
    return tests


def _approximations(roots: np.ndarray, q: int, p: int, df_error: int) -> dict[str, tuple[float, float, float, float]]:
    """Each statistic, the ratio of sums of squares that stands for it, and the two df of that ratio's F law."""
    s, most = min(p, q), max(p, q)
    roots = np.sort(roots)[-s:]
    pillai, log_wilks = (roots / (1 + roots)).sum(), -np.log1p(roots).sum()
    # Rao's approximation, which is exact when p or q is at most 2.
    power = math.sqrt((p * p * q * q - 4) / (p * p + q * q - 5)) if p * p + q * q > 5 else 1.0
    rao = (df_error - (p - q + 1) / 2) * power - p * q / 2 + 1
    return {
        "pillai": (pillai, pillai / (1 / (1 + roots)).sum(), p * q, s * (df_error - p + s)),
        "wilks": (math.exp(log_wilks), math.expm1(-log_wilks / power), p * q, rao),
        "hotelling": (roots.sum(), roots.sum() / s, p * q, s * (df_error - p - 1) + 2),
        "roy": (roots[-1], roots[-1], most, df_error - most + q),
    }
