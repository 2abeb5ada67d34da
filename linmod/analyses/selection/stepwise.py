"""Stepwise search: from each model, score every term that may enter or leave, and take the best move."""

from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from linmod.analyses.selection.model_space import ModelSpace, Scope, offered, relabelled, right_side, widened, with_kept
from linmod.analyses.selection.moves import Moves, moves, partial_tests
from linmod.analyses.selection.neighbours import press_around
from linmod.analyses.selection.submodel import Submodel
from linmod.analyses.selection.sweep import TIE
from linmod.errors import LinmodError, check_choice, check_number, warn
from linmod.fit import CRITERIA, Fit
from linmod.formula.terms import Term
from linmod.frozen import Frozen
from linmod.output.progress import progress

type Direction = Literal["both", "forward", "backward"]
type StepCriterion = Literal["aic", "bic", "cp", "adj_r_squared", "press", "f"]

USUAL_LEVEL = 0.15  # SAS's, to enter and to stay


class Rule(NamedTuple):
    direction: Direction
    scope: str | None
    keep: str | None
    criterion: StepCriterion
    enter: float
    stay: float

    @classmethod
    def of(
        cls, direction: Direction | None, scope: Scope, keep: Scope, criterion: StepCriterion, enter: float, stay: float
    ) -> Rule:
        if direction is None:
            direction = "backward" if scope is None else "both"
        check_choice("direction", direction, Direction)
        check_choice("criterion", criterion, StepCriterion)
        for name, level in (("enter", enter), ("stay", stay)):
            check_number(name, level, 0, 1, "a level from 0 to 1, such as 0.15")
        if criterion != "f" and {enter, stay} != {USUAL_LEVEL}:
            raise LinmodError(f"enter and stay are the levels of criterion='f', but the criterion is {criterion!r}.")
        return cls(direction, right_side("scope", scope), right_side("keep", keep), criterion, enter, stay)


class Stage(NamedTuple):
    """A model on the way, and the moves weighed there. By the F rule, a move's score is its p-value."""

    members: list[int]  # in the order of entry
    rss: float
    rank: int
    score: float
    moves: Moves
    scores: np.ndarray
    f: np.ndarray | None  # by the F rule
    taken: int | None
    stuck: bool  # no term was free to move


class StepSearch(Frozen):
    """The record of a stepwise search."""

    origin: Fit
    rule: Rule
    space: ModelSpace
    stages: list[Stage]

    def repeat(self, origin: Fit) -> Fit:
        origin = origin.like(self.origin) if self.rule.criterion == "f" else origin  # no other rule uses a covariance
        return step(with_kept(origin, self.rule.keep), self.rule)[0]

    def terms_at(self, stage: Stage) -> list[Term]:
        return relabelled([self.space.terms[t] for t in stage.members])

    def formula_at(self, stage: Stage) -> str:
        same = self.terms_at(stage) == list(self.origin.terms.terms) and stage is self.stages[0]
        return self.origin.terms.text if same else self.space.written(self.terms_at(stage)).text

    def labels_at(self, stage: Stage) -> list[str]:
        """The term of each move, as R labels it: by the current model if it may leave, else by the scope."""
        current = {frozenset(term): term for term in self.terms_at(stage)}
        return [":".join(current.get(frozenset(term := self.space.terms[t]), term)) for t in stage.moves.term]

    def history(self) -> pd.DataFrame:
        """Row 0 is the start, and each further row one move."""
        rows = [("", "", *[np.nan] * 4), *map(self._move_from, self.stages[:-1])]
        frame = pd.DataFrame(rows, columns=["action", "term", "df", "sum_sq", "f", "p"]).rename_axis("step")
        rss, rank, score = np.array([(stage.rss, stage.rank, stage.score) for stage in self.stages]).T
        return frame.assign(
            size=[len(stage.members) for stage in self.stages],
            rss=rss,
            partial_r_squared=frame["sum_sq"] / (self.space.total or np.nan),
            **{name: self.space.score(name, rss, rank) for name in ("r_squared", "adj_r_squared", "cp", "aic", "bic")},
            score=frame["p"] if self.rule.criterion == "f" else score,
        )

    def _move_from(self, stage: Stage) -> tuple[Any, ...]:
        move, label = stage.moves.take(stage.taken), self.labels_at(stage)[stage.taken or 0]
        if stage.f is None:
            f, p = move.f_test(self.space, stage.rss, stage.rank)
        else:
            f, p = stage.f[stage.taken], stage.scores[stage.taken]
        return "+" if move.entering else "-", label, move.df, move.sum_sq, float(f), float(p)


def step(fit: Fit, rule: Rule) -> tuple[Fit, StepSearch]:
    largest = fit
    if rule.scope is not None and rule.direction != "backward":
        terms = offered(fit, rule.scope)
        if not terms.terms:
            warn("The scope offers no term: `.` stands for the model's own. Use lm('y ~ .', data).step('forward').")
        largest = widened(fit, terms, terms.terms)
    space = ModelSpace.of(largest)
    forced = space.forced(rule.keep)
    start = [] if rule.scope is None and rule.direction == "forward" else space.positions(fit.terms.terms)
    start += [t for t in np.flatnonzero(forced).tolist() if t not in start]
    search = StepSearch(fit, rule, space, _walk(fit, space, rule, start, forced))
    return space.fit(search.terms_at(search.stages[-1]), search), search


