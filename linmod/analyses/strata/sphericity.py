"""Mauchly's test that the contrasts of repeated measures are equally variable, and the corrections if they are not."""

import itertools
import math
from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import special

from linmod.analyses.anova.numbers import SumsType
from linmod.analyses.strata.numbers import Stratified, Stratum, tests_in
from linmod.analyses.strata.specification import model_factors
from linmod.analyses.strata.units import Units
from linmod.errors import DataError, LinmodError, check_choice, listing
from linmod.fit import Sample, divide, f_tail
from linmod.formula.values import Matrix
from linmod.frames.factor import Factor, cells_of
from linmod.frozen import Frozen
from linmod.solve.triangle import FACTORISATION_NOISE

COLUMNS = ["w", "p", "gg", "p_gg", "hf", "p_hf"]


class Corrections(Frozen):
    rows: pd.DataFrame
    tests: pd.DataFrame  # the F of each row, before any correction
    type: int


def sphericity(source: Stratified, kind: SumsType) -> Corrections:
    check_choice("type", kind, SumsType)
    sample = source.rows.sample("sphericity()")
    factors, labels, rows = model_factors(sample), [], []
    tests: list[tuple[float, ...]] = []
    for position, stratum in enumerate(source.strata):
        if not position or not stratum.fit.rank or stratum.fit.nobs == source.strata[0].units.count:
            continue  # nothing is tested on more than one contrast for each subject
        measures = _measures(source, sample, position, factors)
        if measures is None and not _has_replicates(source, stratum, factors):
            raise _refusal(sample, source.strata[0].units, stratum, factors)
        if measures is None or _contrasts(measures[1]) < 2:
            continue
        w, p, gg, hf = _departure(stratum, *measures, _measure_count(measures[0], factors))
        found = tests_in(stratum.fit, kind)
        p_gg, p_hf = (f_tail(found.f, found.df * e, found.df_error * e) for e in (gg, np.minimum(hf, 1)))
        labels += found.terms
        rows += [(w, p, gg, *own) for own in zip(p_gg, [hf] * len(p_gg), p_hf)]
        tests += zip(found.df, found.df_error, found.f, found.p)
    return Corrections(
        pd.DataFrame(rows, labels, COLUMNS, float), pd.DataFrame(tests, labels, ["df", "df_error", "f", "p"]), int(kind)
    )


def _measures(
    source: Stratified, sample: Sample, position: int, factors: dict[str, Factor]
) -> tuple[Units, Units] | None:
    """The subjects of a stratum, and the cells of the factors on which all its terms measure each of them."""
    stratum = source.strata[position]
    terms = [sample.blueprint.terms.terms[owner] for owner in stratum.owners]
    for subjects in (earlier.units for earlier in source.strata[:position]):
        varying = _varying(sample, subjects, dict.fromkeys(itertools.chain(*terms)))
        if all(label in factors and label in term for label in varying for term in terms):
            within = _cells(varying, factors, subjects)
            if stratum.fit.nobs == subjects.count * _contrasts(within):
                _check_complete(subjects, within)
                return subjects, within
    return None


def _has_replicates(source: Stratified, stratum: Stratum, factors: dict[str, Factor]) -> bool:
    """Whether its units are subjects in their turn, as pupils are within schools, rather than repeated measures."""
    constant = [factor.codes for factor in factors.values() if stratum.units.holds_constant(factor.codes)]
    subjects = source.strata[0].units.codes
    cells = cells_of([subjects, *constant], len(subjects))[1]
    return stratum is not source.strata[-1] and len(cells) < stratum.units.count


