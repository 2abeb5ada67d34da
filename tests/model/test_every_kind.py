"""Every public method on every kind of model: the right answer for that kind, or an error that says why it has none.

A new method needs a line in `CASES`, and a new kind of model one in `KINDS` and `REFUSED`. The right answers come from
dense matrices; or, for what belongs to least squares alone, from a plain model, which other tests compare with R.
A model that absorbs factors has other coefficients, so it is set against that of their indicators, in `ABSORBING`.
"""

import copy
import functools
import pickle
from dataclasses import dataclass
from operator import attrgetter

import docx
import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose
from samples import panel, reloaded, series
from scipy import optimize, stats

import linmod
from linmod import LinmodError, Model, anova, compare, lm

FORMULA = "y ~ x + z + a"
DATA = series(8, groups=6).assign(noise=np.cos(np.arange(48) ** 2), time=np.arange(48))
DATA["z"] = DATA.z.round()
DATA["y"] += 2 * (DATA.a == "r") + 5 * (DATA.time == 5)
NEW = {"x": [1.0, 6.0], "z": [2.0, 3.0], "a": ["q", "r"]}
NEW_ROWS = np.array([[1, 1, 2, 1, 0], [1, 6, 3, 0, 1.0]])
MEANS = np.column_stack([np.tile([1, DATA.x.mean(), DATA.z.mean()], (3, 1)), np.eye(3)[:, 1:]])
TERMS = [[1], [2], [3, 4]]


@dataclass
class Truth:
    """Of the design `x`, from dense matrices."""

    x: np.ndarray
    y: np.ndarray
    coef: np.ndarray
    v: np.ndarray
    df: float
    sigma: float
    loglik: float = np.nan
    penalties: tuple = (np.nan, np.nan)  # of AIC and BIC
    own: object = None  # what only this kind has

    @property
    def residuals(self):
        return self.y - self.x @ self.coef

    def rows(self, rows):
        """Estimates, errors, t and p."""
        rows = np.atleast_2d(rows)
        value, errors = rows @ self.coef, np.sqrt(np.diag(rows @ self.v @ rows.T))
        return np.column_stack([value, errors, value / errors, 2 * stats.t.sf(abs(value / errors), self.df)])

    def limits(self, rows):
        value, errors = self.rows(rows).T[:2]
        return value[:, None] + np.outer(errors, stats.t.ppf([0.025, 0.975], self.df))

    def wald(self, columns):
        f = self.coef[columns] @ np.linalg.solve(self.v[np.ix_(columns, columns)], self.coef[columns]) / len(columns)
        return f, stats.f.sf(f, len(columns), min(self.df, 1e14))

    @property
    def term_values(self):
        return np.column_stack([(self.x - self.x.mean(axis=0))[:, own] @ self.coef[own] for own in TERMS])


def generalised(x, y, shape):
    inverse, (n, p) = np.linalg.inv(shape), x.shape
    bread = np.linalg.inv(x.T @ inverse @ x)
    coef = bread @ x.T @ inverse @ y
    rss = (y - x @ coef) @ inverse @ (y - x @ coef)
    loglik = -(n * np.log(2 * np.pi * rss / n) + n + np.linalg.slogdet(shape)[1]) / 2
    penalties = 2 * (p + 1), np.log(n) * (p + 1)
    return Truth(x, y, coef, bread * rss / (n - p), n - p, (rss / (n - p)) ** 0.5, loglik, penalties)


def ordinary(x, y, data):
    return generalised(x, y, np.eye(len(y)))


def weighted(x, y, data):
    return generalised(x, y, np.diag(1 / data.w))


def sandwiched(kernel, df=None):
    def truth(x, y, data):
        found, bread = ordinary(x, y, data), np.linalg.inv(x.T @ x)
        scores = x * found.residuals[:, None]
        found.v, found.df = bread @ scores.T @ kernel(x, data) @ scores @ bread, df or found.df
        return found

    return truth


def by_leverage(x, data):
    return np.diag(1 / (1 - np.diag(x @ np.linalg.pinv(x))) ** 2)


def by_cluster(x, data):
    return np.equal.outer(*[data.g.to_numpy(str)] * 2) * 6 / 5 * (len(x) - 1) / (len(x) - x.shape[1])


def by_lag(x, data):
    return np.maximum(1 - abs(np.subtract.outer(*[np.arange(len(x))] * 2)) / 3, 0) * len(x) / (len(x) - x.shape[1])


