"""The letters that sum up all the comparisons between some means."""

import string

import numpy as np

from linmod.analyses.lsmeans.comparisons import Differences
from linmod.frozen import Frozen

SAME_MARGIN = 1e-7  # a difference that moves no printed digit


class LetterGroups(Frozen):
    """The means in order within each group. One that is not estimable has no letter."""

    pairs: Differences
    order: np.ndarray
    letters: list[str]
    alpha: float
    least_difference: float | None  # that is significant, if it is the same for every pair


def group_letters(pairs: Differences, alpha: float, *, largest_first: bool) -> LetterGroups:
    """From `pairs` at the level 1 − alpha. SAS starts from the largest mean, with capitals, and R from the smallest."""
    alike, values = ~(pairs.p_matrix() < alpha), pairs.means.rows["mean"].to_numpy()
    alphabet = string.ascii_letters.swapcase() if largest_first else string.ascii_letters
    # A mean whose comparisons have no test must not pass for one that is like all the others.
    compared = pairs.rows["std_error"].notna().to_numpy()
    assert pairs.second is not None
    in_pairs = [pairs.first[compared], pairs.second[compared]]
    tested = ~np.isnan(values) & np.isin(np.arange(len(values)), in_pairs)
    orders, letters = [], []
    for group in pairs.means.groups:
        keys: np.ndarray = -values[group] if largest_first else values[group]
        order = group[keys.argsort(kind="stable")]
        known = order[tested[order]] if len(group) > 1 else order[~np.isnan(values[order])]
        member = _cliques(alike[np.ix_(known, known)])
        symbols = np.array([alphabet[i % 52] + str(i // 52 or "") for i in range(len(member))])
        own = {mean: "".join(symbols[column]) for mean, column in zip(known.tolist(), member.T)}
        letters += [own.get(mean, "") for mean in order.tolist()]
        orders.append(order)
    return LetterGroups(pairs, np.concatenate(orders), letters, alpha, _least_difference(pairs))


def _least_difference(pairs: Differences) -> float | None:
    """Holm's method and the FDR have no one threshold."""
    margins = pairs.rows["upr"].to_numpy() - pairs.rows["estimate"].to_numpy()
    if pairs.means.scale or pairs.adjust in ("holm", "fdr") or not np.ptp(margins) <= SAME_MARGIN * margins[0]:
        return None
    return float(margins[0])


def _cliques(alike: np.ndarray) -> np.ndarray:
    """Sets × means: maximal sets of means that are all alike, enough for every such pair to share one."""
    uncovered, cliques = alike.copy(), []
    for i in range(len(alike)):
        while uncovered[i].any():
            # The farthest mean first, then those in between, makes the runs that one draws by hand.
            farthest = uncovered[i].nonzero()[0][-1]
            member = alike[i] & alike[farthest]
            for j in np.roll(np.arange(len(alike)), -i)[np.roll(member, -i)]:
                if member[j]:
                    member &= alike[j]
            uncovered[np.ix_(member, member)] = False
            cliques.append(member)
    return np.array(sorted(cliques, key=lambda member: (~member).tolist())).reshape(len(cliques), len(alike))
