"""Simulated pure noise, on which a search should find nothing."""

import numpy as np
import pandas as pd


def noise(n, p, seed=0):
    values = np.random.default_rng(seed).normal(size=(n, p + 1))
    return pd.DataFrame(values, columns=["y", *(f"x{j + 1}" for j in range(p))])
