"""A model's plots hold the right numbers."""

import io
import itertools
import re

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from drawn import faults
from numpy.testing import assert_allclose
from pytest import approx
from scipy import stats

from linmod import LinmodError, lm

KINDS = ["residuals", "covariate", "lag", "qq", "studentized", "scale_location", "leverage", "cooks", "observed"]
KINDS += ["fit", "added_variable", "coefficients"]
IN_R = "f <- lm(y ~ x + a + m, d, weights = w); "


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.fixture
def fit(d):
    return lm("y ~ x + a + m", d, weights="w")


@pytest.fixture
def used(d):
    return d[d.m.notna() & (d.w > 0)]


def points(ax):
    return np.vstack([c.get_offsets() for c in ax.collections if isinstance(c, mpl.collections.PathCollection)])


def names(ax):
    return [text.get_text() for text in ax.texts]


def test_panel_matches_r(r, d, fit, used):
    numbers = "fitted(f)[names(s)], weighted.residuals(f), s, qqnorm(s, plot.it = FALSE)$x, hatvalues(f)"
    fitted, e, s, normal, hat, cooks = r(IN_R + f"s <- rstandard(f); cbind({numbers}, cooks.distance(f))", d=d).values.T
    residuals, qq, scale, leverage = fit.plot().axes
    assert_allclose(points(residuals).T, [fitted, e])
    assert_allclose(points(qq).T, [normal, s], atol=1e-12)
    assert_allclose(points(scale).T, [fitted, np.sqrt(abs(s))])
    assert_allclose(points(leverage).T, [hat, s])
    assert_allclose(points(fit.plot("cooks"))[:, 1], cooks)
    assert_allclose(points(fit.plot("lag")).T, [e[:-1], e[1:]])
    assert_allclose(points(fit.plot("observed")).T, [fitted, used.y])
    assert_allclose(points(fit.plot("covariate", x="log(z)")).T, [np.log(used.z), e])
    assert names(residuals) == [str(label) for label in used.index[np.argsort(-abs(e))[:3]]]
    assert names(leverage) == [str(label) for label in used.index[np.argsort(-cooks)[:3]]]


def test_smoother_is_lowess(r, d):
    expected = r("f <- lm(y ~ x + z, d); as.data.frame(lowess(fitted(f), resid(f), delta = 0))", d=d)
    assert_allclose(lm("y ~ x + z", d).plot("residuals").lines[0].get_xydata(), expected, atol=1e-4)


def test_envelope_and_contours(fit):
    band = fit.plot("qq", level=0.9).collections[0].get_paths()[0].vertices
    assert stats.norm.cdf(band[:, 1].max()) ** fit.nobs == approx(0.95)  # the law of the largest of n
    hat, s = fit.plot("leverage").lines[1].get_xydata()[:100].T
    assert_allclose(s**2 * hat / (1 - hat) / fit.rank, 0.5)


def test_studentised_residuals_and_their_limits(fit):
    ax = fit.plot("studentized", level=0.9)
    assert_allclose(points(ax)[:, 1], fit.influence().studentized.dropna())
    one, largest = stats.t(fit.nobs - fit.rank - 1).isf([0.05, 0.05 / fit.nobs])
    assert [line.get_ydata()[0] for line in ax.lines[:4]] == approx([one, -one, largest, -largest])


def test_the_threshold_of_cooks_distance(fit):
    assert fit.plot("cooks").lines[0].get_ydata()[0] == 4 / fit.nobs
    assert fit.plot("cooks", threshold=7).get_ylim()[1] > 7
    with pytest.raises(LinmodError, match="threshold"):
        fit.plot("cooks", threshold="high")


def test_groups_have_prediction_limits_only_in_panels_of_their_own(d):
    fit = lm("y ~ x + a", d)
    assert ":" not in {line.get_linestyle() for line in fit.plot("fit").lines}
    axes = fit.plot("fit", prediction=True).axes
    for ax, level in zip(axes, "pqr", strict=True):
        expected = fit.predict({"x": ax.lines[0].get_xdata(), "a": level}, interval="prediction")
        assert_allclose([line.get_ydata() for line in ax.lines[:3]], expected.T)
        assert_allclose(points(ax), d.loc[d.a == level, ["x", "y"]])
        assert ax.get_ylim() == axes[0].get_ylim()
    with pytest.raises(LinmodError, match="no prediction limits"):
        fit.robust().plot("fit", prediction=True)


