"""Expand a formula into R's terms.

Variables are numbered by first appearance, and a term is a set of them, labelled in that order. Terms are expanded
from left to right, the first of duplicates is kept, and they are then sorted stably by size, unless their order is
to be kept. So `b + a:b` has the terms `b` and `b:a`.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

from linmod.errors import FormulaError, LinmodError
from linmod.formula.bar import absorbed_by, as_term, check_none_subtracted, has_bar, split_at_bar
from linmod.formula.borrowed import Formula, formula_text
from linmod.formula.syntax import MAX_TERMS, Node, chain, group, name_node, parse_formula, rebuilt, too_many_terms
from linmod.frozen import Frozen

type Term = tuple[str, ...]  # the labels of its variables
_Terms = dict[frozenset[str], None]  # an ordered set
OPERATORS = {"+", "-", "*", "/", ":", "^", "%in%"}
MAX_PRODUCTS = 5 * MAX_TERMS  # products of terms may mostly repeat, so the work has a limit of its own


class Terms(Frozen):
    """An expanded formula."""

    response: Node | None
    variables: dict[str, Node]  # all on the right, also those subtracted, whose missing values still drop rows
    terms: tuple[Term, ...]
    intercept: bool
    offsets: tuple[str, ...]
    text: str  # with `.` written out
    written: str
    powered: tuple[Node, ...] = ()  # each `x^2` that crosses a lone variable with itself
    echoed: bool = False  # the response was also written on the right
    keep_order: bool = False
    absorbed: tuple[Node, ...] = ()  # the factors after a bar, which take the place of the intercept

    @property
    def response_name(self) -> str:
        """Without backticks, as R heads its tables."""
        assert self.response is not None
        return self.response.value if self.response.kind == "name" else self.response.label

    @cached_property
    def labels(self) -> list[str]:
        return [":".join(term) for term in self.terms]

    @cached_property
    def predictors(self) -> list[str]:
        """The variables that some term uses."""
        used = set(itertools.chain.from_iterable(self.terms))
        return [label for label in self.variables if label in used]

    @property
    def has_constant(self) -> bool:
        return self.intercept or bool(self.absorbed)

    @property
    def bar(self) -> str:
        """The end of the text, which names the absorbed factors."""
        return " | " + " + ".join(node.label for node in self.absorbed) if self.absorbed else ""

    def spelled(self, term: Term) -> str:
        """A variable such as (a | b) keeps its brackets, or the text would read as another formula."""
        return ":".join(f"({label})" if self.variables[label].kind in ("chain", "unary") else label for label in term)

    def keep(self, terms: Iterable[Term]) -> Terms:
        """The formula with only some of its terms, in its own order."""
        wanted = set(terms)
        kept = tuple(term for term in self.terms if term in wanted)
        used = {*itertools.chain.from_iterable(kept), *self.offsets}
        right = " + ".join([*map(self.spelled, kept), *self.offsets]) or "1"
        text = _joined(self.response, right + ("" if self.has_constant else " - 1") + self.bar)
        variables = {label: node for label, node in self.variables.items() if label in used}
        return replace(self, variables=variables, terms=kept, text=text, written=text, powered=(), echoed=False)

    def with_response(self, response: Node) -> Terms:
        assert self.response is not None
        text, written = (response.label + own.removeprefix(self.response.label) for own in (self.text, self.written))
        return replace(self, response=response, text=text, written=written)

    def as_change(self, formula: str) -> str | None:
        """An update as a change to these terms, even if it spells them out. None if it keeps none of them."""
        if "." in _parse(formula)[1].names():
            return formula
        new = self.update(formula)
        before, after = set(map(frozenset, self.terms)), set(map(frozenset, new.terms))
        if before and before.isdisjoint(after):
            return None
        added = new.keep(term for term in new.terms if frozenset(term) not in before)
        removed = "".join(f" - ({':'.join(term)})" for term in self.terms if frozenset(term) not in after)
        assert new.response is not None
        gained = added.text.removeprefix(f"{new.response.label} ~ ").removesuffix(new.bar)
        return f"{new.response.label} ~ . + {gained}{removed}{new.bar or ' | 0' * bool(self.absorbed)}"

    def update(self, formula: Formula) -> Terms:
        """R's `update`: on each side of the new formula, `.` stands for that side of this one.

        After a bar it stands for the absorbed factors, which stay if the new formula has a `.` and no bar.
        """
        left, right = _parse(formula)
        right, after = split_at_bar(right)
        absorbed = absorbed_by(after, self.absorbed) if after else self.absorbed * ("." in right.names())
        check_none_subtracted(right, [node for node in absorbed if node.label not in self.labels])
        if left is not None and self.response is not None:
            left = _substitute(left, self.response)
        parts = [chain((":",) * (len(term) - 1), tuple(self.variables[v] for v in term)) for term in self.terms]
        parts += [self.variables[label] for label in self.offsets]
        constant = self.has_constant
        parts += [] if constant and parts else [Node("number", float(constant), str(int(constant)))]
        old = group(chain(("+",) * (len(parts) - 1), tuple(parts)))
        new = _expand(left or self.response, _substitute(right, old), [], "", self.keep_order, absorbed)
        # R writes the result out and reads it again, which can renumber the variables.
        order = {label: i for i, label in enumerate(dict.fromkeys(itertools.chain(*new.terms, new.offsets)))}
        kept = new.keep(new.terms)
        return replace(
            kept,
            variables={label: new.variables[label] for label in order},
            terms=tuple(tuple(sorted(term, key=order.__getitem__)) for term in new.terms),
            powered=new.powered,
            echoed=new.echoed,
        )


def read_terms(formula: Formula, columns: Callable[[], tuple[str, ...]] = tuple, *, keep_order: bool = False) -> Terms:
    """The terms of a formula, where `.` is every one of the columns that its left side does not name."""
    right = parse_formula(formula := formula_text(formula))[1]
    return _read(formula, columns() if "." in right.label and "." in right.names() else (), keep_order)


def refuse_absorbed(terms: Terms, purpose: str, error: type[LinmodError] = FormulaError) -> None:
    """For a call that needs a column for each level."""
    if terms.absorbed:
        before = terms.text.removesuffix(terms.bar)
        raise error(
            f"{purpose} needs a coefficient for each level, and absorbed factors have none. "
            f"Write them as terms: {' + '.join([before, *map(as_term, terms.absorbed)])}."
        )


@lru_cache(maxsize=16)  # loops over folds, groups and simulations repeat one formula
def _read(formula: str, columns: tuple[str, ...], keep_order: bool) -> Terms:
    left, right = parse_formula(formula)
    before, after = split_at_bar(right)
    absorbed = absorbed_by(after) if after else ()
    return _expand(left, before, columns, _joined(left, right.label), keep_order, absorbed)


def _parse(formula: Formula) -> tuple[Node | None, Node]:
    return parse_formula(formula_text(formula))


def _joined(left: Node | None, right: str) -> str:
    return f"~{right}" if left is None else f"{left.label} ~ {right}"


def _substitute(node: Node, value: Node, bare: bool = True) -> Node:
    """Put `value` in the place of `.`, in brackets where an operator other than + would split it."""
    if node.label == ".":
        return group(value) if value.kind == "chain" and not bare else value
    if not node.args or "." not in node.label:
        return node
    args = []
    for i, arg in enumerate(node.args):
        added = node.kind == "chain" and node.value[max(i - 1, 0)] == "+"
        args.append(_substitute(arg, value, added or node.kind in ("call", "group")))
    return rebuilt(node, tuple(args))


def _expand(
    left: Node | None, right: Node, columns: Sequence[str], written: str, keep_order: bool, absorbed: tuple[Node, ...]
) -> Terms:
    if left is not None and has_bar(left):
        raise left.error("A bar outside brackets absorbs factors, on the right. For a logical 'or', write I(a | b).")
    if "." in right.names():
        taken = {name for node in filter(None, (left, *absorbed)) for name in node.names()}
        others = tuple(name_node(name) for name in columns if name not in taken) or (Node("number", 1.0, "1"),)
        right = _substitute(right, chain(("+",) * (len(others) - 1), others))
    algebra = _Algebra()
    if left is not None:
        algebra.variables[left.label] = left
    found = algebra.expand(right, True)
    variables = algebra.variables
    order = {label: i for i, label in enumerate(variables)}
    alone = frozenset([left.label] if left else [])
    echoed = alone in found
    found.pop(alone, None)
    if left is not None and not any(left.label in term for term in found):
        del variables[left.label]
    offsets = tuple(label for label, node in variables.items() if node.kind == "call" and node.value == "offset")
    kept = [term for term in found if term.isdisjoint(offsets)]
    kept = kept if keep_order else sorted(kept, key=len)
    terms = tuple(tuple(sorted(term, key=order.__getitem__) if len(term) > 1 else term) for term in kept)
    text, intercept = _joined(left, right.label), algebra.intercept and not absorbed
    powered = tuple(algebra.powered)
    read = Terms(left, variables, terms, intercept, offsets, text, written, powered, echoed, keep_order, absorbed)
    return replace(read, text=text + read.bar) if absorbed else read


class _Algebra:
    """One walk over the right side. The intercept is a flag, set by the last 0 or 1 and inverted under a minus."""

    def __init__(self) -> None:
        self.variables: dict[str, Node] = {}
        self.intercept = True
        self.powered: list[Node] = []
        self.products = 0

    def expand(self, node: Node, adding: bool) -> _Terms:
        if node.kind == "number" and node.value in (0, 1):
            self.intercept = bool(node.value) == adding
            return {}
        if node.kind == "number":
            raise node.error("A number other than 0 or 1 is not a term. Arithmetic goes inside I(), as in I(2*x).")
        if node.kind == "text":
            raise node.error("Quoted text is not a term. A name with spaces or signs goes between backticks.")
        if node.kind == "group" or (node.kind == "unary" and node.value == "+"):
            return self.expand(node.args[0], adding)
        if node.kind == "unary" and node.value == "-":
            self.expand(node.args[0], not adding)
            return {}
        if node.kind == "chain" and node.value[0] in ("|", "||") and node.args[0].label in ("0", "1"):
            raise node.error("linmod fits no random effects. Give the group as a term, or absorb it: y ~ x | g.")
        if node.kind != "chain" or not OPERATORS.issuperset(node.value):
            self.variables.setdefault(node.label, node)
            return {frozenset([node.label]): None}
        terms = self.expand(node.args[0], adding)
        if node.value[0] == "^":
            return self.power(terms, node)
        for operator, operand in zip(node.value, node.args[1:]):
            terms = self.combine(operator, terms, self.expand(operand, adding != (operator == "-")))
            if len(terms) > MAX_TERMS:
                raise too_many_terms()
        return terms

    def combine(self, operator: str, left: _Terms, right: _Terms) -> _Terms:
        if operator == "+":
            left.update(right)
            return left
        if operator == "-":
            for term in right:
                left.pop(term, None)
            return left
        if operator == ":" or not left:
            return self.cross(left, right)
        if operator == "*":
            return left | right | self.cross(left, right)
        if operator == "/":
            return left | self.cross({frozenset().union(*left): None}, right)
        return self.cross(left, {frozenset().union(*right): None})

    def cross(self, left: _Terms, right: _Terms) -> _Terms:
        self.products += len(left) * len(right)
        terms: _Terms = {}
        for one in left:
            if self.products > MAX_PRODUCTS or len(terms) > MAX_TERMS:
                raise too_many_terms()
            terms.update(dict.fromkeys(map(one.union, right)))
        return terms

    def power(self, base: _Terms, node: Node) -> _Terms:
        exponent = node.args[1]
        if exponent.kind != "number" or not 2 <= exponent.value < math.inf or exponent.value % 1:
            raise node.error(
                f"In a formula, ^ crosses terms and takes a whole number from 2. For a power, write I({node.label})."
            )
        if len(base) == 1:
            self.powered.append(node)
        order = min(int(exponent.value), len(base) + 1)
        if all(len(term) == 1 for term in base):
            terms = _combinations([label for term in base for label in term], order)
            self.products += 3 * len(terms)  # each costs more than a product
            if self.products > MAX_PRODUCTS:
                raise too_many_terms()
            return terms
        terms = base
        for _ in range(order - 1):
            terms = self.cross(base, terms)
        return terms


def _combinations(labels: list[str], order: int) -> _Terms:
    """What repeated crossing gives, in the same order, but counted before it is built."""
    counts = itertools.accumulate(math.comb(len(labels), size) for size in range(1, order + 1))
    if any(count > MAX_TERMS for count in counts):
        raise too_many_terms()
    return {
        frozenset((first, *rest)): None
        for i, first in enumerate(labels)
        for size in range(order)
        for rest in itertools.combinations(labels[i + 1 :], size)
    }
