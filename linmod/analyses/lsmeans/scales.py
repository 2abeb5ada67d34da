"""From the scale that a formula gives its response, such as log(y + 1), back to that of y."""

import math
import numbers
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from linmod.errors import LinmodError
from linmod.formula.evaluate import MODULE
from linmod.formula.spec import Spec
from linmod.formula.syntax import Node, chain
from linmod.formula.user_functions import UserFunction
from linmod.frozen import Frozen

type MeansType = Literal["link", "response"]


class Step(NamedTuple):
    """One operation on the response."""

    kind: Literal["plus", "times", "power", "log", "asin", "logit"]
    constant: float = 1.0

    def undo(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
        """`values` has the means in its first row, then their limits. Also gives the derivative at the means."""
        kind, constant = self
        if kind == "plus":
            return values - constant, 1.0
        if kind == "times":
            return values / constant, 1 / constant
        if kind == "log":
            return np.exp(values), np.exp(values[0])
        if kind == "logit":
            return special.expit(values), special.expit(values[0]) * special.expit(-values[0])
        if kind == "asin":
            values = values.clip(-np.pi / 2, np.pi / 2)
            return np.sin(values), np.cos(values[0])
        if constant > 0 and constant % 2 == 1:
            return np.sign(values) * abs(values) ** (1 / constant), abs(values[0]) ** (1 / constant - 1) / constant
        # A limit that crosses zero stops there, which for a reciprocal is at infinity.
        estimates = values[0]
        sign = np.sign(estimates) if constant % 2 == 1 else 1.0
        sizes = sign * values
        sizes = np.maximum(sizes, 0.0) + 0.0
        return sign * sizes ** (1 / constant), sizes[0] ** (1 / constant - 1) / constant


LOG = Step("log")
FUNCTIONS = {
    "I": [],
    "log": [LOG],
    "log2": [Step("times", 1 / math.log(2)), LOG],
    "log10": [Step("times", 1 / math.log(10)), LOG],
    "log1p": [LOG, Step("plus", 1.0)],
    "sqrt": [Step("power", 0.5)],
    "asin": [Step("asin")],
    "arcsin": [Step("asin")],
    "qlogis": [Step("logit")],
}


class Scale(Frozen):
    name: str  # of what the steps lead back to
    steps: list[Step]  # the outermost first

    @property
    def has_ratios(self) -> bool:
        """After log(y + c) they would be ratios of y + c, and after −log(y) they would run against their tests."""
        return [step for step in self.steps if step.kind != "times" or step.constant < 0] == [LOG]

    def back(self, columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """The columns of some estimates, with standard errors by the delta method. Their tests are left as they are."""
        name, slope = next(iter(columns)), np.ones(len(columns["lwr"]))
        values = np.array([columns[name], columns["lwr"], columns["upr"]])
        with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
            for step in self.steps:
                values, derivative = step.undo(values)
                slope *= derivative
            errors = columns["std_error"] * abs(slope)
        lower, upper = np.sort(values[1:], axis=0)
        return columns | {name: values[0], "std_error": errors, "lwr": lower, "upr": upper}

    def of_ratios(self) -> Scale:
        """The unit of y cancels in a ratio."""
        return Scale(self.name, self.steps[: self.steps.index(LOG) + 1])


def scale_of(spec: Spec) -> Scale | None:
    """None for a response that is not transformed. What is left once all is undone may be a ratio such as y/x."""
    node, steps = spec.terms.response, []
    assert node is not None
    constants = {name: float(value) for name, value in spec.env.items() if isinstance(value, numbers.Real)}
    constants = {name: value for name, value in constants.items() if name not in spec.columns}
    while found := _outermost(node, spec, constants):
        node = found[0]
        steps += found[1]
    if node.kind != "name" and len(set(node.names()).difference(constants)) == 1:
        raise LinmodError(
            f"type='response' cannot undo {node.label}. It knows log, log2, log10, log1p, sqrt, asin, qlogis (the "
            "logit), powers and arithmetic with numbers. Leave type out, for means on the fitted scale."
        )
    return Scale(node.value if node.kind == "name" else node.label, steps) if steps else None


def _outermost(node: Node, spec: Spec, constants: dict[str, float]) -> tuple[Node, list[Step]] | None:
    """What the last operation applies to, and its steps, if it can be undone."""
    if node.kind == "group":
        return node.args[0], []
    if node.kind == "unary" and node.value == "-":
        return node.args[0], [Step("times", -1.0)]
    if node.kind == "chain":
        return _arithmetic(node.value[-1], chain(node.value[:-1], node.args[:-1]), node.args[-1], constants)
    if node.kind != "call" or isinstance(spec.env.get(node.value), UserFunction):
        return None
    name = MODULE.sub("", node.value)
    if name in FUNCTIONS and len(node.args) == 1:
        return node.args[0], FUNCTIONS[name]
    if name == "log" and len(node.args) == 2 and (base := _number(node.args[1], constants)):
        return node.args[0], [Step("times", 1 / math.log(base)), LOG]
    return None


def _arithmetic(operator: str, left: Node, right: Node, constants: dict[str, float]) -> tuple[Node, list[Step]] | None:
    if (c := _number(right, constants)) is not None:
        after = {"+": Step("plus", c), "-": Step("plus", -c)}
        after |= {"*": Step("times", c), "/": Step("times", 1 / c), "^": Step("power", c)} if c else {}
        return (left, [after[operator]]) if operator in after else None
    if (c := _number(left, constants)) is not None:
        before = {"+": [Step("plus", c)], "-": [Step("plus", c), Step("times", -1.0)]}
        before |= {"*": [Step("times", c)], "/": [Step("times", c), Step("power", -1.0)]} if c else {}
        return (right, before[operator]) if operator in before else None
    return None


def _number(node: Node, constants: dict[str, float]) -> float | None:
    """A number as written, such as 2, -0.5 or (1/3), or one of `env`."""
    inner = [_number(arg, constants) for arg in node.args]
    match node.kind, node.value, inner:
        case "number", value, _:
            return value
        case "name", name, _:
            return constants.get(name)
        case "group", _, [float(value)]:
            return value
        case "unary", "-", [float(value)]:
            return -value
        case "chain", ("/",), [float(top), float(bottom)] if bottom:
            return top / bottom
    return None