def autoregressive(x, y, data):
    (n, p), apart = x.shape, abs(np.subtract.outer(*[data.t.to_numpy()] * 2))

    def at(rho):
        shape = rho**apart * np.equal.outer(*[data.g.to_numpy(str)] * 2)
        found = generalised(x, y, shape)
        volumes = np.linalg.slogdet(shape)[1] - np.linalg.slogdet(found.v / found.sigma**2)[1]
        found.loglik = -((n - p) * (np.log(2 * np.pi * found.sigma**2) + 1) + volumes) / 2
        found.penalties, found.own = (2 * (p + 2), np.log(n - p) * (p + 2)), (rho, shape)
        return found

    return at(optimize.minimize_scalar(lambda rho: -at(rho).loglik, bounds=(-0.9, 0.99), options={"xatol": 1e-9}).x)


def huber(x, y, data):
    (n, p), weights = x.shape, np.ones(len(y))
    for _ in range(60):
        coef = np.linalg.solve(x.T * weights @ x, x.T * weights @ y)
        scale = np.median(abs(y - x @ coef)) / 0.6745
        weights = np.minimum(1.345 * scale / abs(y - x @ coef), 1)
    inside = weights == 1
    factor = (1 + p * inside.var(ddof=1) / n / inside.mean() ** 2) / inside.mean()
    v = np.linalg.inv(x.T @ x) * np.square(weights * (y - x @ coef)).sum() / (n - p) * factor**2
    return Truth(x, y, coef, v, n - p, scale, own=weights)


def given(formula):
    return lm(formula, DATA).robust(vcov=lm(formula, DATA).robust().vcov(), df=np.inf)


# How to fit a formula, and its truth.
KINDS = {
    "plain": (lambda formula: lm(formula, DATA), ordinary),
    "weighted": (lambda formula: lm(formula, DATA, weights="w"), weighted),
    "robust": (lambda formula: lm(formula, DATA).robust(), sandwiched(by_leverage)),
    "clustered": (lambda formula: lm(formula, DATA).robust(cluster="g"), sandwiched(by_cluster, 5)),
    "hac": (lambda formula: lm(formula, DATA).robust("HAC", lags=2, order="time"), sandwiched(by_lag)),
    "given": (given, sandwiched(by_leverage, np.inf)),
    "searched": (lambda formula: lm(f"{formula} + noise", DATA).step(criterion="bic"), ordinary),
    "chunked": (lambda formula: lm(formula, lambda: iter([DATA[:20], DATA[20:]])), ordinary),
    "gls": (lambda formula: linmod.gls(formula, DATA, order="t", groups="g"), autoregressive),
    "rlm": (lambda formula: linmod.rlm(formula, DATA), huber),
}


class Kind:
    def __init__(self, name):
        self.name, (self.make, self.solve) = name, KINDS[name]
        self.fit, self.x = self.make(FORMULA), linmod.model_matrix(FORMULA, DATA).to_numpy()
        self.truth = self.of(self.x)
        self.twin = lm(FORMULA, DATA, weights="w" if name == "weighted" else None)

    def of(self, x, rows=slice(None)):
        return self.solve(x[rows], DATA.y.to_numpy()[rows], DATA[rows])

    def added(self, column):
        return self.of(np.column_stack([self.x, column])).rows(np.eye(6)[5])[0]

    def sequential(self):
        """Each term's Wald test within the model that ends with it, under the covariance of the whole."""
        scores = np.linalg.cholesky(np.linalg.inv(self.truth.v)).T @ self.truth.coef
        return [np.square(scores[own]).mean() for own in TERMS]

    def held_out(self):
        folds = DATA.g.isin(["g00", "g01", "g02"]).to_numpy()
        if self.name == "searched":
            procedure = lambda rows: lm(f"{FORMULA} + noise", rows).step(criterion="bic")  # noqa: E731
            return linmod.cross_validate(procedure, DATA, folds=folds).predictions
        return np.where(folds, self.x @ self.of(self.x, ~folds).coef, self.x @ self.of(self.x, folds).coef)

    def spread(self):
        """The correlation of simulated errors one step apart, and their variance at a weight of 1."""
        errors = self.fit.simulate(4000, seed=1).sub(self.fit.fitted, axis=0).to_numpy()
        errors = errors * np.sqrt(DATA.w.to_numpy()[:, None] if self.name == "weighted" else 1)
        return [1 + np.corrcoef(errors[1], errors[2])[0, 1], errors.std()]

    def drawn(self, kind):
        points = self.fit.plot(kind).collections[0].get_offsets()
        plt.close("all")
        return np.asarray(points)[:, 1]

    def independent(self):
        if self.name == "gls":
            return np.linalg.solve(np.linalg.cholesky(self.truth.own[1]), self.truth.residuals)
        return self.truth.residuals * np.sqrt(DATA.w if self.name == "weighted" else 1)


