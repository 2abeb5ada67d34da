"""The reports of the remedies print in each style and language, export, pickle and draw."""

import pickle

import matplotlib.pyplot as plt
import pytest
from numpy.testing import assert_allclose
from samples import series

from linmod import lm

NAME = "$<b>&_"
DATA = series(12, groups=4).rename(columns={"x": NAME})
FIT = lm(f"y ~ `{NAME}` + z + a", DATA)
REPORTS = {
    "boxcox": FIT.boxcox,
    "curvature": FIT.curvature,
    "bootstrap": lambda: FIT.bootstrap(99),
    "permutation_test": lambda: FIT.permutation_test(f"`{NAME}`", n=99),
    "delta_method": lambda: FIT.delta_method(f"`{NAME}` / z"),
    "gls": lambda: FIT.gls(order="t", groups="g").summary(),
    "rlm": lambda: FIT.rlm().summary(),
}


@pytest.mark.parametrize("name", REPORTS)
def test_a_report(name):
    report = REPORTS[name]()
    shown = {str(report.report(style=style, lang=lang)) for style in ("r", "sas") for lang in ("en", "fr")}
    assert len(shown) == 4 and str(pickle.loads(pickle.dumps(report))) in shown
    assert "&lt;b&gt;" in report.to_html() and "<b>" not in report.to_html()
    assert r"\&" in report.to_latex() and not report.to_frame().empty


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("boxcox", None),
        ("bootstrap", None),
        ("bootstrap", "intervals"),
        ("permutation_test", None),
        ("delta_method", None),
    ],
)
def test_its_plot(name, kind):
    drawn = REPORTS[name]().plot(kind, lang="fr")
    drawn.figure.canvas.draw()
    assert all(ax.has_data() for ax in drawn.figure.axes)
    plt.close("all")


def test_the_plots_of_terms_and_of_weights_show_their_numbers():
    fit = lm("y ~ poly(z, 2) + a + z:t", DATA).rlm()
    for ax, (term, partial) in zip(fit.plot("terms").axes, fit.partial_residuals().items(), strict=True):
        assert ax.get_title() == term
        assert_allclose(ax.collections[0].get_offsets()[:, 1], partial)
    assert_allclose(fit.plot("terms", x="poly(z, 2)").collections[0].get_offsets()[:, 0], DATA.z)
    assert_allclose(fit.plot().axes[3].collections[0].get_offsets()[:, 1], fit.robustness_weights)
    plt.close("all")


def test_the_lag_plot_of_gls_stays_within_each_series():
    fit = lm("y ~ z", DATA.sample(frac=1, random_state=0)).gls(order="t", groups="g")
    errors = fit.normalized_residuals * fit.sigma
    previous = errors.sort_index().groupby(DATA.g).shift()[errors.index]
    assert_allclose(fit.plot("lag").collections[0].get_offsets()[:, 0], previous.dropna())
    plt.close("all")
