"""Tests in words."""

import math

from linmod.analyses import notes
from linmod.analyses.verdicts.numbers import Tests, Verdict
from linmod.digits import format_number
from linmod.output import Document, Heading, View, prose, r

MOST_QUANTITIES = 6
SIGNS = {"two-sided": "≠", "less": "<", "greater": ">"}


def number(value: float, view: View) -> str:
    return view.number(format_number(value, view.digits or 4))


def level(alpha: float, view: View) -> str:
    return view("{percent}%", percent=f"{100 * alpha:g}")


def hypotheses(tests: Tests, view: View) -> list[tuple[str, str]]:
    """H0 and H1 of each row."""
    names = [f"β[{name}]" if tests.of_coefficients else name for name in tests.quantities(view)]

    def stated(row: Verdict, sign: str, link: str) -> str:
        pairs = zip(row.positions[: MOST_QUANTITIES + 1], row.values)
        parts = [f"{names[i]} {sign} {view.number(format_number(value))}" for i, value in pairs]
        return link.join(parts if len(parts) <= MOST_QUANTITIES else [*parts[: MOST_QUANTITIES - 1], "…"])

    return [
        (stated(row, "=", view(" and ")), stated(row, SIGNS[row.side] if row.df_top is None else "≠", view(" or ")))
        for row in tests.rows
    ]


def law(row: Verdict, view: View) -> str:
    df = format_number(row.df).replace("Inf", "∞")
    return f"t({df})" if row.df_top is None else view.number(f"F({row.df_top}, {df})")


def region(row: Verdict, view: View) -> str:
    if row.side == "less":
        return f"t < {number(-row.critical, view)}"
    statistic = "F" if row.df_top is not None else "t" if row.side == "greater" else "|t|"
    return f"{statistic} > {number(row.critical, view)}"


def conclusion(p: float, alpha: float, view: View) -> str:
    """The p-value gets the digits that show on which side of the level it lies."""
    digits = next((d for d in range(view.digits or 4, 17) if (float(f"{p:.{d}g}") < alpha) == (p < alpha)), 17)
    stated = f"p = {format_number(p, digits)}" if p >= r.SMALLEST_P else f"p < {format_number(r.SMALLEST_P, 2)}"
    values = {"p": view.number(stated), "level": level(alpha, view)}
    if p <= alpha:
        return view("{p}, so H0 is rejected at the {level} level.", **values)
    return view("{p}, so H0 is not rejected at the {level} level.", **values)


def layout(tests: Tests, view: View) -> Document:
    document: Document = [Heading(view("The tests, one by one")), prose(notes.errors_assumed(tests.fit, view))]
    titles = [*tests.quantities(view), view("All together")]
    for title, row, (h0, h1) in zip(titles, tests.rows, hypotheses(tests, view)):
        lines = [view("H0: {formula}", formula=h0), view("H1: {formula}", formula=h1), *_lines(tests, row, view)]
        document += ["", Heading(title), *map(prose, lines)]
    closing = [view("To reject H0 is to conclude H1. Not to reject it does not show that it is true.")]
    if tests.of_coefficients and len(tests.rows) > 1:
        closing.append(view("Each t tests one coefficient, with all the others left in the model."))
    closing.append(view("The laws are exact for least squares with normal errors and the classical covariance."))
    document += ["", *map(prose, closing), *notes.adjustment(tests.adjust, view)[:1]]
    return document + notes.covariance_used(tests.fit, view) + notes.on_search(tests.fit, view)


def _lines(tests: Tests, row: Verdict, view: View) -> list[str]:
    if math.isnan(row.p):
        return [_untested(row, view)]
    lines = [view("Under H0, {statistic} follows {law}.", statistic=_statistic(row, view), law=_named(row, view))]
    if not math.isnan(row.critical):
        values = {"level": level(tests.alpha, view), "region": region(row, view)}
        lines.append(view("At the {level} level, the rejection region is {region}.", **values))
    return [*lines, view("Here {value}.", value=_computed(row, view)), conclusion(row.p, tests.alpha, view)]


def _untested(row: Verdict, view: View) -> str:
    if not row.df:
        return view("There is no test: no degree of freedom is left to estimate σ².")
    return view("There is no test: it is set by the coding, aliased, or has no standard error.")


def _statistic(row: Verdict, view: View) -> str:
    if row.df_top is not None:
        return "F"
    return view("t = (estimate − {value}) / standard error", value=_signed(row.values[0]))


def _named(row: Verdict, view: View) -> str:
    if row.df_top is None:
        return view("Student's law {law}", law=law(row, view))
    return view("Fisher's law {law}", law=law(row, view))


def _computed(row: Verdict, view: View) -> str:
    if row.df_top is not None:
        return f"F = {number(row.statistic, view)}"
    # Enough digits that an estimate near its value under H0 does not cancel it.
    gap, size = abs(row.estimate - row.values[0]), abs(row.estimate)
    more = math.ceil(math.log10(size / gap)) if 0 < gap < size else 0
    estimate = format_number(row.estimate, min((view.digits or 4) + more, 15))
    difference = view.number(f"({estimate} − {_signed(row.values[0])})")
    return f"t = {difference} / {number(row.std_error, view)} = {number(row.statistic, view)}"


def _signed(value: float) -> str:
    return f"({format_number(value)})" if value < 0 else format_number(value)
