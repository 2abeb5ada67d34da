"""The calls to make when an assumption fails."""

from dataclasses import replace
from typing import Any, Self, Unpack

from linmod.analyses.boxcox.numbers import boxcox
from linmod.analyses.boxcox.report import BoxCox
from linmod.analyses.resampling.bootstrap import bootstrap
from linmod.analyses.resampling.permutation import permutation_test
from linmod.analyses.resampling.report import Bootstrap, PermutationTest
from linmod.analyses.resampling.schemes import BootstrapMethod
from linmod.errors import public
from linmod.fit import SEED, Fit
from linmod.fit.ar1 import Ar1, independent_residuals, with_ar1
from linmod.fit.core import Likelihood
from linmod.fit.m_estimator import MOST_STEPS, MEstimator, Psi, m_estimate
from linmod.fit.refusals import NotForThisModel
from linmod.fit.robust import RobustType, robust
from linmod.frozen import Frozen
from linmod.output import Display, Floats, make_view


class RemedyCalls(Frozen):
    _fit: Fit

    def _holding(self, fit: Fit) -> Self:
        return replace(self, _fit=fit)

    @public
    def boxcox(self, *, level: float = 0.95, **display: Unpack[Display]) -> BoxCox[Self]:
        """The power of the response that fits best, with its likelihood interval. `.model()` is the refit."""
        return BoxCox.of_parent(boxcox(self._fit, level), view=make_view(display), _model=self._holding)

    @public
    def robust(
        self,
        type: RobustType | None = None,
        *,
        cluster: Any = None,
        lags: int | None = None,
        order: Any = None,
        vcov: Any = None,
        df: float | None = None,
    ) -> Self:
        """This model with another covariance, which all its tables, tests and intervals then use.

        `type` is "HC0" to "HC4", by default "HC3". With `cluster` it is "HC1" (the default) or "HC0", times G/(G − 1),
        or the jackknife "HC3"; tests are then on G − 1 degrees of freedom. `cluster` is a column, an expression (R's or
        `pd.col`) or one label for each row; or several ways, as "firm + year" or a list.

        "HAC" is Newey and West's, over `lags` rows, by default ⌊4(n/100)^(2/9)⌋. `order` gives the times, by default
        the order of the rows. `vcov` is a matrix of your own, with tests on `df`, by default the residual ones.
        """
        return self._holding(robust(self._fit, type, cluster, lags, order, vcov, df))

    @public
    def gls(self, *, order: Any = None, groups: Any = None, method: Likelihood = "reml") -> Self:
        """This model fitted again with AR(1) errors, as by `linmod.gls`."""
        return self._holding(with_ar1(self._fit, order, groups, method))

    @public
    def rlm(self, *, psi: Psi = "huber", k: float | None = None, maxit: int = MOST_STEPS) -> Self:
        """This model fitted again so that it resists outliers, as by `linmod.rlm`."""
        return self._holding(m_estimate(self._fit, psi, k, maxit))

    @property
    def rho(self) -> float:
        """After `gls`, the correlation of errors that are one step apart."""
        return self._estimator(Ar1, "rho").rho

    @property
    def normalized_residuals(self) -> Floats:
        """After `gls`, the residuals freed of their correlation and weights, in units of `sigma`."""
        self._estimator(Ar1, "normalized_residuals")
        sample = self._fit.sample("normalized_residuals")
        return sample.per_row(independent_residuals(self._fit, sample) / self._fit.sigma, "normalized_residuals")

    @property
    def robustness_weights(self) -> Floats:
        """After `rlm`, from 1 for an ordinary row down to 0 for an outlier; NaN in rows left out of the fit."""
        estimator, sample = self._estimator(MEstimator, "robustness_weights"), self._fit.sample("robustness_weights")
        scaled = independent_residuals(self._fit, sample) / self._fit.sigma
        return sample.per_row(estimator.weights(scaled), "robustness_weights")

    def _estimator[E: (Ar1, MEstimator)](self, kind: type[E], wanted: str) -> E:
        if not isinstance(found := self._fit.estimator, kind):
            raise NotForThisModel(f"Only a model fitted by {kind.name}() has {wanted}. Call fit.{kind.name}() first.")
        return found

    @public
    def bootstrap(
        self,
        n: int = 1999,
        *,
        method: BootstrapMethod = "cases",
        cluster: Any = None,
        seed: int = SEED,
        level: float = 0.95,
        **display: Unpack[Display],
    ) -> Bootstrap:
        """The coefficients of `n` samples drawn again, with their standard errors and BCa intervals.

        `method` draws the "cases", the "residuals", or their signs ("wild"). With `cluster`, by default the model's
        own, whole clusters are drawn. Any search that chose the terms is repeated in each sample.
        """
        return Bootstrap.of(make_view(display), bootstrap(self._fit, n, method, cluster, seed, level))

    @public
    def permutation_test(
        self, term: str | None = None, *, n: int = 9999, seed: int = SEED, **display: Unpack[Display]
    ) -> PermutationTest:
        """The type II F test of a term, or that of the whole model, judged by `n` permutations (Freedman and Lane)."""
        return PermutationTest.of(make_view(display), permutation_test(self._fit, term, n, seed))
