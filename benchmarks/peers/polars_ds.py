"""polars-ds starts from a polars frame, made before the clock starts. It has no formulas, so factors are coded here."""

import polars as pl
import polars_ds as pds

from benchmarks.peers.common import terms


def report(frame, formula, **options):
    """The table of coefficients. `a*b` becomes one factor of cells, which spans the same columns."""
    numbers = [term for term in terms(formula) if term in frame and frame[term].dtype.is_numeric()]
    factors = [term for term in terms(formula) if term not in numbers]
    if factors:
        cells = (pl.concat_str(term.split("*")) if "*" in term else term for term in factors)
        dummies = frame.select(cells).to_dummies(drop_first=True)
        frame, numbers = frame.hstack(dummies), numbers + dummies.columns
    return frame.select(pds.lin_reg_report(*numbers, target="y", add_bias=True, **options)).to_series().struct.unnest()


def summary(frame, formula, slope):
    frame = pl.from_pandas(frame)

    def work():
        table = report(frame, formula, null_policy="skip")
        str(table)
        row = table.row(table["features"].to_list().index(slope), named=True)
        return row["beta"], row["std_err"]

    return work


def table(frame, formula):
    """Estimates and their errors, with the intercept moved to the first row."""
    frame = pl.from_pandas(frame)
    return lambda: report(frame, formula)["beta", "std_err"].to_numpy()[range(-1, len(terms(formula)))]


def hc3(frame, formula):
    """It has no fitted model to start from, so the fit is timed too."""
    frame = pl.from_pandas(frame)
    return lambda: report(frame, formula, std_err="hc3")["hc3_se"][0]


def coefficients(formula):
    """The intercept comes last."""
    return pds.lin_reg(*terms(formula), target="y", add_bias=True)


def by_group(frame, formula, by):
    frame = pl.from_pandas(frame)

    def work():
        found = frame.group_by(by).agg(coefficients(formula)).sort(by)["coeffs"]
        width = len(terms(formula)) + 1
        return found.list.to_array(width).to_numpy()[:, range(-1, width - 1)]

    return work


def ten_folds(frame, formula):
    frame = pl.from_pandas(frame)

    def squared_error(held_out):
        *slopes, intercept = frame.filter(~held_out).select(coefficients(formula)).item()
        predicted = intercept + pl.sum_horizontal(pl.col(x) * slope for x, slope in zip(terms(formula), slopes))
        return frame.filter(held_out).select((pl.col("y") - predicted).pow(2).sum()).item()

    return lambda: sum(squared_error(pl.col("fold") == k) for k in range(10)) / len(frame)
