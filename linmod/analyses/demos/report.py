"""What a demo returns, and the decorator that makes a demo of a function."""

import functools
import numbers
from collections.abc import Callable
from typing import Any, cast

from linmod.analyses.demos import tables
from linmod.analyses.demos.numbers import LESSONS, Lesson, Outcome, Simulation
from linmod.errors import needs_extra, public, signature
from linmod.output import DecimalMark, Display, Language, Plots, Plottable, Report, make_view, plots_of
lazy from linmod.analyses.demos.sliders import Sliders

CALLS: dict[str, Callable[..., Demo]] = {}
UNSHOWN = ("replications", "seed", "degrees", "correlations", "sizes", "counts")  # the table has the grids


class Demo(Simulation, Report, Plottable):
    """Simulated figures beside those that theory gives.

    `draws` has a row for each replication, `facts` is a second table, and `details` holds the other results.
    """

    _layout = tables.demo

    def _plots(self) -> Plots:
        return plots_of(self, **self._lesson.plots)

    def interact(
        self,
        kind: str | None = None,
        *,
        lang: Language | None = None,
        decimal: DecimalMark | None = None,
        **options: Any,
    ) -> Any:
        """A plot under sliders, for a notebook. It takes what `plot` takes but `ax`, and needs the extra `widgets`."""
        view = make_view({"lang": lang, "decimal": decimal}, self.view)
        with needs_extra("interact()", "widgets", "ipywidgets"):
            return Sliders(self, CALLS[self.name], kind, view, options)


def demo[**P](**declared: Any) -> Callable[[Callable[P, Outcome]], Callable[P, Demo]]:
    """`declared` are the fields of a `Lesson`. The function checks its settings and simulates; this does the rest."""

    def declare(simulate: Callable[P, Outcome]) -> Callable[P, Demo]:
        name, parameters = simulate.__name__, signature(simulate)

        @functools.wraps(simulate)
        def call(*args: P.args, **kwargs: P.kwargs) -> Demo:
            view, outcome = make_view(cast(Display, kwargs)), simulate(*args, **kwargs)
            bound = parameters.bind(*args, **kwargs)
            bound.apply_defaults()
            arguments = {key: value for key, value in bound.arguments.items() if key not in Display.__annotations__}
            shown = {key: value for key, value in arguments.items() if key not in UNSHOWN}
            settings = outcome.settings | {
                key: value for key, value in shown.items() if isinstance(value, numbers.Real)
            }
            return Demo.of_parent(outcome, name=name, settings=settings, _arguments=arguments, view=view)

        vars(call)["__signature__"] = parameters.replace(return_annotation=Demo)
        LESSONS[name], CALLS[name] = Lesson(**declared), public(call)
        return CALLS[name]

    return declare
