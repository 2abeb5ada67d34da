"""The model of one response, whose methods hand over to the analyses."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Self, Unpack, overload

import numpy as np
import pandas as pd

from linmod.analyses.absorbed import effects
from linmod.analyses.anova.numbers import SumsType, by_term, on_other_errors
from linmod.analyses.anova.report import AnovaTable
from linmod.analyses.linear_tests.delta import delta_method
from linmod.analyses.linear_tests.numbers import confidence_region, confint, test, vcov
from linmod.analyses.linear_tests.report import ConfidenceRegion, DeltaMethod, Hypothesis
from linmod.analyses.predict import (
    Interval,
    Listing,
    PredictionType,
    PredictOptions,
    Request,
    predict,
    rows_to_predict,
    sas_listing,
)
from linmod.analyses.selection.model_space import Scope, right_side
from linmod.analyses.selection.moves import add1, drop1
from linmod.analyses.selection.report import SingleTerms, Steps, Subsets
from linmod.analyses.selection.stepwise import USUAL_LEVEL, Direction, Rule, StepCriterion, step
from linmod.analyses.selection.subsets import SubsetCriterion, best_subsets
from linmod.analyses.summary import r_tables
from linmod.analyses.summary.dummy_coef import DummyCoef, dummy_coef
from linmod.analyses.summary.numbers import summarise
from linmod.analyses.summary.report import Summary
from linmod.analyses.term_values import predict_terms
from linmod.analyses.validation.numbers import validate_fit
from linmod.analyses.validation.other_rows import validate
from linmod.analyses.validation.report import CrossValidation, Validation
from linmod.errors import check_choice, public
from linmod.files import Target
from linmod.fit import SEED, Alternative, Fit, Simultaneous
from linmod.fit.digest import ForgottenSearch, NeedsRows
from linmod.fit.leverage import press_of
from linmod.fit.likelihood import information
from linmod.fit.multiplicity import Adjustment
from linmod.fit.prediction import predictions_of
from linmod.fit.refusals import require_least_squares
from linmod.fit.updating import Revision, updated
from linmod.formula.blueprint import Blueprint
from linmod.formula.borrowed import Formula
from linmod.formula.spec import UpdateOptions
from linmod.model.diagnostics import DiagnosticCalls
from linmod.model.means import MeansCalls
from linmod.model.remedies import RemedyCalls
from linmod.model.teaching import TeachingCalls
from linmod.output import Display, Document, Floats, View, make_view
from linmod.output.view import Style
lazy from linmod.storage.models import save


class Model(DiagnosticCalls, RemedyCalls, TeachingCalls, MeansCalls):
    """A linear model fitted by `lm`, `gls` or `rlm`. It never changes, so threads can share it."""

    _fit: Fit
    _selection: Steps | Subsets[Model] | None = None

    @property
    def coef(self) -> Floats:
        """The coefficients under R's names; NaN where aliased."""
        return pd.Series(self._fit.solution.coef, self._fit.blueprint.names, name="estimate", copy=True)

    @property
    def std_errors(self) -> Floats:
        """The standard errors of the coefficients."""
        return pd.Series(self._fit.std_errors, self._fit.blueprint.names, name="std_error", copy=True)

    @property
    def t_values(self) -> Floats:
        """Each coefficient over its standard error."""
        return pd.Series(self._fit.t_tests[0], self._fit.blueprint.names, name="t", copy=True)

    @property
    def p_values(self) -> Floats:
        """Of the two-sided tests that each coefficient is zero."""
        return pd.Series(self._fit.t_tests[1], self._fit.blueprint.names, name="p", copy=True)

    @property
    def fitted(self) -> Floats:
        """ŷ under the data's index; NaN in rows left out of the fit."""
        sample = self._fit.sample("fitted")
        with np.errstate(invalid="ignore"):
            return sample.per_row(sample.response - self._fit.residuals, "fitted")

    @property
    def residuals(self) -> Floats:
        """y − ŷ, unweighted, under the data's index; NaN in rows left out of the fit."""
        return self._fit.sample("residuals").per_row(self._fit.residuals, "residuals")

    @property
    def sigma(self) -> float:
        """The residual standard error; after `rlm`, its scale."""
        return self._fit.sigma

    @property
    def rss(self) -> float:
        """The weighted residual sum of squares."""
        return self._by_squares("rss").rss

    @property
    def nobs(self) -> int:
        """The number of rows used, which leaves out those of weight zero."""
        return self._fit.nobs

    @property
    def rank(self) -> int:
        """The number of coefficients that are not aliased, with those of any absorbed levels."""
        return self._fit.rank

    @property
    def df_residual(self) -> int:
        """nobs − rank."""
        return self._fit.df_residual

    @property
    def r_squared(self) -> float:
        """About the mean, or about zero when the model has no intercept."""
        return self._by_squares("r_squared").r_squared

    @property
    def adj_r_squared(self) -> float:
        """R² adjusted for the degrees of freedom."""
        return self._by_squares("adj_r_squared").adj_r_squared

    @property
    def within_r_squared(self) -> float:
        """The share that the terms explain of what the absorbed factors leave. Without any, it is `r_squared`."""
        return self._by_squares("within_r_squared").within_r_squared

    @property
    def absorbed(self) -> dict[str, Floats]:
        """The effects of each factor after the bar, by level. The first factor's include the constant."""
        return effects(self._fit)

    @property
    def loglik(self) -> float:
        """The Gaussian log-likelihood; after `gls`, by default the restricted one."""
        return information(self._fit).loglik

    @property
    def aic(self) -> float:
        """R's `AIC`, which counts σ² as a parameter."""
        return information(self._fit).aic

    @property
    def bic(self) -> float:
        """R's `BIC`: Schwarz's criterion."""
        return information(self._fit).bic

    @property
    def press(self) -> float:
        """The weighted sum of squared leave-one-out errors."""
        return press_of(self._fit)

    @property
    def formula(self) -> str:
        """The formula, with `.` written out."""
        return self._fit.terms.text

    @property
    def terms(self) -> list[str]:
        """The labels of the terms, in R's order or, with `keep_order`, as written."""
        return list(self._fit.terms.labels)

    @public
    def update(
        self, formula: Formula | None = None, *, data: Any = None, drop: Any = None, **options: Unpack[UpdateOptions]
    ) -> Self:
        """Fit again by the same method, with what is given changed. `.` is this model's side: `". ~ . - x"`.

        `drop` takes the index labels of rows to leave out. An option that is given replaces this model's, and None
        removes it.
        """
        fit = updated(self._fit, formula, Revision(data, drop, options))
        return replace(self, _fit=fit, _selection=self._selection if fit.search else None)

    @public
    def save(self, path: Target) -> None:
        """Write the model, without its rows, to a file that `linmod.load` reads in this and every later version."""
        save(path, self._fit)

    @public
    def model_matrix(self, *, all_levels: bool = False) -> pd.DataFrame:
        """The design on the rows of the fit, as R's `model.matrix(fit)`.

        `all_levels=True` gives an indicator for every level and every cell, beside the intercept: a singular design.
        """
        return self._fit.sample("model_matrix()").with_levels(all_levels).model_matrix()

    @public
    def dummy_coef(self, *, level: float = 0.95, **display: Unpack[Display]) -> DummyCoef:
        """The effect of every level under the model's coding, as R's `dummy.coef`, with its error and its test.

        Under `contrasts="sum"` that includes the last level, whose effect is minus the sum of the others.
        """
        return dummy_coef(self._fit, level, make_view(display))

    @public
    def summary(self, *, center: bool = False, **display: Unpack[Display]) -> Summary:
        """The coefficient table and the quality of the fit, as R's `summary`, or SAS's PROC GLM or PROC REG.

        Without an intercept, R² and F compare the model with zero. If its columns make a constant, as in `0 + g`,
        `center=True` adds those that compare it with the mean, which `.centered` then holds.
        """
        return Summary.of(make_view(display), summarise(self._fit, center))

    @public
    def anova(
        self, *, type: SumsType = 1, error: Mapping[str, str] | None = None, **display: Unpack[Display]
    ) -> AnovaTable:
        """Sums of squares by term: sequential (1), after all that do not contain it (2), or SAS's type III (3).

        `error` tests some terms against the mean square of another, as SAS's TEST does: `{"a": "a:b"}`.
        """
        tests = by_term(self._fit, type)
        return AnovaTable.of(make_view(display), tests if error is None else on_other_errors(tests, error))

    @overload
    def predict(
        self,
        newdata: Any = None,
        *,
        type: Literal["terms"],
        interval: Interval = None,
        se_fit: bool = False,
        level: float = 0.95,
    ) -> pd.DataFrame: ...
    @overload
    def predict(
        self,
        newdata: Any = None,
        *,
        style: Literal["sas"],
        interval: Interval = None,
        se_fit: bool = False,
        **options: Unpack[PredictOptions],
    ) -> Listing: ...
    @overload
    def predict(
        self,
        newdata: Any = None,
        *,
        interval: Literal["confidence", "prediction"],
        se_fit: bool = False,
        style: Literal["r"] | None = None,
        **options: Unpack[PredictOptions],
    ) -> pd.DataFrame: ...
    @overload
    def predict(
        self,
        newdata: Any = None,
        *,
        se_fit: Literal[True],
        interval: Interval = None,
        style: Literal["r"] | None = None,
        **options: Unpack[PredictOptions],
    ) -> pd.DataFrame: ...
    @overload
    def predict(
        self,
        newdata: Any = None,
        *,
        interval: Literal["none"] | None = None,
        se_fit: Literal[False] = False,
        style: Literal["r"] | None = None,
        **options: Unpack[PredictOptions],
    ) -> Floats: ...
    @overload
    def predict(
        self,
        newdata: Any = None,
        *,
        interval: Interval = None,
        se_fit: bool = False,
        style: Style | None = None,
        **options: Unpack[PredictOptions],
    ) -> Floats | pd.DataFrame | Listing: ...
    @public
    def predict(
        self,
        newdata: Any = None,
        *,
        interval: Interval = None,
        level: float = 0.95,
        se_fit: bool = False,
        weights: Any = None,
        adjust: Simultaneous = None,
        type: PredictionType = "response",
        **display: Unpack[Display],
    ) -> Floats | pd.DataFrame | Listing:
        """Predictions for new rows, or for those of the fit.

        `interval` is "confidence" or "prediction"; `weights` are those of the new observations; `adjust`
        ("bonferroni" or "scheffe") makes the intervals hold together. `style="sas"` gives SAS's CLM or CLI listing.
        `type="terms"` gives a column for each term, about its mean; `.attrs["constant"]` and any offset
        complete their sum.
        """
        check_choice("type", type, PredictionType)
        asked = Request(interval, level, se_fit, weights, adjust)
        view = make_view(display, make_view()._replace(style="r"))  # a default style must not turn data into a report
        if type == "terms":
            check_choice("With type='terms', style", view.style, ("r",))
            return predict_terms(self._fit, rows_to_predict(self._fit, newdata), asked)
        if view.is_sas:
            return sas_listing(self._fit, newdata, asked, view)
        return predict(self._fit, rows_to_predict(self._fit, newdata), asked)

    @public
    def confint(self, *, level: float = 0.95, adjust: Simultaneous = None) -> pd.DataFrame:
        """Intervals for the coefficients. `adjust` ("bonferroni" or "scheffe") makes them hold together."""
        return confint(self._fit, level, adjust)

    @public
    def vcov(self) -> pd.DataFrame:
        """The covariance matrix of the coefficients."""
        return vcov(self._fit)

    @public
    def test(
        self,
        equations: Any,
        values: Any = None,
        *,
        alternative: Alternative = "two-sided",
        level: float = 0.95,
        adjust: Adjustment = None,
        **display: Unpack[Display],
    ) -> Hypothesis:
        """Student's test of an equation such as "2*x - z = 1", or Wald's F for a list of them or for Aβ = c.

        `alternative` ("less" or "greater") says how the left side compares with the right. `adjust` ("bonferroni",
        "sidak", "holm", "fdr" or "scheffe") adjusts the tests and intervals of the rows for their number.
        """
        return Hypothesis.of(make_view(display), test(self._fit, equations, values, alternative, level, adjust))

    @public
    def confidence_region(
        self, names: Any = None, *, level: float = 0.95, **display: Unpack[Display]
    ) -> ConfidenceRegion:
        """The confidence ellipsoid of some coefficients, of combinations of them, or of all."""
        return ConfidenceRegion.of(make_view(display), confidence_region(self._fit, names, level))

    @public
    def delta_method(self, expression: Any, *, level: float = 0.95, **display: Unpack[Display]) -> DeltaMethod:
        """Any function of the coefficients, such as "a / b" or "exp(a) - 1", with its standard error and interval.

        It may be a list, or a dict by label. The test is against 0, or against a number: "a / b = 1".
        """
        return DeltaMethod.of(make_view(display), delta_method(self._fit, expression, level))

    @property
    def selection(self) -> Steps | Subsets[Model] | None:
        """The report of the search that chose this model, or None."""
        if self._selection is None and isinstance(self._fit.search, ForgottenSearch):
            raise NeedsRows("The record of the search")
        return self._selection

    @public
    def drop1(self, scope: Scope = None, *, test: Literal["F"] = "F", **display: Unpack[Display]) -> SingleTerms:
        """The effect of dropping each term that no other contains, or each term of `scope`."""
        check_choice("test", test, ("F",))
        return SingleTerms.of(make_view(display), drop1(self._fit, scope))

    @public
    def add1(self, scope: Scope, *, test: Literal["F"] = "F", **display: Unpack[Display]) -> SingleTerms:
        """The effect of adding each term of `scope`, such as `"~ . + x"`, whose margins are in the model."""
        check_choice("test", test, ("F",))
        return SingleTerms.of(make_view(display), add1(self._fit, scope))

    @public
    def step(
        self,
        direction: Direction | None = None,
        *,
        scope: Scope = None,
        keep: Scope = None,
        criterion: StepCriterion = "aic",
        enter: float = USUAL_LEVEL,
        stay: float = USUAL_LEVEL,
        **display: Unpack[Display],
    ) -> Model:
        """The model that a stepwise search reaches from this one. Its `.selection` is the record of the steps.

        `scope` is the largest model, and `keep` lists terms that never leave. As in R, `direction` is "both" with a
        scope and "backward" without. Without a scope the search stays within this model's terms, and "forward" starts
        from the intercept. `criterion` is "aic", "bic", "cp", "adj_r_squared", "press", or "f", by which a term enters
        with a p-value up to `enter` and leaves with one above `stay`.
        """
        view = make_view(display)
        fit, search = step(self._fit, Rule.of(direction, scope, keep, criterion, enter, stay))
        return Model(fit, Steps.of(view, search))

    @public
    def best_subsets(
        self,
        *,
        nbest: int = 1,
        max_size: int | None = None,
        keep: Scope = None,
        sort: Literal["size"] | SubsetCriterion | None = None,
        **display: Unpack[Display],
    ) -> Subsets[Model]:
        """The `nbest` subsets of this model's terms with the smallest RSS, for each size up to `max_size`.

        The search is exact. Terms move whole, an interaction needs its margins, and `keep` lists terms that every
        subset has. `sort` names a column of the table; `.best("bic")` gives a model.
        """
        view, keep = make_view(display), right_side("keep", keep)
        search = best_subsets(self._fit, keep, max_size, nbest, "size" if sort is None else sort)
        return Subsets.of_parent(search, view=view, _model=Model)

    @public
    def cross_validate(
        self,
        folds: Any = 10,
        *,
        groups: Any = None,
        seed: int = SEED,
        repeat_search: bool = True,
        **display: Unpack[Display],
    ) -> CrossValidation:
        """The error on rows held out of the fit.

        `folds` is a count, "loo", a column, or one label for each row. It may also be a splitter of scikit-learn, with
        the column of any `groups` that it needs, or pairs of positions to fit on and to hold out.

        Knots and the like are learned again in each fold. So are the terms, if `step` or `best_subsets` chose them;
        `repeat_search=False` holds them fixed, which gives too small an error.
        """
        return CrossValidation.of(make_view(display), validate_fit(self._fit, folds, groups, seed, repeat_search))

    @public
    def validate(self, data: Any, **display: Unpack[Display]) -> Validation:
        """The error on other rows, such as a test set: `.mse`, `.rmse`, `.mae` and `.r_squared`.

        It is on the scale of the response as the formula writes it. Incomplete rows are left out, and the others are
        weighted if the weights were an expression over the columns.
        """
        return Validation.of(make_view(display), validate(self._fit, partial(predictions_of, self._fit), data))

    def _by_squares(self, wanted: str) -> Fit:
        require_least_squares(self._fit, wanted, "a sum of squares that is made least", "See sigma and residuals.")
        return self._fit

    @property
    def _for_means(self) -> Fit:
        return self._fit

    @property
    def _blueprint(self) -> Blueprint:
        return self._fit.blueprint

    def _layout(self, view: View) -> Document:
        return r_tables.model(self._fit, view)
