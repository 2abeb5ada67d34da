"""The layouts of SAS's LSMEANS statement, and of its letters."""

import math

import numpy as np

from linmod.analyses import notes
from linmod.analyses.lsmeans.comparisons import Differences
from linmod.analyses.lsmeans.letters import LetterGroups
from linmod.analyses.lsmeans.means import Means
from linmod.analyses.lsmeans.tables import (
    by_group,
    differences,
    estimates,
    levels,
    on_adjustment,
    on_comparisons,
    on_letters,
    on_means,
)
from linmod.digits import format_number
from linmod.output import Column, Document, Heading, View, grid, heading, kinds, sas, titled


def means(result: Means, compared: Differences | None, view: View) -> Document:
    return (
        _listing(result, compared, view) + on_means(result, view) + (on_adjustment(compared, view) if compared else [])
    )


def comparisons(result: Differences, view: View) -> Document:
    """Raw means are compared as by CLDIFF, without a listing."""
    adjusted = result.means.averaging is not None
    document = _listing(result.means, result, view) if adjusted else []
    title = view("Differences of Least Squares Means") if adjusted else view("Differences Between Means")
    return [*document, *heading(view, title), *differences(result, view), *on_comparisons(result, view)]


def _listing(result: Means, compared: Differences | None, view: View) -> Document:
    """SAS numbers the means with the last factor fastest."""
    names = [*result.by, *result.effect]
    order = np.lexsort([np.arange(len(result.rows)), *(result.positions[name] for name in reversed(names))])
    mean, error = estimates(result, order, view)[:2]
    shared = mean.kind._replace(shared_in="sas")
    numbers = Column(view("LSMEAN\nNumber"), range(1, len(order) + 1), kinds.TEXT)
    columns = [*levels(result, names, order, view), mean._replace(kind=shared), error._replace(kind=shared), numbers]
    document = titled(view, view("Least Squares Slopes") if result.slope else view("Least Squares Means"), *columns)
    return document + (_p_matrix(compared, order, view) if compared and compared.second is not None else [])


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


def letters(result: LetterGroups, view: View) -> Document:
    source, order, adjust = result.pairs.means, result.order, result.pairs.adjust
    method = view("LSD") if adjust == "none" else notes.method(adjust, view)
    mean, *others = estimates(source, order, view)
    columns = [Column(view("Grouping"), result.letters), mean, *(others[-1:] if "n" in source.rows else [])]
    title = view("{method} Grouping for {name}", method=method, name=source.response_name)
    document = [*heading(view, title), grid(view, *_thresholds(result, view)), ""]
    document += by_group(source, order, [*columns, *levels(source, source.effect, order, view)], view)
    return [*document, *on_means(source, view), *on_letters(result, view)]


def _thresholds(result: LetterGroups, view: View) -> list[Column]:
    pairs, found = result.pairs, {view("Alpha"): format_number(result.alpha)}
    if (df := pairs.rows["df"]).nunique() == 1:
        found[view("Error Degrees of Freedom")] = kinds.ANY_DF.cells(df.dropna().iloc[:1], view)[0]
    if not math.isnan(mean_square := pairs.means.fit.covariance.error_term[1]):
        found[view("Error Mean Square")] = sas.significant([mean_square], 7)[0]
    if result.least_difference is not None:
        least = (
            view("Least Significant Difference") if pairs.adjust == "none" else view("Minimum Significant Difference")
        )
        found[least] = sas.significant([result.least_difference], 5)[0]
    return [Column("", list(found)), Column("", list(found.values()), kinds.TEXT)]
