"""What the user asked for: a formula read against a table, with its options."""

import copy
import itertools
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import field, replace
from typing import Annotated, Any, Literal, TypedDict, Unpack

import numpy as np
import pandas as pd
from pandas.api.typing import Expression

from linmod.errors import DataError, FormulaError, LinmodError, check_choice
from linmod.formula.contrasts import SchemeName
from linmod.formula.syntax import Node, parse_expression, parse_formula
from linmod.formula.terms import Terms, read_terms
from linmod.formula.user_functions import column_names, held_env
from linmod.frames.deferred import Computed, as_name
from linmod.frames.misread import backtick_hint, mentions, unquoted
from linmod.frames.source import Source
from linmod.frames.tables import is_sequence
from linmod.frozen import Frozen

type NaAction = Literal["omit", "fail"]
type Contrasts = SchemeName | Mapping[str, Any] | Sequence[Sequence[float]] | np.ndarray | pd.DataFrame | None


class UpdateOptions(TypedDict, total=False):
    """The keywords that `update` can change."""

    weights: Any
    subset: Any
    offset: Any
    contrasts: Contrasts
    env: Mapping[str, Any] | None


class FitOptions(UpdateOptions, total=False):
    """The keywords of every call that fits a formula."""

    na_action: Annotated[NaAction, "omit"]
    keep_order: Annotated[bool, False]


BY_ROW = ("weights", "subset", "offset")


class Spec(Frozen):
    """What the user asked for. An array argument is a name that stands for a column added to the source."""

    terms: Terms
    weights: Node | None = None
    subset: Node | None = None
    offset: Node | None = None
    contrasts: Any = None
    na_action: str = "omit"
    env: Mapping[str, Any] = field(default_factory=dict)
    columns: tuple[str, ...] = ()  # of the table, used or not
    updated: bool = False  # so `contrasts` may name a factor that has left
    per_row: frozenset[str] = frozenset()  # the names of `env` that count as data, being as long as the table

    def __getstate__(self) -> dict[str, Any]:
        """Only what the formula uses of `env`, which may be all of `globals()`."""
        text = " ".join(node.label for node in self.expressions)
        return super().__getstate__() | {
            "env": {name: value for name, value in self.env.items() if mentions(text, str(name))}
        }

    @property
    def offsets(self) -> list[Node]:
        return [self.terms.variables[label] for label in self.terms.offsets] + ([self.offset] if self.offset else [])

    @property
    def expressions(self) -> list[Node]:
        given = (self.terms.response, *self.terms.variables.values(), self.weights, self.subset, self.offset)
        return [node for node in (*given, *self.terms.absorbed) if node is not None]

    @property
    def predicting(self) -> list[Node]:
        """The expressions that are evaluated on new rows."""
        given = (self.terms.response, *map(self.terms.variables.__getitem__, self.terms.predictors), *self.offsets)
        return [node for node in (*given, *self.terms.absorbed) if node is not None]

    @property
    def names(self) -> set[str]:
        """Of the columns and constants that it reads."""
        return {name for node in self.expressions for name in node.names()}


def specify(
    formula: str, source: Source, *, reserved: Collection[str] = (), **options: Unpack[FitOptions]
) -> tuple[Spec, Source]:
    """`reserved` columns have another role, so `.` leaves them out."""
    na_action, env = options.get("na_action", "omit"), options.get("env")
    check_choice("keep_order", keep_order := options.get("keep_order", False), (False, True))
    check_choice("na_action", na_action, NaAction)
    check_env(env)
    source.check_not_shifted()
    if env and (left := parse_formula(formula)[0]) and "." in formula:  # `.` also leaves out a frame of responses
        reserved = [*reserved, *(str(column) for name in left.names() for column in column_names(env.get(name)))]
    terms = _terms(formula, source, reserved, bool(keep_order))
    spec = Spec(terms, na_action=na_action, columns=source.names)
    source.expect(itertools.chain(_columns_used(spec, source, options), reserved))
    return with_options(spec, source, options)


