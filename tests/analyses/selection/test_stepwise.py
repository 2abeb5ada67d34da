"""drop1, add1 and step, against R and against fitting every candidate."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from noise import noise
from oracle import lines
from pytest import approx
from samples import simulated

import linmod
from linmod import LinmodError, LinmodWarning, lm

CARS = "prix ~ cyl + puis + lon + lar + poids + vitesse"


@pytest.mark.parametrize(
    "formula",
    ["y ~ 1", "y ~ x * a + poly(z, 2) + m", "y ~ 0 + a + b + x", "y ~ x + I(2 * x) + o", "y ~ a / b + offset(k)"],
)
@pytest.mark.parametrize("weights", [None, "z"])
def test_drop1_prints_as_r(r, d, formula, weights):
    call = f"drop1(lm({formula}, d, weights = {weights or 'NULL'}), test = 'F')"
    assert lines(lm(formula, d, weights=weights).drop1()) == r.printed(call, d=d)


def test_drop1_with_a_scope_ignores_marginality(r, d):
    assert lines(lm("y ~ x * z", d).drop1(["x", "z"])) == r.printed("drop1(lm(y ~ x * z, d), ~ x + z, test = 'F')", d=d)


@pytest.mark.parametrize(
    ("formula", "scope"),
    [
        ("y ~ 1", "~ x * a + o"),
        ("y ~ z + x", "~ x * z * a"),
        ("y ~ x + a + b", "~ .^2"),
        ("y ~ x", "~ . + I(2 * x) + k"),
        ("y ~ 0 + x", "~ . + a + b"),
    ],
)
def test_add1_prints_as_r(r, d, formula, scope):
    assert lines(lm(formula, d).add1(scope)) == r.printed(f"add1(lm({formula}, d), {scope}, test = 'F')", d=d)


@pytest.mark.parametrize(
    ("formula", "scope", "direction"),
    [
        ("y ~ (x + a + b)^2 + z + o", None, "both"),
        ("y ~ x + z + k + flag + offset(k / 10)", None, "backward"),
        ("y ~ 1", "~ (z + b + x + a)^2", "forward"),
        ("y ~ k + o", "~ k + o + b * z + poly(x, 2) + a", "both"),
        ("y ~ x + z + I(x - z) + k", None, "both"),
        ("y ~ z", "~ z + x + I(2 * x)", "forward"),
        ("y ~ 1", None, "both"),
    ],
)
def test_trace_and_model_match_r(r, d, formula, scope, direction):
    chosen = lm(formula, d).step(direction, scope=scope)
    call = f"step(lm({formula}, d), list(upper = {scope or formula}), direction = '{direction}')"
    assert lines(chosen.selection) == lines("\n".join(r(f"capture.output(invisible({call}))", d=d)))
    pd.testing.assert_series_equal(chosen.coef, r(f"coef({call})", d=d), check_names=False, rtol=1e-9)


def test_the_course_summaries(cars):
    forward = lm(CARS, cars).step("forward", criterion="f").selection.report(style="sas")
    assert lines(forward) == [
        "                        Summary of Forward Selection",
        "",
        "       Variable    Number    Partial      Model",
        "Step   Entered    Vars In   R-Square   R-Square      C(p)   F Value   Pr > F",
        "",
        "   1   puis             1     0.6379     0.6379   -0.3084     28.19   <.0001",
        "   2   poids            2     0.0487     0.6866   -0.1501      2.33   0.1476",
    ]
    backward = lm(CARS, cars).step("backward", criterion="f").selection.to_frame()[1:]
    assert list(backward["term"]) == ["lon", "vitesse", "lar", "cyl"]
    assert list(backward["cp"]) == approx([5.0134, 3.2760, 1.3900, -0.1501], abs=5e-5)
    assert list(backward["p"]) == approx([0.9098, 0.6025, 0.7228, 0.4646], abs=5e-5)


def value_of(fit, criterion, variance):
    """The criterion from an ordinary fit, such that less is better."""
    misfit = fit.nobs * np.log(fit.rss / fit.nobs)
    return {
        "aic": misfit + 2 * fit.rank,
        "bic": misfit + np.log(fit.nobs) * fit.rank,
        "cp": fit.rss / variance - fit.nobs + 2 * fit.rank,
        "adj_r_squared": -fit.adj_r_squared,
        "press": np.nan_to_num(fit.press, nan=np.inf, posinf=np.inf),
    }[criterion]


@given(
    seed=st.integers(0, 10**6),
    right=st.sampled_from(
        ["x * a + z + k", "0 + a + b + x + o", "x + z + I(x - z) + a * b", "x:a + x:b + z", "a / b + poly(z, 2) + m"]
    ),
    criterion=st.sampled_from(["aic", "bic", "cp", "adj_r_squared", "press"]),
    direction=st.sampled_from(["both", "forward", "backward"]),
    weights=st.sampled_from([None, "w"]),
)
def test_every_score_is_that_of_a_real_fit(seed, right, criterion, direction, weights):
    data = simulated(60, seed)
    full = lm(f"y ~ {right} + offset(k / 3)", data, weights=weights)
    chosen = full.step(direction, criterion=criterion)
    rows, sign = data[full.residuals.notna()], -1 if criterion == "adj_r_squared" else 1

    def value(terms):
        formula = f"y ~ {int('0 +' not in right)} + offset(k / 3) + " + " + ".join(terms or ["offset(k / 3)"])
        return value_of(lm(formula, rows, weights=weights), criterion, full.sigma**2)

    record, last = chosen.selection, chosen.selection.stages[-1]
    assert chosen.nobs == full.nobs
    assert sign * last.score == approx(value(chosen.terms)) == value_of(chosen, criterion, full.sigma**2)
    for label, score in zip(record.labels_at(last), last.scores):
        neighbour = [term for term in [*chosen.terms, label] if (term == label) != (term in chosen.terms)]
        assert sign * score == approx(value(neighbour))
        assert sign * score >= sign * last.score - 1e-9


@given(seed=st.integers(0, 10**6), enter=st.sampled_from([0.05, 0.5, 1]), stay=st.sampled_from([0, 0.01, 0.15]))
def test_the_f_rule_ends_with_terms_that_may_stay(seed, enter, stay):
    data = noise(25, 8, seed)
    chosen = lm("y ~ 1", data).step(scope=list(data.columns[1:]), criterion="f", enter=enter, stay=stay)
    assert len(chosen.selection.stages) < 60
    assert (chosen.drop1().to_frame()["p"][1:] <= stay).all()


def test_the_f_rule_ranks_p_values_that_underflow():
    data = noise(20_000, 2).assign(y=lambda d: d.y + d.x1 + 2 * d.x2)
    assert lm("y ~ x1 + x2", data).step("forward", criterion="f").terms == ["x2", "x1"]


def test_forward_with_more_columns_than_rows():
    full = lm("y ~ .", noise(40, 120).assign(y=lambda d: d.y + 4 * d.x110 - 3 * d.x7))
    assert full.step("forward", criterion="f", enter=1e-4).terms == ["x110", "x7"]
    with pytest.warns(LinmodWarning, match="want of rows"):
        assert full.step("forward").df_residual == 1
    with pytest.raises(LinmodError, match="forward"):
        full.step()
    with pytest.raises(LinmodError, match="Cp"):
        full.step("forward", criterion="cp")


@pytest.mark.parametrize("criterion", ["aic", "cp", "adj_r_squared", "press", "f"])
@pytest.mark.parametrize("direction", ["both", "forward"])
def test_an_exact_fit_takes_no_more_terms_than_it_needs(criterion, direction):
    data = noise(30, 6).assign(y=lambda d: 1000 + d.x2 - 2 * d.x5)
    assert set(lm("y ~ .", data).step(direction, criterion=criterion).terms) == {"x2", "x5"}


def test_every_candidate_is_judged_on_the_same_rows(d):
    with pytest.warns(LinmodWarning, match="rows that are complete"):
        chosen = lm("y ~ 1", d).step(scope="~ x + m")
    assert (chosen.terms, chosen.nobs) == (["x"], d.m.count())
    assert list(chosen.coef) == approx(list(lm("y ~ x", d.dropna()).coef))
    with pytest.warns(LinmodWarning, match="rows that are complete"):
        assert lm("y ~ x", d).add1("m").to_frame().loc["<none>", "rss"] == approx(chosen.rss)


def test_rows_of_weight_zero_do_not_count(d):
    tables = [lm("y ~ x + a", rows, weights="w").drop1().to_frame() for rows in (d, d[d.w > 0])]
    pd.testing.assert_frame_equal(*tables)


def test_a_kept_interaction_keeps_its_margins(d):
    assert set(lm("y ~ k * flag + o", d).step(keep=["flag:k"]).terms) == {"k", "flag", "k:flag"}
    assert lm("y ~ x + k", d).step("forward", keep="k").terms == ["k", "x"]
    assert lm("y ~ 1", d).step(scope="x + k", keep="k").terms == ["k", "x"]


def test_timestamps_are_neither_lost_nor_counted_twice(d):
    data = d.assign(start=(1.7e9 + 1e6 * d.z).round(), length=d.x.round(), end=lambda d: d.start + d.length)
    table = lm("y ~ k + start + end + length", data).drop1().to_frame()
    assert list(table["df"][1:]) == [1, 0, 0, 0]
    assert list(lm("y ~ start + end + k", data).drop1().to_frame()["df"][1:]) == [1, 1, 1]


def test_the_chosen_model_is_an_ordinary_one(d):
    chosen = pickle.loads(pickle.dumps(lm("y ~ x + z + a + k + flag", d).step(criterion="bic")))
    plain = lm(chosen.formula, d)
    assert isinstance(chosen, linmod.Model)
    pd.testing.assert_series_equal(chosen.predict(d[chosen.terms]), plain.predict(d))
    assert "ignore the search" in str(chosen.summary())
    assert plain.selection is None


@pytest.mark.parametrize("criterion", ["bic", "cp", "adj_r_squared", "press", "f"])
@pytest.mark.parametrize("style", ["r", "sas"])
def test_the_record_names_each_move(cars, criterion, style):
    record = lm(CARS, cars).step(criterion=criterion, style=style).selection
    moved = list(record.to_frame()["term"][1:])
    firsts = [
        line.split()[1] for line in lines(record) if line.startswith(("- ", "   ")) and line.split()[0] in "-1234"
    ]
    assert moved and firsts[0] == moved[0]


def test_single_terms_in_sas_style(cars):
    row = lines(lm("prix ~ puis + poids + finition", cars).drop1(style="sas"))[-1]
    assert row.split() == ["finition", "2", "160091644.8", "230064636.5", "300.5430", "14.87", "0.0004"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.step("sideways"), "'forward'"),
        (lambda fit: fit.step(criterion="AIC"), "'aic'"),
        (lambda fit: fit.step(criterion="f", enter=5), "from 0 to 1"),
        (lambda fit: fit.step(enter=0.05), "criterion='f'"),
        (lambda fit: fit.step(keep=["X"]), "Did you mean 'x'"),
        (lambda fit: fit.step(keep=[3]), "list of terms"),
        (lambda fit: fit.step(scope="~ . + nope"), "nope"),
        (lambda fit: fit.step(scope="~ . + offset(k)"), "offset"),
        (lambda fit: fit.step(trace=0), "Valid keywords"),
        (lambda fit: fit.add1("~ ."), "no term that the model lacks"),
        (lambda fit: fit.drop1("a"), "not a term"),
    ],
)
def test_bad_arguments(d, call, message):
    with pytest.raises(LinmodError, match=message):
        call(lm("y ~ x + z", d))


@pytest.mark.parametrize("criterion", ["aic", "press"])
def test_searches_work_on_a_fit_in_chunks(d, criterion):
    whole, chunked = (lm("y ~ k", data, weights="w") for data in (d, lambda: (d[i : i + 9] for i in range(0, 40, 9))))
    records = [fit.step(scope="~ k + x * a + z * b", criterion=criterion).selection for fit in (whole, chunked)]
    pd.testing.assert_frame_equal(*(record.to_frame() for record in records))
    best = [fit.update(". ~ 0 + k + a + b + x + z").best_subsets().best() for fit in (whole, chunked)]
    pd.testing.assert_series_equal(best[0].coef, best[1].coef)


def test_a_robust_covariance_survives_a_search_and_the_tables_say_that_they_ignore_it(d):
    fit = lm("y ~ x + k + z", d).robust("HC3")
    for chosen in (fit.step(scope="~ . + a"), fit.best_subsets().best()):
        assert list(chosen.std_errors) == approx(list(lm(chosen.formula, d).robust("HC3").std_errors))
        assert "no robust form" in str(chosen.selection)


def test_a_model_serves_as_a_scope(cars):
    start, full = lm("prix ~ 1", cars), lm("prix ~ cyl + puis + poids", cars)
    assert start.step(scope=full, keep="").terms == ["puis", "poids"]
    assert list(start.add1(full).to_frame().index[1:]) == full.terms


def test_slips_in_a_scope_are_pointed_out(cars):
    with pytest.raises(LinmodError, match="lower as keep"):
        lm("prix ~ 1", cars).step(scope={"lower": "~ 1", "upper": "~ puis"})
    with pytest.warns(LinmodWarning, match="offers no term"):
        lm("prix ~ 1", cars).step("forward", scope="prix ~ .")


def test_the_direction_is_backward_without_a_scope_and_both_with_one(r):
    air = linmod.dataset("airquality").dropna()
    fit = lm("Wind ~ .", air)
    assert fit.step().terms == r("labels(terms(step(lm(Wind ~ ., d), trace = 0)))", d=air)
    assert fit.step(scope=fit).terms == fit.step("both").terms != fit.step().terms