def case(call, expected, tolerance=1e-6):
    """`call` takes the model, and `expected` its truth."""
    return lambda kind: (call(kind.fit), expected(kind.truth), tolerance)


def by_kind(call, expected, tolerance=1e-6):
    return lambda kind: (call(kind.fit), expected(kind), tolerance)


def as_plain(call):
    return lambda kind: (call(kind.fit), call(kind.twin), 1e-9)


def read(*columns):
    return lambda report: report.to_frame()[list(columns)]


def only(kind, name, value):
    assert kind.name == name, "another kind has answered"
    return value()


def shown(write):
    """The export has the estimates of this kind."""
    return case(lambda fit: [str(fit.coef["aq"])[:4] in write(fit).replace("0\N{FIGURE SPACE}", "")], lambda t: [True])


def in_word(fit):
    fit.to_docx(document := docx.Document())
    return document.element.xml


estimates, ALL = read("estimate", "std_error", "t", "p"), np.eye(5)
CASES = {
    "coef": case(lambda f: f.coef, lambda t: t.coef),
    "std_errors": case(lambda f: f.std_errors, lambda t: t.rows(ALL)[:, 1]),
    "t_values": case(lambda f: f.t_values, lambda t: t.rows(ALL)[:, 2]),
    "p_values": case(lambda f: f.p_values, lambda t: t.rows(ALL)[:, 3], 1e-5),
    "fitted": case(lambda f: f.fitted, lambda t: t.x @ t.coef),
    "residuals": case(lambda f: f.residuals + 9, lambda t: t.residuals + 9),
    "sigma": case(lambda f: f.sigma, lambda t: t.sigma),
    "nobs": case(lambda f: f.nobs, lambda t: 48),
    "rank": case(lambda f: f.rank, lambda t: 5),
    "df_residual": case(lambda f: f.df_residual, lambda t: 43),
    "formula": case(lambda f: f.formula == FORMULA, lambda t: True),
    "terms": case(lambda f: f.terms == ["x", "z", "a"], lambda t: True),
    "loglik": case(lambda f: f.loglik, lambda t: t.loglik),
    "aic": case(lambda f: f.aic, lambda t: t.penalties[0] - 2 * t.loglik),
    "bic": case(lambda f: f.bic, lambda t: t.penalties[1] - 2 * t.loglik),
    "rss": as_plain(lambda f: f.rss),
    "r_squared": as_plain(lambda f: f.r_squared),
    "adj_r_squared": as_plain(lambda f: f.adj_r_squared),
    "within_r_squared": as_plain(lambda f: f.within_r_squared - f.r_squared),
    "absorbed": case(lambda f: len(f.absorbed), lambda t: 0),
    "press": as_plain(lambda f: f.press),
    "update": by_kind(lambda f: f.update(". ~ . - a").vcov(), lambda k: k.of(k.x[:, :3]).v, 1e-5),
    "update rows": by_kind(lambda f: f.update(data=DATA[3:]).vcov(), lambda k: k.of(k.x, slice(3, None)).v, 1e-5),
    "update drop": by_kind(lambda f: f.update(drop=[0, 1]).vcov(), lambda k: k.of(k.x, slice(2, None)).v, 1e-5),
    "model_matrix": case(lambda f: f.model_matrix(), lambda t: t.x),
    "dummy_coef": case(lambda f: estimates(f.dummy_coef()).drop("ap"), lambda t: t.rows(ALL), 1e-5),
    "effect": case(
        lambda f: read("lwr", "upr")(f.effect("a", at={"x": 6, "z": 3}))[2:], lambda t: t.limits(NEW_ROWS[1])
    ),
    "summary": case(lambda f: estimates(f.summary()), lambda t: t.rows(ALL), 1e-5),
    "summary F": case(lambda f: f.summary().f, lambda t: t.wald([1, 2, 3, 4])[0]),
    "summary SAS": case(lambda f: estimates(f.summary(style="sas"))[1:3], lambda t: t.rows(ALL[1:3]), 1e-5),
    "anova": by_kind(lambda f: f.anova().f, Kind.sequential),
    "anova II": case(lambda f: read("f", "p")(f.anova(type=2))[:3], lambda t: list(map(t.wald, TERMS)), 1e-5),
    "anova explained": case(lambda f: f.anova(type=3).explain().to_frame()["df_error"], lambda t: [t.df] * 3),
    "anova error": as_plain(lambda f: f.anova(type=3, error={"x": "a"}).f),
    "anova nested": lambda k: (anova(k.make("y ~ x + z"), k.fit).f[1], k.truth.wald([3, 4])[0], 1e-6),
    "predict": case(lambda f: f.predict(NEW, interval="confidence")[["lwr", "upr"]], lambda t: t.limits(NEW_ROWS)),
    "predict new": case(
        lambda f: f.predict(NEW, interval="prediction", weights=1)["upr"] - f.predict(NEW),
        lambda t: np.hypot(t.rows(NEW_ROWS)[:, 1], t.sigma) * stats.t.isf(0.025, t.df),
    ),
    "predict terms": case(lambda f: f.predict(DATA, type="terms") + 9, lambda t: t.term_values + 9),
    "predict SAS": case(lambda f: f.predict(NEW, style="sas").to_frame()["fit"], lambda t: NEW_ROWS @ t.coef),
    "partial_residuals": case(lambda f: f.partial_residuals() + 9, lambda t: t.term_values + t.residuals[:, None] + 9),
    "confint": case(lambda f: f.confint(), lambda t: t.limits(ALL), 1e-5),
    "vcov": case(lambda f: f.vcov(), lambda t: t.v, 1e-5),
    "test": case(lambda f: estimates(f.test("x + z")), lambda t: t.rows([0, 1, 1, 0, 0]), 1e-5),
    "confidence_region": case(
        lambda f: f.confidence_region(["x", "z"]).to_frame()["upr"],
        lambda t: t.coef[1:3] + t.rows(ALL[1:3])[:, 1] * (2 * stats.f.isf(0.05, 2, min(t.df, 1e14))) ** 0.5,
    ),
    "delta_method": case(
        lambda f: f.delta_method("x * z").to_frame()["std_error"], lambda t: t.rows([0, *t.coef[2:0:-1], 0, 0])[:, 1]
    ),
    "lsmeans": case(lambda f: read("lwr", "upr")(f.lsmeans("a")), lambda t: t.limits(MEANS)),
    "lsmeans pairs": case(
        lambda f: f.lsmeans("a").pairs().to_frame()["p"][2:],
        lambda t: stats.studentized_range.sf(abs(t.rows([0, 0, 0, 1, -1])[:, 2]) * 2**0.5, 3, t.df),
        1e-3,
    ),
    "slopes": case(lambda f: read("lwr", "upr")(f.slopes("1", var="x")), lambda t: t.limits(ALL[1])),
    "joint_tests": case(lambda f: f.joint_tests().f, lambda t: [t.wald(own)[0] for own in TERMS]),
    "estimate": case(lambda f: estimates(f.estimate({"q": {"a": [-1, 1, 0]}})), lambda t: t.rows(ALL[3]), 1e-5),
    "contrast": case(lambda f: f.contrast({"q": {"a": [-1, 1, 0]}}).f, lambda t: t.wald([3])[:1]),
    "means": as_plain(lambda f: f.means("a").to_frame()),
    "standardized": by_kind(
        lambda f: f.standardized().to_frame()["beta"],
        lambda k: k.twin.standardized().to_frame()["beta"] / k.twin.coef[1:] * k.truth.coef[1:],
    ),
    "vif": by_kind(
        lambda f: f.vif()["vif"][:2],
        lambda k: (lambda v: np.diag(v) * np.diag(np.linalg.inv(v)))(
            np.asarray(k.truth.v if k.name == "gls" else k.twin.vcov())[1:, 1:]
        )[:2],
    ),
    "collinearity": by_kind(
        lambda f: f.collinearity().eigenvalues,
        lambda k: (lambda m: np.linalg.eigvalsh(m / np.sqrt(np.outer(np.diag(m), np.diag(m))))[::-1])(
            np.linalg.inv(k.truth.v if k.name == "gls" else k.twin.vcov())
        ),
    ),
    "alias": case(lambda f: len(f.alias().to_frame()), lambda t: 0),
    "explain": case(lambda f: f.explain().to_frame()["estimate"], lambda t: t.coef),
    "worked": case(lambda f: (w := f.worked()).xtx_inverse @ w.xty["y"], lambda t: t.coef),
    "check": as_plain(lambda f: f.check().to_frame()),
    "influence": as_plain(lambda f: f.influence()),
    "dfbetas": as_plain(lambda f: f.dfbetas()),
    "outliers": as_plain(lambda f: f.outliers().to_frame()),
    "lack_of_fit": as_plain(lambda f: f.lack_of_fit(lm("y ~ x + factor(z) + a", DATA, **weights_of(f))).sum_sq),
    "effect_sizes": as_plain(lambda f: f.effect_sizes().to_frame()),
    "curvature": by_kind(
        lambda f: f.curvature().to_frame()["statistic"],
        lambda k: [k.added(column**2)[2] for column in (DATA.x, DATA.z, k.x @ k.truth.coef)],
        1e-5,
    ),
    "drop1": case(lambda f: read("f", "p")(f.drop1())[1:], lambda t: list(map(t.wald, TERMS))),
    "add1": by_kind(lambda f: f.add1("~ . + noise").to_frame()["p"][1:], lambda k: k.added(DATA.noise)[3:]),
    "step": by_kind(lambda f: f.step(scope="~ . + noise", keep="a", criterion="bic").vcov(), lambda k: k.truth.v),
    "best_subsets": as_plain(lambda f: f.best_subsets().to_frame()["rss"]),
    "selection": by_kind(lambda f: f.selection is not None, lambda k: k.name == "searched"),
    "cross_validate": by_kind(
        lambda f: f.cross_validate(DATA.g.isin(["g00", "g01", "g02"])).predictions, Kind.held_out
    ),
    "validate": by_kind(
        lambda f: f.validate(DATA[:9]).mse,
        lambda k: np.average(k.truth.residuals[:9] ** 2, weights=DATA.w[:9] if k.name == "weighted" else None),
    ),
    "simulate": lambda k: (k.spread(), [1 + (k.truth.own[0] if k.name == "gls" else 0), k.truth.sigma], 0.04),
    "boxcox": as_plain(lambda f: f.boxcox().to_frame()),
    "robust": as_plain(lambda f: f.robust("HC4").vcov()),
    "robust given": case(lambda f: f.robust(vcov=4 * f.vcov()).std_errors, lambda t: 2 * t.rows(ALL)[:, 1]),
    "gls": as_plain(lambda f: f.gls(order="t", groups="g").vcov()),
    "rlm": as_plain(lambda f: f.rlm().vcov()),
    "rho": lambda k: (k.fit.rho, only(k, "gls", lambda: k.truth.own[0]), 1e-6),
    "normalized_residuals": lambda k: (k.fit.normalized_residuals + 9, k.independent() / k.truth.sigma + 9, 1e-6),
    "robustness_weights": lambda k: (k.fit.robustness_weights, only(k, "rlm", lambda: k.truth.own), 1e-6),
    "bootstrap": case(lambda f: f.bootstrap(60).draws.median()[1:3], lambda t: t.coef[1:3], 0.06),
    "permutation_test": case(lambda f: f.permutation_test("z", n=9).statistic, lambda t: t.wald([2])[0]),
    "plot": lambda k: (k.drawn("residuals") + 9, k.independent() + 9, 1e-6),
    "plot leverage": lambda k: (k.drawn("leverage"), k.twin.influence()["standardized"], 1e-9),
    "to_html": shown(Model.to_html),
    "to_latex": shown(Model.to_latex),
    "to_markdown": shown(Model.to_markdown),
    "to_docx": shown(in_word),
    "save": case(lambda f: reloaded(f).confint(), lambda t: t.limits(ALL), 1e-5),
    "pickle": case(lambda f: pickle.loads(pickle.dumps(f)).confint(), lambda t: t.limits(ALL), 1e-5),
    "compare": case(lambda f: compare(f).to_frame()["loglik"], lambda t: [t.loglik]),
    "demo": as_plain(lambda f: linmod.demos.sampling(f, replications=20).to_frame().filter(like="theory")),
}


