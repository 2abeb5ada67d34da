"""`update` with other data, other options, or rows to drop."""

from collections.abc import Collection, Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from linmod.errors import DataError, as_list, listing
from linmod.fit.ar1 import Ar1, numbered_in_time
from linmod.fit.chunks import Chunks, check_options_for_chunks, fit_partitions
from linmod.fit.core import Fit, RowSource, Search, fit_sample
from linmod.fit.lazy_tables import by_size, gathered
from linmod.fit.sample import learn
from linmod.formula.borrowed import Formula, formula_text
from linmod.formula.spec import BY_ROW, Spec, UpdateOptions, check_env, with_options
from linmod.formula.user_functions import column_names
from linmod.frames.partitions import Partitions, as_partitions, suits_chunks
from linmod.frames.queries import as_query
from linmod.frames.source import Source
from linmod.frozen import Frozen


class Revision(Frozen):
    """Apart from the formula."""

    data: Any
    drop: Any
    options: UpdateOptions

    def __bool__(self) -> bool:
        return self.data is not None or self.drop is not None or bool(self.options)

    def applied(self, spec: Spec, rows: RowSource, partitions: Partitions | None = None) -> tuple[Spec, Source]:
        """The table to fit, or its first chunk. An array is matched to it before any rows are dropped."""
        check_env(self.options.get("env"))
        if self.data is None:
            source = rows.head()
            source.check_unchanged()
        else:
            source = partitions.head() if partitions else Source(self.data, held=True)
            source.check_not_shifted()
            spec = replace(spec, columns=source.names)
        spec, source = with_options(spec, source, self.options)
        if self.data is not None:
            _check_carried(spec, source, self.options.get("env") or {})
        return (spec, source) if self.drop is None else _without(self.drop, spec, source)


def _check_carried(spec: Spec, source: Source, given_anew: Collection[str]) -> None:
    for name in BY_ROW:
        if (node := getattr(spec, name)) and node.is_array and node.value not in source:
            raise DataError(
                f"{name} was given as values for the old rows, which cannot follow other data. "
                f"Pass {name}= again, or {name}=None."
            )
    stale = spec.per_row.intersection(spec.names).difference(source.names, given_anew)
    if stale or any(name.startswith("(") and name not in source for name in spec.names.difference(spec.env)):
        raise DataError(
            f"{listing(sorted(stale)) or 'The response'} came from env for the old rows, and cannot follow other "
            "data. Make it a column of the data, or pass env= again."
        )


def _without(drop: Any, spec: Spec, source: Source) -> tuple[Spec, Source]:
    """As if the rows had never been there, so that knots and scales are learned without them."""
    index = source.labels
    labels = [drop] if isinstance(drop, tuple) and isinstance(index, pd.MultiIndex) else as_list(drop)
    if any(isinstance(label, bool | np.bool_) for label in labels) and index.dtype != bool:
        raise DataError("drop takes labels of the index, not True and False. For a condition, use subset=.")
    try:
        rows = pd.Series(np.arange(source.n), index).drop(labels).to_numpy()
    except KeyError, TypeError, ValueError:
        strangers = [label for label in labels if not isinstance(label, Hashable) or label not in index]
        raise DataError(
            f"drop takes labels of the index, such as {listing(index[:2].tolist())}, and no row has "
            f"{listing(strangers or labels)}. To go by position, pass data.index[positions]."
        ) from None
    cut = {name: _taken(name, spec.env[name], source, rows) for name in spec.per_row.intersection(spec.env)}
    return replace(spec, env={**spec.env, **cut}), source.take(rows, held=True)


def _taken(name: str, values: Any, source: Source, rows: np.ndarray) -> Any:
    if isinstance(values, pd.Series | pd.DataFrame):
        places = source.align(name, pd.Series(np.arange(source.n), values.index)).to_numpy()
        return values.take(places[rows]).set_axis(source.index[rows])
    return Source(values).native_rows(rows) if len(column_names(values)) else np.asarray(values)[rows]


class _Carried(Frozen):
    """A search that was made before the rows or the options changed, and is to be repeated under the new ones."""

    search: Search
    origin: Fit

    def repeat(self, origin: Fit) -> Fit:
        return self.search.repeat(origin)


def updated(fit: Fit, formula: Formula | None, revision: Revision) -> Fit:
    """On other data the terms count as fixed in advance. On the same table, a search stays in the record."""
    text = None if formula is None else formula_text(formula)
    if not revision:
        return fit.update(text or ". ~ .")
    plain = _least_squares(fit, text, revision)
    if revision.data is not None:
        _check_labels_follow(fit)
    renumbered = revision.data is not None or "subset" in revision.options  # rows that are dropped leave gaps
    if renumbered and isinstance(fit.estimator, Ar1) and not fit.estimator.order.label:
        plain = numbered_in_time(plain, fit.estimator.groups)[0]
    search = None if revision.data is not None else fit.search
    if search is not None:
        search = _Carried(search, updated(search.origin, None, revision))
    if text is not None:
        return replace(fit, search=search).followed_by(plain, text)
    return replace(plain.like(fit), search=search, updates=fit.updates if search else ())


def with_formula(spec: Spec, formula: Formula | None) -> Spec:
    return replace(spec, terms=spec.terms if formula is None else spec.terms.update(formula), updated=True)


def _least_squares(fit: Fit, formula: str | None, revision: Revision) -> Fit:
    spec = with_formula(fit.blueprint.spec, formula)
    if query := as_query(revision.data):
        return by_size(
            query, [spec], revision.options, lambda table: _least_squares(fit, formula, replace(revision, data=table))
        )
    by_position = revision.drop is not None or not all(suits_chunks(revision.options.get(name)) for name in BY_ROW)
    if by_position and revision.data is None:
        fit = gathered(fit)
    partitions = None if revision.data is None else as_partitions(revision.data)
    in_chunks = partitions is not None or (revision.data is None and isinstance(fit.rows, Chunks))
    if in_chunks:
        check_options_for_chunks(revision.options)
        if revision.drop is not None:
            raise DataError("drop needs every row in memory, and these come in chunks. Use subset=.")
    spec, source = revision.applied(spec, fit.rows, partitions)
    if partitions:
        return fit_partitions(spec, partitions)
    return fit.rows.fit(spec, first=True) if in_chunks else fit_sample(learn(spec, source))


def _check_labels_follow(fit: Fit) -> None:
    """Clusters, groups and times that were given as arrays."""
    for method in (fit.covariance.recipe, fit.estimator):
        ways = (*getattr(method, "ways", ()), *getattr(method, "groups", ()))
        given = {way.role: way.node for way in ways if way.node.is_array}
        if (order := getattr(method, "order", None)) and order.label and order.is_array:
            given["order"] = order
        if given:
            raise DataError(
                f"{next(iter(given))} was given as values for the old rows, which cannot follow other data. "
                "Name a column instead, or fit the new data afresh."
            )
