"""The F tests of a model's terms, and those between nested models."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from typing import Any, Literal

import numpy as np

from linmod.errors import LinmodError, check_choice, listing, warn
from linmod.fit import Fit, divide, f_tail, f_tests, warn_if_perfect
from linmod.fit.comparable import check_nested, check_same_rows
from linmod.fit.covariance import Covariance
from linmod.fit.f_tests import FTests
from linmod.fit.overparametrised import Overparametrised, overparametrise
from linmod.formula.term_names import find_term

type SumsType = Literal[1, 2, 3]


class TermTests(FTests):
    fit: Fit
    type: int
    terms: list[str]
    errors: dict[str, Fit] = field(default_factory=dict)  # of the terms that are not tested on the residuals


class NestedTests(FTests):
    fits: Sequence[Fit]
    res_df: np.ndarray
    rss: np.ndarray  # NaN beside Wald's tests
    errors: list[Fit]  # for each model after the first, the one whose error its test uses


def by_term(fit: Fit, kind: SumsType) -> TermTests:
    check_choice("type", kind, SumsType)
    warn_if_perfect(fit)
    if kind != 1:
        found = adjusted(fit, overparametrise(fit), int(kind))
        if untestable := list(itertools.compress(found.terms, found.df == 0)):
            names = listing(untestable)
            warn(f"Nothing about {names} is estimable apart from the other terms, so F is NaN. See alias().")
        return found
    if in_order := sequential(fit):
        return in_order
    raise LinmodError(
        "Sequential sums of squares have no robust meaning. Use anova(type=2) or anova(type=3), which give Wald "
        "tests with the robust covariance, or call anova() on the model before robust()."
    )


def on_other_errors(tests: TermTests, errors: Any) -> TermTests:
    """SAS's TEST statement. `errors` maps a term to the one whose mean square, of the same type, divides its own."""
    if not isinstance(errors, Mapping):
        raise LinmodError(
            f"error must be a dict from a term to its error term, such as {{'a': 'a:b'}}; got {errors!r:.80}."
        )
    f, df_error, chosen = tests.f.copy(), tests.df_error.copy(), {}
    for term, error in errors.items():
        row, fit = _row(tests, term), _with_mean_square(tests, error)
        if row == _row(tests, error):
            raise LinmodError(f"{term!r} cannot be its own error term. Name another, such as one nested in it.")
        f[row], df_error[row] = divide(tests.mean_sq[row], fit.covariance.error_term[1]), fit.covariance.df
        chosen[tests.terms[row]] = fit
    return replace(tests, f=f, p=f_tail(f, tests.df, df_error), df_error=df_error, errors=chosen)


def with_error_term(fit: Fit, term: Any) -> Fit:
    """SAS's E= option: the fit with a term's type III mean square in place of that of the residuals."""
    if term is None:
        return fit
    if not isinstance(term, str):
        raise LinmodError(f"error must name one term of the model, such as 'a:b'; got {term!r:.80}.")
    return _with_mean_square(adjusted(fit, overparametrise(fit), 3), term)


def _with_mean_square(tests: TermTests, term: Any) -> Fit:
    if not tests.by_sums:
        raise LinmodError(
            "error= needs sums of squares, and this model has its errors from elsewhere: from robust(), gls(), rlm() "
            "or its strata. Leave error= out, or use a plain lm()."
        )
    row, fit = _row(tests, term), tests.fit
    root, df = fit.solution.root * tests.mean_sq[row] ** 0.5, int(tests.df[row])
    return replace(fit, chosen_covariance=Covariance(root, df, float(tests.sum_sq[row]), tests.terms[row]))


def _row(tests: TermTests, term: Any) -> int:
    label = tests.fit.terms.labels[find_term(tests.fit.blueprint, term)[0]]
    if label not in tests.terms or not tests.df[tests.terms.index(label)]:
        raise LinmodError(f"{label} has no degrees of freedom, so it has no mean square. See alias().")
    return tests.terms.index(label)


def sequential(fit: Fit) -> TermTests | None:
    found = f_tests.in_sequence(fit)
    return found and TermTests.of_parent(found[0], fit=fit, type=1, terms=found[1])


def adjusted(fit: Fit, full: Overparametrised, kind: int) -> TermTests:
    """Types II and III. Type II tests a term net of those that contain it, and type III on its own."""
    hypotheses = (full.hypothesis(position, kind) for position in range(len(fit.terms.terms)))
    return TermTests.of_parent(
        f_tests.of_functions(fit, full.rows, hypotheses), fit=fit, type=kind, terms=fit.terms.labels
    )


def check_all_nested(fits: Sequence[Fit]) -> None:
    check_same_rows(fits)
    largest = min(fits, key=lambda fit: fit.df_residual)
    for one, other in [*itertools.pairwise(fits), *((fit, largest) for fit in fits[:-1] if len(fits) > 2)]:
        check_nested(one, other)


def nested(fits: Sequence[Fit]) -> NestedTests:
    check_all_nested(fits)
    methods = {(fit.estimator.name, *fit.estimator.settings.values()) if fit.estimator else () for fit in fits}
    if len(methods) > 1:
        raise LinmodError("These models were not fitted by the same method. Fit each by the same call and options.")
    tests, errors = f_tests.between(fits)
    res_df = np.array([fit.df_residual for fit in fits])
    rss = np.array([fit.rss if tests.by_sums else np.nan for fit in fits])
    return NestedTests.of_parent(tests, fits=fits, res_df=res_df, rss=rss, errors=errors)
