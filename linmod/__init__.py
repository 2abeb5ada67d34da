"""R's `lm` for Python."""

from importlib import import_module
from typing import Any

from linmod.data import dataset
from linmod.errors import DataError, FormulaError, LinmodError, LinmodWarning
from linmod.model.groups import lm_by
from linmod.model.inference import anova
from linmod.model.lm import Model, lm, model_matrix

_HOMES = dict.fromkeys(["ridge", "lasso", "elastic_net", "lars", "pcr", "pls", "pca"], "linmod.model.shrinkage")
_HOMES |= dict.fromkeys(["cross_validate", "split", "compare"], "linmod.model.selection")
_HOMES |= {"correlations": "linmod.model.inference", "options": "linmod.render.options"}

__all__ = [
    "DataError",
    "FormulaError",
    "LinmodError",
    "LinmodWarning",
    "Model",
    "anova",
    "dataset",
    "lm",
    "lm_by",
    "model_matrix",
]


def __getattr__(name: str) -> Any:
    if name == "demos":
        return import_module("linmod.demos")
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(_HOMES[name]), name)
