"""What a fit keeps of the factors after the bar: their effects, and their share of the rank and of the squares."""

import numpy as np

from linmod.errors import warn
from linmod.fit.sample import Sample
from linmod.formula.groups import Groups
from linmod.frozen import Frozen
from linmod.solve.absorber import MOST_PROBES
from linmod.solve.solution import Solution
from linmod.solve.triangle import TINY

STRAY = 10  # how many times its typical rounding one row may be off a dependency


class Absorbed(Frozen):
    """A row can be predicted if, in each column, its design times `relations` is within 1 of the sum of its `marks`."""

    groups: list[Groups]
    rank: int  # with the constant
    mean: float  # of the response less any offset, weighted
    explained: float  # its sum of squares about that mean, by the factors alone
    effects: list[np.ndarray]  # for each factor; none once a saved model has lost terms
    marks: list[np.ndarray]
    relations: np.ndarray

    @classmethod
    def of(cls, sample: Sample, solution: Solution) -> Absorbed:
        within, rank = sample.within, sample.frame.absorber.rank
        if not rank.exact:
            warn(
                f"The absorbed factors have over {MOST_PROBES} dependencies among three or more, which are not all "
                "counted. The residual degrees of freedom are too few, so the standard errors err on the safe side."
            )
        null = solution.null_space
        allowed = STRAY * within.least[:-1] @ abs(null) / solution.triangle.weight_sum**0.5
        relations = null / np.maximum(allowed, TINY**0.5)
        return cls(
            [grouping.groups for grouping in sample.frame.groupings],
            rank.value,
            float(within.means[-1]),
            max(float(within.spreads[-1] ** 2 - within.left[-1] ** 2), 0.0),
            [own @ np.append(-solution.beta, 1.0) for own in within.effects],
            [np.hstack([marks, own[:, :-1] @ relations]) for marks, own in zip(rank.marks, within.effects)],
            np.pad(relations, [(0, 0), (rank.marks[0].shape[1], 0)]),
        )
