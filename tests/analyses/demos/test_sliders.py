"""Sliders start from a demo's settings, reach no place that fails, and leave no figure behind."""

import io
import itertools
import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pytest
from drawn import faults

import linmod
from linmod import LinmodError, demos
from linmod.analyses.demos.sliders import Screen

NAMES = [name for name in demos.__all__ if name != "Demo"]
CRAMPED = [
    ("noise_selection", {"n": 3, "candidates": 1, "keep": 1}),
    ("bias_variance", {"degrees": [2, 12]}),
    ("criteria", {"sizes": [5, 50]}),
    ("learning_curves", {"sizes": [7], "predictors": 2}),
    ("folds", {"counts": [2, 35]}),
]


@pytest.fixture
def no_pictures(monkeypatch):
    monkeypatch.setattr(Screen, "__init__", lambda *_: None)
    monkeypatch.setattr(Screen, "png", lambda *_: b"")


@pytest.mark.parametrize(("name", "settings"), [*((name, {}) for name in NAMES), *CRAMPED])
def test_every_corner_of_the_sliders_has_a_result(name, settings, no_pictures):
    box = getattr(demos, name)(replications=4, **settings).interact()
    sliders = [slider for key, slider in box.sliders.items() if key != "seed"]
    for corner in itertools.product(*((0, len(slider.options) - 1) for slider in sliders)):
        for slider, index in zip(sliders, corner):
            slider.index = index
            assert box.message.value == ""
        assert np.isfinite(box.demo.to_frame()).all(axis=None)
        assert {key: slider.value for key, slider in box.sliders.items()}.items() <= box.demo._arguments.items()


def test_sliders_start_from_the_demo_and_speak_its_language(no_pictures):
    box = demos.outlier(x=1.234, n=17, seed=77, lang="fr", decimal=",").interact()
    assert [slider.value for slider in box.sliders.values()] == [1.234, -6, 17, 1, 77]
    assert (box.sliders["x"].label, box.sliders["x"].description) == ("1,234", "Abscisse du point, x")
    assert demos.outlier(lang="fr").interact(lang="en").sliders["sigma"].description == "Noise, σ"


def test_a_models_noise_slides_about_its_own(cars, no_pictures):
    fit = linmod.lm("prix ~ lon", cars)
    box = demos.sampling(fit, coef={"lon": 0}, replications=10).interact()
    assert box.sliders["sigma"].value == fit.sigma
    box.sliders["sigma"].index = 0
    assert box.demo.settings["sigma"] == pytest.approx(fit.sigma / 10, rel=0.05)
    assert list(box.demo.to_frame().mean_theory) == [fit.coef.iloc[0], 0]


def test_a_curve_that_fails_at_another_n_is_said_on_the_page(no_pictures):
    box = demos.bias_variance(lambda x: np.arange(20), replications=10).interact()
    box.sliders["n"].value = 30
    assert "truth must be" in box.message.value
    box.sliders["n"].value = 20
    assert box.message.value == ""


def test_a_move_redraws_the_one_figure_in_the_font_that_it_began_with():
    before = plt.get_fignums()
    with plt.rc_context({"font.size": 18}):
        box = demos.outlier(lang="fr").interact()
    figure, first = box.screen.figure, box.picture.value
    counts = [len(ax.get_children()) for ax in figure.axes]
    box.sliders["shift"].value = 12
    assert box.picture.value != first
    assert plt.imread(io.BytesIO(box.picture.value)).shape == plt.imread(io.BytesIO(first)).shape
    assert [len(ax.get_children()) for ax in figure.axes] == counts
    assert figure.axes[0].lines[0].get_ydata() == box.demo.details["sample"].y.iloc[-1] > 12
    assert figure.axes[0].title.get_fontsize() > 18
    assert figure.texts[0].get_text().endswith("000 répétitions à chaque mouvement")
    assert not faults(figure)
    assert plt.get_fignums() == before


def test_a_slider_that_comes_back_gives_the_first_picture():
    box = demos.bias_variance(replications=100).interact()
    first = box.picture.value
    box.sliders["sigma"].value = 3
    box.sliders["sigma"].value = 0.5
    assert box.picture.value == first


def test_a_wrong_plot_is_refused_at_once():
    before = plt.get_fignums()
    with pytest.raises(LinmodError, match="Did you mean 'coverage'"):
        demos.sampling(replications=10).interact("coverge")
    with pytest.raises(LinmodError, match="x must be"):
        demos.sampling(replications=10).interact(x="nothing")
    assert plt.get_fignums() == before


def test_without_the_extra():
    code = "import sys; sys.modules['ipywidgets'] = None; import linmod; linmod.demos.ridge(replications=2).interact()"
    assert "linmod[widgets]" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
