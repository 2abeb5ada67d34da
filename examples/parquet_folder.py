"""Fit a folder of Parquet files, one file in memory at a time. The sales are simulated. Needs pyarrow."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from linmod import lm


def write_simulated_sales(folder: Path, months: int = 12, rows: int = 50_000) -> None:
    rng = np.random.default_rng(0)
    for month in range(1, months + 1):
        sales = pd.DataFrame({"price": rng.uniform(5, 20, rows), "region": rng.choice(["east", "north", "west"], rows)})
        sales["units"] = np.exp(6 - 1.2 * np.log(sales.price) + 0.3 * (sales.region == "west") + rng.normal(size=rows))
        sales.to_parquet(folder / f"month-{month:02}.parquet")


with tempfile.TemporaryDirectory() as name:
    write_simulated_sales(Path(name))
    files = sorted(Path(name).glob("*.parquet"))
    fit = lm("log(units) ~ log(price) + region", lambda: map(pd.read_parquet, files))

print(fit.summary().to_frame())
