"""The one typed table. A layout gives columns of numbers, each with its kind, and the style formats them."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import linmod.output.kinds as kinds
import linmod.output.r as r
from linmod.output.document import Document, Grid, Heading
from linmod.output.view import Phrase, View


class Column(NamedTuple):
    header: str | Phrase  # text is shown as it is, and a phrase is translated
    values: Any
    kind: kinds.Kind = kinds.LABEL


def grid(view: View, *columns: Column, digits: int = 5, rules: tuple[int, ...] = ()) -> Grid:
    """`digits` is R's default for this table, and `rules` are the rows that have a line under them."""
    headers = [view(header) if isinstance(header, Phrase) else header for header, _, _ in columns]
    if not view.is_sas:
        headers = [header.replace("\n", " ") for header in headers]
    align = "".join(column.kind.align for column in columns)
    return Grid(headers, _cells(view, columns, digits), align, view.style, rules)


def _cells(view: View, columns: Sequence[Column], digits: int) -> list[list[str]]:
    found, shared = [], {}
    for _, values, kind in columns:
        if kind.shared_in != view.style:
            found.append(kind.cells(values, view, digits))
            continue
        if kind not in shared:
            pooled = [value for other in columns if other.kind is kind for value in other.values]
            shared[kind] = iter(kind.cells(pooled, view, digits))
        found.append(list(itertools.islice(shared[kind], len(values))))
    return found


def table(view: View, *columns: Column, digits: int = 5) -> Document:
    """In R's style, a last column of p-values brings its stars and their legend, if any is significant."""
    shown, (_, p, kind) = grid(view, *columns, digits=digits), columns[-1]
    if view.is_sas or not kind.starred or not any(value is not None and value < 0.1 for value in p):
        return [shown]
    stars = list(map(r.stars, p))
    return [Grid([*shown.headers, ""], [*shown.columns, stars], shown.align + "l"), *legend(view)]


def legend(view: View) -> Document:
    return ["---", view("Signif. codes:  {legend}", legend=view.number(r.LEGEND))]


def heading(view: View, title: str) -> Document:
    return [Heading(title, centred=view.is_sas), ""]


def subheading(view: View, title: str) -> Document:
    """Of one of several tables in a report."""
    return heading(view, title) if view.is_sas else [Heading(view("{title}:", title=title))]


def titled(view: View, title: str, *columns: Column, digits: int = 5) -> Document:
    return [*subheading(view, title), grid(view, *columns, digits=digits), ""]
