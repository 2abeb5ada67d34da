"""The kinds of column, each with the way that R and SAS write it.

Among values, None is a cell that does not apply and NaN is one that has no answer. R's tables of F tests leave the
first blank and print NaN, and SAS prints a blank and a dot. R's other tables print NA for both.
"""

import itertools
import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import linmod.output.r as r
import linmod.output.sas as sas
from linmod.digits import Cell, format_numbers, with_decimals
from linmod.output.view import AsIs, Style, View

type RFormat = Callable[[list[Any], int], list[str]]  # of values and significant digits

SMALL_ERROR = 1e-6  # below which E notation is the easier to read


class Kind(NamedTuple):
    r: RFormat
    sas: Callable[[list[Any]], list[str]]
    align: str = "r"
    shared_in: Style | None = None  # the style in which a table's columns of this kind have the same decimals
    starred: bool = False  # in R's style

    def cells(self, values: Any, view: View, digits: int = 5) -> list[str]:
        """`digits` is R's default for the table."""
        values = values.tolist() if hasattr(values, "tolist") else list(values)
        return self.sas(values) if view.is_sas else self.r(values, view.digits or digits)


def alike(write: Callable[[list[Any]], list[str]], align: str = "r") -> Kind:
    """A kind that is the same in both styles."""
    return Kind(lambda values, _: write(values), write, align)


def fixed(decimals: int, in_sas: int | None = None) -> Kind:
    return Kind(lambda values, _: sas.fixed(values, decimals), partial(sas.fixed, decimals=in_sas or decimals))


def score(fewer: int, in_sas: int = 4) -> Kind:
    """A criterion, which in R's style has `fewer` decimals than the table has digits."""
    return Kind(lambda values, digits: r.rounded(values, digits - fewer), fixed(in_sas).sas)


def _bounded(fewer: int | None, in_sas: int) -> Kind:
    def write(values: list[float], digits: int) -> list[str]:
        shown = sas.fixed(values, 0 if fewer is None else max(digits - fewer, 1))
        return [{".": "NA", "Infty": "Inf", "-Infty": "-Inf"}.get(cell, cell) for cell in shown]

    return Kind(write, fixed(in_sas).sas)


def _blanked(write: RFormat) -> RFormat:
    return lambda values, digits: ["" if cell == "NA" else cell for cell in write(values, digits)]


def _with_na(write: RFormat) -> RFormat:
    return lambda values, digits: write(r.cells(values), digits)


def _p_values(values: list[Cell], digits: int) -> list[str]:
    return r.p_values(values, r.statistic_digits(digits))


def _fixed_p_values(values: list[Cell], digits: int) -> list[str]:
    return ["NA" if cell == "." else cell for cell in sas.p_values(values)]


def _any_df(values: list[float], missing: str) -> list[str]:
    """Satterthwaite's are not whole numbers."""
    decimals = 2 if any(value % 1 > 0 for value in values) else 0
    return [missing if cell == "." else cell for cell in sas.fixed(values, decimals)]


LABEL = alike(lambda values: list(map(str, values)), "l")
TEXT = LABEL._replace(align="r")
LEVEL = alike(lambda values: list(map(AsIs, values)), "l")  # the user's levels and labels of rows

# Of the tables that R prints with stars.
DF = Kind(_blanked(r.sums), fixed(0).sas)
APPROXIMATE_DF = DF._replace(r=_blanked(format_numbers))
SUM_SQ = Kind(DF.r, partial(sas.significant, most=8))
SHARED_SUM_SQ = SUM_SQ._replace(shared_in="sas")
SLICE_SUM_SQ = SUM_SQ._replace(sas=partial(sas.significant, digits=12, most=6), shared_in="sas")
PLAIN_SUM_SQ = Kind(_with_na(DF.r), sas.plain)  # as PROC REG
CRITERION = Kind(_with_na(DF.r), fixed(4).sas)
COEFFICIENT = Kind(r.estimates, sas.plain, shared_in="r")
T = Kind(r.statistics, fixed(2).sas)
F = T._replace(r=_blanked(r.statistics))
P_OF_T = Kind(_p_values, sas.p_values, starred=True)
P_OF_F = P_OF_T._replace(r=_blanked(_p_values))

# Of the others.
VALUE = Kind(_with_na(format_numbers), partial(sas.significant, digits=9, noise=0))
ESTIMATE = VALUE._replace(sas=partial(sas.significant, digits=8))
COUNT, STATISTIC, SHARE = _bounded(None, 0), _bounded(2, 2), _bounded(1, 4)
ANY_DF = Kind(lambda values, _: _any_df(values, "NA"), lambda values: _any_df(values, "."))
P = Kind(_with_na(_p_values), sas.p_values)
FIXED_P = P._replace(r=_fixed_p_values)  # emmeans writes them as SAS does
PLAIN_SHARE = SHARE._replace(sas=sas.plain)  # as PROC REG
PLAIN, SIGNIFICANT = alike(sas.plain), alike(sas.significant)


def beside_errors(errors: np.ndarray, view: View, missing: str) -> Kind:
    """Estimates and limits, with the decimals that the smallest standard error needs, however large they are."""

    def write(values: list[float]) -> list[str]:
        values = sas.denoised(values, itertools.cycle(errors))  # the values of several columns may come together
        if (decimals := _decimals_for(values, errors, view)) is None:
            shown = VALUE.cells(values, view)
        else:
            shown = [with_decimals(value, decimals) for value in values]
        return [missing if cell in ("NA", "NaN", ".") else cell for cell in shown]

    return alike(write)


def _decimals_for(values: list[float], errors: np.ndarray, view: View) -> int | None:
    smallest = errors[errors > 0].min(initial=math.inf)
    largest = max(filter(math.isfinite, map(abs, values)), default=0)
    if view.is_sas and largest < 1e6 * smallest:  # SAS's nine digits are then enough
        return None
    # Where the values dwarf their errors, E notation would hide what varies.
    finest = sas.FINEST * max(largest, 1) if largest > 1e3 * smallest else SMALL_ERROR
    if not min(finest, SMALL_ERROR) < smallest < 1e9 or np.nanmax(errors) > 1e6 * smallest:
        return None
    return max((view.digits or 5) - 1 - math.floor(math.log10(smallest)), 0)
