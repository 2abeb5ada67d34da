"""Wide factors beside ill-conditioned columns: factors stay codes, and the digits are those of Householder's QR."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linmod import lm, model_matrix, rlm
from linmod.fit.dependencies import echelon
from linmod.fit.linear import estimable, over_design
from linmod.fit.sample import prepare
from linmod.formula import cells
from linmod.solve import routes
from linmod.solve.design import Crossing, dense, subtract
from linmod.solve.gradient import gradient
from linmod.solve.images import squared_lengths
from linmod.solve.refine import refine
from linmod.solve.solution import solve
from linmod.solve.triangle import invert, upper


def panel(seed, n=2500, levels=40):
    rng = np.random.default_rng(seed)
    g, h, a = rng.integers([levels, 30, 4], size=(n, 3)).T
    x, u, noise = rng.normal(size=(3, n))
    size, year = rng.normal(size=levels)[g], rng.integers(2005, 2025, size=n)
    frame = pd.DataFrame({"g": g, "h": h, "a": a, "holed": np.where(h % 5 == a, 29, h), "nest": g // 2})
    return frame.astype("category").assign(
        x=x,
        year=year,
        size=size,
        close=size + 1e-6 * u,
        twin=x + 1e-5 * u,
        stamp=1.7e9 + 1e3 * u,
        founded=2005 + g % 20,
        c=np.float32(15 + 8 * x),
        f=np.float32(59 + 14.4 * x),
        gaps=np.where(u > 2, np.nan, noise**2),
        w=rng.uniform(0, 4, n).round(),
        y=size + x + noise,
        perfect=size + x + 1e-6 * noise,
    )


HARD = [
    "y ~ g + year + I(year^2) + gaps",
    "y ~ year + I(year^2) + I(year^3) + g + h",
    "y ~ 0 + g + h + stamp",
    "y ~ g * year + h",
    "y ~ g / stamp",
    "y ~ h * (year + I(year^2))",
    "y ~ g * founded + twin + x",
    "y ~ h * (x + twin)",
    "y ~ h * (c + f)",
    "y ~ close + g",
    "y ~ g + size + year + I(year^2)",
    "y ~ g + nest + year + I(year^2)",
    "y ~ a * holed + year + I(year^2) + I(year^3)",
    "perfect ~ g + x",
    "y ~ a + h + a:h:stamp + gaps",
    "y ~ g * (x + twin) + h * year",
]


@pytest.mark.parametrize("formula", HARD)
@settings(max_examples=2)
@given(st.integers(0, 99), st.sampled_from(["treatment", "sum", "helmert"]), st.sampled_from([None, "w"]))
def test_mending_gives_what_householder_gives(formula, seed, contrasts, weights):
    problem = prepare(formula, panel(seed), contrasts=contrasts, weights=weights).problem
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(routes, "careful", None)
        mended = routes.triangulate(problem, to_merge=True)
    careful = replace(mended, r=routes.careful(problem), error=0 * mended.error)
    found, expected = (refine(problem, solve(triangle)) for triangle in (mended, careful))
    assert not mended.squared
    np.testing.assert_array_equal(found.kept, expected.kept)
    spread = np.linalg.norm(expected.inverse, axis=1)
    sizes = abs(expected.beta[found.kept]) + spread * (expected.rss / problem.nobs) ** 0.5
    np.testing.assert_allclose((found.beta - expected.beta)[found.kept] / sizes, 0, atol=1e-10)
    np.testing.assert_allclose(np.linalg.norm(found.inverse, axis=1), spread, rtol=1e-7)
    assert found.rss == pytest.approx(expected.rss, rel=1e-10)


def test_factors_that_are_barely_connected(monkeypatch):
    rows = np.arange(60_000)
    frame = panel(0, len(rows)).assign(g=pd.Categorical(rows % 100), h=pd.Categorical(rows % 100 + (rows < 99)))
    monkeypatch.setattr(routes, "careful", None)
    fit = lm("y ~ g + h", frame)
    assert not fit._fit.triangle.squared
    # Each link of the chain is one row, against the 599 of the next level.
    links = np.arange(1, 100)
    expected = np.sqrt(links * (1 + 1 / 599))
    np.testing.assert_allclose(fit._fit.std_errors[100:] / fit.sigma, expected, rtol=1e-11)


def test_mended_chunks_merge():
    frame, formula = panel(0, 4000).sort_values("year"), "y ~ g + size + year + I(year^2) + I(year^3)"
    chunks = lm(formula, lambda: [frame[:1000], frame[1000:2500], frame[2500:]])
    pd.testing.assert_series_equal(chunks.coef, lm(formula, frame).coef, rtol=1e-5)


@pytest.mark.parametrize("contrasts", ["treatment", "poly"])
def test_the_gradient_against_fractions(contrasts):
    frame = panel(1, 300).assign(far=lambda f: 2.0 ** (f.year - 2000))  # powers of two multiply exactly
    problem = prepare("perfect ~ g + x + h:far", frame, contrasts=contrasts, weights="2^w").problem
    assert problem.augmented.split().counted
    beta = solve(routes.triangulate(problem)).beta
    block = subtract(problem.augmented.block(), problem.shift)
    exact = np.vectorize(Fraction, otypes=[object])
    rows, weights = exact(block), exact(problem.weights)
    residuals = rows[-1] - exact(beta) @ rows[:-1]
    slopes, squares = gradient(problem, beta)
    errors = slopes - (rows[:-1] @ (weights * residuals)).astype(float)
    assert abs(errors / np.linalg.norm(block[:-1], axis=1)).max() < 1e-19
    assert squares == pytest.approx(float(residuals @ (weights * residuals)), rel=1e-13)


@pytest.mark.parametrize("contrasts", ["treatment", "sum", "sas", {"a": "helmert"}])
def test_sparse_tables_and_unheld_cells_give_the_same_design(contrasts, monkeypatch):
    frame, formula = panel(2, 1300, 20), "y ~ a * g + a:h + nest:x + nest:a + C(h, treatment, 9, base = 3):year"
    monkeypatch.setattr(cells, "FEW_CELLS", np.inf)
    expected = prepare(formula, frame, contrasts=contrasts).problem
    block = subtract(expected.augmented.block(), expected.shift)
    for name, value in {"FEW_CELLS": 0, "MOSTLY_ZERO": 1, "HELD": 0}.items():
        monkeypatch.setattr(cells, name, value)
    problem = prepare(formula, frame, contrasts=contrasts).problem
    assert any(isinstance(piece.cells, Crossing) for piece in problem.design.coded)
    assert not any(piece.table is dense(piece.table) for piece in problem.design.coded)
    np.testing.assert_array_equal(problem.design.block(), expected.design.block())
    np.testing.assert_allclose(routes.cross_products(problem), block @ block.T, rtol=1e-11, atol=1e-8)


@pytest.mark.parametrize("right", ["g + x", "g * year + h", "g * stamp + h * stamp", "0 + a * holed + gaps:g"])
def test_rows_looked_up_are_the_rows_expanded(right):
    fit = lm(f"y ~ {right}", panel(3))._fit
    solution, design = fit.solution, fit.blueprint.new_rows(panel(4).dropna().assign(holed=lambda f: f.h)).design
    block = subtract(design.block(), solution.shift)
    expected = np.square(block.T @ solution.root).sum(axis=1)
    np.testing.assert_allclose(squared_lengths(design, solution.shift, solution.root), expected, rtol=1e-8)
    possible = over_design(solution, design, None)[2]
    np.testing.assert_array_equal(possible, estimable(solution, block.T))
    assert possible.all() == ("holed" not in right)


def test_a_level_of_one_row_has_a_leverage_of_one():
    frame = panel(5, 1500, 400)
    with pytest.warns(UserWarning, match="leverage 1"):
        hat = lm("y ~ x + g + h", frame).influence()["hat"]
    np.testing.assert_array_equal(hat == 1, frame.groupby("g").g.transform("size") == 1)


@pytest.mark.parametrize("rows", [150, 700])
def test_wide_triangles(rows):
    matrix = np.random.default_rng(rows).normal(size=(rows, 300))
    matrix[100:, :70] = matrix[:, 5] = 0.0
    r = upper(matrix)
    np.testing.assert_array_equal(r, np.triu(r))
    np.testing.assert_allclose(r.T @ r, matrix.T @ matrix, atol=1e-10)
    r += 100 * np.eye(300)
    np.testing.assert_allclose(invert(r) @ r, np.eye(300), atol=1e-12)


def test_aliased_columns_in_several_panels():
    frame = panel(6, 150, 60)
    fit, design = lm("y ~ h * a + g + x", frame), model_matrix("~ h * a + g + x", frame).to_numpy()
    assert fit.rank == np.linalg.matrix_rank(design) < len(frame)
    np.testing.assert_allclose(fit.fitted, design @ np.linalg.lstsq(design, frame.y)[0], atol=1e-9)


def test_elimination_in_panels():
    rng = np.random.default_rng(7)
    matrix = rng.normal(size=(90, 80)) @ rng.normal(size=(80, 120))
    matrix[:, 20] = matrix[:, 3] - matrix[:, 17]
    reduced, pivots = echelon(matrix.copy(), 100)
    assert pivots.tolist() == [*range(20), *range(21, 81)]
    np.testing.assert_allclose(matrix[:, pivots] @ reduced, matrix, atol=1e-7)


def test_reweighting_a_mended_fit():
    frame = panel(8, 1500, 60)
    raw, centred = (rlm(f"y ~ g + {right}", frame) for right in ("stamp + x + twin", "scale(stamp) + x + I(twin - x)"))
    np.testing.assert_allclose(raw.fitted, centred.fitted, atol=1e-7)
