"""The layouts of linear hypotheses and confidence regions."""

from typing import TYPE_CHECKING

from linmod.digits import format_number
from linmod.output import Document, View
from linmod.render.columns import adjustment_notes, cells, estimates, table
from linmod.render.summary import robust_note

if TYPE_CHECKING:
    from linmod.inference.hypothesis import ConfidenceRegion, Hypothesis


def hypothesis(result: Hypothesis, view: View) -> Document:
    equations = result.equations
    values = [format_number(value, 7) for value in equations.values.tolist()]
    labels = [f"{left} = {right}" for left, right in zip(equations.labels, values)]
    sides = {"less": "Pr < t", "greater": "Pr > t"} if view.is_sas else {"less": "Pr(<t)", "greater": "Pr(>t)"}
    p = sides.get(result.alternative, "Pr > |t|" if view.is_sas else "Pr(>|t|)")
    columns = estimates(result.rows, view, p=p, t=view("t Value") if view.is_sas else view("t value"))
    document = [*table(view("Linear Hypothesis Test"), labels, columns, view, view("Hypothesis")), ""]
    if isinstance(result.df, tuple):
        f, p = cells("statistic", [result.statistic], view)[0], cells("p", [result.p], view)[0]
        top, bottom = result.df
        document.append(
            view("F-statistic: {f} on {top} and {bottom} DF,  p-value: {p}", f=f, top=top, bottom=bottom, p=p)
        )
    else:
        sign = {"less": "<", "greater": ">"}.get(result.alternative, "≠")
        other = f"{equations.labels[0]} {sign} {values[0]}"
        document.append(view("Student's test on {df} degrees of freedom, against {other}", df=result.df, other=other))
    document += [view("Confidence level used: {level}", level=result.level), *adjustment_notes(result.adjust, view)]
    if result.rows["estimate"].isna().any():
        document.append(view("A missing value is not estimable: it depends on how aliased columns are resolved."))
    return document + robust_note(result.fit, view)


def region(result: ConfidenceRegion, view: View) -> Document:
    title = view("{level}% Confidence Region", level=f"{100 * result.level:g}")
    document = table(title, result.names, estimates(result.to_frame(), view), view, view("Parameter"))
    document += ["", view("The limits are those of the ellipsoid on each axis, so they hold together.")]
    return document + robust_note(result.fit, view)
