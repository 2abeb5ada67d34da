"""The calls to try when a check fails. Each is offered only if it will run on this model, which it calls `fit`."""

import json
from functools import cached_property

import numpy as np
import pandas as pd

from linmod.analyses.boxcox.numbers import boxcox
from linmod.analyses.diagnostics.curvature import numeric_terms, with_square
from linmod.errors import LinmodError, gathered_warnings, generator
from linmod.fit import SEED, Fit, Sample, fit_sample
from linmod.fit.basis import Basis
from linmod.fit.m_estimator import MOST_STEPS, m_estimate
from linmod.fit.robust import can_refit, clusters_of
from linmod.frozen import Frozen

WORTHWHILE = 0.25  # the least distance from 1 of a power that is worth a new scale
STRONGEST = 3  # the most extreme power that is offered
TRIAL_ROWS = 1000
LIKELIEST = 3  # squares that are fitted
MOST_CROSSED = 4  # terms, beyond which all their interactions are too many to read


class Guide(Frozen):
    fit: Fit
    alpha: float
    correlated: bool  # so that a remedy which takes the rows as independent would mislead

    def for_test(self, test: str) -> list[str]:
        if test == "breusch_pagan":
            sandwich = 'fit.robust("HAC")' if self.correlated else 'fit.robust("HC3")'
            return self._power + [sandwich] * self._is_classical or ['fit.plot("scale_location")']
        if test == "durbin_watson":
            return ["fit.gls()", 'fit.robust("HAC")'] if self._is_classical else ['fit.plot("lag")']
        if test == "reset":
            return self._square + self._power or self._crossed() or [self._picture()]
        return [*(self._power or (self._resistant if self._has_heavy_tails else [])), self._resampled()]

    def for_collinearity(self, inflation: pd.Series) -> list[str]:
        """A term is offered for dropping only if no other reads its columns, as a power or an interaction does."""
        if inflation.isna().any():
            return ["fit.alias()"]
        terms = self.fit.terms
        reads = [{name for label in term for name in terms.variables[label].names()} for term in terms.terms]
        worst = int(inflation.argmax())
        alone = sum(not reads[worst].isdisjoint(own) for own in reads) == 1 and can_refit(self.fit)
        label = terms.spelled(terms.terms[worst])
        return ["fit.collinearity()", *([_update(f". ~ . - {label}")] if alone else [])]

    def for_influence(self) -> list[str]:
        return ['fit.influence().nlargest(5, "cooks_d")', *self._resistant]

    @property
    def _is_classical(self) -> bool:
        return self.fit.chosen_covariance is None

    def _resampled(self) -> str:
        clusters = clusters_of(self.fit)
        if clusters is None or not self.fit.rank or (self.correlated and not clusters):
            return 'fit.plot("qq")'
        return "fit.bootstrap()"

    @cached_property
    def _power(self) -> list[str]:
        """Only for a response that is still a plain column."""
        response = self.fit.terms.response
        if not can_refit(self.fit) or response is None or response.kind != "name":
            return []
        try:
            power = boxcox(self.fit, 0.95).rounded
        except LinmodError:
            return []
        return ["fit.boxcox().model()"] if abs(power - 1) >= WORTHWHILE and abs(power) <= STRONGEST else []

    @cached_property
    def _resistant(self) -> list[str]:
        """Whether it converges is tried; of many rows, on some, which show as well if most lie on one plane."""
        fit, sample, enough = self.fit, self._basis.sample, max(TRIAL_ROWS, 20 * self.fit.rank)
        if fit.nobs > 2 * enough and self._is_classical:
            rows = generator(SEED).choice(self._basis.positions, enough, replace=False)
            fit = fit_sample(Sample(fit.blueprint, sample.frame.take(rows)))
        try:
            m_estimate(fit, "huber", None, MOST_STEPS)
        except LinmodError:
            return []
        return ["fit.rlm()"]

    @cached_property
    def _residuals(self) -> np.ndarray:
        return self._basis.weighted(self.fit.residuals) / self.fit.sigma

    @cached_property
    def _basis(self) -> Basis:
        return Basis(self.fit, self.fit.rows.sample("check()"))

    @property
    def _has_heavy_tails(self) -> bool:
        squares = np.square(self._residuals)
        return bool(squares @ squares / len(squares) > 3 * squares.mean() ** 2)

    @cached_property
    def _square(self) -> list[str]:
        """The most significant, among those that look most like the residuals."""
        if not can_refit(self.fit):
            return []
        terms, found = numeric_terms(self._basis.sample), {}
        for label in sorted(terms, key=lambda label: -self._likeness(terms[label]))[:LIKELIEST]:
            with gathered_warnings():
                wider = with_square(self.fit, terms[label])
            if wider and (p := wider.t_tests[1][-1]) < self.alpha:
                found[label] = p, -abs(wider.t_tests[0][-1])
        if not found:
            return []
        best = min(found, key=found.__getitem__)
        return [_update(f". ~ . + I({self.fit.terms.spelled((best,))}^2)")]

    def _likeness(self, values: np.ndarray) -> float:
        own = values[self._basis.positions].astype(float)
        own -= own.mean()
        own = np.square(own / (abs(own).max() or 1.0))
        own -= own.mean()
        return float(abs(own @ self._residuals) / (np.linalg.norm(own) or 1.0))

    def _crossed(self) -> list[str]:
        fit, terms = self.fit, self.fit.terms.terms
        additive = 1 < len(terms) <= MOST_CROSSED and all(len(term) == 1 for term in terms)
        room = fit.rank**2 < fit.nobs and fit.rank <= 10 * MOST_CROSSED
        return [_update(". ~ (.)^2")] if additive and room and can_refit(fit) else []

    def _picture(self) -> str:
        return 'fit.plot("terms")' if self.fit.df_model else 'fit.plot("residuals")'


def _update(formula: str) -> str:
    return f"fit.update({json.dumps(formula, ensure_ascii=False)})"
