"""The blueprint: everything learned from the data that turns any rows into the same design columns."""

import itertools
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from linmod.errors import DataError, listing
from linmod.formula.cells import Cells
from linmod.formula.contrasts import Coding, code, requested
from linmod.formula.evaluate import Evaluator
from linmod.formula.frame import Shape, complete_rows, total_offset
from linmod.formula.learned import Learned, Levels
from linmod.formula.limits import MAX_COLUMNS, MAX_TERM_COLUMNS, check_width, term_widths
from linmod.formula.origins import term_origins
from linmod.formula.spec import Spec
from linmod.formula.terms import Term, Terms
from linmod.formula.values import Matrix, Value, categories, numbers
from linmod.frames.columns import ColumnType
from linmod.frames.factor import Factor
from linmod.frames.source import Source
from linmod.frames.text import warn_of_twins
from linmod.frozen import Frozen
from linmod.solve.design import Coded, Design, Origin, Plain

INTERCEPT = "(Intercept)"


class Layout(NamedTuple):
    """Where a term's columns lie. Its first variable varies fastest."""

    term: Term
    indicators: frozenset[str]  # the factors that have a column for every level, not contrasts
    columns: range


class NewRows(NamedTuple):
    source: Source
    design: Design
    offset: np.ndarray | None
    complete: np.ndarray


