"""The plots of searches, paths, components, ellipses and means hold their results' numbers."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx

import linmod
from linmod import LinmodError, lm

SIZES = ["cyl", "puis", "lon", "lar", "poids", "vitesse"]
FULL = "prix ~ " + " + ".join(SIZES)


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_cp_is_drawn_against_the_number_of_coefficients(cars):
    search = lm("prix ~ puis + poids + finition", cars).best_subsets(nbest=3)
    ax, table = search.plot(), search.to_frame()
    p = 1 + table["size"] + ["finition" in terms for terms in table.terms]
    assert_allclose(ax.collections[0].get_offsets().T, [p, table.cp])
    assert ax.lines[1].get_xydata().tolist() == [[1, 1], [5, 5]]
    assert "1. " + " + ".join(search.best("cp").terms) in legend(ax)
    assert_allclose(search.plot("bic").collections[0].get_offsets()[:, 1], table.bic)
    assert len(search.plot("terms").patches) == table["size"].sum()
    with pytest.raises(LinmodError, match="'cp', 'aic', 'bic'"):
        search.plot("qq")


@pytest.mark.parametrize(("criterion", "column"), [("aic", "aic"), ("press", "score"), ("f", "cp")])
def test_steps(cars, criterion, column):
    record = lm(FULL, cars).step(direction="forward", criterion=criterion).selection
    ax = record.plot()
    assert_allclose(ax.lines[0].get_ydata(), record.to_frame()[column])
    assert [label.get_text() for label in ax.get_xticklabels()][:2] == ["Start", "+puis"]


def test_cross_validation(cars):
    result = lm(FULL, cars).cross_validate(folds=3)
    assert_allclose(result.plot().collections[0].get_offsets().T, [result.predictions, cars.prix])
    assert_allclose(result.plot("folds").collections[0].get_offsets()[:, 1], result.to_frame().mse)


@pytest.mark.parametrize("method", ["ridge", "lasso", "elastic_net", "lars", "pcr", "pls"])
def test_paths(cars, method):
    path = getattr(linmod, method)(FULL, cars)
    ax, slopes = path.plot(), path.standardized.sort_index()
    assert legend(ax) == SIZES
    assert_allclose(ax.lines[0].get_xdata(), slopes.index)
    assert_allclose([line.get_ydata() for line in ax.lines[:6]], slopes.T)
    assert len(path.plot(labels=2).collections[0].get_segments()) == 4


def test_validation_curve(cars):
    chosen = linmod.ridge(FULL, cars, k=[1, 0, 0.1, 10]).choose("1se")
    table = chosen.selection.to_frame().sort_index()
    for ax in (chosen.plot(), chosen.selection.plot()):
        assert_allclose(ax.lines[-2].get_xydata().T, [table.index, table.score])
        assert ax.lines[-1].get_xdata()[0] == chosen.tuning
        limits = [table.score - table.std_error, table.score + table.std_error]
        assert_allclose(np.unique(ax.collections[0].get_paths()[0].vertices[:, 1]), np.unique(limits))
    assert linmod.ridge(FULL, cars).choose("hkb").plot().get_title() == "Ridge: coefficient path"


def test_components(cars):
    result = linmod.pca(cars.set_index("nom"), SIZES, supplementary=["prix"])
    scree, circle, _ = result.plot().axes
    assert [bar.get_height() for bar in scree.patches] == approx(list(result.eigenvalues))
    assert_allclose(np.vstack([dots.get_offsets() for dots in circle.collections]), result.correlations.iloc[:, :2])
    individuals = result.plot("individuals", components=(1, 3))
    assert_allclose(individuals.collections[0].get_offsets(), result.scores[["PC1", "PC3"]])
    assert {text.get_text() for text in individuals.texts} == set(cars.nom)
    assert individuals.get_ylabel() == "PC3 (6.2%)"
    path = linmod.pls(FULL, cars)
    assert_allclose(path.plot("variation").lines[1].get_ydata(), path.variation.y_total)


def test_ellipse_lies_over_the_bonferroni_rectangle(cars):
    fit = lm("prix ~ puis + poids", cars)
    region = fit.confidence_region(["puis", "poids"], level=0.9)
    ellipse, rectangle = (ax := region.plot()).patches
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Coefficient of puis", "Coefficient of poids")
    assert_allclose(ellipse.get_xy()[:200], region.boundary())
    assert_allclose(rectangle.get_bbox().get_points().T, fit.confint(level=0.95)[1:])
    whole = fit.confidence_region(list(fit.coef.index))
    outline = whole.plot(x="poids", y="puis").patches[0].get_xy()
    assert_allclose(outline.max(axis=0), whole.to_frame().upr[["poids", "puis"]], rtol=1e-3)


def test_interaction_plot_and_differences():
    means = lm("breaks ~ wool * tension", linmod.dataset("warpbreaks")).lsmeans("tension", by="wool")
    ax, table = means.plot(), means.to_frame()
    assert [label.get_text() for label in ax.get_xticklabels()] == ["L", "M", "H"]
    assert legend(ax) == ["A", "B"]
    assert_allclose(np.ravel([line.get_ydata() for line in ax.lines]), table["mean"])
    assert_allclose(np.array(ax.collections[1].get_segments())[:, :, 1], table[["lwr", "upr"]][3:])
    assert legend(means.plot(x="wool")) == ["L", "M", "H"]
    assert_allclose(means.pairs().plot().lines[0].get_xdata(), means.pairs().to_frame().estimate)


def test_means_at_numbers_are_drawn_to_scale(cars):
    fit = lm("prix ~ puis", cars)
    x, y = fit.lsmeans("puis", at={"puis": [120, 60, 70]}).plot().lines[0].get_data()
    assert_allclose(x, [60, 70, 120])
    assert_allclose(y, fit.predict({"puis": x}))
    data = cars.assign(day=np.datetime64("2020-01-01") + np.arange(18) * np.timedelta64(30, "D"))
    ax = lm("prix ~ day", data).lsmeans("day", at={"day": ["2020-01-01", "2021-01-01"]}).plot()
    assert "2021" in [label.get_text() for label in ax.get_xticklabels()]
