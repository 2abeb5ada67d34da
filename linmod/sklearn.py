"""Formulas as estimators of scikit-learn, for its pipelines and searches. It needs the extra `sklearn`."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
lazy import narwhals as nw

from linmod.errors import DataError, LinmodError, check_choice, needs_extra
from linmod.fit.sample import describe
from linmod.formula.blueprint import INTERCEPT
from linmod.formula.borrowed import Formula, formula_text
from linmod.formula.spec import Contrasts, specify
from linmod.formula.syntax import Node, name_node, parse_formula
from linmod.frames.source import Source
from linmod.model.calls import aov, gls, lm, rlm
from linmod.model.paths import PathModel
from linmod.model.shrinkage import elastic_net, lars, lasso, pcr, pls, ridge

with needs_extra("linmod.sklearn", "sklearn", "scikit-learn"):
    from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin
    from sklearn.utils.validation import (
        _check_feature_names_in,
        check_array,
        check_is_fitted,
        column_or_1d,
        validate_data,
    )

__all__ = ["FormulaRegressor", "FormulaTransformer"]

CALLS: dict[str, Callable[..., Any]] = {
    call.__name__: call for call in (lm, aov, gls, rlm, ridge, lasso, elastic_net, lars, pcr, pls)
}
TUNING = {"ridge": "k", "lasso": "penalty", "elastic_net": "penalty", "lars": "step", "pcr": "ncomp", "pls": "ncomp"}

CHOICE = ("folds", "groups", "seed")


class _OnFrames(BaseEstimator):
    def _table(self, data: Any, *, reset: bool) -> Any:
        """A frame stays as it is. The columns of an array are x0, x1 and so on, as scikit-learn names them."""
        if hasattr(type(data), "collect"):
            raise DataError("X is a lazy table, and scikit-learn needs its rows. Call .collect() first.")
        if not hasattr(data, "columns"):
            data = check_array(data, dtype=None, ensure_all_finite="allow-nan", estimator=self)
        validate_data(self, data, reset=reset, skip_check_array=True)
        names = list(_check_feature_names_in(self))
        if isinstance(data, np.ndarray):
            return pd.DataFrame(data, columns=names, copy=False).infer_objects()
        if isinstance(data, pd.DataFrame):
            return data if list(data) == names else data.set_axis(names, axis=1)
        frame = nw.from_native(data, eager_only=True)
        return frame.rename(dict(zip(frame.columns, names))).to_native()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


class FormulaRegressor(RegressorMixin, _OnFrames):
    """A model of linmod, fitted to `y` from the right side of a formula over the columns of `X`. It is `model_`.

    `method` names a fitting call, and the other parameters are its options. A shrinkage method takes one tuning value
    (`k`, `penalty`, `ncomp`, or `step` for lars), or else the rule to `choose` it by, by default "cv", with any `folds`
    and `seed`. `likelihood` is the `method` of `gls`.
    """

    def __init__(self, formula: Formula = "~ .", method: str = "lm", **options: Any) -> None:
        self.formula, self.method, self._options = formula, method, options

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The formula, the method, and the options that were given."""
        return self._options | {name: value for name, value in vars(self).items() if name == name.strip("_")}

    def set_params(self, **params: Any) -> Self:
        """Any option may be set, as a search needs. `fit` refuses one that the method lacks."""
        for name, value in params.items():
            setattr(self, name, value)
        return self

    def __getattr__(self, name: str) -> Any:
        options = vars(self).get("_options", {})
        return options[name] if name in options else object.__getattribute__(self, name)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """`y` and `sample_weight` go by position, whatever their index."""
        options = {name: value for name, value in self.get_params(deep=False).items() if value is not None}
        check_choice("method", method := options.pop("method", None), CALLS)
        if y is None:
            raise LinmodError("FormulaRegressor requires y to be passed, but the target y is None.")
        table = self._table(X, reset=True)
        formula, response = _with_response(options.pop("formula", None), y, _check_feature_names_in(self))
        values = check_array(
            column_or_1d(y, warn=True),
            ensure_2d=False,
            dtype=float,
            ensure_min_samples=1 + (method in TUNING),
            input_name="y",
            estimator=self,
        )
        if len(values) != len(table):
            raise DataError(f"y has {len(values):,} values, but X has {len(table):,} rows. Give one for each row.")
        if sample_weight is not None:
            if "weights" in options:
                raise LinmodError("The model has weights= already. Give either that or sample_weight.")
            options["weights"] = np.asarray(sample_weight)
        if "likelihood" in options:
            options["method"] = options.pop("likelihood")
        data = _beside(table, response, values)
        self.model_ = (
            _shrunk(method, formula, data, options) if method in TUNING else CALLS[method](formula, data, **options)
        )
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.model_.predict(self._table(X, reset=False)).to_numpy(copy=True)

    @property
    def coef_(self) -> np.ndarray:
        """Of the design's columns, without the intercept; `model_.coef` has their names."""
        return self.model_.coef.drop(INTERCEPT, errors="ignore").to_numpy()

    @property
    def intercept_(self) -> float:
        return float(self.model_.coef.get(INTERCEPT, 0.0))


