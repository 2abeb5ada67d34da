"""The bootstrap and the permutation test."""

import itertools
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from noise import noise
from numpy.testing import assert_allclose
from samples import series

from linmod import LinmodError, LinmodWarning, gls, lm, rlm
from linmod.analyses.resampling import counted
from linmod.fit import basis
from linmod.output import progress

DATA, PANEL = series(rho=0), series(5, groups=30)


def rows_drawn(count, units, seed=0):
    return [np.repeat(np.arange(units), row) for row in counted.draw_counts(np.random.default_rng(seed), count, units)]


@pytest.mark.parametrize("formula", ["y ~ x + a + offset(z)", "y ~ 0 + a + x + I(2 * x)", "y ~ I(t + 1e9) + x"])
def test_a_sample_is_the_fit_of_its_rows(formula):
    expected = [lm(formula, DATA.iloc[rows], weights="w").coef for rows in rows_drawn(5, 48, seed=3)]
    assert_allclose(lm(formula, DATA, weights="w").bootstrap(5, seed=3).draws, expected, rtol=1e-9)


def test_wide_models_and_those_too_large_to_hold_give_the_same(monkeypatch):
    fit = lm("y ~ .", noise(150, 40))
    expected = [lm("y ~ .", noise(150, 40).iloc[rows]).coef for rows in rows_drawn(3, 150)]
    assert_allclose(fit.bootstrap(3).draws, expected)
    monkeypatch.setattr(basis, "HELD", 1000)
    assert_allclose(fit.bootstrap(3).draws, expected)


def test_other_methods_are_fitted_again():
    expected = [rlm("y ~ x + z", DATA.iloc[rows]).coef for rows in rows_drawn(4, 48)]
    assert_allclose(rlm("y ~ x + z", DATA).bootstrap(4).draws, expected)
    groups = [group for _, group in PANEL.groupby("g")]
    samples = (pd.concat(groups[k].assign(g=i) for i, k in enumerate(picks)) for picks in rows_drawn(4, 30))
    expected = [gls("y ~ x + m", sample, groups="g").coef for sample in samples]
    assert_allclose(gls("y ~ x + m", PANEL, groups="g").bootstrap(4).draws, expected, rtol=1e-6)


def test_a_searched_model_repeats_its_search():
    data = DATA.assign(weak=np.cos(DATA.t) + DATA.y / 25)

    def search(rows):
        return lm("y ~ x", rows).step(scope="~ z + a + weak").update(". ~ . + t")

    fit = search(data)
    found = fit.bootstrap(30)
    expected = [search(data.iloc[rows]).coef.reindex(fit.coef.index, fill_value=0) for rows in rows_drawn(30, 48)]
    assert_allclose(found.draws, expected)
    assert 0 < found.chosen["weak"] < 1 and "search is repeated" in str(found)
    assert_allclose(found.confint(), found.confint(type="percentile"))


@pytest.mark.parametrize("method", ["cases", "residuals", "wild"])
def test_the_long_way_agrees_and_keeps_what_the_formula_learned(method):
    """The search can change nothing here."""
    fit = lm("y ~ poly(x, 2) + scale(z) + a", DATA, weights="w")
    assert_allclose(fit.step(keep=fit.terms).bootstrap(5, method=method).draws, fit.bootstrap(5, method=method).draws)


def test_errors_are_those_that_each_method_aims_at():
    fit = lm("y ~ x + z + a", PANEL, weights="w")
    targets = [
        ("residuals", None, fit),
        ("wild", None, fit.robust("HC2")),
        ("wild", "g", fit.robust("HC0", cluster="g")),
    ]
    for method, cluster, target in targets:
        found = fit.bootstrap(10_000, method=method, cluster=cluster).to_frame()
        assert_allclose(found["std_error"], target.std_errors, rtol=0.03)
        assert (abs(found["bias"]) < 0.04 * target.std_errors).all()
    serial = gls("y ~ x + t", series(200))
    assert_allclose(serial.bootstrap(100, method="residuals").to_frame()["std_error"], serial.std_errors, rtol=0.2)


