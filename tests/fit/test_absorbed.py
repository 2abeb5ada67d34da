"""Absorbed factors, against the model that has their indicators and against fixest."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from samples import panel, reloaded

import linmod
from linmod import DataError, FormulaError, LinmodError, LinmodWarning, anova, compare, lm
from linmod.solve import absorber, laplacian, threads

PANEL = panel()
BARS = ["worker", "firm + worker", "worker + firm + year", "firm:year + worker", "worker + firm + sector + cohort"]
BARS += ["year + cohort + age", "worker:firm + firm:year + sector:year"]


def with_indicators(terms, bar, data, **options):
    """Their columns come first, so that any other is aliased with them."""
    parts = bar.split(" + ")
    cells = {f"f{i}": data.groupby(part.split(":")).ngroup() for i, part in enumerate(parts)}
    factors = " + ".join(f"factor({name})" for name in cells)
    return lm(f"y ~ {factors} + {terms}", data.assign(**cells), **options)


def assert_same(fit, whole):
    names = fit.coef.index
    assert (fit.nobs, fit.rank) == (whole.nobs, whole.rank)
    assert_allclose([fit.coef, fit.std_errors], [whole.coef[names], whole.std_errors[names]], 1e-8, 1e-11)
    for name in ("sigma", "r_squared", "adj_r_squared", "aic"):
        assert getattr(fit, name) == pytest.approx(getattr(whole, name), 1e-9, nan_ok=True), name


@pytest.mark.parametrize("bar", BARS)
@settings(max_examples=settings.default.max_examples // 3)
@given(seed=st.integers(0, 1000), moving=st.sampled_from([0, 0.03, 0.3, 1]), weights=st.sampled_from([None, "w"]))
def test_it_is_the_model_with_the_indicators(bar, seed, moving, weights):
    data = panel(seed=seed, moving=moving)
    options = {"weights": weights, "offset": "z / 2", "subset": "x > -2"}
    fit = lm(f"y ~ x + m + a + size | {bar}", data, **options)
    whole = with_indicators("x + m + a + size", bar, data, **options)
    assert_same(fit, whole)
    counted = data.w > 0
    assert_allclose(fit.residuals[counted], whole.residuals[counted], atol=1e-9)


@pytest.mark.parametrize(
    ("bar", "cluster"),
    [
        ("worker", "worker"),
        ("worker", "cohort"),
        ("worker", "year"),
        ("worker + firm", "firm"),
        ("worker + firm + year", "sector"),
        ("worker + firm + year", "worker + firm"),
        ("firm^year", "firm"),
        ("year", "worker + firm"),
    ],
)
@pytest.mark.parametrize("weights", [None, "size"])
def test_clustered_errors_match_fixest(r, bar, cluster, weights):
    options = f"cluster = ~{cluster}, fixef.rm = 'none', fixef.tol = 1e-11, notes = FALSE"
    code = f"fixest::coeftable(fixest::feols(y ~ x + m | {bar}, d, {options}{', weights = ~size' * bool(weights)}))"
    fit = lm(f"y ~ x + m | {bar}", PANEL, weights=weights).robust(cluster=cluster)
    assert_allclose(fit.summary().to_frame(), r(code, d=PANEL), 1e-7)


def test_within_r_squared_and_effects_match_fixest(r):
    data = panel(moving=0.05)
    code = "f <- fixest::feols(y ~ x + z | firm + worker, d, fixef.rm = 'none', fixef.tol = 1e-11)"
    fit = lm("y ~ x + z | firm + worker", data)
    assert fit.within_r_squared == pytest.approx(r(f"{code}; fixest::r2(f, 'wr2')", d=data).item())
    linked = lm("y ~ x + z | worker + year", data).absorbed
    theirs = r(f"{code.replace('firm + worker', 'worker + year')}; unlist(fixest::fixef(f))", d=data)
    assert_allclose(pd.concat(linked.values()), theirs, atol=1e-7)


@pytest.mark.parametrize("bar", BARS)
def test_the_effects_add_up_to_the_fit(bar):
    data = panel(moving=0.05)
    fit = lm(f"y ~ x | {bar}", data)
    parts = [data.join(effects, on=name.split(":"))["effect"] for name, effects in fit.absorbed.items()]
    assert_allclose(sum(parts) + fit.coef["x"] * data.x, fit.fitted, atol=1e-9)
    assert all(effects.iloc[0] == 0 for effects in list(fit.absorbed.values())[1:])
    assert lm("y ~ x", data).absorbed == {}


@pytest.mark.filterwarnings("ignore:.*not estimable")
@pytest.mark.parametrize("bar", ["worker", "worker + firm", "year + firm + worker", "year + cohort + age"])
@pytest.mark.parametrize("moving", [0.02, 0.5])
def test_predictions_and_their_errors_are_those_of_the_indicators(bar, moving):
    data = panel(moving=moving)
    random = np.random.default_rng(0)
    new = data.apply(lambda column: column.where(random.uniform(size=len(data)) < 0.7, column[::-1].to_numpy()))
    fit = lm(f"y ~ x + size | {bar}", data, weights="size")
    whole = lm(f"y ~ factor({bar.replace(' + ', ') + factor(')}) + x + size", data, weights="size")
    expected = whole.predict(new, interval="prediction", weights=2)
    assert expected["fit"].notna().any()
    assert_allclose(fit.predict(new, interval="prediction", weights=2), expected, 1e-7)
    assert_allclose(reloaded(fit).predict(new), expected["fit"], 1e-7)


def test_a_level_must_be_known_or_missing():
    fit = lm("y ~ x | worker + sector:year", PANEL)
    new = PANEL[:3].assign(worker=[3.0, np.nan, 4.0])
    assert fit.predict(new).isna().tolist() == [False, True, False]
    assert_allclose(fit.predict(new.assign(worker=["3", None, "4"])), fit.predict(new))
    with pytest.raises(DataError, match="worker has levels that the model was not fitted on: '999'"):
        fit.predict(new.assign(worker=999))
    with pytest.raises(DataError, match="sector:year has levels"):
        fit.predict(new.assign(year=1800))
    with pytest.raises(DataError, match="worker"):
        fit.predict(new.drop(columns="worker"))


@pytest.mark.parametrize(
    "stored",
    [
        lambda k: k.astype("int8"),
        lambda k: k.astype("uint64"),
        lambda k: k * 10**17 - 3,
        lambda k: k / 4,
        lambda k: k.astype("Int64"),
        lambda k: k.astype(str),
        lambda k: pd.Categorical(k, range(99, -5, -1)),
        lambda k: pd.Timestamp("2020-01-01") + pd.to_timedelta(k, unit="D"),
    ],
)
def test_any_type_is_a_factor(stored):
    data = PANEL.assign(worker=stored(PANEL.worker))
    fit, expected = lm("y ~ x | worker", data).robust(cluster="worker"), lm("y ~ x | factor(worker)", PANEL)
    assert_allclose(fit.std_errors, expected.robust(cluster="worker").std_errors)
    assert_allclose(reloaded(fit).predict(data), expected.fitted)
    assert sorted(fit.absorbed["worker"]) == pytest.approx(sorted(expected.absorbed["factor(worker)"]))


def test_rows_that_lack_a_level_or_weigh_nothing():
    data = PANEL.assign(firm=PANEL.firm.where(PANEL.x < 1), w=PANEL.w.where(PANEL.worker != 2, 0))
    fit = lm("y ~ x | worker + firm", data, weights="w")
    assert_same(fit, lm("y ~ factor(worker) + factor(firm) + x", data, weights="w"))
    assert fit.residuals[(data.worker == 2) | data.firm.isna()].isna().all()
    assert "NaN" not in str(fit.summary())
    with pytest.raises(DataError, match="firm"):
        lm("y ~ x | firm", data, na_action="fail")


@pytest.mark.parametrize(
    ("made", "aliased"),
    [
        (lambda d: d.worker**0.5, True),
        (lambda d: d.worker**0.5 + d.year / 7, True),
        (lambda d: (d.worker**0.5 + d.x + 40).astype("float32"), True),
        (lambda d: d.worker**0.5 + 1e-9 * d.z, True),
        (lambda d: d.worker**0.5 + 1e-5 * d.z, False),
        (lambda d: 1e9 + d.z, False),
        (lambda d: 10**8 * d.worker + d.z.round(), False),
        (lambda d: 0 * d.z + 0.1, True),
    ],
)
def test_what_the_factors_explain_is_aliased_by_the_usual_rule(made, aliased):
    data = PANEL.assign(v=made(PANEL))
    fit, whole = lm("y ~ x + v | worker + year", data), with_indicators("x + v", "worker + year", data)
    assert np.isnan(fit.coef["v"]) == aliased
    assert_allclose(fit.coef, whole.coef[["x", "v"]], 1e-6)


def test_a_fit_that_is_nearly_perfect_keeps_its_residuals():
    data = PANEL.assign(y=1e6 * (PANEL.worker**0.5 + np.cos(PANEL.firm)) + PANEL.y / 100)
    found, expected = lm("y ~ x | worker + firm", data), lm("I(y / 100) ~ x | worker + firm", PANEL)
    assert_allclose([found.sigma, *found.coef], [expected.sigma, *expected.coef], 1e-7)


def chain(firms):
    """Each worker has two rows in one firm and one in the next, so that only the neighbours are linked."""
    worker, random = np.arange(6 * firms).repeat(3), np.random.default_rng(0)
    x, noise = random.normal(size=(2, len(worker)))
    firm = worker // 6 + np.resize([0, 0, 1], len(worker))
    return pd.DataFrame({"worker": worker, "firm": firm, "x": x + firm / 99, "y": x + firm + noise})


def test_a_poorly_connected_graph_is_solved_to_the_last_digits():
    data = chain(3000)
    fit = lm("y ~ x | worker + firm", data)
    assert fit.rank == 1 + 18_000 + 3000
    assert abs(fit.residuals.groupby(data.firm).sum().cumsum()).max() < 1e-7


def test_a_solve_that_does_not_converge_is_an_error(monkeypatch):
    monkeypatch.setattr(laplacian, "MOST_STEPS", 20)
    monkeypatch.setattr(laplacian, "MOST_FILL", 10)
    with pytest.raises(DataError, match="did not converge"):
        lm("y ~ x | worker + firm", chain(200))


def test_past_their_limits_the_rank_warns_and_the_leverage_refuses(monkeypatch):
    monkeypatch.setattr(absorber, "MOST_INVERTED", 5)
    with pytest.raises(DataError, match=r"robust\('HC1'\)"):
        lm("y ~ x | worker + firm", PANEL).robust()
    exact = lm("y ~ x | worker:year + firm:year + worker:firm", data := pd.concat([PANEL, panel(seed=1), PANEL]))
    monkeypatch.setattr(absorber, "MOST_PROBES", 1)
    with pytest.warns(LinmodWarning, match="safe side"):
        assert lm(exact.formula, data).df_residual < exact.df_residual


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (". ~ . + z", "y ~ x + z | worker"),
        (". ~ . | . + firm^year", "y ~ x | worker + firm:year"),
        (". ~ . | firm", "y ~ x | firm"),
        (". ~ . | . - worker", "y ~ x"),
        (". ~ . | 0", "y ~ x"),
        ("y ~ z", "y ~ z"),
        (". ~ . - x", "y ~ 1 | worker"),
    ],
)
def test_update(change, expected):
    fit = lm("y ~ x | worker", PANEL).update(change)
    assert fit.formula == expected
    assert fit.rss == pytest.approx(lm(expected, PANEL).rss)


def test_the_dot_leaves_the_factors_out_and_the_intercept_does_not_matter():
    assert lm("y ~ . | firm", PANEL[["x", "firm", "a", "y"]]).formula == "y ~ x + a | firm"
    assert lm("y ~ 0 + a | firm", PANEL).coef.equals(lm("y ~ a | firm", PANEL).coef)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x | firm | year", "one bar at most"),
        ("y ~ x || firm", "one bar at most"),
        ("y ~ x > 0 | z > 2", r"write I\(a \| b\)"),
        ("y ~ x | firm * year", "a:b for each pair"),
        ("y ~ x | .", "factors to absorb"),
        ("y ~ x | frim", "Did you mean 'firm'"),
        ("y ~ x | poly(z, 2)", "one value for each row"),
        ("y ~ x | I(x + z)", "another level in each row"),
        ("y ~ x + (1 | firm)", "no random effects"),
        ("cbind(y, z) ~ x | firm", r"x \+ factor\(firm\)"),
        ("y ~ x | marked", "mark for a missing value"),
    ],
)
def test_mistakes(formula, message):
    with pytest.raises(LinmodError, match=message):
        lm(formula, PANEL.assign(marked=PANEL.a.where(PANEL.x < 2, "?")))


@pytest.mark.parametrize("call", ["gls", "rlm", "ridge", "lasso", "pls", "model_matrix"])
def test_other_calls_ask_for_terms(call):
    with pytest.raises(FormulaError, match=r"Write them as terms: .*x \+ z \+ factor\(firm\)"):
        getattr(linmod, call)("y ~ x + z | firm", PANEL)


def test_each_group_may_absorb():
    fits = linmod.lm_by("y ~ x | worker", PANEL, by="a")
    expected = [lm("y ~ x | worker", rows).std_errors["x"] for _, rows in PANEL.groupby("a")]
    assert_allclose(fits.to_frame()["std_error"], expected)


def test_the_factors_themselves_are_tested_between_models():
    bars, terms = ["", "| sector", "| firm", "| firm + worker"], ["", "+ factor(sector)", "+ factor(firm)"]
    found = anova(*(lm(f"y ~ x {bar}", PANEL) for bar in bars))
    expected = anova(*(lm(f"y ~ x {more}", PANEL) for more in [*terms, "+ factor(firm) + factor(worker)"]))
    assert_allclose(found.to_frame(), expected.to_frame(), 1e-8)
    with pytest.raises(LinmodError, match="not nested"):
        anova(lm("y ~ x | year", PANEL), lm("y ~ x + z | worker", PANEL))


def test_reports_name_the_factors():
    fit = lm("y ~ x + a | worker + year", PANEL)
    for report in (fit.summary(), fit.summary(style="sas"), fit.anova()):
        assert "Absorbed, on 34 df: worker (30 levels), year (6 levels)." in str(report)
    assert "Within R-squared" in str(fit.summary())
    assert "Intercept" not in str(fit.summary(style="sas"))
    others = lm("y ~ x", PANEL), lm("y ~ x + factor(year) | firm", PANEL)
    rows = [line.split() for line in str(compare(fit, *others, rename={"worker": "Worker"})).splitlines()]
    for row in ("Worker Yes No No", "year Yes No Yes", "firm No No Yes"):
        assert row.split() in rows


def test_alias_names_the_factors():
    found = lm("y ~ x + size + I(x + size) | firm", PANEL).alias().equations
    assert found == ["size = α[firm]", "I(x + size) = x + α[firm]"]


@pytest.mark.filterwarnings("ignore:.*not estimable")
@pytest.mark.parametrize("bar", BARS[1:])
@pytest.mark.parametrize("moving", [0.03, 1])
def test_the_ways_of_large_problems_give_the_same(monkeypatch, bar, moving):
    data = panel(moving=moving)
    expected = lm(f"y ~ x + m + a | {bar}", data, weights="w")
    monkeypatch.setattr(threads, "LONG", 0)
    monkeypatch.setattr(absorber, "STACK", 100)
    monkeypatch.setattr(laplacian, "FEW_LEVELS", 0)
    fit = lm(expected.formula, data, weights="w")
    assert_same(fit, expected)
    assert_allclose(fit.predict(se_fit=True), expected.predict(se_fit=True), 1e-7)


def test_missing_levels_can_be_a_group_of_their_own():
    data = PANEL.assign(firm=PANEL.firm.where(PANEL.firm != 2))
    fit, expected = lm("y ~ x | addNA(firm)", data), lm("y ~ x | firm", PANEL)
    assert_same(fit, expected)
    assert_allclose(reloaded(fit).predict(data), expected.fitted)


def test_a_factor_is_not_taken_out_before_the_bar():
    with pytest.raises(FormulaError, match=r"write \. ~ \. \| \. - firm"):
        lm("y ~ x | firm", PANEL).update(". ~ . - firm")
    assert lm("y ~ x + year | year", PANEL).update(". ~ . - year").formula == "y ~ x | year"
