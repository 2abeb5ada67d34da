"""Simulated data for the tests."""

import numpy as np
import pandas as pd


def simulated(n=40, seed=0):
    """Numbers x, z (positive) and k (whole), text a and b, logical flag, ordered o, weights w with zeros, holed m."""
    rng = np.random.RandomState(seed)  # the legacy generator, whose streams never change under recorded answers
    frame = pd.DataFrame(
        {
            "x": rng.normal(5, 2, n).round(2),
            "z": rng.uniform(1, 9, n).round(2),
            "k": rng.randint(1, 5, n),
            "a": rng.choice(["p", "q", "r"], n),
            "b": rng.choice(["u", "v"], n),
            "flag": rng.uniform(size=n) < 0.5,
            "o": pd.Categorical(rng.choice(["low", "mid", "high"], n), ["low", "mid", "high"], ordered=True),
            "w": rng.choice([0, 0.5, 1, 2, 3], n, p=[0.08, 0.22, 0.3, 0.2, 0.2]),
            "m": np.where(rng.uniform(size=n) < 0.15, np.nan, rng.normal(size=n).round(2)),
        }
    )
    signal = 3 + frame.x - 0.5 * frame.z + 2 * (frame.a == "q") + (frame.b == "v") * frame.z / 3
    return frame.assign(y=(signal + rng.normal(size=n)).round(2))
