"""The names that users bring from statsmodels, scikit-learn and R, each with linmod's. None of them is an alias."""

import re
from typing import TYPE_CHECKING, NoReturn

_THEIRS = {
    "coef": "params coefficients coefs coef_ coeffs estimates beta",
    "coef['(Intercept)']": "intercept intercept_",
    "std_errors": "bse se stderr std_err std_error",
    "t_values": "tvalues tstat tstats t_value",
    "p_values": "pvalues pvalue pvals p_value",
    "confint()": "conf_int",
    "vcov()": "cov_params",
    "fitted": "fittedvalues fitted_values",
    "residuals": "resid",
    "r_squared": "rsquared r2 score",
    "adj_r_squared": "rsquared_adj adj_r2",
    "df_residual": "df_resid",
    "rss": "ssr sse deviance",
    "sigma ** 2": "scale mse_resid",
    "loglik": "llf logLik",
    "aic": "AIC",
    "bic": "BIC",
    "nobs": "n",
    "terms": "term_labels",
    "model_matrix()": "model exog model_frame design",
    "summary()": "summary2 glance",
    "summary().to_frame()": "tidy coeftable",
    "summary().f": "fvalue fstatistic",
    "summary().f_p": "f_pvalue",
    "predict(new, interval='confidence')": "get_prediction",
    "test('x = 0')": "t_test f_test wald_test linearHypothesis linear_hypothesis",
    "anova(type=2)": "Anova anova_lm wald_test_terms",
    "robust('HC3')": "get_robustcov_results vcovHC coeftest",
    **{f"robust('HC{kind}').std_errors": f"HC{kind}_se" for kind in range(4)},
    "influence()": "get_influence hatvalues rstandard rstudent cooks_distance dffits augment",
    "outliers()": "outlier_test outlierTest",
    "collinearity()": "condition_number eigenvals kappa",
    "lsmeans('g')": "emmeans",
    "lsmeans('g').pairs()": "t_test_pairwise TukeyHSD",
    "slopes('g', var='x')": "emtrends",
    "effect('x')": "effects allEffects",
    "step()": "stepAIC",
    "save(path)": "dump saveRDS remove_data",
    "at(value).save(path)": "save",
    "to_latex()": "as_latex",
    "to_html()": "as_html",
    "to_docx(path)": "to_word as_docx",
    "to_frame()": "tables summary_frame",
}
OURS = {name: ours for ours, names in _THEIRS.items() for name in names.split()}


class Habits:
    """Answers a name that its class lacks with the one to write."""

    def _elsewhere(self, name: str) -> str:
        """Why this kind of result lacks a name that others have."""
        return ""

    if not TYPE_CHECKING:  # else a checker would accept any name

        def __getattr__(self, name: str) -> NoReturn:
            kind = type(self)
            if name.startswith("_") or hasattr(kind, name):  # a property has refused, and its reason must come through
                return object.__getattribute__(self, name)
            raise AttributeError(f"{kind.__name__} has no {name!r}.{self._hint(name)}", name=name, obj=self)

    def _hint(self, name: str) -> str:
        if name == "fit":
            return " It is fitted already: leave .fit() out."
        ours = OURS.get(name, name)
        first = re.split(r"\W", ours)[0]
        if hasattr(type(self), first):
            return f" In linmod that is .{ours}"
        in_a_frame = first in OURS.values() and hasattr(type(self), "to_frame")
        return " Its numbers are in .to_frame()" if in_a_frame else self._elsewhere(first)