class Blueprint(Frozen):
    spec: Spec
    learned: Learned
    types: dict[str, ColumnType]
    shapes: dict[str, Shape]
    codings: dict[str, Coding]  # of each factor, by label
    layouts: list[Layout]
    width: int

    @property
    def terms(self) -> Terms:
        return self.spec.terms

    @cached_property
    def names(self) -> list[str]:
        names = [INTERCEPT] * self.terms.intercept
        for layout in self.layouts:
            pieces = [[label + suffix for suffix in self.suffixes(layout, label)] for label in layout.term]
            names += pieces[0] if len(pieces) == 1 else [":".join(p[::-1]) for p in itertools.product(*pieces[::-1])]
        return names

    @cached_property
    def assign(self) -> np.ndarray:
        """For each column, the position of its term; -1 for the intercept."""
        widths = [self.terms.intercept, *(len(layout.columns) for layout in self.layouts)]
        return np.repeat(np.arange(-1, len(self.layouts)), widths)

    def suffixes(self, layout: Layout, label: str) -> list[str]:
        shape = self.shapes[label]
        if isinstance(shape, list):
            return shape
        return self.codings[label].levels if label in layout.indicators else self.codings[label].suffixes

    def sizes(self, layout: Layout) -> list[int]:
        """The number of columns that each of a term's variables has in it."""
        return [len(self.suffixes(layout, label)) for label in layout.term]

    def laid_out(self, terms: Terms, indicators: list[frozenset[str]]) -> Blueprint:
        """The same terms with or without an intercept, and with a column for every level of these factors in each."""
        layouts, width = lay_out(terms, self.shapes, self.codings, indicators)
        return replace(self, spec=replace(self.spec, terms=terms), layouts=layouts, width=width)

    def with_all_levels(self) -> Blueprint:
        indicators = [frozenset(self.codings).intersection(term) for term in self.terms.terms]
        check_width(self.terms, self.shapes, MAX_TERM_COLUMNS, indicators)
        return self.laid_out(self.terms, indicators)

    def origins(self) -> list[Origin]:
        found = [Origin()] * self.terms.intercept
        for layout in self.layouts:
            if not self.terms.intercept and layout.indicators == frozenset(layout.term):
                found += [Origin()] * len(layout.columns)  # together they are the constant
                continue
            nodes = [self.terms.variables[label] for label in layout.term]
            suffixes = [self.suffixes(layout, label) for label in layout.term]
            found += term_origins(nodes, suffixes, self.codings, self.types)
        return found

    def evaluator(self, source: Source, *, same_types: bool = False) -> Evaluator:
        """For expressions on any rows, with what the fit has learned."""
        return Evaluator(source, self.learned, self.spec.env, self.types if same_types else None)

    def _new_source(self, data: Any) -> Source:
        """A Series is one row if its index names the variables, as after `iloc`, and else one column."""
        if not hasattr(data, "to_frame") or hasattr(data, "columns"):
            return Source(data)
        if not isinstance(data, pd.Series):
            return Source(data.to_frame())
        names = [name for node in self.terms.variables.values() for name in node.names()]
        is_row = not names or any(name in data.index for name in names)
        return Source(data if is_row else data.to_frame("(unnamed)" if data.name is None else data.name))

    def new_rows(self, data: Any) -> NewRows:
        """The design of other rows, with everything replayed from the fit."""
        source = data if isinstance(data, Source) else self._new_source(data)
        evaluator = self.evaluator(source, same_types=True)
        evaluator.known = self.spec.columns
        nodes = *map(self.terms.variables.__getitem__, self.terms.predictors), *self.spec.offsets, *self.terms.absorbed
        source.expect(name for node in nodes for name in node.names())
        source.preload(self.terms.predictors)
        values = {label: evaluator.variable(self.terms.variables[label]) for label in self.terms.predictors}
        if self.spec.offset and self.spec.offset.value == "(offset)" and "(offset)" not in source:
            raise DataError("The offset was an array, so new rows have none. Fit with offset= an expression instead.")
        offset = total_offset(self.spec, evaluator)
        checked = values if offset is None else values | {"The offset": offset}
        complete = complete_rows(checked, np.ones(source.n, dtype=bool), source)
        return NewRows(source, self.design(self.conform(values, complete), source.n), offset, complete)

    def conform(self, values: Mapping[str, Value], rows: np.ndarray | None = None) -> dict[str, Value]:
        """The variables with the levels of the fit. Another level is an error in `rows`, and missing elsewhere."""
        conformed = {label: values[label] for label in self.terms.predictors}
        for label, value in conformed.items():
            if label in self.codings:
                given, levels = categories(value), self.codings[label].levels
                conformed[label] = factor = given.recode(levels)
                if rows is not None and (strange := (factor.codes < 0) & rows).any():
                    raise DataError(
                        f"{label} has levels that the model was not fitted on: {listing(given.present(strange))}. "
                        f"Known levels: {listing(levels, 20)}. Drop those rows, or fit again with them included."
                    )
            elif isinstance(value, Factor):
                if (value.codes >= 0).any():
                    raise DataError(f"{label} was numeric in the fit, but its type has changed. Convert it to numbers.")
                conformed[label] = numbers(value)
            elif self.shapes[label] != (value.suffixes if isinstance(value, Matrix) else [""]):
                raise DataError(f"{label} gives other columns here than in the fit. Its options must be constants.")
        return conformed

    def design(self, values: Mapping[str, Value], n: int) -> Design:
        """From conformed variables. Terms share the cells of the widest term that has their factors."""
        plain = [Plain(0, ())] if self.terms.intercept else []
        families: dict[tuple[tuple[str, int], ...], list[tuple[Layout, np.ndarray]]] = defaultdict(list)
        for layout in self.layouts:
            if len(layout.term) == 1 and isinstance(value := values[layout.term[0]], np.ndarray):
                plain.append(Plain(layout.columns.start, (value,)))
                continue
            # Each variable moves the column number by its own stride; the first varies fastest.
            factor_columns, steps, stride = np.array([layout.columns.start]), {}, 1
            for label, size in zip(layout.term, self.sizes(layout)):
                if label in self.codings:
                    starts = stride * np.arange(size)
                    factor_columns = np.add.outer(starts, factor_columns).ravel()
                else:
                    steps[label] = range(0, stride * size, stride)
                stride *= size
            for moves in itertools.product(*steps.values()):
                key = tuple((label, move // step.step) for (label, step), move in zip(steps.items(), moves))
                if len(steps) == len(layout.term):
                    plain.append(Plain(layout.columns.start + sum(moves), _vectors(values, key)))
                else:
                    families[key].append((layout, factor_columns + sum(moves)))
        shared: dict[frozenset[str], Cells] = {}
        coded = [piece for key, family in families.items() for piece in self._coded(values, key, family, shared)]
        return Design(n, self.width, plain, coded)

    def _coded(
        self,
        values: Mapping[str, Value],
        key: tuple[tuple[str, int], ...],
        family: list[tuple[Layout, np.ndarray]],
        shared: dict[frozenset[str], Cells],
    ) -> list[Coded]:
        hosts: dict[frozenset[str], list[tuple[Layout, np.ndarray]]] = {}
        holding: dict[str, list[frozenset[str]]] = defaultdict(list)
        for layout, columns in reversed(family):
            own = frozenset(layout.term).intersection(self.codings)
            host = next(filter(own.issubset, holding[min(own)]), own)
            if host not in hosts:
                for label in host:
                    holding[label].append(host)
            hosts.setdefault(host, []).insert(0, (layout, columns))
        pieces = []
        for host, members in hosts.items():
            if host not in shared:
                factors = {label: categories(values[label]) for label in sorted(host)}
                shared[host] = Cells.of(factors, len(shared))
            table = shared[host].table(self.codings, [(layout.term, layout.indicators) for layout, _ in members])
            columns = np.concatenate([own for _, own in members])
            pieces.append(Coded(columns, _vectors(values, key), shared[host].of_rows, table))
        return pieces


def _vectors(values: Mapping[str, Value], key: tuple[tuple[str, int], ...]) -> tuple[np.ndarray, ...]:
    picked = [(values[label], pick) for label, pick in key]
    return tuple(value.columns[pick] if isinstance(value, Matrix) else np.asarray(value) for value, pick in picked)


def plan(
    spec: Spec,
    learned: Learned,
    types: dict[str, ColumnType],
    shapes: dict[str, Shape],
    *,
    max_columns: int = MAX_COLUMNS,
    first: bool = True,
) -> Blueprint:
    """Lay the columns out. `first` is false for a model derived from another, whose input was already questioned."""
    factors = {label: shape for label in spec.terms.predictors if isinstance(shape := shapes[label], Levels)}
    if first:
        check_factors(spec, shapes)
    for label, levels in factors.items():
        if levels.count < 2:
            raise DataError(
                f"The factor {label} has only one level, {listing(levels.present)}, in the rows of the fit, "
                "and a factor needs two or more. Remove it from the formula."
            )
    indicators = _indicators(spec.terms, set(factors))
    check_width(spec.terms, shapes, max_columns, indicators)
    requests = requested(spec.contrasts, list(factors), strict=False)
    codings = {}
    for label, levels in factors.items():
        names = levels.all if levels.kind == "logical" else levels.present
        default = "poly" if levels.kind == "ordered" else "treatment"
        own = default if levels.contrasts is None else levels.contrasts
        codings[label] = code(label, names, requests.get(label, own))
    return Blueprint(spec, learned, types, shapes, codings, *lay_out(spec.terms, shapes, codings, indicators))


def lay_out(
    terms: Terms, shapes: dict[str, Shape], codings: dict[str, Coding], indicators: list[frozenset[str]]
) -> tuple[list[Layout], int]:
    """Where each term's columns lie, and how many there are in all."""
    sizes = {label: len(shape) for label, shape in shapes.items() if isinstance(shape, list)}
    sizes |= {label: len(coding.suffixes) for label, coding in codings.items()}
    levels = {label: len(coding.levels) for label, coding in codings.items()}
    edges = list(itertools.accumulate(term_widths(terms, sizes, levels, indicators), initial=int(terms.intercept)))
    runs = itertools.starmap(range, itertools.pairwise(edges))
    return list(map(Layout, terms.terms, indicators, runs, strict=True)), edges[-1]


def check_factors(spec: Spec, shapes: dict[str, Shape]) -> None:
    """Look for slips in the user's factors and contrasts."""
    factors = {label: shape for label in spec.terms.predictors if isinstance(shape := shapes[label], Levels)}
    requested(spec.contrasts, list(factors), strict=not spec.updated)
    for label, levels in factors.items():
        node = spec.terms.variables[label]
        meant_as_text = node.kind == "call" and node.value in ("paste", "as.character")
        if levels.kind == "text" and not meant_as_text and (fault := levels.text.refusal()):
            raise DataError(f"Column {label!r} {fault}. If these are categories, write factor({label}).")
        if levels.order != "value" and len(levels.names) <= MAX_TERM_COLUMNS:
            warn_of_twins(label, levels.text)


def _indicators(terms: Terms, factors: set[str]) -> list[frozenset[str]]:
    """R's rule: a factor gets contrasts if the rest of its term is empty, or lies within an earlier term."""
    if not factors:
        return [frozenset()] * len(terms.terms)
    found, earlier = [], set()
    holding: dict[str, list[frozenset[str]]] = defaultdict(list)
    no_constant_yet = not terms.has_constant
    for term in terms.terms:
        members, full = frozenset(term), set()
        for label in filter(factors.__contains__, term):
            rest = members - {label}
            covered = not rest or rest in earlier or any(rest <= other for other in holding[min(rest)])
            if no_constant_yet or not covered:
                full.add(label)
            no_constant_yet = False
        found.append(frozenset(full))
        earlier.add(members)
        for label in term:
            holding[label].append(members)
    return found
