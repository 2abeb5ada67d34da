"""What every report can do."""

from abc import ABC, abstractmethod
from dataclasses import field, replace
from typing import Self, Unpack

import pandas as pd

from linmod.errors import public
from linmod.frozen import Frozen
from linmod.output.document import Document
from linmod.output.html import as_html
from linmod.output.latex import as_latex
from linmod.output.markdown import as_markdown
from linmod.output.options import Display, make_view
from linmod.output.printable import printable
from linmod.output.text import as_text
from linmod.output.view import View


class Displayable(ABC):
    """Anything that has a layout, and so can be printed, shown in a notebook and exported."""

    @abstractmethod
    def _document(self) -> Document: ...

    def to_html(self) -> str:
        """A fragment of HTML, which takes its colours from the page."""
        return as_html(self._document())

    def to_markdown(self) -> str:
        """GitHub's Markdown."""
        return as_markdown(self._document())

    def to_latex(self) -> str:
        """A fragment of LaTeX, for a document that loads booktabs."""
        return as_latex(self._document())

    def _repr_html_(self) -> str:
        return self.to_html()

    def __repr__(self) -> str:
        return as_text(printable(self._document()))


class Report(Displayable, Frozen):
    """A result that prints itself. Subclasses hold unrounded numbers, and hand their layout to `render`."""

    view: View = field(default_factory=make_view, kw_only=True)

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The main table, unrounded, with the same columns in every style."""

    @public
    def report(self, **display: Unpack[Display]) -> Self:
        """The same numbers in another style ("r" or "sas"), language ("en" or "fr") or number of digits."""
        return replace(self, view=make_view(display, self.view))
