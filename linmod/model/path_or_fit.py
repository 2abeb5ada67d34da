"""What a path and each of its fits have in common."""

from abc import abstractmethod

import pandas as pd

from linmod.analyses.shrinkage.components import Components
from linmod.analyses.shrinkage.trace import Trace
from linmod.errors import public
from linmod.frozen import Frozen
from linmod.output import Floats, Plottable


class PathOrFit(Frozen, Plottable):
    _trace: Trace

    @property
    def method(self) -> str:
        """The name of the function that made the path."""
        return self._trace.method.name

    @property
    def formula(self) -> str:
        """The formula, with `.` written out."""
        return self._trace.blueprint.terms.text

    @property
    def nobs(self) -> int:
        """The number of rows used, which leaves out those of weight zero."""
        return self._trace.nobs

    @property
    def scores(self) -> pd.DataFrame:
        """For pcr and pls, each row's coordinates on the components, under the data's index."""
        return self._components().scores()

    @property
    def loadings(self) -> pd.DataFrame:
        """For pcr and pls, the slope of each column, standardised unless `scale=False`, on each component's scores."""
        return self._components().loadings()

    @property
    def loading_weights(self) -> pd.DataFrame:
        """For pcr and pls, the weights, of unit length, that make each component from what the earlier ones leave."""
        return self._components().loading_weights()

    @property
    def y_loadings(self) -> Floats:
        """For pcr and pls, the response's coefficient on each column of `scores`."""
        return self._components().y_loadings()

    @property
    def variation(self) -> pd.DataFrame:
        """For pcr and pls, the percentages of the predictors' and the response's variation that each explains."""
        return self._components().variation()

    @public
    def model_matrix(self) -> pd.DataFrame:
        """The design on the rows of the fit, before it is standardised."""
        return self._trace.sample("model_matrix()").model_matrix()

    @abstractmethod
    def _components(self) -> Components: ...
