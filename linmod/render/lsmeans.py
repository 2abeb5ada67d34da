"""The layouts of LS-means and their comparisons: those of emmeans, and of SAS's LSMEANS statement."""

from typing import TYPE_CHECKING

import numpy as np

from linmod.digits import format_number
from linmod.output import Document, Grid, Heading, View, sas
from linmod.render.columns import Column, adjustment_notes, estimates, few
from linmod.render.summary import robust_note

if TYPE_CHECKING:
    from linmod.inference.comparisons import Comparisons, Letters
    from linmod.inference.lsmeans import LSMeans


def means(result: LSMeans, view: View) -> Document:
    rows = np.arange(len(result.rows))
    tables = _by_group(result, rows, _levels(result, result.effect, rows), estimates(result.rows, view), view)
    return [*tables, *_notes(result, view), view("Confidence level used: {level}", level=result.level)]


def comparisons(result: Comparisons, view: View) -> Document:
    labels = [(view("contrast"), result.rows.index.get_level_values(0).tolist())]
    document = _by_group(result.means, result.first, labels, estimates(result.rows, view), view)
    document += [*_notes(result.means, view), view("Confidence level used: {level}", level=result.level)]
    return document + _adjustment(result, view)


def letters(result: Letters, view: View) -> Document:
    source = result.pairs.means
    columns = [*estimates(source.rows.iloc[result.order], view), (view("group"), result.letters)]
    document = _by_group(source, result.order, _levels(source, source.effect, result.order), columns, view)
    document += [*_notes(source, view), view("Confidence level used: {level}", level=source.level)]
    shared = view("Means that share a letter are not shown to differ at the level {alpha}.", alpha=result.alpha)
    return [*document, *_adjustment(result.pairs, view), shared]


def _levels(result: LSMeans, names: list[str], rows: np.ndarray) -> list[Column]:
    return [(name, [result.labels[name][i] for i in rows]) for name in names]


def _by_group(result: LSMeans, owners: np.ndarray, labels: list[Column], columns: list[Column], view: View) -> Document:
    """A table for each group. `owners` has, for each line, a mean of its group."""
    document: Document = []
    headers, align = [header for header, _ in labels + columns], "l" * len(labels) + "r" * len(columns)
    for group in result.groups:
        if len(lines := ((owners >= group[0]) & (owners <= group[-1])).nonzero()[0]):
            if result.by:
                document.append(Heading(", ".join(f"{by} = {result.labels[by][group[0]]}" for by in result.by) + ":"))
            body = [column[lines[0] : lines[-1] + 1] for _, column in labels + columns]
            document += [Grid(headers, body, align, "sas" if view.is_sas else "r"), ""]
    return document


def _notes(result: LSMeans, view: View) -> Document:
    notes: Document = []
    if result.averaged:
        notes.append(view("Results are averaged over the levels of: {names}", names=", ".join(result.averaged)))
    if result.at:
        at = [
            f"{name} = {value if isinstance(value, str) else format_number(value)}" for name, value in result.at.items()
        ]
        notes.append(view("Results are computed at: {values}", values=few(at, 12)))
    if result.interactions:
        terms = few(result.interactions)
        notes.append(view("NOTE: Results may be misleading due to involvement in interactions: {terms}", terms=terms))
    for inner, outer in result.nesting.items():
        notes.append(view("{inner} is nested in {outer}.", inner=inner, outer="*".join(outer)))
    if result.fit.terms.response and result.fit.terms.response.kind != "name":
        notes.append(view("Results are given on the scale of {name}.", name=result.fit.response_name))
    if result.rows["mean"].isna().any():
        notes.append(view("nonEst: not estimable, because of an empty cell or of aliased columns."))
    return notes + robust_note(result.fit, view)[1:]


def _adjustment(result: Comparisons, view: View) -> Document:
    notes: Document = [*adjustment_notes(result.adjust, view)]
    if notes and result.by:
        notes.append(view("Each group is adjusted on its own."))
    return notes or [view("The p-values are not adjusted for multiple comparisons.")]


def sas_means(result: LSMeans, compared: Comparisons | None, view: View, *, limits: bool = False) -> Document:
    """SAS numbers the means with the last factor fastest."""
    names = [*result.by, *result.effect]
    order = np.lexsort([result.positions[name] for name in reversed(names)])
    means = estimates(result.rows[["mean", "std_error"]].iloc[order], view, mean=f"{result.fit.response_name} LSMEAN")
    columns = [*_levels(result, names, order), means[0]]
    columns.append((view("LSMEAN\nNumber"), [str(i + 1) for i in range(len(order))]))
    document: Document = [Heading(view("Least Squares Means"), centred=True), ""]
    document += [sas.table(columns, "l" * len(names)), ""]
    if compared and compared.control is None:
        document += [*_p_matrix(compared, order, view), ""]
    if compared and limits:
        document += [Heading(view("Differences of Least Squares Means"), centred=True), ""]
        labels = [(view("Comparison"), compared.rows.index.get_level_values(0).tolist())]
        document += _by_group(result, compared.first, labels, estimates(compared.rows, view), view)
        document.append(view("Confidence level used: {level}", level=compared.level))
    return document + _notes(result, view) + (_adjustment(compared, view) if compared else [])


def _p_matrix(result: Comparisons, order: np.ndarray, view: View) -> Document:
    source, compared = result.means, np.zeros((len(order), len(order)), dtype=bool)
    compared[result.first, result.second] = compared[result.second, result.first] = True
    matrix = np.where(compared, result.p_matrix(), np.array(None))[np.ix_(order, order)]
    numbers = [str(i + 1) for i in range(len(order))]
    return [
        Heading(view("Least Squares Means for effect {effect}", effect="*".join(source.effect)), centred=True),
        Heading(view("Pr > |t| for H0: LSMean(i)=LSMean(j)"), centred=True),
        "",
        Heading(view("Dependent Variable: {name}", name=source.fit.response_name), centred=True),
        "",
        sas.table([("i/j", numbers), *zip(numbers, map(sas.p_values, matrix))], "r"),
    ]