def test_intervals_match_boot(r):
    """Given our draws and the usual influence values, boot must find the same limits."""
    data = DATA.assign(y=np.exp(DATA.y / 2))
    found = lm("y ~ x", data).bootstrap(999)
    code = (
        "f <- lm(y ~ x, d); b <- boot::boot(d, function(d, i) coef(f), 999); b$t <- as.matrix(draws); "
        "L <- model.matrix(f) %*% vcov(f) * resid(f); "
        "ci <- function(j) boot::boot.ci(b, 0.9, c('bca', 'perc'), j, L = L[, j]); "
        "t(sapply(1:2, function(j) with(ci(j), c(bca[4:5], percent[4:5]))))"
    )
    limits = np.hstack([found.confint(level=0.9), found.confint(level=0.9, type="percentile")])
    assert_allclose(limits, r(code, d=data, draws=found.draws), rtol=2e-3)
    assert_allclose(found.to_frame()[["lwr", "upr"]], found.confint())


def test_a_model_keeps_its_clusters():
    fit = lm("y ~ x + m", PANEL)
    by_cluster = fit.bootstrap(50, cluster="g").draws
    assert fit.robust(cluster=PANEL.g.to_numpy()).bootstrap(50).draws.equals(by_cluster)
    assert not fit.bootstrap(50).draws.equals(by_cluster) and not fit.bootstrap(50, cluster="g", seed=1).draws.equals(
        by_cluster
    )


@pytest.mark.parametrize("searched", [False, True])
@pytest.mark.parametrize(("level", "lost"), [("s", ["as"]), ("b", ["(Intercept)", "ap", "aq", "ar"])])
def test_a_lost_level_is_counted_and_costs_only_what_rests_on_it(level, lost, searched):
    data = DATA.assign(a=DATA.a.where(DATA.t > 2, level))
    fit = lm("y ~ x + a", data)
    with pytest.warns(LinmodWarning, match="samples could not estimate"):
        found = (fit.step(keep=fit.terms) if searched else fit).bootstrap(60)
    without = [rows.min() > 1 for rows in rows_drawn(60, 48)]
    assert found.lost[found.lost > 0].to_dict() == dict.fromkeys(lost, sum(without)) and found.incomplete == sum(
        without
    )
    assert f"{sum(without)} samples lost" in str(found) and found.to_frame().notna().all(axis=None)
    rows = rows_drawn(60, 48)[without.index(True)]
    assert_allclose(found.draws["x"][without.index(True)], lm("y ~ x + a", data.iloc[rows]).coef["x"])


def test_what_rests_on_one_row_or_one_cluster_does_not_seem_exact():
    fit = lm("y ~ x + z + a + I(t == 1)", DATA)
    found = fit.bootstrap(method="wild")
    assert_allclose(found.to_frame()["std_error"].iloc[-1], fit.std_errors.iloc[-1], rtol=0.1)
    assert "Row 0 has leverage 1" in str(found)
    with pytest.warns(LinmodWarning, match="no error for 'I"):
        errors = lm("y ~ x + I(g == 'g00')", PANEL).bootstrap(99, cluster="g").to_frame()["std_error"]
    assert errors.isna().tolist() == [False, False, True]


def test_samples_that_cannot_be_fitted_are_counted():
    with pytest.warns(LinmodWarning, match=r"samples could not be fitted.*rlm\(\)"):
        found = rlm("y ~ x + z", DATA[:8]).bootstrap(20)
    assert 0 < sum(found.failures.values()) == found.draws["x"].isna().sum() < 20


def test_memory_does_not_grow_with_the_samples():
    fit, peaks = lm("y ~ x1", noise(2000, 1)), []
    for call, count in itertools.product(
        [lambda n: fit.bootstrap(n), lambda n: fit.permutation_test(n=n)], [300, 3000]
    ):
        tracemalloc.start()
        call(count)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0] and peaks[3] < 1.3 * peaks[2]


def test_long_work_shows_its_progress(monkeypatch, capsys):
    fit = lm("y ~ x", DATA)
    fit.bootstrap(9), fit.permutation_test(n=9)
    assert not capsys.readouterr().err
    monkeypatch.setattr(progress, "DELAY", 0)
    fit.bootstrap(9), fit.permutation_test(n=9)
    shown = capsys.readouterr().err
    assert "Bootstrap" in shown and "Permutations" in shown