def test_added_variable(fit, used):
    ax = fit.plot("added_variable", x="x")
    left = [lm(f"{name} ~ a + m", used, weights="w").residuals * np.sqrt(used.w) for name in "xy"]
    assert_allclose(points(ax).T, left)
    x, y = ax.lines[0].get_data()
    assert_allclose(y / x, fit.coef["x"])


def test_bands_of_a_curve(d):
    fit = lm("y ~ poly(x, 2)", d)
    ax = fit.plot("fit", level=0.9)
    new = {"x": ax.lines[0].get_xdata()}
    assert_allclose(points(ax), d[["x", "y"]])
    assert_allclose([line.get_ydata() for line in ax.lines[:3]], fit.predict(new, interval="prediction", level=0.9).T)
    band, limits = ax.collections[0].get_paths()[0].vertices[:, 1], fit.predict(new, interval="confidence", level=0.9)
    assert_allclose(np.unique(band), np.unique(limits[["lwr", "upr"]]))


def test_a_robust_model_has_only_its_confidence_band(d):
    fit = lm("y ~ x", d).robust()
    ax = fit.plot("fit")
    limits = fit.predict({"x": ax.lines[0].get_xdata()}, interval="confidence")
    assert ax.collections[0].get_paths()[0].vertices[:, 1].max() == approx(limits.upr.max())
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["95% confidence"]


def test_other_predictors_are_held_and_the_points_follow(d):
    fit = lm("y ~ x * b + z + factor(k)", d)
    ax, held = fit.plot("fit"), {"z": d.z.mean(), "k": d.k.mode()[0]}
    x, y = ax.lines[0].get_data()
    assert_allclose(y, fit.predict({"x": x, "b": "u", **held}))
    assert_allclose(points(ax)[:, 1], (fit.predict(d.assign(**held)) + fit.residuals)[d.b.argsort(kind="stable")])
    means = lm("y ~ a", d).plot("fit")
    assert_allclose(means.lines[0].get_ydata(), d.groupby("a").y.mean())


def test_coefficients(fit):
    ax = fit.plot("coefficients", level=0.9)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["x", "aq", "ar", "m"]
    assert_allclose(ax.lines[0].get_xdata(), fit.coef[1:])
    assert_allclose(np.array(ax.collections[0].get_segments())[:, :, 0], fit.confint(level=0.9)[1:])


def test_many_rows_are_thinned_but_no_outlier_is_lost():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.normal(size=100_000), "y": rng.normal(size=100_000)})
    data.loc[:19, "y"] = np.arange(10, 30)
    fit = lm("y ~ x", data)
    ax = fit.plot("residuals")
    assert len(points(ax)) < 10_000
    assert np.isin(fit.residuals[:20], points(ax)[:, 1]).all()
    assert names(ax) == ["19", "18", "17"]


def test_given_axes_are_used_and_no_style_changes(fit):
    figure, axes = plt.subplots(1, len(KINDS), figsize=(60, 4), layout="constrained")
    style = dict(mpl.rcParams)
    for kind, ax in zip(KINDS, axes):
        assert fit.plot(kind, ax=ax) is ax
        assert ax.has_data()
    assert plt.get_fignums() == [figure.number]
    assert dict(mpl.rcParams) == style
    figure, axes = plt.subplots(2, 2)
    assert fit.plot(ax=axes) is axes
    assert len(fit.plot(ax=axes[0, 0])) == 4
    assert len(figure.axes) == 7


def test_names_stay_text(d):
    data = d.assign(a=d.a.map({"p": "_p", "q": r"$\frac$", "r": "r" * 200})).set_axis([f"${i}^$" for i in d.index])
    ax = lm("y ~ x + a", data).plot("fit")
    ax.figure.savefig(io.BytesIO(), format="raw")  # a name read as a formula would fail here
    entries = [text.get_text() for text in ax.get_legend().get_texts()]
    assert r"a = \$\frac\$" in entries
    assert max(len(line) for entry in entries for line in entry.splitlines()) <= 26


