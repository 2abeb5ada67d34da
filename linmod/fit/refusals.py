"""What a model of `gls` or `rlm`, or one that absorbs factors, does not have, and why."""

from linmod.errors import LinmodError
from linmod.fit.core import Fit
from linmod.formula.terms import refuse_absorbed


class NotForThisModel(LinmodError, AttributeError):
    """A result that this kind of model does not have. Tools that list an object's attributes pass over it."""


def require_least_squares(fit: Fit, purpose: str, basis: str, instead: str) -> None:
    """For a result that rests on some `basis` which only least squares has."""
    if fit.estimator:
        call = f"{fit.estimator.name}()"
        raise NotForThisModel(
            f"{purpose} does not apply to a model fitted by {call}: it rests on {basis}, and {call} "
            f"{fit.estimator.departure}. {instead}"
        )


def require_normal_errors(fit: Fit, purpose: str, instead: str) -> None:
    if fit.estimator and not fit.estimator.likelihood:
        require_least_squares(fit, purpose, "a normal law for the errors", instead)


def require_indicators(fit: Fit, purpose: str) -> None:
    refuse_absorbed(fit.terms, purpose, NotForThisModel)


def start_for(fit: Fit, call: str) -> Fit:
    """The least-squares fit from which another estimator sets out."""
    if fit.chosen_covariance:
        raise LinmodError(
            f"{call} has a covariance of its own, and would drop the one that robust() gave this model. Call it on "
            "the model from before robust(); its bootstrap() then allows for unequal variances or clusters."
        )
    require_indicators(fit, call)
    fit.sample(call)
    return fit.plain