def _sides(formula: Formula) -> tuple[Node | None, Node]:
    """The tilde may be left out, as formulaic allows."""
    text = formula_text(formula)
    return parse_formula(text if "~" in text else f"~ {text}")


def _with_response(formula: Formula, y: Any, columns: Collection[str]) -> tuple[str, str]:
    left, right = _sides(formula)
    if left is not None and left.kind != "name":
        raise left.error(
            "The response is y as it is, or scores would compare two scales. Leave the left side out, and transform "
            "y with sklearn.compose.TransformedTargetRegressor."
        )
    if left is not None and left.value in right.names():
        raise left.error(f"{left.label} names y, and cannot also be a predictor. Leave the left side out.")
    name = left.value if left else getattr(y, "name", None)
    name = name if isinstance(name, str) and name and "`" not in name else "y"
    while left is None and (name in columns or name in right.names()):
        name += "_"
    return f"{name_node(name).label} ~ {right.label}", name


def _beside(table: Any, name: str, values: np.ndarray) -> Any:
    if isinstance(table, pd.DataFrame):
        return table.assign(**{name: values})
    frame = nw.from_native(table, eager_only=True)
    return frame.with_columns(nw.new_series(name, values, backend=frame.implementation)).to_native()


def _shrunk(method: str, formula: str, data: Any, options: dict[str, Any]) -> PathModel:
    rule = options.pop("choose", None)
    choice = {name: options.pop(name) for name in CHOICE if name in options}
    tuning = options.pop("step", None) if method == "lars" else options.get(TUNING[method])
    path = CALLS[method](formula, data, **options)
    if rule is None and not choice and tuning is not None and np.ndim(tuning) == 0:
        return path.at(tuning)
    return path.choose(rule or "cv", **choice)


class FormulaTransformer(TransformerMixin, _OnFrames):
    """The design of a formula, as `model_matrix` gives it, with levels, scales and knots learned in `fit`.

    `intercept=False` leaves out the column of ones and keeps the coding, for an estimator that has its own. A row that
    lacks a value is NaN.
    """

    def __init__(
        self,
        formula: Formula = "~ .",
        *,
        intercept: bool = True,
        contrasts: Contrasts = None,
        env: Mapping[str, Any] | None = None,
    ) -> None:
        self.formula, self.intercept, self.contrasts, self.env = formula, intercept, contrasts, env

    def fit(self, X: Any, y: Any = None) -> Self:
        check_choice("intercept", self.intercept, (True, False))
        left, right = _sides(self.formula)
        source, reserved = Source(self._table(X, reset=True)), left.names() if left else []
        spec, source = specify(f"~ {right.label}", source, reserved=reserved, contrasts=self.contrasts, env=self.env)
        self.blueprint_ = describe(spec, source).blueprint
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        rows = self.blueprint_.new_rows(self._table(X, reset=False))
        matrix = rows.design.block()
        matrix[:, ~rows.complete] = np.nan
        return matrix[self._first :].T

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        _check_feature_names_in(self, input_features)
        return np.array(self.blueprint_.names[self._first :], dtype=object)

    @property
    def _first(self) -> int:
        return int(self.blueprint_.terms.intercept and not self.intercept)
