"""The last step of every layout: the language and the decimal mark of what did not come through a phrase."""

from collections.abc import Sequence

from linmod.output.document import Block, Document, Grid
from linmod.output.equations import Equation
from linmod.output.view import View, are_figures


def localised(document: Document, view: View) -> Document:
    return document if view.is_plain else [_block(block, view) for block in document]


def _block(block: Block, view: View) -> Block:
    if isinstance(block, Equation):
        return block.with_numbers(view.number)
    if not isinstance(block, Grid):
        return block
    columns = [
        view.names(cells) if side == "l" else _figures(cells, view) for cells, side in zip(block.columns, block.align)
    ]
    return block._replace(headers=view.names(block.headers), columns=columns)


def _figures(cells: Sequence[str], view: View) -> list[str]:
    return [view.number(cell) if are_figures(cell) else view.name(cell) for cell in cells]
