"""Signs that a file's header or separator was misread, each with the `read_csv` option that mends it."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from linmod.errors import DataError, listing, suggestion
from linmod.frames.factor import plain_letters
from linmod.frames.spellings import PLAIN

SEPARATORS = {";": "';'", "\t": "'\\t'", "|": "'|'", ",": "','", " ": "r'\\s+'"}
PLAIN_NAME = re.compile(r"(?!\d)[\w.]+")


def no_such_column(
    name: str, names: Sequence[str], top: pd.DataFrame, formula: str, used: Collection[str]
) -> DataError:
    """Why a name is not among the columns. `top` is the first rows of the table."""
    start = f"There is no column {name!r}."
    if hint := backtick_hint(formula, [other for other in names if name in other]):
        return DataError(start + hint)
    for other in names:
        if _squeezed(other) == _squeezed(name):
            option = "skipinitialspace=True, " if other != other.lstrip() else ""
            return DataError(
                f"{start} The data has {other!r}, which differs by case, accents or spaces. Write `{other}`, "
                f"or rename it: read_csv(..., {option}header=0, names=[...]) or df.rename(columns=...)."
            )
        if other.encode("latin-1", "replace").decode("utf-8-sig", "replace") == name:
            return DataError(f"{start} The data has {other!r}: read the file with read_csv(..., encoding='utf-8-sig').")
    # A header read as data leaves every column as text, so beside a column of numbers the name is only a value.
    rows = top[:0] if top.select_dtypes("number").notna().all().any() else top
    for row, (label, cells) in enumerate(zip(rows.index, rows.to_numpy(object)), 1):
        texts = [cell for cell in (*(label if isinstance(label, tuple) else [label]), *cells) if isinstance(cell, str)]
        separator = _separator(name, texts, ";\t|,")
        if separator or _squeezed(name) in map(_squeezed, texts):
            options = f"header={row - all(map(str.isdigit, names))}" + (f", sep={separator}" if separator else "")
            return DataError(
                f"{start} That name stands in row {row} of the data, so a title row above it was taken as the "
                f"header. Read the file with read_csv(..., {options}), or with skiprows= the lines above the header."
            )
    if separator := _separator(name, names, ";\t|, " if len(names) == 1 else ";\t|,"):
        return DataError(
            f"{start} The header was read as {listing(names, 2)}: the file has another separator. "
            f"Read it with read_csv(..., sep={separator}), and decimal=',' if it has decimal commas."
        )
    if name in top.index.names:
        return DataError(f"{start} It is the index of the frame: use data.reset_index().")
    taken = {*used, *re.findall(r"[\w.]+", formula), *re.findall(r"`([^`]+)`", formula)}
    hint = suggestion(name, [other for other in names[:5000] if other not in taken])
    if not hint and any(other.startswith("Unnamed: ") for other in names[1:]):
        hint = " Unnamed columns suggest a title row above the header: see read_csv(..., skiprows=)."
    elif not hint and names and 2 * sum(bool(PLAIN.fullmatch(other)) for other in names) >= len(names):
        hint = " The file seems to have no header: name the columns with read_csv(..., header=None, names=[...])."
    return DataError(f"{start}{hint} Columns: {listing(names, 20) or 'none'}.")


def unquoted(formula: str, names: Sequence[str]) -> list[str]:
    """The columns with spaces or signs in their names that a formula spells out without backticks."""
    bare = re.sub(r"`[^`]*`|\"[^\"]*\"|'[^']*'", "``", formula)
    odd = [
        name
        for name in names
        if name in bare and re.search(r"[^\W\d]", name) and not PLAIN_NAME.fullmatch(name.strip())
    ]
    return [name for name in odd if mentions(bare, name)]


def mentions(formula: str, name: str) -> bool:
    """Whether the name stands there whole, rather than within a longer one."""
    return bool(re.search(rf"(?<![\w.]){re.escape(name)}(?![\w.])", formula))


def backtick_hint(formula: str, names: Sequence[str]) -> str:
    if found := unquoted(formula, names):
        name = max(found, key=len)
        return f" The data has a column {name!r}: write such a name between backticks, as `{name}`."
    return ""


def check_not_shifted(frame: pd.DataFrame) -> None:
    """When the rows have more fields than the header, pandas takes the first of them for the index."""
    index = frame.index
    if (isinstance(index, pd.RangeIndex) and index.start == 0) or not frame.size or any(index.names):
        return
    if isinstance(index, pd.MultiIndex):
        whole = all(dtype.kind == "i" for dtype in [*index.dtypes, *frame.dtypes])
        if whole and not (index.is_unique and index.get_level_values(-1).min() == 0):  # as pd.concat(keys=) leaves
            raise DataError(
                "The frame has only whole numbers, under an unnamed index of several levels. If the file has both "
                "decimal commas and commas between fields, its numbers were split: save it with another separator. "
                "If the frame is as you meant it, use data.reset_index(drop=True)."
            )
        return
    last = frame.columns[-1]
    if str(last).startswith("Unnamed: ") or pd.isna(frame.iat[0, -1]) is not True or frame.iloc[:, -1].notna().any():
        return
    if not _are_row_numbers(index):
        raise DataError(
            f"The last column, {last!r}, is empty and the index looks like data. If the rows of the file end with a "
            "separator, every column has moved one place left: read it with read_csv(..., index_col=False). "
            f"If the frame is as you meant it, drop {last!r}."
        )


def _are_row_numbers(index: pd.Index) -> bool:
    """As a filter, a shuffle or pd.concat leaves them: from 0, or else distinct and with holes."""
    if index.dtype.kind != "i":
        return False
    low, high = index.min(), index.max()
    if not index.is_unique:
        return bool(index[0] == 0 and np.mean(np.diff(index) == 1) > 0.5)
    few_holes = high < 3 * len(index)
    return bool(
        low == 0 or (high - low >= len(index) and (few_holes or (low < 1000 and index.is_monotonic_increasing)))
    )


def _squeezed(name: str) -> str:
    return re.sub(r"[\s_.\"'\ufeff\u200b]", "", plain_letters(name))


def _separator(name: str, texts: Sequence[str], candidates: str) -> str | None:
    for mark in candidates:
        if any(mark in text and _squeezed(name) in map(_squeezed, text.split(mark)) for text in texts):
            return SEPARATORS[mark]
    return None
