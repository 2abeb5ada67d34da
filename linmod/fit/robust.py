"""From the options of `robust()` to the recipe of a covariance."""

from dataclasses import replace
from typing import Any, Literal

from linmod.errors import LinmodError, check_choice
from linmod.fit.ar1 import Ar1
from linmod.fit.clusters import Way, read_ways
from linmod.fit.core import Fit
from linmod.fit.given_covariance import GivenCovariance
from linmod.fit.newey_west import NeweyWest
from linmod.fit.refusals import require_least_squares
from linmod.fit.sandwich import Sandwich
from linmod.fit.timeline import read_order

type RobustType = Literal["HC0", "HC1", "HC2", "HC3", "HC4", "HAC"]


def robust(
    fit: Fit, kind: RobustType | None, cluster: Any, lags: int | None, order: Any, vcov: Any, df: float | None
) -> Fit:
    serial = lags is not None or order is not None
    if vcov is not None:
        if kind is not None or cluster is not None or serial:
            raise LinmodError("vcov is the whole covariance, so it goes with df= alone. Leave the other options out.")
        return replace(fit, chosen_covariance=GivenCovariance.of(fit, vcov, df)(fit))
    if df is not None:
        raise LinmodError("df goes with a matrix of your own, as in robust(vcov=V, df=20). Leave it out.")
    require_least_squares(
        fit, "A sandwich covariance", "the residuals and leverages of least squares", "Use bootstrap()."
    )
    default = "HC1" if cluster is not None else "HAC" if serial else "HC3"
    name = default if kind is None else kind.upper() if isinstance(kind, str) else kind
    check_choice("type", name, RobustType)
    if serial and name != "HAC":
        raise LinmodError(f"lags and order are options of 'HAC', without cluster; the type is {name!r}.")
    if cluster is not None:
        check_choice("With cluster, type", name, ("HC0", "HC1", "HC3"))
    if name == "HAC":
        fit, times = read_order(fit, order)
        return replace(fit, chosen_covariance=NeweyWest(lags, times)(fit))
    fit, ways = read_ways(fit, cluster)
    return replace(fit, chosen_covariance=Sandwich(name, ways)(fit))


def clusters_of(fit: Fit) -> tuple[Way, ...] | None:
    """The ways within which a model's errors may depend on one another. None if no clusters hold that dependence."""
    if isinstance(fit.estimator, Ar1):
        return fit.estimator.groups or None
    recipe = fit.covariance.recipe
    if isinstance(recipe, Sandwich):
        return recipe.ways if len(recipe.ways) < 2 else None
    return None if recipe else ()


def can_refit(fit: Fit) -> bool:
    """Whether its kind of covariance can be made for another fit."""
    return not isinstance(fit.covariance.recipe, GivenCovariance)
