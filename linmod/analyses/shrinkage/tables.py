"""The layouts of a path, of a choice along it, and of one of its fits."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from linmod.analyses import layouts
from linmod.analyses.notes import tuning
from linmod.analyses.shrinkage.choice import Scores
from linmod.analyses.shrinkage.components import component_numbers
from linmod.analyses.shrinkage.summaries import FitFigures, PathFigures, ProcReg
from linmod.analyses.shrinkage.trace import Trace
from linmod.digits import format_number, format_numbers
from linmod.fit import CRITERIA
from linmod.output import Column, Document, Grid, Heading, Phrase, View, grid, kinds, r, sas, subheading, titled

MOST_COLUMNS, MOST_ROWS = 30, 200  # of coefficients in print
DIGITS = 4  # R's, for these tables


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
    spec, scale = trace.blueprint.spec, trace.scale
    settings = {name: value for name, value in vars(trace.method).items() if value is not None}
    if not view.is_sas:
        return layouts.call(spec, view, trace.method.name, settings if scale else settings | {"scale": False})
    document = layouts.procedure(_title(trace, view), spec, view)
    if not scale:
        document += [view("The predictors are not scaled."), ""]
    if "penalty_factor" in settings:
        document += [view("Penalty factors: {factors}", factors=str(settings["penalty_factor"])), ""]
    return document


def _tuning(trace: Trace, view: View) -> Column:
    header = {"k": "k", "penalty": view("Penalty"), "step": view("Step"), "ncomp": view("Components")}
    values = [format_number(value, 6) for value in trace.grid.tolist()]
    if trace.chosen_components:
        values = [_components(trace, count) for count in trace.grid.tolist()]
    return Column(header[trace.method.parameter], values, kinds.TEXT)


def _components(trace: Trace, count: int) -> str:
    return " + ".join(map(str, component_numbers(trace, count)))


def _by_value(trace: Trace, columns: Sequence[Column], view: View) -> Grid:
    if trace.method.name != "lars":
        return grid(view, _tuning(trace, view), *columns, digits=DIGITS)
    entered, removed = trace.moves
    steps = [
        Column(view("Effect\nEntered"), _names(["(Intercept)" * trace.intercept, *entered[1:]], view)),
        Column(view("Effect\nRemoved"), removed),
        Column(view("Number\nEffects In"), trace.df, kinds.COUNT),
    ]
    return grid(view, _tuning(trace, view), *steps, *columns, digits=DIGITS, rules=(0,) * view.is_sas)


def _variation(result: PathFigures, view: View) -> Document:
    if (frame := result.variation) is None:
        return []
    headers = [view("Model Effects\nCurrent"), view("Model Effects\nTotal")]
    headers += [view("Dependent\nCurrent"), view("Dependent\nTotal")]
    columns = [Column(header, frame[name], kinds.fixed(2, in_sas=4)) for header, name in zip(headers, frame)]
    title = view("Percent Variation Accounted for by Principal Components")
    if result.trace.method.name == "pls":
        title = view("Percent Variation Accounted for by Partial Least Squares Factors")
    header = Phrase("", "Component") if result.trace.chosen_components else Phrase("", "Number of\nExtracted\nFactors")
    return titled(view, title, Column(header, component_numbers(result.trace, len(frame)), kinds.TEXT), *columns)


def path(trace: Trace, view: View) -> Document:
    return _quality(trace, Column(view("RMSE"), trace.rmse, kinds.ESTIMATE), view)


def _quality(trace: Trace, rmse: Column, view: View) -> Document:
    columns = [rmse, Column(view("R-Square"), trace.r_squared, kinds.fixed(4))]
    if trace.method.name != "lars":
        columns.insert(0, Column(view("DF"), trace.df.round(2), kinds.alike(format_numbers)))
    return [*_opening(trace, view), _by_value(trace, columns, view), ""]


def _too_many(count: int, view: View) -> str:
    return view("The {count:,} coefficients of each fit are in .coefs.", count=count)


def path_summary(result: PathFigures, view: View) -> Document:
    trace, names = result.trace, result.trace.blueprint.names
    if result.proc_reg:
        return _ridge(trace, result.proc_reg, view)
    document = path(trace, view) + _variation(result, view)
    if len(names) > MOST_COLUMNS:
        return [*document, _too_many(len(names), view)]
    columns = [Column(view("RMSE"), trace.rmse, kinds.ESTIMATE)] * view.is_sas
    columns += [Column(name, values, kinds.ESTIMATE) for name, values in zip(_names(names, view), trace.coefs().T)]
    title = view(Phrase("Coefficients", "Parameter Estimates"))
    return document + titled(view, title, _tuning(trace, view), *columns, digits=DIGITS)


def _ridge(trace: Trace, figures: ProcReg, view: View) -> Document:
    """PROC REG's OUTEST, OUTSEB and OUTVIF."""
    k, names = _tuning(trace, view), _names(trace.blueprint.names, view)
    document = _quality(trace, Column(view("RMSE"), figures.rmse, kinds.PLAIN), view)
    if len(names) > MOST_COLUMNS:
        document += [_too_many(len(names), view), ""]
    else:
        for title, headers, values, kind in (
            (view("Parameter Estimates"), names, trace.coefs(), kinds.ESTIMATE),
            (view("Standard Errors"), names, figures.std_errors, kinds.PLAIN),
            (view("Variance Inflation"), names[trace.intercept :], figures.inflation, kinds.PLAIN),
        ):
            document += titled(view, title, k, *(Column(name, own, kind) for name, own in zip(headers, values.T)))
    return [*document, _on_proc_reg(trace, view)]


