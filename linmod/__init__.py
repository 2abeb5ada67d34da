"""R's `lm` for Python."""

from linmod import demos
from linmod.analyses.compare import compare
from linmod.analyses.correlations import correlations
from linmod.analyses.pca.report import pca
from linmod.analyses.shrinkage.calls import elastic_net, lars, lasso, pcr, pls, ridge
from linmod.analyses.validation.report import cross_validate
from linmod.analyses.validation.split import split
from linmod.data import dataset
from linmod.errors import DataError, FormulaError, LinmodError, LinmodWarning
from linmod.model.calls import anova, aov, gls, lm, lm_by, model_matrix, rlm
from linmod.model.several import MultiModel
from linmod.model.single import Model
from linmod.model.strata import StrataModel
from linmod.output.options import options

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
    "model_matrix",
    "options",
    "pca",
    "pcr",
    "pls",
    "ridge",
    "rlm",
    "split",
]
