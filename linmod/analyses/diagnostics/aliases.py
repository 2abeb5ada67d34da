"""Each aliased column as a combination of the others."""

import pandas as pd

from linmod.analyses.linear_tests.equations import combination
from linmod.fit import Fit
from linmod.fit.dependencies import dependencies
from linmod.output import Document, Heading, Report, Verbatim, View, r


def _equations(result: Aliases, view: View) -> Document:
    document: Document = [Heading(view("Model :")), Verbatim(r.wrapped(result.formula)), ""]
    if not len(result.rows):
        return [*document, view("No column is aliased.")]
    return [*document, Heading(view("Complete :")), *map(Verbatim, result.equations)]


class Aliases(Report):
    """A row for each aliased column, which writes it as a combination of the others."""

    formula: str
    rows: pd.DataFrame
    equations: list[str]

    _layout = _equations


def aliases(fit: Fit, view: View) -> Aliases:
    names, aliased = pd.Index(fit.blueprint.names), fit.solution.aliased
    relations = dependencies(fit.solution)[0][:, aliased].T + 0.0
    kept = list(names[~aliased])
    equations = [f"{name} = {combination(row, kept)}" for name, row in zip(names[aliased], relations)]
    if fit.absorbed:  # the relation holds up to some effect of their levels
        effects = " + ".join(f"α[{node.label}]" for node in fit.terms.absorbed)
        equations = [f"{line} + {effects}".replace(" = 0 + α[", " = α[") for line in equations]
    return Aliases(fit.terms.text, pd.DataFrame(relations, names[aliased], kept), equations, view=view)
