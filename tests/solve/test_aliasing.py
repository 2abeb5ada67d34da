"""Which columns are aliased: R's rule, its two exceptions, and what must not matter. The data are simulated."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from linmod import lm, model_matrix


def measures(seed, n=200):
    rng = np.random.default_rng(seed)
    c, kg, a, b, z, u = rng.normal([15, 70, 5e4, 3e4, 0, 0], [8, 10, 1e4, 5e3, 1, 1], (n, 6)).T
    start, length = 1_700_000_000 + rng.integers(10**6, size=n), rng.integers(1, 60, size=n)
    half, rare = 2015 + rng.integers(20, size=n) / 2, np.where(np.arange(n) % 40, 0, kg)
    single = {
        "c": c,
        "f": c * 1.8 + 32,
        "kelvin": c + 273.15,
        "kg": kg,
        "lb": kg * 2.20462,
        "metres32": 652000 + 10 * u,
    }
    single |= {
        "km32": 652 + u / 100,
        "shares": np.float32(a / (a + b)) + np.float32(b / (a + b)) * np.float32(1 + 1e-7 * u),
    }
    columns = {name: values.astype("float32") for name, values in single.items()}
    columns |= {"f64": c * 1.8 + 32, "a": a.round(2), "b": b.round(2), "total": (a.round(2) + b.round(2)).round(2)}
    columns |= {"metres": 652000 + 10 * u, "km": (652000 + 10 * u) / 1000, "north": 5.2e6 + 100 * z}
    columns |= {"rare": rare.round(8), "miles": (rare / 1.609344).round(8), "far": 1e9 + u, "near": u + z / 5}
    columns |= {
        "half": half,
        "half2": half**2,
        "half3": half**3,
        "month": (2019 + rng.integers(60, size=n) / 12).round(3),
    }
    columns |= {"start": start, "end": start + length, "length": length, "opened": pd.to_datetime(start, unit="s")}
    columns |= {"closed": pd.to_datetime(start + length, unit="s"), "on": start + u, "off": start + u + length}
    return pd.DataFrame(columns | {"z": z, "g": np.resize(["u", "v"], n), "y": rng.normal(size=n)})


CASES = {
    # R drops these, and so do we.
    "c + f": ["f"],
    "c + f64": ["f64"],
    "c + kelvin": ["kelvin"],
    "g * (c + f)": ["f", "gv:f"],
    "log(kg) + log(lb)": ["log(lb)"],
    "c + f + I(c^2) + I(f^2) + c:f": ["f", "I(f^2)", "c:f"],
    "metres32 + km32": ["km32"],
    "shares": ["shares"],
    "scale(metres) + scale(km)": ["scale(km)"],
    "scale(metres) + scale(metres/1000)": ["scale(metres/1000)"],
    "I(metres - 652000) + I(km - 652)": ["I(km - 652)"],
    "I(lb/kg)": ["I(lb/kg)"],
    "rare + miles": ["miles"],
    "on + off": ["off"],
    "month + I(month^2) + a + b + total": ["total"],
    # R drops these, but they are whole numbers or dates.
    "start + end": [],
    "start + end + length": ["length"],
    "opened + closed": [],
    # R drops these, only because one variable lies far from zero.
    "far": [],
    "near + far": [],
    "0 + g + far": [],
    "g * far": [],
    "g / far": [],
    "z * far": [],
    "z + far + I(z * far)": [],
    "metres * north": [],
    "half + I(half^2) + I(half^3) + I(half^4)": [],
    "0 + g + poly(half, 3, raw = TRUE)": [],
    "g * (half + I(half^2) + I(half^3))": [],
    "half + half2 + half3": [],
    "scale(half) + I(half^2) + I(half^3)": [],
    "half + I(half^2/100) + log(half)": [],
    "half + I(half^2) + I(half^3) + c + f": ["f"],
}


def aliased(right, data, **options):
    fit = lm(f"y ~ {right}", data, **options)
    return fit.coef.index[fit.coef.isna()].tolist()


@pytest.mark.parametrize("n", [200, 20_000])
@pytest.mark.parametrize("right", CASES)
def test_verdicts(right, n):
    assert aliased(right, measures(0, n)) == CASES[right]


@pytest.mark.parametrize("right", CASES)
def test_order_chunks_weights_and_other_columns_do_not_matter(right):
    data = measures(1)
    ordered = data.sort_values(["half", "length"])
    assert aliased(right, data.sample(frac=1, random_state=0)) == CASES[right]
    assert aliased(right, lambda: (ordered[start : start + 30] for start in range(0, 200, 30))) == CASES[right]
    assert aliased(right, data, weights="1 + abs(z)") == CASES[right]
    others = data.assign(p=np.cos(data.index).round(3), q=np.sin(data.index), sum=lambda f: (f.p + f.q).round(9))
    assert aliased(f"p + q + sum + {right}", others) == ["sum", *CASES[right]]


@pytest.mark.parametrize("right", [right for right, dropped in CASES.items() if not dropped])
def test_a_submodel_keeps_what_the_model_keeps(right):
    fit = lm(f"y ~ {right} + a", measures(1))
    kept = fit.step(keep=[term for term in fit.terms if term != "a"], criterion="f", stay=0)
    assert kept.rss == pytest.approx(lm(f"y ~ {right}", measures(1)).rss, rel=1e-4)
    assert kept.rank == fit.rank - 1
    assert np.isfinite(fit.robust().drop1("a").to_frame().loc["a", "p"])


def test_a_large_chunk_with_a_dependency_of_its_own_does_not_decide():
    data = measures(2, 60_000).sort_values("half")
    parts = [data[:6000], data[6000:]]
    assert parts[0].half.nunique() <= 3
    assert aliased("z + half + I(half^2) + I(half^3) + I(half^4)", lambda: parts) == []


def test_the_cases_that_r_decides_alike(r):
    data = measures(0).drop(columns=["opened", "closed"])
    for right in list(CASES)[:15]:
        assert r(f"f <- lm(y ~ {right}, d); c('', names(which(is.na(coef(f)))))", d=data)[1:] == CASES[right]


@given(st.floats(-11, -3), st.floats(-20, 20), st.floats(0, 3), st.integers(0, 99))
def test_both_sides_of_the_tolerance_in_any_unit(power, unit, origin, seed):
    x, noise, y = np.random.default_rng(seed).normal(size=(3, 50))
    x += 10**origin
    data = pd.DataFrame({"x": x, "twin": (x + 10**power * 10**origin * noise) * 10**unit, "y": y})
    design = model_matrix("~ x + twin", data).to_numpy()
    left = abs(np.linalg.qr(design, mode="r")[2, 2]) / np.linalg.norm(design[:, 2])
    if not 0.99e-7 < left < 1.01e-7:
        assert aliased("x + twin", data) == ["twin"] * bool(left < 1e-7)


@pytest.mark.parametrize("right", ["z + c + f", "g * (c + f) + z", "z + rare + miles", "z + metres32 + km32"])
def test_rounded_twins_behave_as_exact_ones(right):
    data = measures(3)
    fit = lm(f"y ~ {right}", data)
    np.testing.assert_allclose(fit.predict(data), fit.fitted)
    assert not fit.alias().to_frame()["z"].any()
    assert fit.test("z").statistic == pytest.approx(fit.summary().to_frame().loc["z", "t"])
    assert fit.drop1().to_frame().loc["z", "df"] == 1
    assert fit.cross_validate().nobs == len(data)
    twin = CASES.get(right.removeprefix("z + ").removesuffix(" + z"))[0]
    with pytest.warns(UserWarning, match="not estimable"):
        assert np.isnan(fit.test(twin).p)
    with pytest.warns(UserWarning, match="estimable"):
        table = fit.anova(type=2).to_frame()
    assert table.loc[twin, "df"] == 0
    assert table.loc["z", "f"] == pytest.approx(fit.test("z").statistic ** 2)
