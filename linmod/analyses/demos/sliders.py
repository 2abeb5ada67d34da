"""A demo's plot under sliders. One figure is kept, out of pyplot's sight, and is sent to the page as a picture."""

import html
import io
from collections.abc import Callable
from typing import Any

import ipywidgets
import matplotlib as mpl
import matplotlib.pyplot as plt
from matplotlib.backends.backend_agg import FigureCanvasAgg

from linmod.analyses.demos.numbers import Simulation, Slider
from linmod.analyses.demos.settings import SEED
from linmod.errors import LinmodError
from linmod.output import View, plots_of
from linmod.output.plots import marks
from linmod.output.plots.canvas import draw
from linmod.output.plots.lettering import points


class Screen:
    """A figure that is laid out once, since to lay it out takes as long as to draw it."""

    def __init__(self, demo: Simulation, kind: str | None, view: View, options: dict[str, Any]) -> None:
        self.plot = lambda result, ax: draw(plots_of(result, **result._lesson.plots), kind, view, ax, options)
        self.style: dict[Any, Any] = dict(mpl.rcParams.copy())  # of an rc_context too
        del self.style["backend"]
        with plt.ioff():
            self.figure = figure = self.plot(demo, None).figure
        plt.close(figure)
        self.canvas = FigureCanvasAgg(figure)
        strip = 1.3 * points("font.size") / 72 / figure.get_figheight()
        note = view("{count:,} replications at each move", count=len(demo.draws))
        figure.text(0.995, 0.2 * strip, note, ha="right", va="bottom", fontsize=marks.SMALL, color=marks.GREY)
        figure.get_layout_engine().set(rect=(0, strip, 1, 1 - strip))
        figure.draw_without_rendering()
        figure.set_layout_engine("none")
        figure.subplotpars.update(0, 0, 1, 1, 0, 0)  # so that a panel may use all of its share
        self.first = [(ax, ax.get_position(original=True), ax.dataLim.get_points().copy()) for ax in figure.axes]

    def png(self, demo: Simulation) -> bytes:
        with mpl.rc_context(self.style), io.BytesIO() as file:
            for ax, place, extent in self.first:
                ax.clear()
                ax.set_position(place)
                ax.update_datalim(extent)  # so that a law is seen to narrow, rather than its axis
            self.plot(demo, self.figure.axes)
            self.canvas.print_png(file, pil_kwargs={"compress_level": 1})
            return file.getvalue()


class Sliders(ipywidgets.VBox):
    """`sliders` holds each one under the name of its setting, and `demo` is the result that `picture` shows."""

    def __init__(
        self, demo: Simulation, call: Callable[..., Simulation], kind: str | None, view: View, options: dict[str, Any]
    ) -> None:
        self._call, self._declared, self._adjusting = call, [*demo._lesson.sliders, SEED], False
        self._arguments = demo._arguments | {"replications": min(len(demo.draws), demo._lesson.sliding)}
        self.demo = call(**self._arguments)
        self.screen = Screen(self.demo, kind, view, options)
        own = self._arguments | demo.settings
        self.sliders = {slider.name: _widget(slider, own[slider.name], view) for slider in self._declared}
        fitting = {"max_width": "100%", "object_fit": "contain", "align_self": "flex-start"}
        self.picture = ipywidgets.Image(value=self.screen.png(self.demo), layout=fitting)
        self.message = ipywidgets.HTML()
        for widget in self.sliders.values():
            widget.observe(self._redraw, "value")
        row = ipywidgets.Box(list(self.sliders.values()), layout={"flex_flow": "row wrap"})
        super().__init__([row, self.message, self.picture])

    def _redraw(self, _: object) -> None:
        if self._adjusting:
            return
        try:
            self.demo = self._call(**self._allowed())
        except LinmodError as error:  # as when the user's own curve has no value at a new x
            self.message.value = html.escape(str(error))
        else:
            self.message.value, self.picture.value = "", self.screen.png(self.demo)

    def _allowed(self) -> dict[str, Any]:
        """The arguments, once each slider has moved to the nearest place that the others leave it."""
        settings = self._arguments | {name: widget.value for name, widget in self.sliders.items()}
        self._adjusting = True
        try:
            for slider in self._declared:
                widget, (low, high) = self.sliders[slider.name], slider.limits(settings)
                distances = {value: abs(value - widget.value) for _, value in widget.options if low <= value <= high}
                widget.value = settings[slider.name] = min(distances, key=distances.__getitem__)
        finally:
            self._adjusting = False
        return settings


def _widget(slider: Slider, own: float, view: View) -> Any:
    values = [float(f"{own * by:.2g}") for by in slider.values if by != 1] if slider.relative else slider.values
    places = [(view.number(f"{float(value):.6g}"), value) for value in sorted({own, *values})]
    return ipywidgets.SelectionSlider(
        options=places,
        value=own,
        description=view(slider.label),
        style={"description_width": "15em"},
        layout={"width": "34em", "max_width": "98%"},
    )
