"""The table of `check`, with each test read in one sentence."""

import math

from linmod.analyses import notes
from linmod.analyses.check.numbers import Checks
from linmod.output import Column, Document, Phrase, Verbatim, View, few, grid, heading, kinds

NAMES = ["Shapiro-Wilk", "Kolmogorov-Smirnov (Lilliefors)", "Breusch-Pagan", "Durbin-Watson", "RESET"]


def checks(result: Checks, view: View) -> Document:
    statistics, p, _ = zip(*result.tests.values())
    columns = [
        Column(Phrase("", "Test"), NAMES),
        Column(view("Statistic"), statistics, kinds.SHARE),
        Column(view("p-value"), p, kinds.P),
    ]
    document = [*heading(view, view("Checks of the Assumptions")), grid(view, *columns), ""]
    if not result.testable:
        document += [view("The residuals leave nothing to test."), _collinearity(result, view)]
        return document + _calls(result, "collinearity")
    document.append(view("At the {percent}% level:", percent=f"{100 * result.alpha:g}"))
    readings = _readings(view, result.tests["durbin_watson"].above)
    for name, value, (passed, failed, untested) in zip(result.tests, p, readings):
        document.append(untested if math.isnan(value) else failed if value < result.alpha else passed)
        document += _calls(result, name)
    document += [_collinearity(result, view), *_calls(result, "collinearity")]
    document += [*_influence(result, view), *_calls(result, "influence")]
    if result.suggestions:
        document += ["", view("Under each failed check is what to try next, where fit stands for this model.")]
    return document + notes.on_checks(result.fit, view)


def _calls(result: Checks, name: str) -> Document:
    return [Verbatim(f"    {call}") for call in result.suggestions.get(name, ())]


def _readings(view: View, alternating: bool) -> list[tuple[str, str, str]]:
    """For each test: when it passes, when it fails, and when it does not apply."""
    correlated = view(
        "Durbin-Watson: in this order of the rows, neighbours have similar errors, so standard errors may be too small."
    )
    if alternating:
        correlated = view(
            "Durbin-Watson: in this order of the rows, neighbours have opposite errors, "
            "so standard errors may be wrong."
        )
    return [
        (
            view("Shapiro-Wilk: no sign that the errors are not normal."),
            view(
                "Shapiro-Wilk: the errors do not look normal, so prediction intervals and small-sample tests may err."
            ),
            view("Shapiro-Wilk: not computed, as it needs from 3 to 5000 rows."),
        ),
        (
            view("Kolmogorov-Smirnov: the residuals stay close to a normal law."),
            view("Kolmogorov-Smirnov: the residuals stray from a normal law; look at the Q-Q plot."),
            view("Kolmogorov-Smirnov: not computed, as it needs at least 5 rows."),
        ),
        (
            view("Breusch-Pagan: no sign that the variance changes with the predictors."),
            view("Breusch-Pagan: the variance changes with the predictors, so standard errors may be wrong."),
            view("Breusch-Pagan: not computed, as the predictors or the squared residuals do not vary."),
        ),
        (
            view("Durbin-Watson: in this order of the rows, no sign that neighbours have correlated errors."),
            correlated,
            view("Durbin-Watson: not computed for this design."),
        ),
        (
            view("RESET: no sign of a curve that the model misses."),
            view("RESET: the model misses a curve; try a power, a logarithm or an interaction."),
            view("RESET: not computed, as the model leaves no room for powers of its fitted values."),
        ),
    ]


def _collinearity(result: Checks, view: View) -> str:
    inflation = result.inflation
    if tied := list(inflation.index[inflation.isna()]):
        return view("Collinearity: there is an exact dependency within {terms}; see alias().", terms=few(tied))
    largest = f"{max(inflation, default=1):.3g}"
    if result.collinear:
        terms = few(result.collinear)
        return view("Collinearity: it blurs the effects of {terms} (VIF up to {vif}).", terms=terms, vif=largest)
    return view("Collinearity: no concern (the largest VIF is {vif}).", vif=largest)


def _influence(result: Checks, view: View) -> list[str]:
    cook, lines = f"{result.largest_cook:.3g}", []
    if result.influential:
        values = {"rows": few(result.influential), "count": len(result.influential), "d": cook}
        lines.append(view("Influence: the fit leans on {count:row|rows} {rows} (Cook's distance up to {d}).", **values))
    if result.essential:
        values = {"rows": few(result.essential), "n": len(result.essential)}
        lines.append(
            view("Influence: {n:row|rows} {rows} {n:has|have} leverage 1, and {n:fits|fit} by force.", **values)
        )
    return lines or [view("Influence: no row dominates the fit (the largest Cook's distance is {d}).", d=cook)]
