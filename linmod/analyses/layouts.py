"""The openings and columns that several analyses share."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from linmod.fit.f_tests import FTests
from linmod.formula.spec import Spec
from linmod.formula.terms import Terms
from linmod.output import Column, Document, Heading, Phrase, Verbatim, View, heading, kinds, r

SOURCE, DF = Phrase("", "Source"), Phrase("Df", "DF")
SUM_OF_SQ, F_VALUE = Phrase("Sum of Sq", "Sum of\nSquares"), Phrase("F value", "F Value")
ESTIMATES = {
    "n": Phrase("n", "N"),
    "estimate": Phrase("estimate", "Estimate"),
    "bias": Phrase("bias", "Bias"),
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


def models(title: str, formulas: Sequence[Terms], view: View) -> Document:
    """The heading of a table that compares some models by their numbers."""
    document: Document = [Heading(title), ""]
    for number, terms in enumerate(formulas, 1):
        shown = {"number": str(number).rjust(len(str(len(formulas)))), "formula": r.wrapped(terms.text)}
        document.append(Verbatim(view("Model {number}: {formula}", **shown)))
    return document


def f_test(f: Any, p: Any, header: str | Phrase = F_VALUE) -> list[Column]:
    return [Column(header, f, kinds.F), Column(Phrase("Pr(>F)", "Pr > F"), p, kinds.P_OF_F)]


def estimates(frame: pd.DataFrame, view: View, **headers: str | Phrase) -> list[Column]:
    """A frame of estimates, under the headers of emmeans or of SAS unless others are given."""
    errors = frame["std_error"].to_numpy()
    scaled = kinds.beside_errors(errors, view, "." if view.is_sas else "NA")
    own = {"n": kinds.COUNT, "df": kinds.ANY_DF, "t": kinds.STATISTIC, "p": kinds.FIXED_P}
    own |= dict.fromkeys(["mean", "estimate"], kinds.beside_errors(errors, view, view(Phrase("nonEst", "Non-est"))))
    return [Column((ESTIMATES | headers)[name], frame[name], own.get(name, scaled)) for name in frame.columns]


def f_rows(tests: FTests, view: View, sums: str | Phrase, kind: kinds.Kind = kinds.SHARED_SUM_SQ) -> list[Column]:
    """F tests as emmeans gives them, or as SAS does, with their sums of squares if they have any."""
    columns = [Column(Phrase("df1", "DF"), tests.df, kinds.ANY_DF)]
    if view.is_sas and tests.by_sums:
        columns += [
            Column(sums, sas_sums(tests.df, tests.sum_sq), kind),
            Column(view("Mean Square"), tests.mean_sq, kind),
        ]
    else:
        columns.append(Column(Phrase("df2", "Den DF"), tests.df_error, kinds.ANY_DF))
    p = Column(Phrase("p.value", "Pr > F"), tests.p, kinds.FIXED_P)
    return [*columns, Column(Phrase("F.ratio", "F Value"), tests.f, kinds.STATISTIC), p]


def sas_sums(df: Any, sum_sq: Any) -> np.ndarray:
    """For SAS, a test of nothing has a sum of squares of zero."""
    return np.where(np.equal(df, 0), 0.0, sum_sq)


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
