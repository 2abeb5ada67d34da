"""Draws the manual's pictures. Run: python docs/images/make.py"""

from pathlib import Path

import matplotlib.pyplot as plt
from PIL import Image

import linmod


def save(drawn, name):
    path = Path(__file__).with_name(f"{name}.png")
    drawn.figure.savefig(path, dpi=90)
    Image.open(path).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        path, optimize=True
    )


cars = linmod.dataset("voitures").set_index("nom")
fit = linmod.lm("prix ~ puis + poids + finition", cars)
save(fit.plot(), "diagnostics")
air = linmod.lm("I(Ozone^(1/3)) ~ Solar.R + Wind + Temp", linmod.dataset("airquality"))
save(air.plot("terms"), "terms")
save(linmod.demos.sampling().plot(), "sampling")
save(linmod.demos.projection().plot(), "projection")
save(linmod.demos.constraints().plot(), "constraints")
save(linmod.lm("prix ~ puis + poids", cars).test("puis = 0").plot(), "rejection")

curved = linmod.lm("log(Ozone) ~ ns(Temp, 3) + Wind + Solar.R", linmod.dataset("airquality"))
ax = curved.effect("Temp", by="Wind", at={"Wind": [5, 15]}).plot()
ax.set(xlabel="Temperature (°F)", ylabel="Ozone (ppb)")
save(ax, "effect")

six = ["cyl", "puis", "lon", "lar", "poids", "vitesse"]
formula = f"prix ~ {' + '.join(six)}"
save(linmod.ridge(formula, cars).plot(), "ridge")
save(linmod.lars(formula, cars).plot("path", x="norm"), "lasso")
save(linmod.pca(cars, six, supplementary=["prix"]).plot("circle"), "circle")
flowers = linmod.lm("Sepal.Length ~ Petal.Length + Species", linmod.dataset("iris"))
save(flowers.cross_validate(folds=5).plot("diagram"), "folds")

save(fit.plot("studentized"), "studentized")
save(fit.plot("fit", x="puis", by="finition"), "fit")
with plt.rc_context({"font.size": 18}):
    save(fit.plot("cooks", lang="fr", decimal=","), "projected")
save(linmod.lars(formula, cars).plot("criteria"), "criteria")
double = linmod.cross_validate(lambda rows: linmod.pcr(formula, rows).choose("cv", folds=4), cars, folds=3)
save(double.plot("diagram", inner=4), "double")