def _refusal(sample: Sample, subjects: Units, stratum: Stratum, factors: dict[str, Factor]) -> LinmodError:
    """Why a stratum is not one of repeated measures."""
    varying = _varying(sample, subjects, sample.blueprint.terms.predictors)
    if covariates := [label for label in varying if label not in factors]:
        return LinmodError(
            f"Sphericity is about the levels of factors, but {listing(covariates)} is numeric and varies within each "
            f"{subjects.name}. Write factor({covariates[0]}), or take it out of the model."
        )
    _check_complete(subjects, _cells(varying, factors, subjects))
    return LinmodError(
        f"The stratum {stratum.units.name} is not that of one effect within subjects, so it has no test of "
        f"sphericity. Give each effect its own, with Error({subjects.name}/({'*'.join(varying)}))."
    )


def _cells(labels: list[str], factors: dict[str, Factor], subjects: Units) -> Units:
    return Units.of(":".join(labels), {label: factors[label] for label in labels}, len(subjects.codes))


def _contrasts(within: Units) -> int:
    return math.prod(len(factor.levels) - 1 for factor in within.factors.values())


def _varying(sample: Sample, subjects: Units, labels: Iterable[str]) -> list[str]:
    """The variables that change within some subject."""
    found = []
    for label in labels:
        value = sample.values[label]
        columns = value.columns if isinstance(value, Matrix) else [value.codes if isinstance(value, Factor) else value]
        if not all(subjects.holds_constant(column[sample.problem.used_rows]) for column in columns):
            found.append(label)
    return found


def _check_complete(subjects: Units, within: Units) -> None:
    cells = math.prod(len(factor.levels) for factor in within.factors.values())
    pairs, some_row = cells_of([subjects.codes, within.codes], len(subjects.codes))
    uneven = np.bincount(pairs) * cells != len(pairs) // subjects.count
    if uneven.any():
        rows: np.ndarray = some_row[uneven]
        odd = sorted(set(subjects.codes[rows].tolist()))
        raise DataError(
            f"Sphericity needs each {subjects.name} in every cell of {within.name}, equally often, and "
            f"{listing(subjects.named(odd), 10)} are not. Complete them, or leave them out with subset=."
        )


def _measure_count(subjects: Units, factors: dict[str, Factor]) -> int:
    varying = [factor.codes for factor in factors.values() if not subjects.holds_constant(factor.codes)]
    return len(cells_of(varying, len(subjects.codes))[1])


def _departure(stratum: Stratum, subjects: Units, within: Units, measures: int) -> tuple[float, ...]:
    """Mauchly's W and its p-value, then Greenhouse and Geisser's ε and Huynh and Feldt's, for q contrasts."""
    table, q = np.zeros((subjects.count, within.count)), _contrasts(within)
    table[subjects.codes, within.codes] = stratum.residuals[stratum.units.codes]
    # The residuals lie in the space of the contrasts, so these are the eigenvalues of the contrasts' covariance.
    values, df = np.linalg.svdvals(table)[:q] ** 2, stratum.fit.df_residual / q
    if df < 2 or not values[0]:
        return (np.nan,) * 4
    gg = values.sum() ** 2 / (q * np.square(values).sum())
    hf = float(divide((df + 1) * q * gg - 2, q * (df - q * gg)))
    if df < q or values[-1] < FACTORISATION_NOISE * values[0]:
        return np.nan, np.nan, gg, hf
    log_w = np.log(values / values.mean()).sum()
    return math.exp(log_w), _mauchly_tail(log_w, q, df, measures), gg, hf


def _mauchly_tail(log_w: float, q: int, df: float, measures: int) -> float:
    """Anderson's expansion, to second order. As in R, the number of measures stands once in the place of q."""
    scale, chi_df = df - (2 * q * q + q + 2) / (6 * q), q * (q + 1) / 2 - 1
    second = (q + 2) * (q - 1) * (q - 2) * (2 * q**3 + 6 * q * q + 3 * measures + 2) / (288 * (q * scale) ** 2)
    first, later = special.chdtrc([chi_df, chi_df + 4], max(-scale * log_w, 0.0))
    return min(first + second * (later - first), 1.0)
