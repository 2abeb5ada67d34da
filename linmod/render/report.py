"""What every report can do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Self

import pandas as pd

from linmod.errors import public
from linmod.render.document import Document, View
from linmod.render.options import make_view
from linmod.render.text import as_text


@dataclass(frozen=True, eq=False, repr=False)
class Report(ABC):
    """A result that prints itself. Subclasses hold unrounded numbers, and hand their layout to `render`."""

    view: View = field(default_factory=make_view, kw_only=True)

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The main table, unrounded, with the same columns in every style."""

    @abstractmethod
    def _document(self) -> Document: ...

    @public
    def report(self, *, style: str | None = None, lang: str | None = None, digits: int | None = None) -> Self:
        """The same numbers in another style ("r" or "sas"), language ("en" or "fr") or number of digits."""
        view = self.view
        return replace(self, view=make_view(style or view.style, lang or view.lang, digits or view.digits))

    def __repr__(self) -> str:
        return as_text(self._document())
