"""The report of a principal component analysis, and its public call."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from linmod.analyses.pca import tables
from linmod.analyses.pca.numbers import PrincipalComponents, analyse, variable_names
from linmod.errors import FormulaError, as_list, check_choice, public
from linmod.fit import Sample, learn
from linmod.formula.spec import FitOptions, specify
from linmod.formula.syntax import MAX_TERMS, name_node
from linmod.frames.deferred import as_name
from linmod.frames.source import Source
from linmod.output import Display, Plots, Plottable, Report, make_view
lazy from linmod.analyses.pca import plots


class PCA(PrincipalComponents, Report, Plottable):
    """The components of some columns. The largest loading of each is positive."""

    _layout = tables.summary

    @public
    def summary(self, **display: Unpack[Display]) -> PCA:
        """The eigenvalues with their shares, and the correlations of the variables with the components."""
        return replace(self, view=make_view(display))

    def _plots(self) -> Plots:
        return plots.offered(self)


@public
def pca(
    data: Any,
    columns: Sequence[str] | str | None = None,
    *,
    supplementary: Sequence[str] | str | None = None,
    scale: bool = True,
    weights: Any = None,
    subset: Any = None,
) -> PCA:
    """Principal components: the eigenvectors of the correlation matrix, on the complete rows.

    `columns` is a list of names, or a formula such as "~ log(x) + g"; by default, every numeric column that is not
    supplementary or the weights. `supplementary` columns take no part, but are correlated with the components.
    `scale=False`, the default of R's `prcomp`, decomposes the covariance matrix instead.
    """
    check_choice("scale", scale, (True, False))
    source = Source(data, held=True)
    extra = pd.DataFrame() if supplementary is None else _supplementary(source, supplementary)
    if columns is None:
        weights = as_name(weights)
        taken = {*extra.columns, weights if isinstance(weights, str) else None}
        source.preload(source.names)
        columns = [name for name in source.variables if name not in taken and source.column(name).type == "numbers"]
    sample = _variables(source, columns, "columns", weights=weights, subset=subset)
    # The standardiser wants a response, which plays no part here. A constant would be an exact fit, the slow case.
    sample = replace(sample, frame=replace(sample.frame, response=np.resize(np.cos(np.arange(211.0) ** 2), source.n)))
    return PCA.of(make_view(), analyse(sample, extra, bool(scale)))


def _variables(source: Source, given: Any, what: str, **options: Unpack[FitOptions]) -> Sample:
    """A list of names or a one-sided formula, as columns after an intercept."""
    if not isinstance(given, str) or given in source:
        names = map(str, as_list(given))
        given = "~ " + (" + ".join(name_node(name).label for name in names) or "1")
    spec, source = specify(given if "~" in given else f"~ {given}", source, **options)
    if spec.terms.response or not spec.terms.intercept or not spec.terms.terms:
        raise FormulaError(
            f"{what} must name some columns, as a list or as a formula with no response, like '~ a + b'."
        )
    return learn(spec, source, max_columns=MAX_TERMS)


def _supplementary(source: Source, given: Any) -> pd.DataFrame:
    """One at a time, so that a gap in one costs the others nothing."""
    parts: dict[str, np.ndarray] = {}
    for item in as_list(given):
        sample = _variables(source, item, "supplementary")
        block = sample.design.block()[1:]
        columns = np.where(sample.frame.kept, block, np.nan)
        parts |= dict(zip(variable_names(sample), columns))
    return pd.DataFrame(parts)
