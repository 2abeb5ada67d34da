"""Paths against R's packages, scikit-learn and Saporta's course."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import linmod

pytestmark = pytest.mark.filterwarnings("ignore:The choice")
SIZES = ["cyl", "puis", "lon", "lar", "poids", "vitesse"]
CARS = "prix ~ " + " + ".join(SIZES)
TERMS = "x + z * b + a + m"
IN_R = f"d <- na.omit(d); x <- model.matrix(~ {TERMS}, d)[, -1]; y <- d$y"
EXACT = "control = list(thresh = 1e-24, maxit = 1e8)"


def close(ours, theirs, tolerance=1e-9):
    theirs = np.asarray(theirs, dtype=float)
    assert_allclose(np.asarray(ours, dtype=float), theirs, rtol=0, atol=tolerance * np.abs(theirs).max())


def words(report):
    return [" ".join(line.split()) for line in str(report).splitlines()]


@pytest.mark.parametrize("alpha", [0, 0.3, 0.999, 1])
@pytest.mark.parametrize("intercept", [True, False])
def test_elastic_net_is_glmnet(r, d, alpha, intercept):
    formula = "y ~ x + z + m + k + offset(z / 2)" + ("" if intercept else " - 1")
    path = linmod.elastic_net(formula, d, alpha=alpha, penalty=[1, 0.2, 0.01], weights="w")
    fit = f"""glmnet::glmnet(as.matrix(d[c('x', 'z', 'm', 'k')]), d$y - d$z / 2, weights = d$w, alpha = {alpha},
        lambda = c(1, 0.2, 0.01), intercept = {str(intercept).upper()}, {EXACT})"""
    close(path.coefs, r(f"d <- na.omit(d); t(as.matrix(coef({fit})))", d=d).iloc[:, 1 - intercept :], 1e-7)


def test_default_grid_and_weighted_folds_are_cv_glmnet(r, d):
    d = d.assign(fold=np.arange(len(d)) % 4 + 1, w=d.w + 1)
    choice = linmod.lasso(f"y ~ {TERMS}", d, weights="w").choose("cv", folds=d.fold).selection.to_frame()
    theirs = r(
        f"""{IN_R}; grid <- glmnet::glmnet(x, y, weights = d$w)$lambda[seq(1, 50, 7)]
        cv <- glmnet::cv.glmnet(x, y, weights = d$w, foldid = d$fold, lambda = grid, {EXACT}); cbind(grid, cv$cvm)""",
        d=d,
    )
    close(choice.reset_index().iloc[:50:7, :2], theirs, 1e-7)


@pytest.mark.parametrize("formula", [f"y ~ {TERMS}", "y ~ x + z + k - 1"])
def test_ridge_is_lm_ridge(r, d, formula):
    d, k = d.dropna(), [0.3, 0, 0.01, 2]
    path, fit = linmod.ridge(formula, d, k=k), f"MASS::lm.ridge({formula}, d, lambda = nrow(d) * c(0.3, 0, 0.01, 2))"
    close(path.coefs, r(f"as.data.frame(matrix(coef({fit}), 4))", d=d))
    close(path.choose("gcv").selection.to_frame().score, r(f"nrow(d) * {fit}$GCV", d=d))
    p = path.standardized.shape[1]
    close(path.choose("hkb").tuning, r(f"{fit}$kHKB / nrow(d)", d=d)[0] * p / (p - 2))


def test_lars_is_the_lars_package_when_columns_leave(r):
    data = linmod.dataset("longley")
    path = linmod.lars("Employed ~ .", data)
    close(path.coefs.iloc[:, 1:], r("coef(lars::lars(as.matrix(d[names(d) != 'Employed']), d$Employed))", d=data), 1e-8)
    moves = path.summary().to_frame()
    signed = [f"-{gone}" if gone else new for new, gone in zip(moves.entered[1:], moves.removed[1:])]
    code = "a <- unlist(lars::lars(as.matrix(d[names(d) != 'Employed']), d$Employed)$actions)"
    assert signed == r(f"{code}; paste0(ifelse(a < 0, '-', ''), names(a))", d=data)
    assert any(moves.removed)


@pytest.mark.parametrize(("name", "in_r"), [("pcr", "pcr"), ("pls", "plsr")])
def test_components_are_the_pls_package(r, d, name, in_r):
    path = getattr(linmod, name)(f"y ~ {TERMS}", d, ncomp=3)
    fit = f"{IN_R}; library(pls); m <- {in_r}(y ~ x, ncomp = 3, scale = TRUE, validation = 'LOO')"
    close(path.coefs.iloc[:, 1:].T, r(f"{fit}; m$coefficients[, 1, ] / m$scale", d=d))
    loadings = r(f"{fit}; unclass(m$loadings)[, ]", d=d)
    signs = np.sign(loadings.iloc[0].to_numpy() * path.loadings.iloc[0].to_numpy()) if name == "pcr" else 1
    close(path.loadings * signs, loadings)
    close(path.scores.dropna().iloc[:4] * signs, r(f"{fit}; m$scores[1:4, ]", d=d))
    close(path.variation.x, r(f"{fit}; explvar(m)", d=d))
    close(path.variation.y_total, 100 * path.summary().to_frame().r_squared)
    close(path.choose("press").selection.to_frame().score, r(f"{fit}; c(m$validation$PRESS)", d=d))


def test_vip(r, cars):
    code = f"""m <- pls::plsr({CARS}, data = d, ncomp = 2, scale = TRUE, method = 'oscorespls')
        explained <- c(m$Yloadings)^2 * colSums(m$scores^2)
        c(sqrt(6 * m$loading.weights^2 %*% explained / sum(explained)))"""
    close(linmod.pls(CARS, cars).at(2).vip, r(code, d=cars))


def test_pca_is_prcomp(r, d):
    result = linmod.pca(d, ["x", "z", "k", "m"], supplementary="y")
    fit = "d <- na.omit(d); m <- prcomp(d[c('x', 'z', 'k', 'm')], scale. = TRUE)"
    close(result.eigenvalues, r(f"{fit}; m$sdev^2", d=d))
    rotation = r(f"{fit}; m$rotation", d=d).to_numpy()
    signs = np.sign(rotation[np.abs(rotation).argmax(axis=0), range(4)])
    close(result.loadings, rotation * signs)
    close(result.scores.dropna().iloc[:3], r(f"{fit}; m$x[1:3, ]", d=d) * signs)
    close(result.correlations, r(f"{fit}; cor(d[c('x', 'z', 'k', 'm', 'y')], m$x)", d=d) * signs)


def conversions():
    page = (Path(__file__).parents[3] / "docs" / "shrinkage.md").read_text(encoding="utf-8")
    rows = [line for line in page.split("## The same penalty")[1].split("##")[0].splitlines() if line.startswith("| `")]
    return [[cell.strip(" `") for cell in row.split("|")[1:-1]] for row in rows]


@pytest.fixture(params=range(3))
def conversion(request, cars):
    """A row of the manual's table, the values of its symbols, and linmod's coefficients."""
    row, sd = conversions()[request.param], float(cars.prix.std(ddof=0))
    values = {"k": 0.25, "penalty": 400, "alpha": 0.3, "n": 18, "sd": sd, "l1": 400 * 0.3, "l2": 400 * 0.7 / sd}
    path = eval("linmod." + row[0].replace("(", "(CARS, cars, ", 1), globals(), values | {"cars": cars})
    return row, values, path.coefs.iloc[0]


def test_the_manual_converts_to_r_and_sas(r, cars, conversion):
    (_, glmnet, mass, sas, _), values, coef = conversion
    given = "; ".join(f"{name} <- {value:.12g}" for name, value in values.items())
    x = "as.matrix(d[c('" + "', '".join(SIZES) + "')])"
    close(coef, r(f"{given}; coef(glmnet::glmnet({x}, d$prix, {glmnet}, {EXACT}))[, 1]", d=cars), 1e-7)
    if mass:
        close(coef, r(f"{given}; coef(MASS::lm.ridge({CARS}, d, {mass}))", d=cars))
        assert sas == "RIDGE=k"  # the course prints this line for RIDGE=0.25
        assert_allclose(coef.iloc[1:], [0.0724271, 119.112, 24.1123, 62.9383, 12.6918, 33.8481], rtol=5e-6)


def test_the_manual_converts_to_scikit_learn(cars, conversion):
    row, values, coef = conversion
    model = eval(row[-1], vars(pytest.importorskip("sklearn.linear_model")), values)
    sd = cars[SIZES].std(ddof=0)
    close(coef.iloc[1:], model.set_params(tol=1e-14, max_iter=10**6).fit(cars[SIZES] / sd, cars.prix).coef_ / sd)


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        (
            lambda cars: linmod.lars(CARS, cars).choose("sawa_bic").summary(style="sas"),
            "0 Intercept 1 317.8324|2 poids 3 305.3416 *|6 lon 7 317.3025|Model 2 499772877 249886439 15.99"
            "|Root MSE 3952.91380|AIC 320.87771|AICC 323.95463|C(p) 0.07232|SBC 303.54882|puis 1 159.803389",
        ),
        (
            lambda cars: linmod.lars(CARS, cars, refit=True).choose("press").summary(style="sas"),
            "Model kept by PRESS: step 2.|PRESS 308496438|Adj R-Sq 0.6448|Intercept 1 1775.601201",
        ),
        (
            lambda cars: linmod.lars(CARS, cars, refit=True).choose("aic").selection.report(style="sas"),
            "2 poids 3 320.5430 *",
        ),
        (
            lambda cars: linmod.pls(CARS, cars).at(1).summary(style="sas"),
            "1 73.6230 73.6230 60.8374 60.8374|cyl 0.1457852413|Intercept -39940.36629|Root MSE 4239.06107",
        ),
        (
            lambda cars: linmod.pca(cars, SIZES, supplementary=["prix"]).summary(style="sas"),
            "1 4.4209 73.68 73.68|6 0.0433 0.72 100.00|prix 0.77 0.09 -0.13 -0.23 -0.16 0.10",
        ),
    ],
)
def test_the_course_figures_are_printed(cars, report, expected):
    assert not set(expected.split("|")) - set(words(report(cars)))


def test_pcr_rmse_is_the_course(cars):
    assert list(linmod.pcr(CARS, cars).rmse.round(2)) == [4301.68, 4401.15, 4451.25, 4296.24, 4294.23, 4406.23]


@pytest.mark.parametrize(
    "make", [lambda *a, **o: linmod.ridge(*a, k=0.3, **o), lambda *a, **o: linmod.pcr(*a, ncomp=2, **o)]
)
def test_standard_errors_follow_from_linearity(d, make):
    d = d.query("w > 0").iloc[:15].reset_index(drop=True)
    formula, path = "y ~ x + z + k", make("y ~ x + z + k", d, weights="w")
    operator = pd.DataFrame([make(formula, d.assign(y=unit), weights="w").coefs.iloc[-1] for unit in np.eye(15)])
    sigma = path.rmse.iloc[-1] if path.method == "pcr" else linmod.lm(formula, d, weights="w").sigma
    close(path.std_errors.iloc[-1], sigma * np.sqrt((1 / d.w.to_numpy()) @ operator**2))


def test_the_call_names_the_options(cars):
    printed = str(linmod.elastic_net("prix ~ puis", cars, alpha=0.2, weights="poids").at(100))
    assert re.search(r"elastic_net\(formula = prix ~ puis, weights = poids, alpha = 0.2\)", printed)
