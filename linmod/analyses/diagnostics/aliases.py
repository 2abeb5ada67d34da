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
    return [*document, Heading(view("Complete :")), *map(Verbatim, _written(result, view))]


def _written(result: Aliases, view: View) -> list[str]:
    kept, relations = list(result.rows.columns), zip(result.rows.index, result.rows.to_numpy())
    lines = [f"{view.name(name)} = {combination(row, kept, view)}" for name, row in relations]
    if not result._absorbed:
        return lines
    effects = " + ".join(f"α[{label}]" for label in result._absorbed)
    return [f"{line} + {effects}".replace(" = 0 + α[", " = α[") for line in lines]


class Aliases(Report):
    """A row for each aliased column, which writes it as a combination of the others."""

    formula: str
    rows: pd.DataFrame
    _absorbed: list[str]  # each relation holds up to some effect of their levels

    _layout = _equations

    @property
    def equations(self) -> list[str]:
        return _written(self, View())


def aliases(fit: Fit, view: View) -> Aliases:
    names, aliased = pd.Index(fit.blueprint.names), fit.solution.aliased
    relations = dependencies(fit.solution)[0][:, aliased].T + 0.0
    rows = pd.DataFrame(relations, names[aliased], list(names[~aliased]))
    return Aliases(fit.terms.text, rows, [node.label for node in fit.terms.absorbed], view=view)
