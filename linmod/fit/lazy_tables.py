"""Choose how a lazy table is fitted: in memory if the columns used are small, and else in batches."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from linmod.errors import LinmodError, gathered_warnings
from linmod.fit.chunks import Chunks
from linmod.fit.core import Fit, InMemory, OnRows
from linmod.formula.borrowed import Formula, formula_text
from linmod.formula.spec import BY_ROW, Spec, specify, with_options
from linmod.frames.batches import Batches
from linmod.frames.gathering import LazyTable, TooLarge, or_gathered
from linmod.frames.partitions import suits_chunks
from linmod.frames.queries import Query
from linmod.frames.source import Source

SAME_RSS = 1e-6  # loose, since another model, or one on other rows, misses by a large share of its RSS


def by_size[T](
    query: Query, formulas: Sequence[Formula | Spec], options: Mapping[str, Any], fit: Callable[[Any], T]
) -> T:
    """`fit` gets data that `as_partitions` takes if it is to be read in batches, and else data that `Source` takes."""
    table = LazyTable(query)
    by_row: Any = {name: options[name] for name in BY_ROW if name in options}
    if not all(map(suits_chunks, by_row.values())):
        return fit(table)
    specs = [_expected(formula, Source(table), by_row) for formula in formulas]
    if any(spec.terms.absorbed for spec in specs) or table.gather_if_small():
        return fit(table)
    batches = Batches(query, sum(len(spec.names) for spec in specs) or 1)
    return or_gathered(lambda: fit(batches), lambda: fit(table))


def _expected(formula: Formula | Spec, source: Source, options: Any) -> Spec:
    """To read a formula against a lazy table tells it which columns to gather."""
    if isinstance(formula, Spec):
        return with_options(formula, source, options)[0]
    return specify(formula_text(formula), source, **options)[0]


def gathered[M: OnRows](model: M) -> M:
    """A model of a lazy table with its rows in memory, if they are within the limit. Any other as it is."""
    rows = model.rows
    if not isinstance(rows, Chunks) or not isinstance(rows.partitions, Batches):
        return model
    try:
        return replace(model, rows=InMemory(rows.sample("This call")))
    except TooLarge:
        return model


def in_step(one: Fit, other: Fit) -> bool:
    """Whether their rows go by position. Two readings of a query that fixes no order each have one of their own."""
    if not (one.rows.in_memory and other.rows.in_memory):
        return False
    left, right = one.rows.head(), other.rows.head()
    return left.index is right.index or (left.ordered and right.ordered)


def on_rows_of(small: Fit, large: Fit) -> Fit:
    """The smaller of two models in memory, fitted again if its rows are not in step with those of the larger."""
    if not (small.rows.in_memory and large.rows.in_memory) or in_step(small, large):
        return small
    with gathered_warnings():
        again = large.rows.fit(small.blueprint.spec, first=False)
    if not math.isclose(again.rss, small.rss, rel_tol=SAME_RSS, abs_tol=SAME_RSS**3 * small.model_ss):
        raise LinmodError("The models cannot be compared: they were fitted to different rows. Use one table.")
    return again
