"""Models side by side: their coefficients row by row, and the figures that were asked for."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Literal, TypedDict

import numpy as np
import pandas as pd

from linmod.analyses.comparison.entries import Entry
from linmod.analyses.comparison.figures import OWN, RANKING, Figures
from linmod.analyses.comparison.names import checked_names
from linmod.analyses.comparison.rows import Rows, chosen_rows
from linmod.errors import as_list, check_choice, check_count, check_probability
from linmod.fit import Fit, multiplier
from linmod.formula.blueprint import Blueprint
from linmod.frozen import Frozen

type Below = Literal["std_error", "t", "p", "interval", None]

USUAL = (
    "nobs", "rank", "sigma", "r_squared", "adj_r_squared", "within_r_squared", "aic", "bic", "extract_aic",
    "sawa_bic", "cp", "press", "posterior",
)  # fmt: skip
IN_A_PAPER = ("nobs", "r_squared", "adj_r_squared", "within_r_squared", "aic", "bic")
STATS = (*OWN, "within_r_squared", "f", *RANKING)


class TableOptions(TypedDict, total=False):
    keep: str | Sequence[str] | None
    drop: str | Sequence[str] | None
    rename: Mapping[str, str] | None
    stats: str | Sequence[str] | Mapping[str, str] | None
    decimals: int | None
    below: Annotated[Below, "std_error"]
    level: Annotated[float, 0.95]
    stars: Annotated[bool | Sequence[float], True]
    title: str | None
    notes: str | Sequence[str] | None


class SideBySide(Frozen):
    entries: dict[str, Entry]
    chosen: Rows
    figures: Figures
    stats: dict[str, np.ndarray]  # those that are shown
    unranked: bool  # some criterion is blank because the models differ in their rows, response or weights
    rename: dict[str, str]
    stat_labels: dict[str, str]
    for_paper: bool  # rows were chosen or renamed, so the formulas would not match the table
    decimals: int | None
    below: Below
    level: float
    stars: bool | list[float]
    title: str | None
    notes: list[str]

    @property
    def coefs(self) -> pd.DataFrame:
        """Coefficients × models; NaN where a model lacks a coefficient or has it aliased."""
        return self._frame(self.gathered(lambda entry: entry.coef))

    @property
    def std_errors(self) -> pd.DataFrame:
        return self._frame(self.gathered(lambda entry: entry.std_errors))

    @property
    def p(self) -> pd.DataFrame:
        return self._frame(self.gathered(lambda entry: entry.p))

    def _frame(self, values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(values, self.chosen.labels, list(self.entries))

    def gathered(self, values: Callable[[Entry], np.ndarray]) -> np.ndarray:
        """Rows × models, from a value for each of a model's coefficients."""
        pairs = zip(self.entries.values(), self.chosen.places.T)
        return np.column_stack([np.append(values(entry), np.nan)[places] for entry, places in pairs])

    def half_widths(self, level: float) -> np.ndarray:
        """Of the intervals, each on its model's own degrees of freedom."""
        check_probability("level", level)
        return self.gathered(functools.partial(_half_widths, level))


def _half_widths(level: float, entry: Entry) -> np.ndarray:
    return entry.std_errors * (multiplier(level, entry.model.covariance.df) if isinstance(entry.model, Fit) else 1)


def side_by_side(entries: dict[str, Entry], options: TableOptions) -> SideBySide:
    blueprints, figures = [entry.model.blueprint for entry in entries.values()], Figures(list(entries.values()))
    check_choice("below", below := options.get("below", "std_error"), Below)
    check_probability("level", level := options.get("level", 0.95))
    decimals, title, notes = options.get("decimals"), options.get("title"), options.get("notes")
    rename = checked_names(options.get("rename"), blueprints, STATS)
    for_paper = any(options.get(name) is not None for name in ("keep", "drop", "rename", "title"))
    if options.get("stats") is None:
        too_slow = [] if figures.press_is_quick else ["press"]
        asked = [name for name in (IN_A_PAPER if for_paper else USUAL) if name not in too_slow]
        stats = {name: values for name in asked if not np.isnan(values := figures[name]).all()}
    else:
        asked = as_list(options["stats"])
        for name in asked:
            check_choice("Each of stats", name, STATS)
        stats = {name: figures[name] for name in asked}
    return SideBySide(
        entries,
        chosen_rows(blueprints, options.get("keep"), options.get("drop"), rename),
        figures,
        stats,
        any(name in RANKING for name in (stats if for_paper else asked)) and not figures.comparable,
        rename,
        _stat_labels(options.get("stats"), rename, blueprints),
        for_paper,
        None if decimals is None else check_count("decimals", decimals, 0, 15),
        below,
        level,
        _thresholds(options.get("stars", True)),
        None if title is None else str(title),
        [] if notes is None else list(map(str, as_list(notes))),
    )


def _stat_labels(stats: Any, rename: dict[str, str], blueprints: list[Blueprint]) -> dict[str, str]:
    """In `rename`, a column that is called rank or sigma comes before the figure of that name."""
    free = {name for name in STATS if not any(name in blueprint.spec.columns for blueprint in blueprints)}
    given = {name: str(label) for name, label in stats.items()} if isinstance(stats, Mapping) else {}
    return {name: label for name, label in rename.items() if name in free} | given


def _thresholds(stars: Any) -> bool | list[float]:
    if isinstance(stars, bool):
        return stars
    levels = as_list(stars)
    check_count("The number of levels in stars", len(levels), 1, 3)
    for level in levels:
        check_probability("Each level in stars", level)
    return sorted(map(float, levels), reverse=True)