def weights_of(fit):
    return {"weights": "w"} if "weights" in str(fit) else {}


def refusing(reason, names):
    return dict.fromkeys(names.split(", "), reason)


NOT_GLS = refusing("Only a model fitted by gls", "rho, normalized_residuals")
NOT_RLM = refusing("Only a model fitted by rlm", "robustness_weights")
ROBUST = refusing("no robust meaning", "anova, predict new") | refusing("needs sums of squares", "anova error")
ROBUST |= refusing("a covariance of its own", "gls, rlm") | refusing("exchangeable", "permutation_test")
ROBUST |= NOT_GLS | NOT_RLM
DEPENDENT = refusing("units that are independent", "bootstrap")
SQUARES = "worked, rss, r_squared, adj_r_squared, within_r_squared, press, means, check, influence, dfbetas, outliers"
SQUARES += ", lack_of_fit, effect_sizes"
SQUARES += ", drop1, add1, step, best_subsets, boxcox, robust, permutation_test, plot leverage, demo"
BY_ROW = "fitted, residuals, partial_residuals, means, check, influence, dfbetas, outliers, curvature, cross_validate"
BY_ROW += ", simulate, boxcox, gls, rlm, bootstrap, permutation_test"
REFUSED = dict.fromkeys(["plain", "weighted", "searched"], NOT_GLS | NOT_RLM) | {
    "robust": ROBUST,
    "clustered": ROBUST,
    "hac": ROBUST | DEPENDENT,
    "given": ROBUST
    | DEPENDENT
    | refusing("belongs to this one alone", "update, update rows, update drop, curvature, add1"),
    "chunked": refusing("needs every row in memory", BY_ROW + ", plot, plot leverage, model_matrix, update drop")
    | NOT_GLS
    | NOT_RLM,
    "gls": refusing(r"it rests on .+, and gls\(\) takes the errors as correlated", SQUARES)
    | refusing("needs sums of squares", "anova error")
    | refusing("REML likelihoods cannot be compared", "anova nested")
    | NOT_RLM,
    "rlm": refusing(r"it rests on .+, and rlm\(\) gives less", SQUARES + ", loglik, aic, bic, predict new, simulate")
    | refusing("needs sums of squares", "anova error")
    | NOT_GLS,
}
kind_named = functools.cache(Kind)