@pytest.mark.parametrize(
    "formula", ["y ~ 1", "y ~ 0", "y ~ 0 + x", "y ~ a:b + when", "y ~ x + I(2 * x)", "y ~ I(x > 8.8) + cut(z, 3)"]
)
@pytest.mark.parametrize("n", [9, 40])
def test_every_kind_on_offer_draws(d, formula, n):
    data = d.assign(when=pd.date_range("2020-01-01", periods=len(d))).head(n)
    fit = lm(formula, data, offset=np.ones(n))
    with pytest.raises(LinmodError, match="Those that apply") as error:
        fit.plot("pie")
    for kind in (kind for kind in KINDS if repr(kind) in str(error.value)):
        ax = plt.figure(1, clear=True).add_subplot()
        assert fit.plot(kind, ax=ax).has_data()


def test_errors_say_what_applies_and_leave_no_figure(d, fit):
    with pytest.raises(
        LinmodError, match=r"does not apply.*'observed', 'fit', 'added_variable', 'terms', 'coefficients', 'effect'\.$"
    ):
        lm("y ~ x", d.head(2)).plot("qq")
    with pytest.raises(LinmodError, match="Did you mean 'level'"):
        fit.plot("qq", levle=0.9)
    with pytest.raises(LinmodError, match="x must be one of 'x', 'aq', 'ar', 'm'"):
        fit.plot("added_variable", x="a")
    with pytest.raises(LinmodError, match="ax must be"):
        fit.plot(ax="left")
    with pytest.raises(LinmodError, match="cannot vary"):
        lm("y ~ x + twin", d.assign(twin=d.x)).plot("fit")
    assert not plt.get_fignums()


def test_nested_factors_lose_no_point_unannounced(d):
    data = d.assign(cell=d.a + d.b)
    fit = lm("y ~ x + a + cell", data)
    ax = fit.plot("fit", by="a")
    assert f"not shown: {len(d) - len(points(ax))}" in ax.get_title()
    assert len(points(fit.plot("fit"))) == len(d)
    # The commonest region, p, does not hold the commonest town, q.
    data = d.assign(a=["p"] * 24 + ["q"] * 16, town=list("ABCDEFGH") * 3 + ["q"] * 16)
    assert len(points(lm("y ~ x + b + a + town", data).plot("fit"))) == len(d)


def test_a_column_that_the_formula_fills_in_may_have_holes(d):
    data = d.assign(a=d.a.mask(d.m.isna()))
    assert len(points(lm("y ~ x + is.na(a)", data).plot("fit"))) == len(d)
    ax = lm("y ~ ifelse(is.na(m), 0, m)", data).plot("fit")
    assert_allclose(ax.lines[0].get_xdata()[[0, -1]], [d.m.min(), d.m.max()])
    assert f"not shown: {d.m.isna().sum()}" in ax.get_title()


def test_labels_of_several_levels(d):
    data = d.assign(day=pd.Timestamp("2020-01-31")).set_index(["day", "a"])
    fit = lm("y ~ x", data)
    assert names(fit.plot("residuals", labels=1)) == [f"2020-01-31, {d.a.iloc[fit.residuals.abs().argmax()]}"]


def test_a_figure_without_a_layout_engine_stays_legible(fit):
    ax = fit.plot("fit", ax=plt.subplots()[1])
    assert not faults(ax.figure)
    boxes = [one.get_tightbbox() for one in fit.plot(ax=plt.subplots()[1])]
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))


@pytest.mark.parametrize("height", [1.6, 5])
def test_the_legend_of_cooks_contours_hides_no_point(d, height):
    ax = lm("y ~ x + a", d.head(12)).plot("leverage", ax=plt.subplots(figsize=(4, height))[1])
    ax.figure.draw_without_rendering()
    assert ax.get_legend().get_window_extent().y1 < ax.bbox.y0


def test_figures_tell_the_ends_of_an_interval_apart(d):
    fit = lm("I(y + 1e5 * x) ~ x", d)
    text = fit.plot("coefficients").child_axes[0].get_yticklabels()[0].get_text()
    assert_allclose(np.array(re.findall(r"[\d.]+", text), float)[1:], fit.confint().loc["x"], rtol=0, atol=0.01)


def test_a_long_name_leaves_room_for_a_power_of_ten(d):
    name = "a long name " * 6
    ax = lm("y ~ .", {"y": d.y, name.strip(): d.x * 1e17}).plot("covariate")
    ax.figure.draw_without_rendering()
    assert ax.xaxis.offsetText.get_text() == "1e18"
    assert ax.xaxis.label.get_window_extent().x1 < ax.xaxis.offsetText.get_window_extent().x0
