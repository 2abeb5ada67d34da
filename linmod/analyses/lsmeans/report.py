"""The reports of means, and the calls that compare them."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, Self, Unpack

import numpy as np
import pandas as pd

from linmod.analyses.f_report import FReport
from linmod.analyses.lsmeans import sas_tables, tables, weights
from linmod.analyses.lsmeans.comparisons import Asked, Differences, all_pairs, weighted
from linmod.analyses.lsmeans.joint import EffectTests, Slices, slices_of
from linmod.analyses.lsmeans.letters import LetterGroups, group_letters
from linmod.analyses.lsmeans.means import Means
from linmod.analyses.lsmeans.weights import Family
from linmod.errors import check_choice, check_probability, listing, public, warn
from linmod.fit import Alternative
from linmod.fit.multiplicity import Adjustment
from linmod.output import Display, Document, Plots, Plottable, Report, View, make_view, plots_of
lazy from linmod.analyses.lsmeans import plots

MAX_PDIFF = 100  # means up to which SAS's listing has its matrix of p-values


class Comparable(Report):
    """A report of means, adjusted or raw."""

    @abstractmethod
    def _means(self) -> Means: ...

    @public
    def pairs(
        self,
        *,
        adjust: Literal["tukey"] | Adjustment = "tukey",
        reverse: bool = False,
        interaction: bool = False,
        level: float | None = None,
        **display: Unpack[Display],
    ) -> Comparisons:
        """Every difference, earlier − later, or later − earlier with `reverse`.

        `adjust` is "tukey", "bonferroni", "sidak", "holm", "fdr", "scheffe" or "none". For the means of "a:b",
        `interaction=True` gives differences of differences; Tukey's method does not apply to them, and becomes Šidák's.
        """
        check_choice("reverse", reverse, (False, True))
        check_choice("interaction", interaction, (False, True))
        means = self._means()
        asked = Asked.of(means, adjust, "tukey", level)
        if not interaction:
            return self._shown(all_pairs(means, asked, reverse=reverse), display)
        asked = asked._replace(adjust="sidak") if asked.adjust == "tukey" else asked
        return self._shown(weighted(means, weights.of_interaction(means, reverse), asked), display)

    @public
    def versus(
        self,
        control: Any,
        *,
        adjust: Literal["dunnett"] | Adjustment = "dunnett",
        alternative: Alternative = "two-sided",
        level: float | None = None,
        **display: Unpack[Display],
    ) -> Comparisons:
        """Each mean less that of a control level, which for an interaction is a tuple. Dunnett's test by default.

        `alternative` ("less" or "greater") says how the others compare with the control.
        """
        means = self._means()
        asked = Asked.of(means, adjust, "dunnett", level, alternative)
        return self._shown(weighted(means, weights.against(means, control), asked), display)

    @public
    def contrast(
        self,
        spec: Family | Mapping[str, Any] | pd.DataFrame,
        *,
        adjust: Literal["mvt"] | Adjustment = "none",
        alternative: Alternative = "two-sided",
        level: float | None = None,
        **display: Unpack[Display],
    ) -> Comparisons:
        """Combinations of the means of each group.

        `spec` is "poly" (trends over equally spaced levels), "consec" (each less the one before), "eff" (each less
        their average), or a dict from a label to its weights: one for each mean, or a dict by level. Beside the
        adjustments of `pairs`, "mvt" takes the place of Tukey's, with the multivariate t law.
        """
        means = self._means()
        asked = Asked.of(means, adjust, "mvt", level, alternative)
        found = weighted(means, weights.of_spec(means, spec), asked)
        return self._shown(replace(found, family=spec) if isinstance(spec, str) else found, display)

    @public
    def letters(
        self, *, adjust: Literal["tukey"] | Adjustment = "tukey", alpha: float = 0.05, **display: Unpack[Display]
    ) -> Letters:
        """The means in order. Two share a letter unless they differ at the level `alpha`. "none" is the LSD test.

        In R's style, a is the smallest mean. In SAS's, A is the largest.
        """
        check_probability("alpha", alpha)
        view, pairs = make_view(display, self.view), self.pairs(adjust=adjust, level=1 - alpha)
        return Letters.of_parent(group_letters(pairs, alpha, largest_first=view.is_sas), view=view)

    @public
    def joint(self, **display: Unpack[Display]) -> SliceTests:
        """The F test that the means are equal, in each `by` group: SAS's SLICE."""
        return SliceTests.of(make_view(display, self.view), slices_of(self._means()))

    def _shown(self, found: Differences, display: Display) -> Comparisons:
        if (lost := np.isnan(found.rows["estimate"].to_numpy())).any():
            warn(f"{listing(found.rows.index[lost], 3)} are not estimable, so they are NaN and left out of the family.")
        return Comparisons.of(make_view(display, self.view), found)


class LSMeans(Means, Comparable, Plottable):
    """Predictions, or their slopes, averaged over the levels of the other factors."""

    _pdiff: Differences | None = None  # in SAS's style

    def _means(self) -> Means:
        return self

    def _completed(self) -> Self:
        wanted = self.view.is_sas and len(self.rows) <= MAX_PDIFF and max(map(len, self.groups)) > 1
        return replace(self, _pdiff=all_pairs(self, Asked("none", self.level))) if wanted else self

    def _layout(self, view: View) -> Document:
        return sas_tables.means(self, self._pdiff, view) if view.is_sas else tables.means(self, view)

    def _plots(self) -> Plots:
        return plots_of(self, interaction=plots.interaction)


class Comparisons(Differences, Report, Plottable):
    """Differences, ratios or other combinations of means, adjusted within each group."""

    def _layout(self, view: View) -> Document:
        return (sas_tables if view.is_sas else tables).comparisons(self, view)

    def _plots(self) -> Plots:
        return plots_of(self, differences=plots.differences)


class Letters(LetterGroups, Report, Plottable):
    """Means, with a letter in common for those that are not shown to differ."""

    def to_frame(self) -> pd.DataFrame:
        return self.pairs.means.rows.iloc[self.order].assign(letters=self.letters)

    def _completed(self) -> Self:
        return self.of_parent(group_letters(self.pairs, self.alpha, largest_first=self.view.is_sas), view=self.view)

    def _layout(self, view: View) -> Document:
        return (sas_tables if view.is_sas else tables).letters(self, view)

    def _plots(self) -> Plots:
        return plots_of(self, letters=plots.letters)


class SliceTests(Slices, FReport):
    """For each group, the F test that its means are equal."""

    _layout = tables.slices


class JointTests(EffectTests, FReport):
    """For each variable and interaction, the F test that it has no effect on average."""

    _layout = tables.effect_tests