def test_every_public_name_has_a_case():
    assert {name for name in dir(Model) if name[0] != "_"} - {"of_parent"} <= CASES.keys()
    assert REFUSED.keys() == KINDS.keys()
    assert set().union(*REFUSED.values()) <= CASES.keys()


@pytest.mark.parametrize("method", CASES)
@pytest.mark.parametrize("kind", KINDS)
def test_the_right_answer_or_the_reason_for_none(kind, method):
    if reason := REFUSED[kind].get(method):
        with pytest.raises(LinmodError, match=reason):
            CASES[method](kind_named(kind))
        return
    found, expected, tolerance = CASES[method](kind_named(kind))
    assert_allclose(np.asarray(found, dtype=float), np.asarray(expected, dtype=float), rtol=tolerance, atol=1e-12)


NEED_ROWS = {*BY_ROW.split(", "), "plot", "plot leverage", "model_matrix", "update", "update drop", "robust", "demo"}
NEED_ROWS |= {"lack_of_fit", "add1", "step", "normalized_residuals", "robustness_weights"}


@pytest.mark.parametrize("kind", KINDS)
def test_once_saved_it_gives_the_same_answers_or_says_that_they_need_the_rows(kind):
    saved, refused = copy.copy(kind_named(kind)), set()
    saved.fit = reloaded(saved.fit)
    for method in CASES.keys() - REFUSED[kind].keys():
        try:
            found, expected, tolerance = CASES[method](saved)
        except LinmodError as error:
            assert "needs the rows, and a saved model has none" in str(error), method
            refused.add(method)
            continue
        assert_allclose(np.asarray(found, float), np.asarray(expected, float), tolerance, 1e-12, err_msg=method)
    also = {"searched": "selection", "chunked": "press"} | dict.fromkeys(["robust", "clustered", "hac"], "drop1")
    assert refused - NEED_ROWS == ({also[kind]} if kind in also else set())


