"""The pass that reads chunks for a path or for principal components."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from linmod.analyses.shrinkage.piles import Pile
from linmod.analyses.shrinkage.standardiser import piles_of
from linmod.errors import DataError
from linmod.fit import OnRows, Sample
from linmod.fit.chunks import Checksum, Chunks
from linmod.fit.sample import numeric_columns
from linmod.formula.gaps import Gaps
from linmod.frames.totals import Sums, check_no_totals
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
        weighted: np.ndarray = response if weights is None else response * weights[rows]
        total = weighted.sum(dtype=float)
        return cls(pile_of(sample), gaps, _sums(summed, sample), float(total))

    def merge(self, later: Reading) -> Reading:
        total = self.response_sum + later.response_sum
        return Reading(self.pile.merge(later.pile), self.gaps.merge(later.gaps), self.sums.merge(later.sums), total)


def pile_of(sample: Sample) -> Pile:
    return piles_of(sample, [np.flatnonzero(sample.problem.used)])[0]


def _sums(names: Sequence[str], sample: Sample) -> Sums:
    return Sums.of(sample.frame.source, names, sample.frame.used)


def read(model: OnRows, complete: Callable[[Sample], Sample] = replace) -> Reading:
    """With the checks of `lm`. `complete` may give each chunk a response."""
    numeric = numeric_columns(model.blueprint.spec, model.blueprint.types)
    whole = model.merged(partial(Reading.of, numeric[:1], complete), Reading.merge)
    cast(Chunks, model.rows).partitions.check_fresh()
    if not whole.pile.nobs:
        raise DataError("No row is left to fit: each is incomplete, outside the subset or of weight zero.")
    check_no_totals(numeric, lambda names: model.merged(partial(_sums, names), Sums.merge), whole.sums)
    whole.gaps.warn_if_costly()
    return whole


def watched(model: OnRows, pile: Pile) -> OnRows:
    """Later passes then say if the rows have changed."""
    first = 1 - model.terms.intercept
    own = cast(Triangle, pile._replace(r=pile.r[:, first:], shift=pile.shift[first:]))
    return OnRows(model.blueprint, replace(cast(Chunks, model.rows), checksum=Checksum.of(model.blueprint, own)))
