"""The calls that `check()` suggests."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from samples import series

import linmod
from linmod import lm

CALM = series(200, rho=0).assign(e=np.random.RandomState(1).normal(size=200), g=np.arange(200) // 8)
FAULTS = {
    "skewed": ("y ~ x + z", CALM.assign(y=np.exp(CALM.x / 3 + CALM.e / 2))),
    "heavy tails": ("y ~ x", CALM.assign(y=CALM.x + CALM.e**3)),
    "light tails": ("y ~ x", CALM.assign(y=CALM.x + np.sign(CALM.e))),
    "fanned": ("y ~ z", CALM.assign(y=CALM.z * CALM.e)),
    "serial": ("y ~ x + z + a", series(200, rho=0.8).assign(g=CALM.g)),
    "curved": ('y ~ x + `my "z"`', CALM.assign(**{'my "z"': CALM.z}, y=CALM.e - CALM.z**2 / 2)),
    "crossed": ("y ~ x + a", CALM.assign(y=CALM.x * (1 + 3 * (CALM.a == "q")) + CALM.e)),
    "collinear": ("y ~ x + z + twin", CALM.assign(twin=CALM.x + CALM.e / 9)),
    "aliased": ("y ~ x + I(2 * x) + I(t == 1)", CALM),
    "influential": ("y ~ x", CALM.assign(y=CALM.y.where(CALM.x < CALM.x.max(), 90))),
    "mostly zero": ("y ~ x", CALM.assign(y=1.0 * (CALM.e > 1.5))),
    "no predictor": ("y ~ 0", CALM.assign(y=(CALM.e**3).cumsum())),
}
KINDS = {
    "plain": lambda fit: fit,
    "searched": lambda fit: fit.step(keep=[term for term in fit.terms if "2 *" not in term]),
    "clustered": lambda fit: fit.robust(cluster="g"),
    "hac": lambda fit: fit.robust("HAC"),
    "given": lambda fit: fit.robust(vcov=fit.vcov()),
}


def run(call, fit):
    """With fewer samples than by default, to be quick."""
    result = eval(
        call.replace("bootstrap()", "bootstrap(9)").replace("fit.plot(", "fit.plot(labels=0, kind="), {"fit": fit}
    )
    plt.close("all")
    return result


@pytest.mark.filterwarnings("ignore::linmod.LinmodWarning")
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("fault", FAULTS)
def test_each_failed_check_ends_with_calls_that_run(fault, kind):
    fit = KINDS[kind](lm(*FAULTS[fault], weights="w" if kind == "hac" else None))
    found = fit.check()
    failed = found.to_frame().query("p < 0.05").index
    assert found.suggestions and set(failed) == set(found.suggestions) - {"collinearity", "influence"}
    printed = [line.strip() for line in str(found).splitlines() if line.startswith("    fit.")]
    assert printed == [call for calls in found.suggestions.values() for call in calls] and all(
        found.suggestions.values()
    )
    for call in set(printed):
        assert str(run(call, fit))


@pytest.mark.parametrize(
    ("fault", "test", "call"),
    [
        ("skewed", "shapiro_wilk", "fit.boxcox().model()"),
        ("skewed", "breusch_pagan", "fit.boxcox().model()"),
        ("curved", "reset", 'fit.update(". ~ . + I(`my \\"z\\"`^2)")'),
        ("crossed", "reset", 'fit.update(". ~ (.)^2")'),
        ("collinear", "collinearity", 'fit.update(". ~ . - x")'),
    ],
)
def test_a_new_formula_cures_its_fault(fault, test, call):
    fit = lm(*FAULTS[fault])
    assert call in fit.check().suggestions[test]
    assert test not in run(call, fit).check().suggestions


@pytest.mark.parametrize(
    ("fault", "test", "calls"),
    [
        ("heavy tails", "shapiro_wilk", ["fit.rlm()", "fit.bootstrap()"]),
        ("light tails", "shapiro_wilk", ["fit.bootstrap()"]),
        ("mostly zero", "shapiro_wilk", ["fit.bootstrap()"]),
        ("fanned", "breusch_pagan", ['fit.robust("HC3")']),
        ("serial", "durbin_watson", ["fit.gls()", 'fit.robust("HAC")']),
        ("aliased", "collinearity", ["fit.alias()"]),
    ],
)
def test_the_remedy_suits_the_fault(fault, test, calls):
    assert lm(*FAULTS[fault]).check().suggestions[test] == calls


def test_no_remedy_takes_correlated_rows_as_independent():
    data = series(200, rho=0.9)
    found = lm("y ~ z", data.assign(y=(data.y - data.x + data.z / 2 - 12 - 2 * (data.a == "q")) * data.z**2)).check()
    assert found.suggestions["breusch_pagan"] == ['fit.robust("HAC")']
    assert "bootstrap" not in str(found)


def test_a_sound_model_gets_none_and_a_call_stays_text():
    found = lm("y ~ x + z + a", CALM).check()
    assert found.suggestions == {} and "fit." not in str(found)
    cars = linmod.dataset("mtcars")
    html = lm("mpg ~ `<b>`", pd.DataFrame({"mpg": cars.mpg, "<b>": cars.disp})).check(lang="fr").to_html()
    assert "I(`&lt;b&gt;`^2)" in html and "<b>" not in html


@pytest.mark.parametrize(("share", "offered"), [(0.1, False), (0.6, True)])
def test_rlm_is_offered_on_many_rows_only_if_it_converges(share, offered):
    data = series(5000, rho=0)
    fit = lm("y ~ x", data.assign(y=data.x + data.m.fillna(9) ** 3 * (data.t < share * 5000) - 50))
    assert ("fit.rlm()" in fit.check().suggestions["kolmogorov_smirnov"]) == offered
    if offered:
        assert fit.rlm().sigma > 0
