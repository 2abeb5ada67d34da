"""A model of each kind that can be saved, on simulated data, and what is asked of each once it is loaded.

Run as a script, it writes the sample files of the current version of the format, and their answers. It never replaces
one: a file that was released must open for ever.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from formulaic.transforms import stateful_transform
from samples import simulated

import linmod
from linmod import LinmodError, lm
from linmod.storage.archive import VERSION

SAMPLES = Path(__file__).with_name("storage")
DATA = simulated(n=48).assign(t=np.arange(48), block=np.repeat(list("ABCDEFGH"), 6), dose=np.resize([0, 1, 5], 48))
DATA["day"] = pd.Timestamp("2020-01-06") + pd.to_timedelta(7 * DATA.t, unit="D")
NEW = DATA[DATA.m.notna()][:4]
SHRUNK = "y ~ x + log(z) + a + k"


@stateful_transform
def from_least(x, _state=None):
    return x - _state.setdefault("least", np.array([x.min()]))


ENV = {"above": lambda x, knot: np.maximum(x - knot, 0), "from_least": from_least}
LEARNING = "log(y + 2) ~ poly(x, 2) + ns(z, 3) + scale(m) + relevel(factor(k), '2') + o + day + I(k %in% dose)"
KINDS = {
    "lm": lambda: lm("y ~ x * a + flag + offset(z / 10)", DATA, contrasts={"a": "sum"}),
    "learned": lambda: lm(LEARNING, DATA),
    "weighted": lambda: lm("y ~ cut(x, 3) + z + a", DATA, weights="w", subset="t > 1", offset="k"),
    "aliased": lambda: lm("y ~ a / b + x + I(2 * x) + block + I(block == 'A')", DATA),
    "formulaic": lambda: lm("y ~ cr(x, df=3, constraints='center') + C(a, contr.diff) + {z**2}", DATA),
    "functions": lambda: lm(
        "y ~ above(x, knot) + from_least(z) + I(a %in% some)", DATA, env=ENV | {"knot": 5, "some": ["p"]}
    ),
    "robust": lambda: lm("y ~ x + a", DATA).robust("HC3"),
    "clustered": lambda: lm("y ~ x + a", DATA).robust(cluster="block + k"),
    "hac": lambda: lm("y ~ x + a", DATA).robust("HAC", order="t"),
    "vcov": lambda: lm("y ~ x + a", DATA).robust(vcov=np.eye(4), df=np.inf),
    "searched": lambda: lm("y ~ x + z + a + k + flag", DATA).step(criterion="bic"),
    "chunks": lambda: lm("y ~ poly(x, 2) + a", lambda: iter([DATA[:20], DATA[20:]])),
    "absorbed": lambda: lm("y ~ x + a + dose | block + k:flag + dose", DATA, weights="w").robust(cluster="block"),
    "gls": lambda: linmod.gls("y ~ x + a", DATA, order="day", groups="b"),
    "rlm": lambda: linmod.rlm("y ~ x + a", DATA),
    "responses": lambda: lm("cbind(y, log(z)) ~ x + a", DATA),
    "strata": lambda: linmod.aov("y ~ factor(dose) + x + Error(block)", DATA),
    "ridge": lambda: linmod.ridge(SHRUNK, DATA).choose("gcv"),
    "lasso": lambda: linmod.lasso(SHRUNK, DATA, penalty_factor={"a": 0}, penalty=[1, 0.1, 0.01, 0]).choose("bic"),
    "elastic_net": lambda: linmod.elastic_net(SHRUNK + " - 1", DATA, alpha=0.3, scale=False).at(0.1),
    "lars": lambda: linmod.lars(SHRUNK, DATA, refit=True).choose("press"),
    "pcr": lambda: linmod.pcr(SHRUNK, DATA).at(2),
    "pcr_chosen": lambda: linmod.pcr(SHRUNK, DATA, components=[1, 4, 2]).choose("bic"),
    "pls": lambda: linmod.pls(SHRUNK, DATA).choose("1se", folds=4),
}
QUESTIONS = {
    "coef": lambda model: model.coef,
    "std_errors": lambda model: model.std_errors,
    "predict": lambda model: model.predict(NEW),
    "confidence": lambda model: model.predict(NEW, interval="confidence"),
    "prediction": lambda model: model.predict(NEW, interval="prediction", weights=1),
    "summary": lambda model: model.summary().to_frame(),
    "anova": lambda model: model.anova(type=2).to_frame(),
    "lsmeans": lambda model: model.lsmeans("dose" if "dose)" in model.formula else "a").to_frame(),
    "effect": lambda model: model.effect("x", at={"x": [4, 5, 6]}).to_frame(),
    "selection": lambda model: model.selection.to_frame().select_dtypes("number"),
    "loadings": lambda model: model.loadings,
}


def answers(model):
    """Those of the questions that this kind of model answers."""
    found = {}
    for name, ask in QUESTIONS.items():
        try:
            found[name] = np.asarray(ask(model), dtype=float).tolist()
        except LinmodError, AttributeError:
            continue
    return found


if __name__ == "__main__":
    folder = SAMPLES / f"version_{VERSION}"
    folder.mkdir(exist_ok=True)
    for kind, make in KINDS.items():
        if not (path := folder / f"{kind}.linmod").exists():
            (model := make()).save(path)
            recorded = {
                name: value for name, value in answers(model).items() if (kind, name) != ("searched", "selection")
            }
            path.with_suffix(".json").write_text(json.dumps(recorded) + "\n", encoding="utf-8")
