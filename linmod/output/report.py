"""What every report can do."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import field, replace
from functools import partial
from typing import Any, Self, Unpack

import pandas as pd

from linmod.errors import needs_extra, public
from linmod.files import Target
from linmod.frozen import Frozen
from linmod.habits import Habits
from linmod.output.document import Document
from linmod.output.html import as_html
from linmod.output.latex import as_latex
from linmod.output.localised import localised
from linmod.output.markdown import as_markdown
from linmod.output.options import Display, make_view
from linmod.output.printable import printable
from linmod.output.text import as_text
from linmod.output.view import DecimalMark, Language, View
lazy from linmod.output.plots.canvas import draw
lazy from linmod.output.quarto import as_notebook_markdown
lazy from linmod.output.word import write_word

type Floats = pd.Series[float]  # an alias is never evaluated, and pandas would refuse the brackets
# The plots that apply to a result, its default first. Each takes a canvas, and its options by keyword.
type Plots = dict[str, Callable[..., None]]


def plots_of(result: Any, **plots: Callable[..., None]) -> Plots:
    return {name: partial(plot, result) for name, plot in plots.items()}


class Displayable(Habits, ABC):
    """Anything that has a layout, and so can be printed, shown in a notebook and exported."""

    @abstractmethod
    def _layout(self, view: View) -> Document: ...

    @property
    def _view(self) -> View:
        return make_view()

    def _document(self) -> Document:
        view = self._view
        return localised(self._layout(view), view)

    def to_html(self) -> str:
        """A fragment of HTML, which takes its colours from the page."""
        return as_html(self._document())

    def to_markdown(self) -> str:
        """GitHub's Markdown."""
        return as_markdown(self._document())

    def to_latex(self) -> str:
        """A fragment of LaTeX, for a document that loads booktabs."""
        return as_latex(self._document())

    def to_docx(self, path: Target) -> None:
        """Write a Word document, or add to an open `docx.Document`. It needs the extra `docx`."""
        with needs_extra("to_docx()", "docx", "python-docx"):
            write_word(self._document(), path)

    def _repr_html_(self) -> str:
        return self.to_html()

    def _repr_markdown_(self) -> str:
        """Quarto prefers it to HTML, of which it would keep only the tables in a PDF or in Word."""
        return as_notebook_markdown(self._document())

    def __repr__(self) -> str:
        return as_text(printable(self._document()))


class Plottable(Displayable):
    @abstractmethod
    def _plots(self) -> Plots: ...

    def plot(
        self,
        kind: str | None = None,
        *,
        ax: Any = None,
        lang: Language | None = None,
        decimal: DecimalMark | None = None,
        **options: Any,
    ) -> Any:
        """Draw this result, on `ax` if given. Returns the axes, or the figure if it has several."""
        return draw(self._plots(), kind, make_view({"lang": lang, "decimal": decimal}, self._view), ax, options)


class Report(Displayable, Frozen):
    """A result that prints itself. It holds unrounded numbers, by default as a frame `rows`; `_layout` formats them."""

    view: View = field(default_factory=make_view, kw_only=True)

    @classmethod
    def of(cls, view: View, numbers: Frozen) -> Self:
        """For a report that inherits its fields from the class of an analysis's numbers."""
        return cls.of_parent(numbers, view=view)._completed()

    def _completed(self) -> Self:
        """With any numbers that its style alone shows, so that printing computes none."""
        return self

    @property
    def _view(self) -> View:
        return self.view

    def to_frame(self) -> pd.DataFrame:
        """The main table, unrounded, with the same columns in every style."""
        return vars(self)["rows"].copy()

    @public
    def report(self, **display: Unpack[Display]) -> Self:
        """The same numbers in another style ("r" or "sas"), language ("en" or "fr"), decimal mark or digits."""
        return replace(self, view=make_view(display, self.view))._completed()
