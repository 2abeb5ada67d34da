"""How the numbers of each kind of model stand in the file. None of these records has a blueprint or rows."""

from typing import Any

import numpy as np
import pandas as pd

from linmod.analyses.shrinkage.choice import Rule
from linmod.analyses.shrinkage.components import Projections
from linmod.analyses.shrinkage.standardiser import Centre
from linmod.errors import choices
from linmod.fit.absorbed import Absorbed
from linmod.fit.ar1 import Ar1
from linmod.fit.clusters import Way
from linmod.fit.core import Likelihood
from linmod.fit.covariance import Covariance, Strata
from linmod.fit.digest import Counts, Digest, ForgottenSearch
from linmod.fit.given_covariance import GivenCovariance
from linmod.fit.m_estimator import MEstimator, Psi
from linmod.fit.newey_west import NeweyWest
from linmod.fit.robust import RobustType
from linmod.fit.sandwich import Sandwich
from linmod.fit.timeline import MILLISECONDS, Step
from linmod.formula.groups import Groups
from linmod.formula.learned import Levels, Moments
from linmod.frames.factor import Factor, Order
from linmod.solve.design import Origin
from linmod.solve.responses import Solutions
from linmod.solve.solution import Solution
from linmod.solve.triangle import Triangle
from linmod.storage.codecs import (
    COUNT,
    FLAG,
    INTEGERS,
    MATRIX,
    NUMBER,
    TEXT,
    TEXTS,
    VECTOR,
    array,
    converted,
    either,
    listed,
    named,
    one_of,
    optional,
    record,
)
from linmod.storage.formulas import FACTOR, LEVELS, MOMENTS, NODE, PLAIN

NAMES = listed(TEXT, frozenset)
ORIGIN = record(Origin, variables=NAMES, roots=NAMES, is_power=FLAG, blended=FLAG, dated=FLAG)
TRIANGLE = record(
    Triangle,
    r=MATRIX,
    shift=VECTOR,
    error=VECTOR,
    intercept=FLAG,
    nobs=COUNT,
    weight_sum=NUMBER,
    log_weight_sum=NUMBER,
    y_sums=VECTOR,
    squared=FLAG,
    origins=listed(ORIGIN),
    storage=array(1, np.int8),
)
SOLUTION = record(
    Solution,
    triangle=TRIANGLE,
    kept=INTEGERS,
    r=MATRIX,
    inverse=MATRIX,
    effects=VECTOR,
    rss=NUMBER,
    beta=VECTOR,
    discarded=VECTOR,
)

WAYS = listed(record(Way, label=TEXT, node=NODE, role=TEXT), tuple)
RECIPE = either(
    sandwich=(Sandwich, record(Sandwich, kind=one_of(choices(RobustType)), ways=WAYS)),
    newey_west=(NeweyWest, record(NeweyWest, lags=optional(COUNT), order=optional(NODE))),
    given=(GivenCovariance, record(GivenCovariance, root=MATRIX, df=NUMBER, names=TEXTS, coef=VECTOR)),
)
COVARIANCE = record(
    Covariance,
    root=MATRIX,
    df=NUMBER,
    error_ss=optional(NUMBER),
    name=TEXT,
    recipe=optional(RECIPE),
    negative=COUNT,
    unknown=COUNT,
    strata=optional(record(Strata, signs=MATRIX, df=INTEGERS)),
    clusters=listed(COUNT, tuple),
)
AR1 = record(
    Ar1,
    order=NODE,
    groups=WAYS,
    likelihood=one_of(choices(Likelihood)),
    rho=NUMBER,
    closest=NUMBER,
    sigma=NUMBER,
    step=optional(record(Step, length=COUNT, unit=one_of(["months", *MILLISECONDS]))),
    series=COUNT,
    gaps=COUNT,
)
M_ESTIMATOR = record(MEstimator, psi=one_of(choices(Psi)), k=NUMBER, most_steps=COUNT, sigma=NUMBER, steps=COUNT)
LABELS = record(Factor, codes=INTEGERS, levels=TEXTS, order=one_of(choices(Order)))
ABSORBED = record(
    Absorbed,
    groups=listed(record(Groups, variables=listed(LABELS))),
    rank=COUNT,
    mean=NUMBER,
    explained=NUMBER,
    effects=listed(VECTOR),
    marks=listed(MATRIX),
    relations=MATRIX,
)
FIT = record(
    dict,
    solution=SOLUTION,
    dropped=COUNT,
    weightless=COUNT,
    chosen_covariance=optional(COVARIANCE),
    search=converted(FLAG, lambda search: search is not None, lambda searched: ForgottenSearch() if searched else None),
    estimator=optional(either(gls=(Ar1, AR1), rlm=(MEstimator, M_ESTIMATOR))),
    start=optional(SOLUTION),
    absorbed=optional(ABSORBED),
)
DIGEST = record(
    Digest,
    columns=named(either(levels=(Levels, LEVELS), moments=(Moments, MOMENTS))),
    offset=NUMBER,
    counts=listed(record(Counts, factors=named(FACTOR), weights=VECTOR)),
    quartiles=optional(MATRIX),
    weighted=FLAG,
    design_means=optional(VECTOR),
    press=optional(NUMBER),
)

RESPONSES = record(
    dict,
    names=converted(listed(PLAIN), lambda names: list(map(_plain_name, names)), pd.Index),
    solutions=record(
        Solutions, triangle=TRIANGLE, shared=SOLUTION, effects=MATRIX, beta=MATRIX, rss=VECTOR, leftover=MATRIX
    ),
    dropped=COUNT,
    weightless=COUNT,
)
STRATA = record(dict, strata=listed(record(dict, name=TEXT, count=COUNT, fit=FIT)), nobs=COUNT, combined=FIT)

DIRECTIONS = record(
    Projections,
    weights=MATRIX,
    rotations=MATRIX,
    effects=VECTOR,
    covariances=MATRIX,
    x_squares=NUMBER,
    y_squares=NUMBER,
    varying=COUNT,
)
# Those of the one fit that was chosen. Arrays keep the axis along the path, with a length of 1.
PATH_FIGURES = record(
    dict,
    nobs=COUNT,
    dropped=COUNT,
    mean=NUMBER,
    total_ss=NUMBER,
    variance=NUMBER,
    df_least_squares=COUNT,
    centre=record(Centre, shift=VECTOR, rest=VECTOR),
    df=VECTOR,
    rss=VECTOR,
    slopes=MATRIX,
    standardized=MATRIX,
    unit_errors=optional(MATRIX),
    inflation=optional(MATRIX),
    directions=optional(DIRECTIONS),
)
CHOICE = record(
    dict,
    rule=one_of(choices(Rule)),
    grid=VECTOR,
    df=VECTOR,
    moves=optional(listed(TEXTS, tuple)),
    score=VECTOR,
    std_error=optional(VECTOR),
    folds=optional(COUNT),
    at_edge=FLAG,
)
SHRINKAGE = record(
    dict,
    method=TEXT,
    alpha=optional(NUMBER),
    refit=optional(FLAG),
    components=optional(listed(COUNT)),
    penalty_factor=optional(record(dict, values=VECTOR, written=TEXT)),
    scale=FLAG,
    tuning=NUMBER,
    figures=PATH_FIGURES,
    choice=optional(CHOICE),
)


def _plain_name(name: Any) -> Any:
    return name if isinstance(name, str | int | float | tuple) else str(name)
