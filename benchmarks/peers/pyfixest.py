import pyfixest
from pyfixest import feols

from benchmarks.peers.common import refit_ten_times


def summary(frame, formula, slope, weights):
    def work():
        fit = feols(formula, frame, vcov="iid", weights=weights)
        fit.summary()
        return fit.coef()[slope], fit.se()[slope]

    return work


def clustered(frame, formula):
    return lambda: feols(formula, frame, vcov={"CRV1": "k"}).se()["x1"]


def ten_folds(frame, formula):
    return lambda: refit_ten_times(frame, lambda rows: feols(formula, rows, vcov="iid"))


def etable(frame, formulas, for_paper):
    models = [feols(f"y ~ {terms}", frame, vcov="iid") for terms in formulas]
    options = {"drop": [r"^g\[", r"^h\["], "labels": {"x1": "Price"}} if for_paper else {}
    slope = models[-1].coef()["x1"]
    return lambda: (r"\bottomrule" in pyfixest.etable(models, type="tex", **options), slope)


def absorbed(frame, formula, weights):
    def work():
        fit = feols(formula, frame, vcov={"CRV1": "worker"}, weights=weights, fixef_rm="none")
        return fit.coef(), fit.se()

    return work