@given(st.integers(0, 1000), st.sampled_from(["x", "a", "a:z", "z"]))
def test_the_statistic_is_the_f_of_type_two(seed, term):
    fit = lm("y ~ x + a * z", series(seed=seed), weights="w")
    assert_allclose(fit.permutation_test(term, n=1).statistic, fit.anova(type=2).to_frame()["f"][term])
    assert_allclose(fit.permutation_test(n=1).statistic, fit.summary().f)


def test_permutations_approach_the_exact_test():
    data = DATA[:6].assign(b=list("uuuvvv"))
    columns = np.column_stack([np.ones(6), data.x, data.b == "v"])
    for right, term, size in ("x + b", "b", 2), ("b", None, 1):
        fit, small = lm(f"y ~ {right}", data), columns[:, :size]
        shuffled = np.array(list(itertools.permutations(data.y - small @ np.linalg.lstsq(small, data.y)[0]))).T
        less, more = (np.linalg.lstsq(x, shuffled)[1] for x in (small, np.column_stack([small, columns[:, 2]])))
        found = fit.permutation_test(term, n=40_000)
        assert_allclose(found.p, np.mean(less / more >= less[0] / more[0] - 1e-9), atol=0.008)
        assert found.p == fit.permutation_test(term, n=40_000).p != fit.permutation_test(term, n=40_000, seed=1).p


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.bootstrap(1), "n must be"),
        (lambda fit: fit.bootstrap(10**9), "n must be"),
        (lambda fit: fit.bootstrap(method="pairs"), "method must be"),
        (lambda fit: fit.bootstrap(seed=-1), "seed must be"),
        (lambda fit: fit.bootstrap(method="residuals", cluster="g"), "between clusters"),
        (lambda fit: fit.bootstrap(cluster="g + t"), "one cluster="),
        (lambda fit: fit.bootstrap(cluster="t > 0"), "all in one cluster"),
        (lambda fit: fit.gls().bootstrap(), "method='residuals'"),
        (lambda fit: fit.step().update("log(.) ~ .").bootstrap(method="wild"), "another response"),
        (lambda fit: fit.update(". ~ 0").bootstrap(), "needs a coefficient"),
        (lambda fit: fit.bootstrap(9).confint(type="basic"), "type must be"),
        (lambda fit: fit.permutation_test("zz"), "no term 'zz'"),
        (lambda fit: fit.permutation_test(n=10**9), "n must be"),
        (lambda fit: fit.update(". ~ 1").permutation_test(), "nothing to test"),
    ],
)
def test_bad_requests(call, message):
    with pytest.raises(LinmodError, match=message):
        call(lm("y ~ x", PANEL))


def test_a_test_of_the_mean_draws_signs_too():
    data = DATA.assign(y=DATA.y + 50, near=10 + DATA.x / 9)
    for formula, term, flipped in ("0 + a", None, True), ("0 + near", "near", True), ("0 + a + x", "x", False):
        found = lm(f"y ~ {formula}", data).permutation_test(term, n=np.uint8(255))
        assert found.p == 1 / 256 and ("signs are drawn" in str(found)) == flipped


@pytest.mark.filterwarnings("ignore:.*could not estimate")
def test_many_levels_stay_codes_and_give_the_same(monkeypatch):
    data = series(12, groups=60).assign(y=lambda rows: rows.y + 9, w=lambda rows: rows.w * (rows.t > 1))
    fit = lm("y ~ g + a * m + I(z + 2000)", data[10:], weights="w")

    def results():
        yield from (fit.bootstrap(9, method=method).draws for method in ("cases", "wild"))
        yield from (fit.permutation_test("g", n=9).draws, fit.boxcox().to_frame(), fit.rlm().coef)

    assert basis.Basis(fit._fit, fit._fit.sample("This test")).on_design
    by_codes = list(results())
    monkeypatch.setattr(basis, "MANY_LEVELS", 99)
    for one, other in zip(by_codes, results()):
        assert_allclose(one, other, rtol=1e-7)
