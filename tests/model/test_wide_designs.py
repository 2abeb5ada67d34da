"""With many levels or columns, factors stay codes and refits have closed forms. The answers are the long way's."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import series

from linmod import LinmodWarning, lm
from linmod.analyses import term_values
from linmod.analyses.check import assumptions
from linmod.analyses.diagnostics import curvature
from linmod.analyses.validation import closed_forms
from linmod.fit import ar1, basis
from linmod.solve import images

PANEL = series(16, groups=52)
PANEL = PANEL.assign(y=PANEL.y + 9, w=PANEL.w * (PANEL.t != 3), year=PANEL.t + 2000, flag=1.0 * (PANEL.x > 5))
MODELS = [
    ("y ~ x + z + flag + a * m + g", "w"),
    ("y ~ 0 + g + x + z + I(x - z)", None),
    ("y ~ x + z + year + I(year^2) + I(year^3) + g", "w"),
    ("y ~ x + z + g * year", None),
]
each_model = pytest.mark.parametrize(("formula", "weights"), MODELS)


def assert_close(one, other, tolerance=1e-7):
    one, other = np.asarray(one, float), np.asarray(other, float)
    assert_allclose(one, other, rtol=tolerance, atol=tolerance * np.nanmedian(abs(other)))


@each_model
def test_codes_give_what_the_expanded_design_gives(monkeypatch, formula, weights):
    fit = lm(formula, PANEL, weights=weights)
    clustered = fit.robust(cluster="t")

    def results():
        yield from (fit.check().to_frame().select_dtypes("number"), fit.rlm().coef, fit.dfbetas())
        yield from (fit.cross_validate(4).residuals, fit.bootstrap(4).to_frame(), fit.partial_residuals())
        yield from (model.predict(type="terms", se_fit=True) for model in (fit, clustered))

    for module, name in (closed_forms, "PASS"), (term_values, "SMALL"), (assumptions, "SMALL"):
        monkeypatch.setattr(module, name, 0)
    assert basis.Basis(fit._fit, fit._fit.sample("This test")).on_design
    by_codes = list(results())
    monkeypatch.setattr(basis, "MANY_LEVELS", 999)
    monkeypatch.setattr(images, "LOOKUP", 999)
    monkeypatch.setattr(term_values, "SMALL", np.inf)
    for one, other in zip(by_codes, results(), strict=True):
        assert_close(one, other, 1e-6)


@pytest.mark.parametrize(("formula", "weights"), MODELS[:3])
@pytest.mark.parametrize("options", [{}, {"order": "t", "groups": "g", "method": "ml"}])
def test_gls_from_cross_products_is_that_from_rows(monkeypatch, formula, weights, options):
    fit = lm(formula, PANEL, weights=weights)
    with monkeypatch.context() as patch:
        patch.delattr(ar1.Ar1, "_from_rows")
        quick = fit.gls(**options)
    monkeypatch.setattr(ar1, "NARROW", 999)
    slow = fit.gls(**options)
    assert_close([quick.rho, quick.sigma, quick.loglik], [slow.rho, slow.sigma, slow.loglik], 1e-6)
    assert_close(quick.std_errors, slow.std_errors, 1e-5)
    assert_close(quick.predict(PANEL), slow.predict(PANEL), 1e-6)


def test_gls_near_a_random_walk_goes_back_to_the_rows():
    rows = np.arange(len(PANEL))
    data = PANEL.assign(y=np.square(rows / 9) + PANEL.y / 99, level=rows * 7 % 40)
    with pytest.warns(LinmodWarning, match="random walk"):
        assert lm("y ~ x + factor(level)", data).gls().rho > 0.9999


@pytest.mark.parametrize(("formula", "weights"), [*MODELS, ("y ~ x + I(x^2) + z", None), ("I(x^2) ~ x + z", "w")])
def test_curvature_in_closed_form_is_that_of_refits(monkeypatch, formula, weights):
    fit = lm(formula, PANEL, weights=weights)
    quick = fit.curvature()
    monkeypatch.setattr(curvature, "SOUND", 0)
    slow = fit.curvature()
    assert quick.untested == slow.untested
    assert_close(quick.to_frame()["statistic"], slow.to_frame()["statistic"])


@pytest.mark.parametrize("terms", ["x + g", "."])
def test_means_of_a_short_table_with_hundreds_of_columns(terms):
    """The reference grid makes only some of the columns at a time."""
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(630, 210 if terms == "." else 0))).add_prefix("v")
    data = data.assign(x=rng.normal(size=630), y=rng.normal(size=630), g=[f"g{i % 210}" for i in range(630)])
    fit = lm(f"y ~ {terms}", data)
    expected = fit.predict(data.mean(numeric_only=True).to_dict() | {"g": ["g0"]})
    assert fit.lsmeans("g").to_frame()["mean"].iloc[0] == pytest.approx(expected.item())
