"""The report of a principal component analysis, and its public call."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

from linmod.analyses.pca import tables
from linmod.analyses.pca.numbers import PrincipalComponents, analyse, variable_names
from linmod.errors import FormulaError, as_list, check_choice, public
from linmod.fit import OnRows, learn
from linmod.fit.chunks import check_options_for_chunks, learned_over
from linmod.fit.core import InMemory
from linmod.fit.lazy_tables import by_size
from linmod.formula.spec import FitOptions, specify
from linmod.formula.syntax import MAX_TERMS, name_node
from linmod.frames.deferred import as_name
from linmod.frames.partitions import Partitions, as_partitions
from linmod.frames.queries import as_query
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
    items = [] if supplementary is None else as_list(supplementary)
    if query := as_query(data):
        source, options = Source(data), {"weights": weights, "subset": subset}
        formulas = [_formula(source, given) for given in (source.variables if columns is None else columns, *items)]
        on_table = partial(pca, columns=columns, supplementary=supplementary, scale=scale, **options)
        return by_size(query, formulas, options, on_table)
    partitions = as_partitions(data)
    source = partitions.head() if partitions else Source(data, held=True)
    # One at a time, so that a gap in one costs the others nothing.
    extra = [_variables(source, partitions, item, "supplementary").blueprint for item in items]
    if columns is None:
        weights = as_name(weights)
        taken = {name for own in extra for name in variable_names(own)}
        columns = _numeric(source, partitions, taken | {weights if isinstance(weights, str) else None})
    model = _variables(source, partitions, columns, "columns", weights=weights, subset=subset)
    return PCA.of(make_view(), analyse(model, extra, bool(scale)))


def _numeric(source: Source, partitions: Partitions | None, taken: set[str | None]) -> list[str]:
    """A column that is blank in the first rows of chunks looks like numbers there, so the others are read too."""
    source.preload(source.names)
    names = [name for name in source.variables if name not in taken and source.column(name).type == "numbers"]
    blank = [name for name in names if source.series(name).isna().all()] if partitions else []
    others = partitions.reduce(partial(_not_numbers, blank), operator.or_, set(blank)) if partitions and blank else ()
    return [name for name in names if name not in others]


def _not_numbers(names: list[str], source: Source) -> set[str]:
    return {name for name in names if source.column(name).type != "numbers" and source.series(name).notna().any()}


def _formula(source: Source, given: Any) -> str:
    if not isinstance(given, str) or given in source:
        names = map(str, as_list(given))
        return "~ " + (" + ".join(name_node(name).label for name in names) or "1")
    return given if "~" in given else f"~ {given}"


def _variables(
    source: Source, partitions: Partitions | None, given: Any, what: str, **options: Unpack[FitOptions]
) -> OnRows:
    """A list of names or a one-sided formula, as columns after an intercept."""
    if partitions:
        check_options_for_chunks(options)
    spec, source = specify(_formula(source, given), source, **options)
    if spec.terms.response or not spec.terms.intercept or not spec.terms.terms:
        raise FormulaError(
            f"{what} must name some columns, as a list or as a formula with no response, like '~ a + b'."
        )
    if partitions:
        return learned_over(spec, partitions, MAX_TERMS)
    sample = learn(spec, source, max_columns=MAX_TERMS)
    return OnRows(sample.blueprint, InMemory(sample))