def _walk(origin: Fit, space: ModelSpace, rule: Rule, members: list[int], forced: np.ndarray) -> list[Stage]:
    stages: list[Stage] = []
    degrees = [len(term) for term in space.terms]
    model, visited = space.submodel(members), set()
    _check_start(space, model, rule)
    limit = 1000 + 10 * len(space.terms)
    with progress("Stepwise search") as advance:
        while True:
            members = sorted(members, key=degrees.__getitem__)
            every = _allowed_moves(space, model, rule.direction, members, forced)
            has_room = (every.df > 0) & (every.rank < space.room)
            found = every.take(~every.entering | has_room)
            # A model met again may lose terms but not gain any, which ends every cycle.
            fresh = frozenset(members) not in visited
            visited.add(frozenset(members))
            tests = partial_tests(origin, space, members, model, found) if rule.criterion == "f" else None
            score, scores, taken = _judge(space, model, found, rule, tests)
            if taken is not None and (len(stages) == limit or (found.entering[taken] and not fresh)):
                taken = None
            f, stuck = tests[0] if tests else None, not len(every.term)
            stages.append(Stage(members, model.rss, model.rank, score, found, scores, f, taken, stuck))
            if taken is None:
                break
            term = found.term[taken]
            members = [*members, term] if found.entering[taken] else [t for t in members if t != term]
            model = (model.add if found.entering[taken] else model.drop)(space.columns[term])
            advance(1 / len(space.terms))
    if len(stages) > limit:
        warn(f"The search was stopped after {limit:,} steps, before it had settled.")
    if model.rank == space.room - 1 and not space.largest.df_residual and len(stages) > 1:
        warn(
            "The search stopped only for want of rows, so the model fits noise. "
            "Use criterion='f' with a small enter, or lasso."
        )
    return stages


def _check_start(space: ModelSpace, model: Submodel, rule: Rule) -> None:
    nobs = space.largest.nobs
    if model.rank == space.room:
        raise LinmodError(
            f"The starting model fits its {nobs} rows exactly, with no residual degree of freedom to judge a term by. "
            "Use direction='forward', or start from a smaller model with scope=."
        )
    if rule.criterion == "cp" and not space.largest.df_residual:
        raise LinmodError(
            f"Cp needs the error variance of the largest model, which fits its {nobs} rows exactly. "
            "Use another criterion, or fewer terms."
        )


def _allowed_moves(space: ModelSpace, model: Submodel, direction: str, members: list[int], forced: np.ndarray) -> Moves:
    inside = np.zeros(len(space.terms), bool)
    inside[members] = True
    held = (forced | space.needs[inside].any(axis=0)).tolist()
    leaving = [] if direction == "forward" else [t for t in members if not held[t]]
    entering = [] if direction == "backward" else np.flatnonzero(~inside & ~(space.needs @ ~inside)).tolist()
    return moves(space, model, leaving, entering)


def _judge(
    space: ModelSpace, model: Submodel, found: Moves, rule: Rule, tests: tuple[np.ndarray, np.ndarray] | None
) -> tuple[float, np.ndarray, int | None]:
    """The current model's score, those of the moves, and the move to take."""
    if tests:
        f, p = tests
        scores, taken = np.append(np.nan, p), _by_f(found.entering, f, p, rule)
    else:
        rss, rank = np.append(model.rss, found.rss), np.append(model.rank, found.rank)
        scores = space.score(rule.criterion, rss, rank, lambda: press_around(space, model, found))
        best = _first_least(scores * CRITERIA[rule.criterion].sign)
        taken = best - 1 if best else None
    # As in R, an aliased term leaves first. So does one that an exact fit can spare.
    if len(idle := np.flatnonzero(~found.entering & ((found.df == 0) | (found.rss <= space.noise)))):
        taken = int(idle[-1])
    return scores[0], scores[1:], taken


def _by_f(entering: np.ndarray, f: np.ndarray, p: np.ndarray, rule: Rule) -> int | None:
    """As SAS: remove the weakest term that fails `stay`, else enter the strongest that passes `enter`."""
    if (failing := ~entering & (p > rule.stay)).any():
        return _first_least(np.where(failing, -p, np.inf))
    if (passing := entering & (p <= rule.enter)).any():
        # P-values that underflow to zero are told apart by F.
        weakness = np.where(p > 0, p, -f)
        return _first_least(np.where(passing, weakness, np.inf))
    return None


def _first_least(values: np.ndarray) -> int:
    """Ties within rounding go to the first, so that equal terms are chosen alike on every machine."""
    least = values.min()
    return int(np.argmax(values <= least + TIE * abs(least)))