def with_options(spec: Spec, source: Source, options: UpdateOptions) -> tuple[Spec, Source]:
    """An option that is not given stays as it is, and one that is None goes. `env` adds to what there is."""
    source.expect(_columns_used(spec, source, options))
    changes: dict[str, Any] = {}
    for name, given in options.items():
        if name in BY_ROW:
            changes[name], source = argument(name, given, source)
        elif name == "contrasts":
            changes[name] = copy.deepcopy(given)
    spec = replace(spec, **changes) if changes else spec
    if env := options.get("env"):
        held = held_env(env, spec.names.difference(source.names))
        long = {
            name for name, value in env.items() if is_sequence(value) and not callable(value) and len(value) == source.n
        }
        spec = replace(spec, env={**spec.env, **held}, per_row=spec.per_row.difference(env) | long)
    return spec, source


def _columns_used(spec: Spec, source: Source, options: Mapping[str, Any]) -> Iterator[str]:
    """The response comes first, so that its models sort the rows of a query alike."""
    given = {name: as_name(options[name]) for name in BY_ROW if name in options}
    without: dict[str, Any] = dict.fromkeys(given)
    for node in replace(spec, **without).expressions:
        yield from node.names()
    for value in given.values():
        if isinstance(value, str):
            yield from [value] if value in source else parse_expression(value).names()
        elif isinstance(value, Expression):
            yield from source.named_in(value)


def check_env(env: Any) -> None:
    if env is not None and not isinstance(env, Mapping):
        raise LinmodError(f"env must be a dict of functions and constants by name; got {type(env).__name__}.")


def _terms(formula: str, source: Source, reserved: Collection[str], keep_order: bool) -> Terms:
    try:
        terms = read_terms(formula, lambda: _dot_columns(source, reserved), keep_order=keep_order)
    except FormulaError as error:
        if hint := backtick_hint(formula, source.names):
            raise FormulaError(f"{error}\n{hint.lstrip()}") from None
        raise
    for name in unquoted(formula, [name for name in source.names if "-" in name]) if "-" in formula else ():
        # Where pre and test are columns too, pre-test would quietly fit pre alone.
        first, *taken_out = (part.strip() for part in name.split("-"))
        gone = {*terms.variables, *([] if terms.intercept else ["1"])}.difference(terms.predictors)
        if first in terms.variables and gone.issuperset(taken_out):
            raise FormulaError(
                f"In a formula, {name} is {first} with a term taken out.{backtick_hint(formula, [name])} "
                "To take a term out, put spaces around the minus."
            )
    for name in ("Unnamed: 0", ""):  # as pandas and the other readers call a column that has no header
        if f"`{name}`" in terms.variables and f"`{name}`" not in formula:
            raise DataError(
                f"The dot includes {name!r}, a row index saved in the file. Drop it, or use read_csv(..., index_col=0)."
            )
    return terms


def argument(name: str, given: Any, source: Source) -> tuple[Node | None, Source]:
    """An expression over the columns, or values for each row, as a node and a source that can evaluate it."""
    if given is None:
        return None, source
    given = source.resolve(name, as_name(given))
    if isinstance(given, str):
        return (Node("name", given, given) if given in source else parse_expression(given)), source
    label = given.label if isinstance(given, Computed) else name
    return Node("name", f"({name})", label), source.with_arguments({f"({name})": source.align(name, given)})


def _dot_columns(source: Source, reserved: Collection[str]) -> tuple[str, ...]:
    """A separator at the end of each line of a file leaves an empty, unnamed column, which is not a variable."""
    unnamed = [name for name in source.names if not name or name.startswith("Unnamed: ")]
    empty = {name for name in unnamed if source.series(name).isna().all()}
    return tuple(itertools.filterfalse(empty.union(reserved).__contains__, source.variables))