@pytest.mark.parametrize("kind", ["given", "gls", "rlm"])
@pytest.mark.parametrize("display", [{}, {"style": "sas", "lang": "fr"}])
def test_reports_say_where_their_errors_come_from(kind, display):
    fit = kind_named(kind).fit
    means = fit.lsmeans("a", **display)
    reports = [fit.summary(**display), fit.anova(type=3, **display), fit.test(["x", "z"], **display), means]
    reports += [means.pairs(), means.letters(), fit.joint_tests(**display), fit.delta_method("x / z", **display)]
    for report in reports:
        assert {"given": "vcov"}.get(kind, kind) in str(report)
    assert ("R-Square" in str(fit.summary(style="sas"))) == (kind == "given")


PANEL = panel().assign(noise=lambda d: np.cos(d.index**2), b=lambda d: d.z > 0, w=lambda d: d.w + 1)
PANEL = PANEL[PANEL.worker < 28].astype({"worker": str, "firm": str})
OWN, LABELS, FACTORS = ["x", "z", "aq", "ar"], ["x", "z", "a"], "factor(worker) + factor(firm)"


def absorbing(terms="x + z + a"):
    return lm(f"y ~ {terms} | worker + firm", PANEL, weights="w")


def indicated(terms="x + z + a"):
    return lm(f"y ~ {FACTORS} + {terms}", PANEL, weights="w")


