"""Every plot. A kind is a function of a result and a canvas; its keyword-only parameters are the plot's options."""

from collections.abc import Callable
from typing import Any

from linmod.errors import KeywordError, LinmodError, signature, suggestion
from linmod.output import Language, Plots, make_view
from linmod.output.plots.canvas import Canvas
from linmod.plots import demos, fit, pca, selection, shrinkage

# By the name of the result's class: the kinds that apply to one such result, its default first.
KINDS: dict[str, Callable[[Any], Plots]] = {
    "Picture": fit.kinds,
    "Subsets": selection.subset_kinds,
    "Steps": selection.step_kinds,
    "CrossValidation": lambda _: {"predictions": selection.predictions, "folds": selection.folds},
    "Path": shrinkage.kinds,
    "PathModel": shrinkage.kinds,
    "Choice": shrinkage.kinds,
    "PCA": pca.kinds,
    "Demo": demos.kinds,
}


def draw(result: Any, kind: str | None = None, *, ax: Any = None, lang: Language | None = None, **options: Any) -> Any:
    kinds = KINDS[type(result).__name__](result)
    if not kinds:
        raise LinmodError("No plot applies to this result: it has nothing that can be estimated.")
    kind = next(iter(kinds)) if kind is None else kind
    if not isinstance(kind, str) or kind not in kinds:
        raise LinmodError(
            f"The plot {kind!r} is unknown, or does not apply to this result.{suggestion(str(kind), kinds)} "
            f"Those that apply: {', '.join(map(repr, kinds))}."
        )
    valid = [*list(signature(kinds[kind]).parameters)[2:], "ax", "lang"]
    for key in options.keys() - valid:
        raise KeywordError(
            f"The plot {kind!r} has no keyword {key!r}.{suggestion(key, valid)} Valid keywords: {', '.join(valid)}."
        )
    view = make_view({"lang": lang}, getattr(result, "view", None))
    with Canvas(view, ax) as canvas:
        kinds[kind](result, canvas, **options)
    return canvas.drawn
