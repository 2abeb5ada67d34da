"""The openings and columns that several analyses share."""

import math
from typing import Any

import pandas as pd

from linmod.formula.spec import Spec
from linmod.output import Column, Document, Heading, Phrase, Verbatim, View, heading, kinds, r, sas

SOURCE, DF = Phrase("", "Source"), Phrase("Df", "DF")
SUM_OF_SQ, F_VALUE = Phrase("Sum of Sq", "Sum of\nSquares"), Phrase("F value", "F Value")
ESTIMATES = {
    "mean": Phrase("emmean", "LSMEAN"),
    "estimate": Phrase("estimate", "Estimate"),
    "std_error": Phrase("SE", "Standard\nError"),
    "df": Phrase("df", "DF"),
    "t": Phrase("t.ratio", "t Value"),
    "p": Phrase("p.value", "Pr > |t|"),
    "lwr": Phrase("lower.CL", "Lower\nLimit"),
    "upr": Phrase("upper.CL", "Upper\nLimit"),
}


def call(spec: Spec, view: View, function: str = "lm", settings: dict[str, Any] | None = None) -> Document:
    given = {"subset": spec.subset, "weights": spec.weights, "offset": spec.offset}
    shown = {name: node.label for name, node in given.items() if node} | (settings or {})
    options = "".join(f", {name} = {value}" for name, value in shown.items())
    return ["", Heading(view("Call:")), Verbatim(r.wrapped(f"{function}(formula = {spec.terms.written}{options})")), ""]


def procedure(title: str, spec: Spec, view: View) -> Document:
    lines = [title, view("Dependent Variable: {name}", name=spec.terms.response_name)]
    if spec.weights:
        lines.append(view("Weight: {name}", name=spec.weights.label))
    return [block for line in lines for block in heading(view, line)]


def f_test(f: Any, p: Any, header: str | Phrase = F_VALUE) -> list[Column]:
    return [Column(header, f, kinds.F), Column(Phrase("Pr(>F)", "Pr > F"), p, kinds.P_OF_F)]


def estimates(frame: pd.DataFrame, view: View, **headers: str | Phrase) -> list[Column]:
    """A frame of estimates, under the headers of emmeans or of SAS unless others are given."""
    errors = frame["std_error"].to_numpy()
    scaled = kinds.beside_errors(errors, view, "." if view.is_sas else "NA")
    own = {"df": kinds.COUNT, "t": kinds.STATISTIC, "p": kinds.Kind(_p_as_in_sas, sas.p_values)}
    own |= dict.fromkeys(["mean", "estimate"], kinds.beside_errors(errors, view, view("nonEst")))
    return [Column((ESTIMATES | headers)[name], frame[name], own.get(name, scaled)) for name in frame.columns]


def _p_as_in_sas(values: list[float], digits: int) -> list[str]:
    return ["NA" if cell == "." else cell for cell in sas.p_values(values)]


def overall_anova(
    df: tuple[float, float], sum_sq: tuple[float, float], f: float, view: View, *, intercept: bool, glm: bool = False
) -> list[Column]:
    """SAS's model, error and total, up to F."""
    sums = kinds.SHARED_SUM_SQ if glm else kinds.PLAIN
    means = [total / count if count else math.nan for total, count in zip(sum_sq, df)]
    total = view("Corrected Total") if intercept else view("Uncorrected Total")
    return [
        Column(SOURCE, [view("Model"), view("Error"), total]),
        Column(DF, [f"{round(count, 2):.12g}" for count in (*df, sum(df))], kinds.TEXT),
        Column(SUM_OF_SQ, [*sum_sq, sum(sum_sq)], sums),
        Column(view("Mean Square") if glm else view("Mean\nSquare"), [*means, None], sums),
        Column(F_VALUE, [f, None, None], kinds.F),
    ]
