"""The effects of the factors that a model absorbs."""

import numpy as np
import pandas as pd

from linmod.fit import Fit
from linmod.fit.digest import NeedsRows
from linmod.formula.bar import crossed


def effects(fit: Fit) -> dict[str, pd.Series]:
    """The first factor carries the constant, and the first level of any other is zero.

    With two factors that is so in each connected component, which settles every effect.
    """
    if not (absorbed := fit.absorbed):
        return {}
    if not absorbed.effects:
        raise NeedsRows("A submodel's absorbed effects")
    names = [[variable.label.strip("`") for variable in crossed(node)] for node in fit.terms.absorbed]
    orders, labels = zip(*(groups.in_order(own) for groups, own in zip(absorbed.groups, names)))
    values = [own[order] for own, order in zip(absorbed.effects, orders)]
    pieces = [abs(marks[order, 0]) * (len(orders) == 2) for marks, order in zip(absorbed.marks, orders)]
    for own, piece in zip(values[1:], pieces[1:]):
        known, first = np.unique(piece, return_index=True)
        baseline = own[first]
        own -= baseline[known.searchsorted(piece)]
        values[0] += baseline[known.searchsorted(pieces[0])]
    return {":".join(name): pd.Series(own, index, name="effect") for name, own, index in zip(names, values, labels)}
