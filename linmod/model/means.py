"""The calls on means and contrasts, which a model has with or without strata."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from linmod.analyses.anova.numbers import with_error_term
from linmod.analyses.effects.report import Effect, EffectOptions, effect_report
from linmod.analyses.lsmeans.joint import effect_tests
from linmod.analyses.lsmeans.means import lsmeans, slopes
from linmod.analyses.lsmeans.reference_grid import Weights
from linmod.analyses.lsmeans.report import JointTests, LSMeans
from linmod.analyses.lsmeans.scales import MeansType
from linmod.analyses.raw_means.numbers import groups_of
from linmod.analyses.raw_means.report import RawMeans
from linmod.analyses.statements.numbers import contrasts, estimates
from linmod.analyses.statements.report import ContrastTable, EstimateTable
from linmod.errors import public
from linmod.fit import Fit
from linmod.fit.multiplicity import Adjustment
from linmod.fit.refusals import require_indicators
from linmod.output import Display, Displayable, make_view

type Names = str | list[str]


class MeansCalls(Displayable):
    @property
    @abstractmethod
    def _for_means(self) -> Fit: ...

    def _with_levels(self, call: str) -> Fit:
        require_indicators(fit := self._for_means, call)
        return fit

    @public
    def lsmeans(
        self,
        effect: Names,
        *,
        by: Names | None = None,
        at: Mapping[str, Any] | None = None,
        weights: Weights = "equal",
        type: MeansType = "link",
        error: str | None = None,
        level: float = 0.95,
        **display: Unpack[Display],
    ) -> LSMeans:
        """The means of a factor, or of an interaction "a:b", adjusted for the rest of the model, as in `emmeans`.

        Covariates stand at their means, or at the values in `at`. Other factors are averaged with `weights`: "equal",
        "proportional" to their frequencies, or by their frequencies in the "cells" of each mean. `type="response"`
        undoes a transformation such as log(y). `error` names a term whose mean square replaces that of the residuals.
        """
        fit = with_error_term(self._with_levels("lsmeans()"), error)
        return LSMeans.of(make_view(display), lsmeans(fit, effect, by, at, level, weights, type))

    @public
    def slopes(
        self,
        effect: Names,
        *,
        var: str,
        by: Names | None = None,
        at: Mapping[str, Any] | None = None,
        weights: Weights = "equal",
        error: str | None = None,
        level: float = 0.95,
        **display: Unpack[Display],
    ) -> LSMeans:
        """The slope in the covariate `var` for each level of `effect`, or overall for "1", as in `emtrends`.

        It is the derivative through any transformation of `var`, at its mean or at the values in `at`. The other
        options, and the calls that compare the slopes, are those of `lsmeans`.
        """
        fit = with_error_term(self._for_means, error)
        return LSMeans.of(make_view(display), slopes(fit, effect, var, by, at, level, weights))

    @public
    def effect(self, x: Names, **options: Unpack[EffectOptions]) -> Effect:
        """The prediction against a variable, with a curve for each value of a second, `by`. `.plot()` draws it.

        Other numbers are held at their means and other factors at their commonest levels, unless `at` gives values.
        A response such as log(y) is taken back to y, unless `type="link"`.
        """
        return effect_report(self._with_levels("effect()"), x, options)

    @public
    def joint_tests(self, *, at: Mapping[str, Any] | None = None, **display: Unpack[Display]) -> JointTests:
        """Type III tests with the covariates at their means, or at the values in `at`, as `emmeans::joint_tests`."""
        return JointTests.of(make_view(display), effect_tests(self._for_means, at))

    @public
    def estimate(
        self,
        statements: Mapping[str, Mapping[str, Any]],
        *,
        adjust: Adjustment = None,
        error: str | None = None,
        level: float = 0.95,
        **display: Unpack[Display],
    ) -> EstimateTable:
        """SAS's ESTIMATE: `{"label": {"a": [1, -1]}}`. One that is not estimable is NaN, with a warning.

        Weights go by term, "(Intercept)" too. They are a list over its levels, the last factor fastest, or a dict by
        level. Terms that contain those given are filled in. `error` is as in `lsmeans`.
        """
        fit = with_error_term(self._with_levels("estimate()"), error)
        return EstimateTable.of(make_view(display), estimates(fit, statements, level, adjust))

    @public
    def contrast(
        self,
        statements: Mapping[str, Mapping[str, Any] | Sequence[Mapping[str, Any]]],
        *,
        error: str | None = None,
        **display: Unpack[Display],
    ) -> ContrastTable:
        """SAS's CONTRAST: for each label, the F test of one dict of weights as `estimate` takes, or of a list."""
        fit = with_error_term(self._with_levels("contrast()"), error)
        return ContrastTable.of(make_view(display), contrasts(fit, statements))

    @public
    def means(
        self, effect: Names, *, error: str | None = None, level: float = 0.95, **display: Unpack[Display]
    ) -> RawMeans:
        """SAS's MEANS: the size, mean and standard deviation of the response for each level, adjusted for nothing.

        They are compared like LS-means, on the model's error or on that of the term `error`.
        """
        return RawMeans.of(make_view(display), groups_of(with_error_term(self._for_means, error), effect, level))