def _on_proc_reg(trace: Trace, view: View) -> str:
    return view(
        "As in PROC REG, the RMSE and the errors are on the {df} df of least squares.", df=trace.df_least_squares
    )


def _criterion(rule: str, view: View) -> str:
    if rule in CRITERIA:
        return view(CRITERIA[rule].label)
    return view("Validation MSE") if rule == "validation" else view("CV MSE")


def _chosen(result: Scores, view: View) -> str:
    rule = {
        "cv": view("{count}-fold cross-validation", count=result.folds),
        "1se": view("the one-standard-error rule on {count} folds", count=result.folds),
        "loo": view("leave-one-out cross-validation"),
        "hkb": "Hoerl-Kennard-Baldwin",
    }.get(result.rule, _criterion(result.rule, view))
    return view("Model kept by {rule}: {value}.", rule=rule, value=_value(result.trace, result.tuning, view))


def _value(trace: Trace, value: float, view: View) -> str:
    if trace.method.name == "lars":
        return view("step {step}", step=value)
    if trace.chosen_components:
        return view("{count:component|components} {numbers}", count=value, numbers=_components(trace, int(value)))
    return tuning(trace.method.parameter, value, view)


def edge_note(result: Scores, view: View) -> str:
    return view(
        "The choice, {value}, is at the edge of the grid: a better fit may lie beyond. Widen {name}= to see.",
        value=_value(result.trace, result.tuning, view),
        name=result.trace.method.parameter,
    )


def _verdict(result: Scores, view: View) -> Document:
    return [_chosen(result, view), *([edge_note(result, view)] if result.at_edge else []), ""]


def _scores(result: Scores, view: View) -> Document:
    if result.rule == "hkb":
        return []
    trace = result.trace
    kind = kinds.fixed(2, in_sas=4) if result.rule in ("aic", "bic", "sawa_bic", "cp") else kinds.ESTIMATE
    columns = [Column(_criterion(result.rule, view), result.glmselect_score if view.is_sas else result.score, kind)]
    if result.std_error is not None:
        columns.append(Column(view("Std. Error"), result.std_error, kinds.ESTIMATE))
    columns.append(Column("", np.where(trace.grid == result.tuning, "*", ""), kinds.TEXT))
    title = view("LASSO Selection Summary") if trace.method.name == "lars" else view("Selection Summary")
    star = view("* Optimal Value Of Criterion")
    if result.rule == "1se":
        star = view("* Simplest Model Within One Standard Error")
    return [*subheading(view, title), _by_value(trace, columns, view), "", star, ""]


def choice(result: Scores, view: View) -> Document:
    return [*_scores(result, view), *_verdict(result, view)][:-1]


def _shown(trace: Trace, frame: pd.DataFrame, view: View) -> tuple[pd.DataFrame, Document]:
    """The coefficients to print, and notes on those left out."""
    notes: Document = []
    if trace.method.sparse and (zero := (frame["standardized"] == 0).to_numpy() & (frame.index != "(Intercept)")).any():
        frame = frame[~zero]
        if view.style == "r":
            notes = [view("Coefficients that are zero, and not shown: {count:,}", count=int(zero.sum())), ""]
    if len(frame) > MOST_ROWS:
        notes += [view("These are the first {count} coefficients: .coef has them all.", count=MOST_ROWS), ""]
    return frame.iloc[:MOST_ROWS], notes


def coefficients(trace: Trace, position: int, frame: pd.DataFrame, view: View) -> Document:
    frame, notes = _shown(trace, frame, view)
    title = view("Coefficients at {value}:", value=_value(trace, trace.grid[position].item(), view))
    values = (
        [r.vector(list(frame.index), format_numbers(list(frame["estimate"]), DIGITS), wide=True)] if len(frame) else []
    )
    return [*_opening(trace, view), Heading(title), *values, "", *notes]


