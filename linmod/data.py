"""The example data sets."""

from pathlib import Path

import pandas as pd

from linmod.errors import check_choice, public

_PACKAGE = Path(__file__).parent
# A wheel carries the folder inside the package; a checkout has it beside.
FOLDER = _PACKAGE / "datasets" if (_PACKAGE / "datasets").is_dir() else _PACKAGE.parent / "datasets"
LEVELS = {"warpbreaks": {"tension": ["L", "M", "H"]}}  # where R's order is not the dictionary's


@public
def dataset(name: str) -> pd.DataFrame:
    """A fresh copy of an example data set, such as "voitures". `datasets/README.md` describes each."""
    check_choice("name", name, sorted(path.stem for path in FOLDER.glob("*.csv")))
    types = {column: pd.CategoricalDtype(levels) for column, levels in LEVELS.get(name, {}).items()}
    return pd.read_csv(FOLDER / f"{name}.csv", dtype=types)
