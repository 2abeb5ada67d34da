"""The call that reads a saved model."""

from collections.abc import Mapping
from typing import Any, cast

from linmod.analyses.responses.numbers import Fits
from linmod.analyses.shrinkage.report import Choice
from linmod.analyses.strata.numbers import Stratified
from linmod.errors import public
from linmod.files import Target
from linmod.fit import Fit
from linmod.formula.spec import check_env
from linmod.model.path_model import PathModel
from linmod.model.several import MultiModel
from linmod.model.single import Model
from linmod.model.strata import StrataModel
from linmod.output import make_view
lazy from linmod.storage import models


@public
def load(path: Target, *, env: Mapping[str, Any] | None = None) -> Model:
    """Read a model that `save` wrote. No code is run: `env` gives by name any function of yours that it calls.

    It is the kind of model that was saved, without its rows.
    """
    check_env(env)
    saved = models.load(path, env or {})
    if isinstance(saved, Fit):
        return Model(saved)
    if isinstance(saved, Fits):
        return cast(Model, MultiModel(saved))
    if isinstance(saved, Stratified):
        return cast(Model, StrataModel(saved))
    choice = None if saved.choice is None else Choice.of(make_view(), saved.choice)
    return cast(Model, PathModel(saved.trace, saved.position, choice))
