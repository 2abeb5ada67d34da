"""The layouts of LS-means and their comparisons: those of emmeans, and of SAS's LSMEANS statement."""

import numpy as np

from linmod.analyses import layouts, notes
from linmod.analyses.lsmeans.comparisons import Differences, LetterGroups
from linmod.analyses.lsmeans.means import Means
from linmod.digits import format_number
from linmod.output import Column, Document, Heading, View, few, grid, heading, kinds, titled


def means(result: Means, view: View) -> Document:
    rows = np.arange(len(result.rows))
    tables = _by_group(result, rows, _levels(result, result.effect, rows), layouts.estimates(result.rows, view), view)
    return [*tables, *_notes(result, view), notes.level(result.level, view)]


def comparisons(result: Differences, view: View) -> Document:
    if view.is_sas:
        return sas_means(result.means, result, view, limits=True)
    labels = [Column(view("contrast"), result.rows.index.get_level_values(0))]
    document = _by_group(result.means, result.first, labels, layouts.estimates(result.rows, view), view)
    document += [*_notes(result.means, view), notes.level(result.level, view)]
    return document + _adjustment(result, view)


def letters(result: LetterGroups, view: View) -> Document:
    source = result.pairs.means
    columns = [
        *layouts.estimates(source.rows.iloc[result.order], view),
        Column(view("group"), result.letters, kinds.TEXT),
    ]
    document = _by_group(source, result.order, _levels(source, source.effect, result.order), columns, view)
    document += [*_notes(source, view), notes.level(source.level, view)]
    shared = view("Means that share a letter are not shown to differ at the level {alpha}.", alpha=result.alpha)
    return [*document, *_adjustment(result.pairs, view), shared]


def _levels(result: Means, names: list[str], rows: np.ndarray) -> list[Column]:
    return [Column(name, [result.labels[name][i] for i in rows]) for name in names]


def _by_group(result: Means, owners: np.ndarray, labels: list[Column], columns: list[Column], view: View) -> Document:
    """A table for each group. `owners` has, for each line, a mean of its group."""
    document: Document = []
    whole = grid(view, *labels, *columns)
    for group in result.groups:
        if len(lines := ((owners >= group[0]) & (owners <= group[-1])).nonzero()[0]):
            if result.by:
                document.append(Heading(", ".join(f"{by} = {result.labels[by][group[0]]}" for by in result.by) + ":"))
            document += [whole.rows(lines[0], lines[-1] + 1), ""]
    return document


def _notes(result: Means, view: View) -> Document:
    lines: Document = []
    if result.averaged:
        lines.append(view("Results are averaged over the levels of: {names}", names=", ".join(result.averaged)))
    if result.at:
        at = [
            f"{name} = {value if isinstance(value, str) else format_number(value)}" for name, value in result.at.items()
        ]
        lines.append(view("Results are computed at: {values}", values=few(at, 12)))
    if result.interactions:
        terms = few(result.interactions)
        lines.append(view("NOTE: Results may be misleading due to involvement in interactions: {terms}", terms=terms))
    for inner, outer in result.nesting.items():
        lines.append(view("{inner} is nested in {outer}.", inner=inner, outer="*".join(outer)))
    if result.fit.terms.response and result.fit.terms.response.kind != "name":
        lines.append(view("Results are given on the scale of {name}.", name=result.fit.response_name))
    if result.rows["mean"].isna().any():
        lines.append(view("nonEst: not estimable, because of an empty cell or of aliased columns."))
    return lines + notes.covariance_used(result.fit, view)[1:]


def _adjustment(result: Differences, view: View) -> Document:
    lines: Document = [*notes.adjustment(result.adjust, view)]
    if lines and result.means.by:
        lines.append(view("Each group is adjusted on its own."))
    return lines or [view("The p-values are not adjusted for multiple comparisons.")]


def sas_means(result: Means, compared: Differences | None, view: View, *, limits: bool = False) -> Document:
    """SAS numbers the means with the last factor fastest."""
    names = [*result.by, *result.effect]
    order = np.lexsort([result.positions[name] for name in reversed(names)])
    means = layouts.estimates(
        result.rows[["mean", "std_error"]].iloc[order], view, mean=f"{result.fit.response_name} LSMEAN"
    )
    numbers = Column(view("LSMEAN\nNumber"), range(1, len(order) + 1), kinds.TEXT)
    document = titled(view, view("Least Squares Means"), *_levels(result, names, order), means[0], numbers)
    if compared and compared.control is None:
        document += _p_matrix(compared, order, view)
    if compared and limits:
        document += heading(view, view("Differences of Least Squares Means"))
        labels = [Column(view("Comparison"), compared.rows.index.get_level_values(0))]
        document += _by_group(result, compared.first, labels, layouts.estimates(compared.rows, view), view)
        document.append(notes.level(compared.level, view))
    return document + _notes(result, view) + (_adjustment(compared, view) if compared else [])


def _p_matrix(result: Differences, order: np.ndarray, view: View) -> Document:
    source, compared = result.means, np.zeros((len(order), len(order)), dtype=bool)
    compared[result.first, result.second] = compared[result.second, result.first] = True
    matrix = np.where(compared, result.p_matrix(), np.array(None))[np.ix_(order, order)]
    numbers = [str(i + 1) for i in range(len(order))]
    columns = [Column("i/j", numbers, kinds.TEXT), *(Column(j, p, kinds.P) for j, p in zip(numbers, matrix))]
    return [
        Heading(view("Least Squares Means for effect {effect}", effect="*".join(source.effect)), centred=True),
        *heading(view, view("Pr > |t| for H0: LSMean(i)=LSMean(j)")),
        *titled(view, view("Dependent Variable: {name}", name=source.fit.response_name), *columns),
    ]
