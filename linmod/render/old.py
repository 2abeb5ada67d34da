"""The layouts of `print` and `summary`."""

import math
from typing import TYPE_CHECKING, Any

from linmod.output import Document, Heading, Verbatim, View, r

if TYPE_CHECKING:
    from linmod.fit.core import Fit
    from linmod.formula.spec import Spec


def call(spec: Spec, view: View, function: str = "lm", settings: dict[str, Any] | None = None) -> Document:
    given = {"subset": spec.subset, "weights": spec.weights, "offset": spec.offset}
    shown = {name: node.label for name, node in given.items() if node} | (settings or {})
    options = "".join(f", {name} = {value}" for name, value in shown.items())
    return ["", Heading(view("Call:")), Verbatim(r.wrapped(f"{function}(formula = {spec.terms.written}{options})")), ""]


def robust_note(fit: Fit, view: View) -> Document:
    covariance = fit.covariance
    if covariance.is_classical:
        return []
    lines = [view("Standard errors, tests and intervals use a robust covariance: {name}.", name=covariance.name)]
    if covariance.df != fit.df_residual:
        lines.append(view("They are on {df} degrees of freedom, one less than the clusters.", df=covariance.df))
    if any(map(math.isnan, fit.std_errors[fit.solution.kept])):
        lines.append(view("It gives no error where the residuals show no variance, as with a dummy for each cluster."))
    return ["", *lines]
