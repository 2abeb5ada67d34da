"""R's `lm` for Python."""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from linmod.data import dataset
from linmod.errors import DataError, FormulaError, LinmodError, LinmodWarning
from linmod.model.calls import anova, aov, gls, lm, lm_by, model_matrix, rlm
from linmod.model.several import MultiModel
from linmod.model.single import Model
from linmod.model.strata import StrataModel
from linmod.output.options import options
lazy from linmod import demos
lazy from linmod.analyses.comparison.report import compare
lazy from linmod.analyses.correlations import correlations
lazy from linmod.analyses.pca.report import pca
lazy from linmod.analyses.validation.report import cross_validate
lazy from linmod.analyses.validation.split import split
lazy from linmod.model.loading import load
lazy from linmod.model.shrinkage import elastic_net, lars, lasso, pcr, pls, ridge

__version__ = "0.1.0"
__all__ = [
    "DataError",
    "FormulaError",
    "LinmodError",
    "LinmodWarning",
    "Model",
    "MultiModel",
    "StrataModel",
    "anova",
    "aov",
    "compare",
    "correlations",
    "cross_validate",
    "dataset",
    "demos",
    "elastic_net",
    "gls",
    "lars",
    "lasso",
    "lm",
    "lm_by",
    "load",
    "model_matrix",
    "options",
    "pca",
    "pcr",
    "pls",
    "ridge",
    "rlm",
    "split",
]


if not TYPE_CHECKING:  # else a checker would accept any name

    def __getattr__(name: str) -> ModuleType:
        """`linmod.sklearn` is imported when first asked for, as it needs scikit-learn."""
        if name == "sklearn":
            return importlib.import_module("linmod.sklearn")
        hint = " In linmod that is lm('y ~ x', data)." * (name in ("ols", "OLS", "wls", "WLS"))
        raise AttributeError(f"module 'linmod' has no attribute {name!r}.{hint}", name=name)
