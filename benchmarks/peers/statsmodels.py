import tempfile
from pathlib import Path

import numpy as np
from scipy.stats import shapiro
from statsmodels.formula.api import glsar as autoregressive
from statsmodels.formula.api import ols, wls
from statsmodels.iolib import load_pickle
from statsmodels.stats import api as sms
from statsmodels.stats import diagnostic
from statsmodels.stats.outliers_influence import variance_inflation_factor

from benchmarks.peers.common import refit_ten_times


def summary(frame, formula, slope, weights):
    def work():
        fit = (wls(formula, frame, weights=frame[weights]) if weights else ols(formula, frame)).fit()
        str(fit.summary())
        return fit.params[slope], fit.bse[slope]

    return work


def prediction_intervals(frame, formula, training):
    fit = ols(formula, training).fit()
    return lambda: fit.get_prediction(frame).conf_int(obs=True)[:100, 1]


def confint_and_predict(frame, formula):
    def work():
        fit = ols(formula, frame).fit()
        fit.conf_int()
        return fit.predict(frame)[:9]

    return work


def anova(frame, formula):
    return lambda: sms.anova_lm(ols(formula, frame).fit())["sum_sq"]


def nested_anova(frame, small, large):
    return lambda: sms.anova_lm(ols(small, frame).fit(), ols(large, frame).fit())["ssr"]


def type_two(frame, formula):
    fit = ols(formula, frame).fit()
    return lambda: sms.anova_lm(fit, typ=2).sum_sq[1:4]


def wald_test(frame, formula):
    fit = ols(formula, frame).fit()
    return lambda: fit.f_test("x1 = x2, x3 = 0").fvalue


def hc3(frame, formula):
    model = ols(formula, frame)
    return lambda: model.fit(cov_type="HC3").bse["x1"]


def influence(frame, formula):
    def work():
        found = ols(formula, frame).fit().get_influence()  # its other measures refit the model for each row
        return np.column_stack([found.hat_matrix_diag, found.resid_studentized_internal, found.cooks_distance[0]])[:50]

    return work


def inflation(frame, formula):
    design = ols(formula, frame).exog
    return lambda: [variance_inflation_factor(design, j) for j in (3, 4, 5)]


def checks(frame, formula):
    """Durbin-Watson has no p-value here."""
    fit, inflation_factors = ols(formula, frame).fit(), inflation(frame, formula)

    def work():
        if fit.nobs <= 5000:
            shapiro(fit.resid)
        fit.get_influence().cooks_distance  # noqa: B018
        inflation_factors()
        return (
            diagnostic.lilliefors(fit.resid)[0],
            sms.het_breuschpagan(fit.resid, fit.model.exog)[0],
            sms.durbin_watson(fit.resid),
            diagnostic.linear_reset(fit, 3, use_f=True).fvalue,
        )

    return work


def ten_folds(frame, formula):
    return lambda: refit_ten_times(frame, lambda rows: ols(formula, rows).fit())


def newey_west(frame, formula, lags):
    return lambda: ols(formula, frame).fit(cov_type="HAC", cov_kwds={"maxlags": lags, "use_correction": True}).bse


def glsar(frame, formula):
    return lambda: autoregressive(formula, frame, rho=1).iterative_fit().params


def load_and_predict(frame, formula):
    """Saved without its data, which is the quicker to load."""
    folder, row = tempfile.TemporaryDirectory(), frame[:1]
    ols(formula, frame).fit().save(Path(folder.name, "model"), remove_data=True)
    return lambda: load_pickle(Path(folder.name, "model")).predict(row)
