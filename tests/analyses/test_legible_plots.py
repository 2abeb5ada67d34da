"""Figures are measured as they are drawn: their text follows the user's settings, and nothing hides anything."""

import io
import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from drawn import faults, names, texts
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.font_manager import FontProperties
from pytest import approx

import linmod
from linmod import lm
from linmod.output.plots.lettering import fitted, width

FORMULA = "y ~ x0 + x1 + x2 + x3"
PLOTS = {
    "panel": lambda data: lm(FORMULA, data).plot,
    "fit": lambda data: lambda **options: lm("y ~ x0 * g", data).plot("fit", **options),
    "coefficients": lambda data: lambda **options: lm(FORMULA, data).plot("coefficients", **options),
    "effect": lambda data: lm("y ~ x0 + x1 + g", data).effect("g").plot,
    "cp": lambda data: lm(FORMULA, data).best_subsets(nbest=3).plot,
    "lars": lambda data: linmod.lars(FORMULA, data).plot,
    "validation": lambda data: linmod.ridge(FORMULA, data).choose("1se").plot,
    "circle": lambda data: lambda **options: linmod.pca(data, COLUMNS, supplementary=["y"]).plot("circle", **options),
}
COLUMNS = ["x0", "x1", "x2", "x3"]


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def simulated(seed, n=30):
    """With long numbers and long names."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, 4)) + rng.normal(size=(n, 1))
    data = pd.DataFrame(1e4 * x + 1e5, [f"household {i}" for i in range(n)], COLUMNS)
    groups = np.resize(["north and east", "south", "overseas territories"], n)
    return data.assign(y=3e4 * (x[:, 0] + rng.standard_t(4, n)), g=groups)


@pytest.mark.parametrize(("plot", "size", "lang"), [("panel", 14, "en"), *((plot, 24, "fr") for plot in PLOTS)])
def test_every_text_follows_the_font_size_and_stays_legible(plot, size, lang):
    with plt.rc_context({"font.size": size}):
        figure = PLOTS[plot](simulated(list(PLOTS).index(plot) + size))(lang=lang).figure
    assert not faults(figure)
    sizes = [text.get_fontsize() for ax in figure.axes for one in (ax, *ax.child_axes) for text in texts(one)]
    assert 0.8 * size < min(sizes) <= max(sizes) <= 1.2 * size


@pytest.mark.parametrize("plot", ["fit", "coefficients", "lars", "validation"])
@pytest.mark.parametrize("layout", [None, "constrained"])
def test_on_the_users_axes_too(plot, layout):
    with plt.rc_context({"font.size": 18}):
        figure, ax = plt.subplots(layout=layout)
        PLOTS[plot](simulated(0))(ax=ax)
    assert not faults(figure)
    assert min(text.get_fontsize() for text in texts(ax)) > 14


def test_a_later_tight_layout_keeps_panels_apart(d):
    with plt.rc_context({"font.size": 18}):
        figure, axes = plt.subplots(2, 2, figsize=(12, 9))
        lm("y ~ x", d).plot(ax=axes)
        figure.tight_layout()
    assert not faults(figure)


def test_shortened_names_still_differ(d):
    levels = [f"the district number {i} of the whole country" for i in range(8)]
    ax = lm("y ~ a", d.assign(a=np.resize(levels, len(d)))).plot("covariate")
    assert not faults(ax.figure)
    assert len({label.get_text() for label in ax.get_xticklabels()}) == 8


def test_text_grows_faster_than_the_figure(d):
    usual = lm("y ~ x", d).plot("residuals")
    with plt.rc_context({"font.size": 18}):
        large = lm("y ~ x", d).plot("residuals")
    assert 1 < large.figure.get_figwidth() / usual.figure.get_figwidth() < 1.3
    assert large.lines[0].get_linewidth() > 1.3 * usual.lines[0].get_linewidth()


def test_explicit_settings_win(d):
    sizes = {"axes.titlesize": 21, "axes.labelsize": 17, "legend.fontsize": 13, "xtick.labelsize": 7}
    with plt.rc_context(sizes | {"figure.figsize": (9, 5), "axes.titlelocation": "left"}):
        ax = lm("y ~ x", d).plot("residuals")
    assert not faults(ax.figure)
    found = {text.get_text(): text.get_fontsize() for text in texts(ax)}
    assert [found[text] for text in ("Residuals against fitted", "Fitted value", "Trend (lowess)")] == [21, 17, 13]
    assert {label.get_fontsize() for label in ax.get_xticklabels()} == {7}
    assert list(ax.figure.get_size_inches()) == [9, 5]


@pytest.mark.parametrize("seed", range(4))
def test_a_name_is_nearest_to_its_point_or_has_a_line(seed):
    ax = linmod.pca(simulated(seed, 60), COLUMNS).plot("individuals", labels=20)
    assert not faults(ax.figure)
    assert len(names(ax)) == 20
    assert {name.arrow_patch is None for name in names(ax)} == {True, False}
    across, up = ax.transData.transform((1, 1)) - ax.transData.transform((0, 0))
    assert across == approx(up, rel=0.01)


def test_names_follow_a_figure_that_is_changed_afterwards():
    ax = lm(FORMULA, simulated(1)).plot("added_variable", x="x1", labels=8)
    ax.figure.savefig(io.BytesIO(), format="svg")
    figure = pickle.loads(pickle.dumps(ax.figure))
    figure.set_size_inches(5, 6)
    figure.axes[0].invert_xaxis()
    assert not faults(figure)
    assert len(names(figure.axes[0])) == 8


def test_the_winners_of_a_search_are_told_apart_even_if_they_tie(d):
    ax = lm("y ~ x + z + twin", d.assign(twin=d.x + 1e-3 * np.sin(np.arange(len(d))))).best_subsets(nbest=3).plot()
    assert not faults(ax.figure)
    assert [name.get_text() for name in names(ax)] == ["1", "2", "3"]


@given(st.lists(st.text("aiW$", min_size=1, max_size=6), min_size=1, max_size=8), st.integers(100, 300))
def test_wrapped_text_fits_and_keeps_its_words(words, room):
    font, text = FontProperties(size=14), " ".join(words).replace("$", r"\$")
    wrapped = fitted(text, font, room, 8)
    assert wrapped.split() == text.split()
    assert width(wrapped, font) <= room
