"""R's `lm` for Python."""

from linmod import demos
from linmod.analyses.anova.report import anova
from linmod.analyses.correlations import correlations
from linmod.data import dataset
from linmod.errors import DataError, FormulaError, LinmodError, LinmodWarning
from linmod.model.groups import lm_by
from linmod.model.lm import Model, lm, model_matrix
from linmod.model.selection import compare, cross_validate, split
from linmod.model.shrinkage import elastic_net, lars, lasso, pca, pcr, pls, ridge
from linmod.output.options import options

__version__ = "0.1.0"
__all__ = [
    "DataError",
    "FormulaError",
    "LinmodError",
    "LinmodWarning",
    "Model",
    "anova",
    "compare",
    "correlations",
    "cross_validate",
    "dataset",
    "demos",
    "elastic_net",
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
    "split",
]