def alike(call):
    return lambda: (call(absorbing()), call(indicated()))


def crossed(call):
    return lambda: (call(absorbing("x * a * b")), call(indicated("x * a * b")))


def searched(fit, **options):
    held = {} if fit.absorbed else {"keep": FACTORS}
    return fit.step(**held, **options).selection.to_frame().drop(columns=["action", "term", "size"]).astype(float)


def points(fit, *arguments, **options):
    found = np.asarray(fit.plot(*arguments, **options).collections[0].get_offsets())
    plt.close("all")
    return found


def exported(write):
    return lambda: (str(indicated().coef["aq"])[:4] in write(absorbing()), True)


NUMBERS = "fitted residuals sigma nobs rank df_residual loglik aic bic rss r_squared adj_r_squared press"
BY_COEFFICIENT = "coef std_errors t_values p_values"
ABSORBING = {name: alike(attrgetter(name)) for name in NUMBERS.split()}
ABSORBING |= {name: alike(lambda f, name=name: getattr(f, name)[OWN]) for name in BY_COEFFICIENT.split()}
ABSORBING |= {
    "formula": lambda: (absorbing().formula == "y ~ x + z + a | worker + firm", True),
    "terms": lambda: (absorbing().terms == LABELS, True),
    "within_r_squared": lambda: (absorbing().within_r_squared, 1 - indicated().rss / indicated("1").rss),
    "absorbed": lambda: (absorbing().absorbed["firm"][1:], indicated().coef.filter(like="firm")),
    "update": alike(lambda f: f.update(". ~ . - a").std_errors[OWN[:2]]),
    "update rows": alike(lambda f: f.update(data=PANEL[3:]).std_errors[OWN]),
    "update drop": alike(lambda f: f.update(drop=[0, 1]).std_errors[OWN]),
    "model_matrix": alike(lambda f: f.model_matrix()[OWN]),
    "dummy_coef": alike(lambda f: f.dummy_coef().to_frame().loc[OWN]),
    "summary": alike(lambda f: f.summary().to_frame().loc[OWN]),
    "summary F": lambda: (absorbing().summary().of_model, indicated().summary().of_model),
    "summary SAS": lambda: (
        absorbing().summary(style="sas").to_frame(),
        indicated().summary(style="sas").to_frame()[-5:],
    ),
    "anova": crossed(lambda f: f.anova().to_frame()[-8:]),
    "anova II": crossed(lambda f: [f.anova(type=kind).to_frame()[-8:] for kind in (2, 3)]),
    "anova explained": crossed(lambda f: f.anova(type=3).explain().to_frame()[-7:][["df", "df_error"]]),
    "anova error": alike(lambda f: f.anova(type=3, error={"x": "a"}).f[-3:]),
    "anova nested": alike(lambda f: [anova(f.update(". ~ . - a"), g).f for g in (f, f.robust("HC1"))]),
    "predict": alike(lambda f: f.predict(interval="confidence")),
    "predict new": alike(lambda f: f.predict(PANEL[:9], interval="prediction", weights=1, adjust="scheffe")),
    "predict SAS": alike(lambda f: f.predict(style="sas", se_fit=True).to_frame()),
    "confint": alike(lambda f: f.confint().loc[OWN]),
    "vcov": alike(lambda f: f.vcov().loc[OWN, OWN]),
    "test": alike(lambda f: estimates(f.test(["x + z", "aq = ar"]))),
    "confidence_region": alike(lambda f: f.confidence_region(["x", "z"]).to_frame()),
    "delta_method": alike(lambda f: f.delta_method("x / z").to_frame()),
    "slopes": crossed(lambda f: f.slopes("a", var="x").to_frame()),
    "joint_tests": crossed(lambda f: f.joint_tests().to_frame().drop(["worker", "firm"], errors="ignore")),
    "vif": lambda: (
        absorbing("x + z").vif()["vif"],
        [1 / (1 - lm("x ~ z | worker + firm", PANEL, weights="w").within_r_squared)] * 2,
    ),
    "collinearity": lambda: (absorbing().collinearity().eigenvalues.sum(), 4),
    "alias": lambda: (absorbing("x + size + I(2 * x + size)").alias().to_frame(), [[0], [2]]),
    "explain": crossed(lambda f: f.explain().to_frame()["estimate"][-11:]),
    "influence": alike(lambda f: f.influence()),
    "dfbetas": alike(lambda f: f.dfbetas()[OWN]),
    "outliers": alike(lambda f: f.outliers().to_frame()),
    "lack_of_fit": alike(lambda f: f.lack_of_fit(". ~ . + I(x^2)").sum_sq),
    "effect_sizes": alike(lambda f: f.effect_sizes().to_frame().loc[LABELS]),
    "curvature": alike(lambda f: f.curvature().to_frame()),
    "drop1": alike(lambda f: [g.drop1(LABELS).to_frame() for g in (f, f.robust("HC1"))]),
    "add1": alike(lambda f: f.add1("~ . + noise").to_frame()),
    "step": alike(lambda f: [searched(f, scope="~ . + noise", criterion=name) for name in ("cp", "press")]),
    "best_subsets": lambda: (
        absorbing().best_subsets().to_frame().iloc[:, 2:],
        indicated().best_subsets(keep=FACTORS).to_frame().iloc[:, 2:],
    ),
    "selection": alike(lambda f: f.selection is None),
    "cross_validate": alike(lambda f: [f.cross_validate(folds).predictions for folds in ("year", "loo")]),
    "validate": alike(lambda f: f.validate(PANEL[:40]).to_frame()),
    "simulate": alike(lambda f: f.simulate(2, seed=0)),
    "robust": alike(lambda f: [f.robust(kind).std_errors[OWN] for kind in ("HC0", "HC1", "HC3", "HC4", "HAC")]),
    "robust given": alike(lambda f: f.robust(vcov=4 * f.vcov()).std_errors[OWN]),
    "plot": alike(lambda f: [points(f, "residuals"), points(f, "added_variable", x="z")]),
    "plot leverage": alike(lambda f: points(f, "leverage")),
    "to_html": exported(Model.to_html),
    "to_latex": exported(Model.to_latex),
    "to_markdown": exported(Model.to_markdown),
    "to_docx": exported(in_word),
    "save": alike(lambda f: reloaded(f).anova(type=2).f[-3:]),
    "pickle": alike(lambda f: pickle.loads(pickle.dumps(f)).predict(se_fit=True)),
    "compare": alike(lambda f: compare(f, f.update(". ~ . - a")).to_frame().loc[:, "nobs":"posterior"]),
}
LEVELS = "effect, predict terms, partial_residuals, lsmeans, lsmeans pairs, estimate, contrast, means, standardized"
LEVELS += ", check, boxcox, gls, rlm, bootstrap, permutation_test, demo, worked"
NOT_ABSORBING = refusing(r"Write them as terms: y ~ x \+ z \+ a \+ factor\(g\)", LEVELS) | NOT_GLS | NOT_RLM


@pytest.mark.parametrize("method", CASES)
def test_with_absorbed_factors_the_answer_of_their_indicators_or_the_reason_for_none(method):
    if reason := NOT_ABSORBING.get(method):
        kind = copy.copy(kind_named("plain"))
        kind.fit = lm(f"{FORMULA} | g", DATA)
        with pytest.raises(LinmodError, match=reason):
            CASES[method](kind)
        return
    found, expected = ABSORBING[method]()
    assert_allclose(np.asarray(found, dtype=float), np.asarray(expected, dtype=float), rtol=1e-7, atol=1e-10)
