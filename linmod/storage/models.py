"""From each kind of model to a file, and back."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from linmod.analyses.responses.numbers import Fits
from linmod.analyses.strata.combined import combine
from linmod.analyses.strata.numbers import Stratified, Stratum
from linmod.files import Target
from linmod.fit import Fit
from linmod.fit.digest import Digest
from linmod.formula.bar import crossed
from linmod.formula.blueprint import Blueprint
from linmod.solve.solution import Solution
from linmod.solve.triangle import upper
from linmod.storage.archive import Damaged, read_archive, write_archive
from linmod.storage.codecs import Numbers, expect
from linmod.storage.digests import digest_of, digest_of_fit, digest_of_responses
from linmod.storage.fits import DIGEST, FIT, RESPONSES, SHRINKAGE, STRATA
from linmod.storage.formulas import BLUEPRINT
from linmod.storage.functions import FUNCTIONS_USED, functions_used, with_functions
from linmod.storage.migrations import migrate
from linmod.storage.paths import Chosen, chosen_as_figures, chosen_from_figures
from linmod.storage.stripping import stripped

type Saved = Fit | Fits | Stratified | Chosen

KINDS = {"fit": FIT, "responses": RESPONSES, "strata": STRATA, "shrinkage": SHRINKAGE}


def save(path: Target, model: Saved) -> None:
    whole, numbers = model.trace if isinstance(model, Chosen) else model, Numbers()
    kind, content, digest = _taken_apart(model)
    document = {
        "kind": kind,
        "blueprint": BLUEPRINT.write(stripped(whole, whole.nobs), numbers),
        "functions": FUNCTIONS_USED.write(functions_used(whole.blueprint, digest), numbers),
        "digest": DIGEST.write(digest, numbers),
        "model": KINDS[kind].write(content, numbers),
    }
    write_archive(path, document, numbers.arrays)


def _taken_apart(model: Saved) -> tuple[str, Any, Digest]:
    """Its kind, what that kind's record takes, and its digest."""
    if isinstance(model, Chosen):
        return "shrinkage", chosen_as_figures(*model), digest_of(model.trace)
    if isinstance(model, Stratified):
        combined = combine(model)
        return "strata", replace(model, combined=combined), digest_of(combined)
    if isinstance(model, Fits):
        return "responses", _compressed(model), digest_of_responses(model)
    return "fit", model, digest_of_fit(model)


def _compressed(fits: Fits) -> Fits:
    """With very many responses, the triangle holds their residuals row by row."""
    triangle = fits.solutions.triangle
    p = triangle.width
    below = upper(triangle.r[p:, p:], 1)
    above, padded = triangle.r[:p], np.pad(below, ((0, 0), (p, 0)))
    r = np.vstack([above, padded])
    return replace(fits, solutions=replace(fits.solutions, triangle=replace(triangle, r=r)))


def load(path: Target, env: Mapping[str, Any]) -> Saved:
    document, stored = read_archive(path)
    numbers = Numbers(stored)
    with _as_damage():
        migrate(document)
        blueprint, kind = BLUEPRINT.read(document["blueprint"], numbers), document["kind"]
        used, digest = FUNCTIONS_USED.read(document["functions"], numbers), DIGEST.read(document["digest"], numbers)
        content = KINDS[kind].read(document["model"], numbers)
        expect(all(probe["variable"] in blueprint.terms.variables for probe in used["probes"]), "a variable is lost")
    blueprint = with_functions(blueprint, used, env)
    with _as_damage():
        return _put_together(kind, blueprint, digest, content)


@contextlib.contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except Damaged:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
        raise Damaged(f"its contents are not those of a model ({error!r:.120})") from error


def _put_together(kind: str, blueprint: Blueprint, digest: Digest, content: dict[str, Any]) -> Saved:
    if kind == "shrinkage":
        return chosen_from_figures(blueprint, digest, content)
    responses = len(content["names"]) if kind == "responses" else 1
    expect(digest.quartiles is None or digest.quartiles.shape == (responses, 5), "its quartiles are not five")
    if kind == "fit":
        return _fit(blueprint, digest, content)
    if kind == "strata":
        strata = [Stratum(own["name"], own["count"], _fit(blueprint, digest, own["fit"])) for own in content["strata"]]
        expect(strata, "it has no strata")
        return Stratified(
            blueprint, digest, None, strata, content["nobs"], _fit(blueprint, digest, content["combined"])
        )
    found, p = content["solutions"], blueprint.width
    _check_solution(found.shared, p)
    shapes = (found.effects.shape, found.beta.shape, found.leftover.shape, found.rss.shape, found.triangle.r.shape[1:])
    expected = ((found.shared.rank, responses), (p, responses), (p, responses), (responses,), (p + responses,))
    expect(shapes == expected and found.triangle.width == p, "its arrays do not fit its formula")
    return Fits(blueprint, digest, **content)


def _fit(blueprint: Blueprint, digest: Digest, content: dict[str, Any]) -> Fit:
    fit = Fit(blueprint, digest, **content)
    for solution in filter(None, (fit.solution, fit.start)):
        _check_solution(solution, blueprint.width)
    _check_absorbed(fit)
    expect(len(fit.covariance.root) == blueprint.width, "its covariance does not fit its formula")
    return fit


def _check_absorbed(fit: Fit) -> None:
    fault, absorbed = "its absorbed factors do not fit its formula", fit.absorbed
    widths = [len(groups.variables) for groups in absorbed.groups] if absorbed else []
    expect(widths == [len(crossed(node)) for node in fit.terms.absorbed], fault)
    if absorbed is None:
        return
    sizes, (p, checks) = list(map(len, absorbed.groups)), absorbed.relations.shape
    expect(sizes and p == fit.blueprint.width and checks and absorbed.rank > 0 <= fit.df_residual, fault)
    expect([own.shape for own in absorbed.marks] == [(size, checks) for size in sizes], fault)
    expect(list(map(len, absorbed.effects)) in ([], sizes), fault)
    for groups in absorbed.groups:
        for own in groups.variables:
            expect(len(own) == len(groups) and set(own.codes.tolist()) == set(range(len(set(own.levels)))), fault)


def _check_solution(solution: Solution, p: int) -> None:
    triangle, kept, rank = solution.triangle, solution.kept, solution.rank
    arrays = (triangle.r, triangle.shift, triangle.error, triangle.y_sums, solution.r, solution.inverse)
    shapes = [array.shape for array in (*arrays, solution.effects, solution.beta, solution.discarded)]
    expected = [(p + 1, p + 1), (p + 1,), (p + 1,), (1,), (rank, p), (rank, rank), (rank,), (p,), (p,)]
    in_order = (np.diff(kept, prepend=-1, append=p) > 0).all()
    expect(shapes == expected and in_order and rank <= triangle.nobs, "its arrays do not fit its formula")
    expect(solution.rss >= 0 and triangle.weight_sum > 0, "a sum of squares is negative")
