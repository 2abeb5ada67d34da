"""The pass that reads chunks for a path or for principal components."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from linmod.analyses.shrinkage.piles import Pile
from linmod.analyses.shrinkage.standardiser import piles_of
from linmod.fit import OnRows, Sample
from linmod.fit.chunks import Checksum, Chunks, check_rows_left, sums_of
from linmod.formula.gaps import Gaps
from linmod.frames.totals import Sums
from linmod.solve.triangle import Triangle


class Reading(NamedTuple):
    pile: Pile
    gaps: Gaps
    sums: Sums
    response_sum: float  # weighted, and before the offset is taken off

    @classmethod
    def of(cls, summed: Sequence[str], complete: Callable[[Sample], Sample], given: Sample) -> Reading:
        sample, gaps = complete(given), Gaps.of(given.blueprint.spec, given.frame)
        rows, weights = sample.problem.used_rows, sample.problem.weights
        response = sample.response[rows]
        if weights is not None:
            response = weights[rows] * response
        total = response.sum(dtype=float)
        return cls(pile_of(sample), gaps, sums_of(summed, sample), float(total))

    def merge(self, later: Reading) -> Reading:
        total = self.response_sum + later.response_sum
        return Reading(self.pile.merge(later.pile), self.gaps.merge(later.gaps), self.sums.merge(later.sums), total)


def pile_of(sample: Sample) -> Pile:
    return piles_of(sample, [np.flatnonzero(sample.problem.used)])[0]


def read(model: OnRows, complete: Callable[[Sample], Sample] = replace) -> Reading:
    """With the checks of `lm`. `complete` may give each chunk a response."""
    rows = cast(Chunks, model.rows)
    whole = model.merged(partial(Reading.of, rows.summed(model.blueprint), complete), Reading.merge)
    rows.partitions.check_fresh()
    check_rows_left(whole.pile.nobs)
    rows.question(model.blueprint, whole.sums, whole.gaps)
    return whole


def watched(model: OnRows, pile: Pile) -> OnRows:
    """Later passes then say if the rows have changed."""
    first = 1 - model.terms.intercept
    own = cast(Triangle, pile._replace(r=pile.r[:, first:], shift=pile.shift[first:]))
    return OnRows(model.blueprint, replace(cast(Chunks, model.rows), checksum=Checksum.of(model.blueprint, own)))
