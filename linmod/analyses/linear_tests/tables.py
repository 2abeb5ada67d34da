"""The layouts of linear hypotheses and confidence regions."""

from linmod.analyses import layouts, notes
from linmod.analyses.linear_tests.delta import Tangents
from linmod.analyses.linear_tests.equations import combination
from linmod.analyses.linear_tests.numbers import Ellipsoid, LinearTest
from linmod.digits import format_number
from linmod.output import Column, Document, Phrase, View, grid, heading, kinds


def left_sides(result: LinearTest, view: View) -> list[str]:
    if view.is_plain:
        return result.equations.labels
    return [combination(row, result.fit.blueprint.names, view) for row in result.equations.rows]


def hypothesis(result: LinearTest, view: View) -> Document:
    lefts = left_sides(result, view)
    values = [view.number(format_number(value, 7)) for value in result.equations.values.tolist()]
    labels = [f"{left} = {right}" for left, right in zip(lefts, values)]
    sides = {"less": Phrase("Pr(<t)", "Pr < t"), "greater": Phrase("Pr(>t)", "Pr > t")}
    header = sides.get(result.alternative, Phrase("Pr(>|t|)", "Pr > |t|"))
    columns = layouts.estimates(result.rows, view, p=header, t=Phrase("t value", "t Value"))
    document = heading(view, view("Linear Hypothesis Test"))
    document += [grid(view, Column(Phrase("", "Hypothesis"), labels), *columns), ""]
    if isinstance(result.df, tuple):
        f, p = kinds.STATISTIC.cells([result.statistic], view)[0], kinds.P.cells([result.p], view)[0]
        top, bottom = result.df
        document.append(
            view("F-statistic: {f} on {top} and {bottom} DF,  p-value: {p}", f=f, top=top, bottom=bottom, p=p)
        )
    else:
        sign = {"less": "<", "greater": ">"}.get(result.alternative, "≠")
        other = f"{lefts[0]} {sign} {values[0]}"
        document.append(
            view("Student's test on {df} {df:degree|degrees} of freedom, against {other}", df=result.df, other=other)
        )
    document += [notes.level(result.level, view), *notes.adjustment(result.adjust, view)]
    if result.rows["estimate"].isna().any():
        document.append(view("A missing value is not estimable: it depends on how aliased columns are resolved."))
    return document + notes.covariance_used(result.fit, view)


def region(result: Ellipsoid, view: View) -> Document:
    title = view("{level}% Confidence Region", level=f"{100 * result.level:g}")
    columns = [Column(Phrase("", "Parameter"), result.names), *layouts.estimates(result.to_frame(), view)]
    document = [*heading(view, title), grid(view, *columns)]
    document += ["", view("The limits are those of the ellipsoid on each axis, so they hold together.")]
    return document + notes.covariance_used(result.fit, view)


def tangents(result: Tangents, view: View) -> Document:
    columns = layouts.estimates(result.rows, view, p=Phrase("Pr(>|t|)", "Pr > |t|"), t=Phrase("t value", "t Value"))
    document = heading(view, view("Delta Method"))
    document += [grid(view, Column(Phrase("", "Expression"), result.rows.index), *columns), ""]
    return [*document, notes.level(result.level, view), *notes.covariance_used(result.fit, view)]
