"""The layouts of a path, of a choice along it, and of one of its fits."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import pandas as pd

from linmod.digits import format_number, format_numbers
from linmod.output import Document, Grid, Heading, View, r, sas
from linmod.render import old as summary
from linmod.render.columns import Column

if TYPE_CHECKING:
    from linmod.shrinkage.choice import Choice
    from linmod.shrinkage.reports import FitSummary, PathSummary
    from linmod.shrinkage.trace import Trace

MOST_COLUMNS, MOST_ROWS = 30, 200  # of coefficients in print


def styled(columns: Sequence[Column], view: View, align: str = "l", rules: tuple[int, ...] = ()) -> Grid:
    if view.is_sas:
        return sas.table(columns, align, rules)
    headers = [header.replace("\n", " ") for header, _ in columns]
    return Grid(headers, [cells for _, cells in columns], align.ljust(len(columns), "r"))


def titled(title: str, table: Grid, view: View) -> Document:
    return [Heading(title, centred=True), "", table, ""] if view.is_sas else [Heading(f"{title}:"), table, ""]


def _numbers(values: Iterable[float], view: View, sas_digits: int = 8) -> list[str]:
    if view.is_sas:
        return sas.significant(values, sas_digits)
    return format_numbers(r.cells(values), view.digits or 4)


def _names(names: Iterable[str], view: View) -> list[str]:
    return [view("Intercept") if name == "(Intercept)" and view.is_sas else name for name in names]


def _title(trace: Trace, view: View) -> str:
    return {
        "ridge": view("Ridge Regression"),
        "lasso": view("Lasso"),
        "elastic_net": view("Elastic Net"),
        "lars": view("The GLMSELECT Procedure") if view.is_sas else view("Lasso by Least Angle Regression"),
        "pcr": view("Principal Component Regression"),
        "pls": view("The PLS Procedure") if view.is_sas else view("Partial Least Squares"),
    }[trace.method.name]


def _opening(trace: Trace, view: View) -> Document:
    spec = trace.sample.blueprint.spec
    if view.is_sas:
        return sas.titles(_title(trace, view), spec, view)
    return summary.call(spec, view, trace.method.name, vars(trace.method))


def _tuning(trace: Trace, view: View) -> Column:
    header = {"k": "k", "penalty": view("Penalty"), "step": view("Step"), "ncomp": view("Components")}
    return header[trace.method.parameter], [format_number(value, 6) for value in trace.grid.tolist()]


def _steps(trace: Trace, view: View) -> list[Column]:
    entered, removed = trace.moves
    return [
        _tuning(trace, view),
        (view("Effect\nEntered"), _names(["(Intercept)" * trace.intercept, *entered[1:]], view)),
        (view("Effect\nRemoved"), removed),
        (view("Number\nEffects In"), sas.fixed(trace.df, 0)),
    ]


def _by_value(trace: Trace, columns: Sequence[Column], view: View) -> Grid:
    if trace.method.name == "lars":
        return styled([*_steps(trace, view), *columns], view, "rll", (0,))
    return styled([_tuning(trace, view), *columns], view, "r")


def _variation(frame: pd.DataFrame, trace: Trace, view: View) -> Document:
    headers = [
        view("Model Effects\nCurrent"),
        view("Model Effects\nTotal"),
        view("Dependent\nCurrent"),
        view("Dependent\nTotal"),
    ]
    columns = [(header, sas.fixed(frame[name], 4 if view.is_sas else 2)) for header, name in zip(headers, frame)]
    count = view("Number of\nExtracted\nFactors") if view.is_sas else "", [str(i) for i in frame.index]
    title = view("Percent Variation Accounted for by Principal Components")
    if trace.method.name == "pls":
        title = view("Percent Variation Accounted for by Partial Least Squares Factors")
    return titled(title, styled([count, *columns], view, "r"), view)


def path(result: PathSummary, view: View) -> Document:
    trace, names = result.trace, result.trace.sample.blueprint.names
    columns = [
        (view("RMSE"), _numbers(trace.rmse, view)),
        (view("R-Square"), sas.fixed(trace.r_squared, 4)),
    ]
    if trace.method.name != "lars":
        columns.insert(0, (view("DF"), format_numbers(trace.df.round(2).tolist())))
    document = [*_opening(trace, view), _by_value(trace, columns, view), ""]
    if not result.with_coefs:
        return document
    if (variation := result.variation) is not None:
        document += _variation(variation, trace, view)
    if len(names) > MOST_COLUMNS:
        return [*document, view("The {count} coefficients of each fit are in .coefs.", count=f"{len(names):,}")]
    coefs = [(name, _numbers(values, view)) for name, values in zip(_names(names, view), trace.coefs().T)]
    if view.is_sas:
        coefs.insert(0, columns[-2])
    title = view("Parameter Estimates") if view.is_sas else view("Coefficients")
    return document + titled(title, styled([_tuning(trace, view), *coefs], view, "r"), view)


def _criterion(result: Choice, view: View) -> str:
    """SAS calls Sawa's criterion BIC, and Schwarz's SBC."""
    in_sas = view.is_sas
    return {
        "gcv": "GCV",
        "aic": "AIC",
        "bic": "SBC" if in_sas else "BIC",
        "sawa_bic": "BIC" if in_sas else view("Sawa's BIC"),
        "cp": "C(p)" if in_sas else "Cp",
        "press": "PRESS",
        "validation": view("Validation MSE"),
    }.get(result.rule, view("CV MSE"))


def _chosen(result: Choice, view: View) -> str:
    rule = {
        "cv": view("{count}-fold cross-validation", count=result.folds),
        "1se": view("the one-standard-error rule on {count} folds", count=result.folds),
        "loo": view("leave-one-out cross-validation"),
        "hkb": "Hoerl-Kennard-Baldwin",
    }.get(result.rule, _criterion(result, view))
    return view("Model kept by {rule}: {value}.", rule=rule, value=_value(result.trace, result.tuning, view))


def _value(trace: Trace, value: float, view: View) -> str:
    if trace.method.name == "lars":
        return view("step {step}", step=value)
    return f"{trace.method.parameter} = {format_number(value, 6)}"


def edge_note(result: Choice, view: View) -> str:
    return view(
        "The choice, {value}, is at the edge of the grid: a better fit may lie beyond. Widen {name}= to see.",
        value=_value(result.trace, result.tuning, view),
        name=result.trace.method.parameter,
    )


def _verdict(result: Choice, view: View) -> Document:
    return [_chosen(result, view), *([edge_note(result, view)] if result.at_edge else []), ""]


def _scores(result: Choice, view: View) -> Document:
    if result.rule == "hkb":
        return []
    trace, in_sas = result.trace, view.is_sas
    score = result.glmselect_score if in_sas else result.score
    on_log_scale = result.rule in ("aic", "bic", "sawa_bic", "cp")
    shown = sas.fixed(score, 4 if in_sas else 2) if on_log_scale else _numbers(score, view)
    columns = [(_criterion(result, view), shown)]
    if result.std_error is not None:
        columns.append((view("Std. Error"), _numbers(result.std_error, view)))
    columns.append(("", ["*" if value == result.tuning else "" for value in trace.grid]))
    title = view("LASSO Selection Summary") if trace.method.name == "lars" else view("Selection Summary")
    legend = (
        view("* Simplest Model Within One Standard Error")
        if result.rule == "1se"
        else view("* Optimal Value Of Criterion")
    )
    return [*titled(title, _by_value(trace, columns, view), view), legend, ""]


def choice(result: Choice, view: View) -> Document:
    return [*_scores(result, view), *_verdict(result, view)][:-1]


def _estimates(result: FitSummary, view: View) -> tuple[pd.DataFrame, Document]:
    """The coefficients to print, and notes on those left out."""
    trace, frame = result.trace, result.to_frame()
    notes: Document = []
    if trace.method.sparse and (zero := (frame["standardized"] == 0).to_numpy() & (frame.index != "(Intercept)")).any():
        frame = frame[~zero]
        if view.style == "r":
            notes = [view("Coefficients that are zero, and not shown: {count}", count=f"{zero.sum():,}"), ""]
    if len(frame) > MOST_ROWS:
        notes += [view("These are the first {count} coefficients: .coef has them all.", count=MOST_ROWS), ""]
    return frame.iloc[:MOST_ROWS], notes


def coefficients(result: FitSummary, view: View) -> Document:
    trace, (frame, notes) = result.trace, _estimates(result, view)
    heading = view("Coefficients at {value}:", value=_value(trace, trace.grid[result.position].item(), view))
    table = [r.vector(list(frame.index), format_numbers(list(frame["estimate"]), 4), wide=True)] if len(frame) else []
    return [*_opening(trace, view), Heading(heading), *table, "", *notes]


def fit(result: FitSummary, view: View) -> Document:
    trace, chosen = result.trace, result.choice
    document, value = _opening(trace, view), _value(trace, trace.grid[result.position].item(), view)
    if chosen and view.is_sas and not trace.method.penalised:
        document += _scores(chosen, view)
        if trace.method.name == "lars":
            document += [view("End of the path: no effect is left to enter."), "", Heading(view("Selected Model")), ""]
    document += _verdict(chosen, view) if chosen else [view("Model at {value}.", value=value), ""]
    if (variation := result.variation) is not None:
        document += _variation(variation, trace, view)
    if view.style == "r":
        return document + _r_fit(result, view)
    return document + (_proc_pls(result, view) if trace.method.name == "pls" else _glmselect(result, view))


def _r_fit(result: FitSummary, view: View) -> Document:
    (frame, notes), found, digits = _estimates(result, view), result.statistics, view.digits or 4
    shown, errors = r.old_estimates(list(frame["estimate"]), r.cells(frame["std_error"]), digits)
    columns = [("", list(frame.index)), (view("Estimate"), shown)]
    if result.trace.has_std_errors:
        columns.append((view("Std. Error"), errors))
    columns.append((view("Standardized"), _numbers(frame["standardized"].round(digits), view)))
    sigma, left, df, r2 = (format_number(found[name], digits) for name in ("rmse", "df_residual", "df", "r_squared"))
    if dropped := result.trace.sample.frame.dropped:
        notes += [view("Rows left out for missing values: {count}", count=dropped)]
    return [
        *titled(view("Coefficients"), styled(columns, view), view),
        *notes,
        view("Residual standard error: {sigma} on {df} degrees of freedom", sigma=sigma, df=left),
        view("R-squared: {r2}, effective degrees of freedom: {df}", r2=r2, df=df),
        "",
    ]


def _proc_pls(result: FitSummary, view: View) -> Document:
    (frame, notes), response = _estimates(result, view), result.trace.sample.blueprint.terms.response_name
    names = "", _names(frame.index, view)
    scaled = sas.table([names, (response, sas.fixed(frame["standardized"], 10))])
    raw = sas.table([names, (response, sas.significant(frame["estimate"]))])
    return [
        *titled(view("Parameter Estimates for Centered and Scaled Data"), scaled, view),
        *titled(view("Parameter Estimates"), raw, view),
        *notes,
        sas.table([("", [view("Root MSE")]), ("", sas.plain([result.statistics["rmse"]]))]),
    ]


def _glmselect(result: FitSummary, view: View) -> Document:
    trace, found, (frame, notes) = result.trace, result.statistics, _estimates(result, view)
    names, document = _names(frame.index, view), []
    lines = {view("Root MSE"): sas.plain([found["rmse"]]), view("Dependent Mean"): sas.plain([found["mean"]])}
    lines |= {
        view("R-Square"): sas.fixed([found["r_squared"]], 4),
        view("Adj R-Sq"): sas.fixed([found["adj_r_squared"]], 4),
    }
    columns = [
        (view("Parameter"), names),
        (view("DF"), ["1"] * len(names)),
        (view("Estimate"), sas.significant(frame["estimate"])),
    ]
    if trace.has_std_errors:
        columns.append((view("Standard\nError"), sas.significant(frame["std_error"])))
    if trace.method.sparse:
        df, sums = (found["df_model"], found["df_residual"]), (found["model_ss"], found["rss"])
        anova = sas.overall_anova(df, sums, found["f"], None, view, intercept=trace.intercept)
        document = [
            view("Effects: {names}", names=" ".join(names)),
            "",
            *titled(view("Analysis of Variance"), anova, view),
        ]
        lines |= {"AIC": sas.fixed([found["glmselect_aic"]], 5), "AICC": sas.fixed([found["aicc"]], 5)}
        if result.choice and result.choice.rule == "press":
            lines["PRESS"] = sas.plain([result.choice.score[result.position]])
        else:
            lines |= {"BIC": sas.fixed([found["sawa_bic"]], 5), "C(p)": sas.fixed([found["cp"]], 5)}
        lines["SBC"] = sas.fixed([found["bic"]], 5)
    quality = sas.table([("", list(lines)), ("", [cell for (cell,) in lines.values()])])
    return [*document, quality, "", *titled(view("Parameter Estimates"), sas.table(columns), view), *notes][:-1]