def fit(result: FitFigures, view: View) -> Document:
    trace, chosen = result.trace, result.choice
    document, value = _opening(trace, view), _value(trace, trace.grid[result.position].item(), view)
    if chosen and view.is_sas and not trace.method.penalised:
        document += _scores(chosen, view)
        if trace.method.name == "lars":
            document += [view("End of the path: no effect is left to enter."), "", Heading(view("Selected Model")), ""]
    document += _verdict(chosen, view) if chosen else [view("Model at {value}.", value=value), ""]
    document += _variation(result, view)
    if view.style == "r":
        return document + _r_fit(result, view)
    return document + (_proc_pls(result, view) if trace.method.name == "pls" else _glmselect(result, view))


def _r_fit(result: FitFigures, view: View) -> Document:
    frame, notes = _shown(result.trace, result.rows, view)
    found, digits = result.statistics, view.digits or DIGITS
    columns = [Column("", frame.index), Column(view("Estimate"), frame["estimate"], kinds.COEFFICIENT)]
    if result.trace.has_std_errors:
        columns.append(Column(view("Std. Error"), r.cells(frame["std_error"]), kinds.COEFFICIENT))
    columns.append(Column(view("Standardized"), frame["standardized"].round(digits), kinds.ESTIMATE))
    sigma, left, df, r2 = (format_number(found[name], digits) for name in ("rmse", "df_residual", "df", "r_squared"))
    if dropped := result.trace.dropped:
        notes += [view("Rows left out for missing values: {count}", count=dropped)]
    return [
        *titled(view, view("Coefficients"), *columns, digits=DIGITS),
        *notes,
        view("Residual standard error: {sigma} on {df} degrees of freedom", sigma=sigma, df=left),
        view("R-squared: {r2}, effective degrees of freedom: {df}", r2=r2, df=df),
        "",
    ]


def _proc_pls(result: FitFigures, view: View) -> Document:
    frame, notes = _shown(result.trace, result.rows, view)
    names, response = Column("", _names(frame.index, view)), result.trace.blueprint.terms.response_name
    scaled = Column(response, frame["standardized"], kinds.fixed(10))
    return [
        *titled(view, view("Parameter Estimates for Centered and Scaled Data"), names, scaled),
        *titled(view, view("Parameter Estimates"), names, Column(response, frame["estimate"], kinds.SIGNIFICANT)),
        *notes,
        grid(view, Column("", [view("Root MSE")]), Column("", [result.statistics["rmse"]], kinds.PLAIN)),
    ]


def _glmselect(result: FitFigures, view: View) -> Document:
    trace, found = result.trace, result.statistics
    frame, notes = _shown(trace, result.shown, view)
    if result.proc_reg:
        found, notes = found | {"rmse": result.proc_reg.rmse[result.position]}, [*notes, _on_proc_reg(trace, view), ""]
    names = _names(frame.index, view)
    columns = [
        Column(view("Parameter"), names),
        Column(view("DF"), ["1"] * len(names), kinds.TEXT),
        Column(view("Estimate"), frame["estimate"], kinds.SIGNIFICANT),
    ]
    if trace.has_std_errors:
        columns.append(Column(view("Standard\nError"), frame["std_error"], kinds.SIGNIFICANT))
    labels = [view("Root MSE"), view("Dependent Mean"), view("R-Square"), view("Adj R-Sq")]
    figures = sas.plain([found["rmse"], found["mean"]]) + sas.fixed([found["r_squared"], found["adj_r_squared"]], 4)
    document: Document = []
    if trace.method.sparse:
        df, sums = (found["df_model"], found["df_residual"]), (found["model_ss"], found["rss"])
        anova = layouts.overall_anova(df, sums, found["f"], view, intercept=trace.intercept)
        document = [
            view("Effects: {names}", names=" ".join(view.names(names))),
            "",
            *titled(view, view("Analysis of Variance"), *anova),
        ]
        criteria = _glmselect_criteria(result)
        labels += [view(CRITERIA[name].label) for name in criteria]
        figures += criteria.values()
    document += [grid(view, Column("", labels), Column("", figures, kinds.TEXT)), ""]
    return [*document, *titled(view, view("Parameter Estimates"), *columns), *notes][:-1]


def _glmselect_criteria(result: FitFigures) -> dict[str, str]:
    found = result.statistics

    def shown(name: str) -> str:
        return sas.fixed([found[name]], 5)[0]

    if result.choice and result.choice.rule == "press":
        middle = {"press": sas.plain([np.nanmin(result.choice.score)])[0]}
    else:
        middle = {"sawa_bic": shown("sawa_bic"), "cp": shown("cp")}
    return {"aic": shown("glmselect_aic"), "aicc": shown("aicc"), **middle, "bic": shown("bic")}
