"""The price of 18 cars: a summary, both kinds of ANOVA, and prediction intervals."""

import linmod
from linmod import anova, lm

cars = linmod.dataset("voitures")
fit = lm("prix ~ puis + poids + finition", cars)

print(fit.summary())
print(fit.anova(), end="\n\n")
print(anova(lm("prix ~ puis", cars), fit), end="\n\n")

new_cars = {"puis": [70, 110], "poids": [950, 1200], "finition": ["M", "TB"]}
print(fit.predict(new_cars, interval="prediction"))
