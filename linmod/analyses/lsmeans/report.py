"""The reports of LS-means, and the calls that compare them."""

from dataclasses import replace
from typing import Any, Literal, Self, Unpack

import pandas as pd

from linmod.analyses.linear_tests.numbers import Adjustment
from linmod.analyses.lsmeans import tables
from linmod.analyses.lsmeans.comparisons import Differences, LetterGroups, compare, group_letters
from linmod.analyses.lsmeans.means import Means
from linmod.errors import LinmodError, as_list, listing, public, suggestion, warn
from linmod.frames.factor import level_text
from linmod.output import Display, Document, Plots, Plottable, Report, View, make_view, plots_of
lazy from linmod.analyses.lsmeans import plots

MAX_PDIFF = 100  # means up to which SAS's listing has its matrix of p-values


class LSMeans(Means, Report, Plottable):
    """Predictions averaged with equal weights over the levels of the other factors."""

    _pdiff: Differences | None = None  # in SAS's style

    @public
    def pairs(
        self, *, adjust: Literal["tukey"] | Adjustment = "tukey", level: float | None = None, **display: Unpack[Display]
    ) -> Comparisons:
        """Every difference, earlier − later. `adjust` is "tukey", "bonferroni", "holm", "scheffe" or "none"."""
        return self._compared(None, adjust, level, display)

    @public
    def versus(
        self,
        control: Any,
        *,
        adjust: Literal["dunnett"] | Adjustment = "dunnett",
        level: float | None = None,
        **display: Unpack[Display],
    ) -> Comparisons:
        """Each mean less that of a control level, which for an interaction is a tuple. Dunnett's test by default."""
        names = self.names
        name = " ".join(map(level_text, as_list(control)))
        name = name if name in names else name.replace(":", " ")
        if name not in names:
            raise LinmodError(
                f"{':'.join(self.effect)} has no level {control!r}.{suggestion(name, names)} "
                f"Its levels: {listing(dict.fromkeys(names), 20)}."
            )
        return self._compared(name, adjust, level, display)

    @public
    def letters(
        self, *, adjust: Literal["tukey"] | Adjustment = "tukey", alpha: float = 0.05, **display: Unpack[Display]
    ) -> Letters:
        """The means in increasing order. Two share a letter unless they differ at the level `alpha`."""
        return Letters.of(make_view(display, self.view), group_letters(self.pairs(adjust=adjust), alpha))

    def _compared(self, control: str | None, adjust: str | None, level: float | None, display: Display) -> Comparisons:
        found = Comparisons.of(make_view(display, self.view), compare(self, control, adjust, level))
        if (lost := found.rows["estimate"].isna()).any():
            warn(f"{listing(found.rows.index[lost], 3)} are not estimable, so they are NaN and left out of the family.")
        return found

    def _completed(self) -> Self:
        wanted = self.view.is_sas and len(self.rows) <= MAX_PDIFF and max(map(len, self.groups)) > 1
        return replace(self, _pdiff=compare(self, None, "none", None)) if wanted else self

    def _layout(self, view: View) -> Document:
        return tables.sas_means(self, self._pdiff, view) if view.is_sas else tables.means(self, view)

    def _plots(self) -> Plots:
        return plots_of(self, interaction=plots.interaction)


class Comparisons(Differences, Report, Plottable):
    """Differences between LS-means, adjusted within each group."""

    _layout = tables.comparisons

    def _plots(self) -> Plots:
        return plots_of(self, differences=plots.differences)


class Letters(LetterGroups, Report):
    """LS-means, with a letter in common for those that are not shown to differ."""

    _layout = tables.letters

    def to_frame(self) -> pd.DataFrame:
        return self.pairs.means.rows.iloc[self.order].assign(letters=self.letters)
