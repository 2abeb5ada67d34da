"""The calls that show a student what a model is, and how it was computed."""

from typing import Unpack

from linmod.analyses.worked.numbers import worked
from linmod.analyses.worked.report import Worked
from linmod.errors import public
from linmod.fit import Fit
from linmod.frozen import Frozen
from linmod.output import Display, make_view


class TeachingCalls(Frozen):
    _fit: Fit

    @public
    def worked(self, *, size: int = 7, **display: Unpack[Display]) -> Worked:
        """The computation from X'X to F: each quantity as its formula, then with your numbers, then as its value.

        `size` is the most rows or columns of a matrix that are shown. The whole matrices are its attributes.
        """
        return Worked.of(make_view(display), worked(self._fit, size))
