"""The levels that a saved model may name: those that the rows of its fit have."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np

from linmod.errors import gathered_warnings
from linmod.fit import OnRows, Sample
from linmod.fit.digest import Digest
from linmod.formula.evaluate import Evaluator
from linmod.formula.learned import Key, Learned, Levels
from linmod.formula.syntax import Node
from linmod.frames.factor import Order

ABSENT = "(absent)"


def in_order(levels: Levels, names: list[str]) -> Levels:
    counts = dict(zip(levels.names, levels.counts.tolist()))
    order: Order = "given" if levels.order == "given" else "present"
    return Levels(names, np.array([counts[name] for name in names], dtype=np.intp), levels.kind, order)


def occurring(levels: Levels) -> Levels:
    """A category without rows may name someone who was left out. Those of a scale are needed for its order."""
    return in_order(levels, levels.all if levels.kind in ("logical", "ordered") else levels.present)


def without_absent(model: OnRows, summaries: dict[Key, Any], written: set[str]) -> dict[Key, Levels]:
    """`relevel` and its kin also learn the levels of rows that were left out. Those keep their places, not their names.

    `written` is the text in the formula.
    """
    lists = {key: own for key, own in summaries.items() if isinstance(own, Levels) and own.kind in ("text", "factor")}
    if isinstance(model.rows, Digest) or not any(own.names for own in lists.values()):
        return {}
    learners = [node for node in model.blueprint.spec.predicting if any(label in node.label for label, _ in lists)]
    seen, found = model.merged(functools.partial(_levels_met, learners), _united), {}
    for key, own in lists.items():
        met = written.union(seen.get(key, ()))
        names = [name if name in met else f"{ABSENT} {i}" for i, name in enumerate(own.all)]
        found[key] = replace(in_order(own, own.all), names=names)
    return found


def _united(met: dict[Key, set[str]], later: dict[Key, set[str]]) -> dict[Key, set[str]]:
    return {key: met.get(key, set()) | later.get(key, set()) for key in met | later}


@dataclass(eq=False)
class _Replay(Learned):
    """Notes the levels that the rows have, wherever the fit learned levels."""

    met: dict[Key, set[str]] = field(default_factory=dict)

    def recall[T](self, key: Key, summarise: Callable[[], T]) -> T:
        if isinstance(self.summaries.get(key), Levels):
            self.met[key] = set(cast(Levels, summarise()).present)
        return super().recall(key, summarise)


def _levels_met(nodes: list[Node], sample: Sample) -> dict[Key, set[str]]:
    blueprint, source = sample.blueprint, sample.frame.source.take(np.flatnonzero(sample.frame.kept))
    replay = _Replay(dict(blueprint.learned.summaries))
    with gathered_warnings():
        for node in nodes if source.n else []:
            Evaluator(source, replay, blueprint.spec.env, blueprint.types).argument(node)
    return replay.met
