"""The F tests of a model's terms, and those between nested models."""

import itertools
from collections.abc import Sequence
from typing import Literal

import numpy as np

from linmod.errors import LinmodError, check_choice, listing, warn
from linmod.fit import Fit, f_tests, warn_if_perfect
from linmod.fit.comparable import check_nested, check_same_rows
from linmod.fit.f_tests import FTests
from linmod.fit.overparametrised import Overparametrised, overparametrise

type SumsType = Literal[1, 2, 3]


class TermTests(FTests):
    fit: Fit
    type: int
    terms: list[str]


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


def sequential(fit: Fit) -> TermTests | None:
    found = f_tests.in_sequence(fit)
    return found and TermTests.of_parent(found[0], fit=fit, type=1, terms=found[1])


def adjusted(fit: Fit, full: Overparametrised, kind: int) -> TermTests:
    """Types II and III. Type II tests a term net of those that contain it, and type III on its own."""
    hypotheses = (full.hypothesis(position, kind) for position in range(len(fit.terms.terms)))
    return TermTests.of_parent(
        f_tests.of_functions(fit, full.rows, hypotheses), fit=fit, type=kind, terms=fit.terms.labels
    )


def nested(fits: Sequence[Fit]) -> NestedTests:
    check_same_rows(fits)
    largest = min(fits, key=lambda fit: fit.df_residual)
    for one, other in [*itertools.pairwise(fits), *((fit, largest) for fit in fits[:-1] if len(fits) > 2)]:
        check_nested(one, other)
    tests, errors = f_tests.between(fits)
    res_df = np.array([fit.df_residual for fit in fits])
    rss = np.array([fit.rss if tests.by_sums else np.nan for fit in fits])
    return NestedTests.of_parent(tests, fits=fits, res_df=res_df, rss=rss, errors=errors)
