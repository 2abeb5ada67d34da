"""Simulated data for the tests, and the way of a model through a file."""

import io

import numpy as np
import pandas as pd

import linmod


def saved(model):
    model.save(file := io.BytesIO())
    return file.getvalue()


def reloaded(model, **options):
    return linmod.load(io.BytesIO(saved(model)), **options)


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


DESIGNS = ["balanced", "unbalanced", "empty cell", "missing values"]


def factorial(kind="unbalanced", seed=0):
    """A (3 levels) × B (2) × C (4), with covariates x and z, weights w, and positive responses y, y2 and y3."""
    rng = np.random.RandomState(seed)
    frame = pd.MultiIndex.from_product([list("pqr"), list("uv"), list("fghi"), range(3)], names=[*"ABC", "copy"])
    frame = frame.to_frame(index=False).astype(dict.fromkeys("ABC", "category"))
    n = len(frame)
    frame = frame.assign(x=rng.uniform(1, 9, n).round(2), z=rng.normal(size=n).round(2), w=rng.choice([0.5, 1, 3], n))
    signal = 12 + 2 * (frame.A == "q") + frame.C.cat.codes * (frame.B == "v") + frame.x * frame.A.cat.codes / 4
    noise = rng.normal(size=(3, n))
    frame = frame.assign(y=signal + noise[0], y2=9 + noise[0] + noise[1], y3=signal / 2 + noise[2] / 2).round(2)
    if kind == "missing values":
        spared = frame["copy"] == 0
        return frame.assign(
            **{name: frame[name].where(spared | (rng.uniform(size=n) > 0.15)) for name in ("y", "x", "B")}
        )
    if kind != "balanced":
        frame = frame[(frame["copy"] == 0) | (rng.uniform(size=n) > 0.35)]
    return frame[(frame.A != "p") | (frame.C != "g")] if kind == "empty cell" else frame


def repeated(sizes=(4, 4, 4), seed=0, copies=1):
    """Subjects s in groups G of some sizes, with a second factor H and an age, each measured at U (4) × V (3)."""
    rng = np.random.RandomState(seed)
    count = sum(sizes)
    levels = [[f"s{i:02}" for i in range(count)], list("abcd"), list("xyz"), range(copies)]
    frame = pd.MultiIndex.from_product(levels, names=["s", "U", "V", "copy"]).to_frame(index=False)
    subject, cell = pd.factorize(frame.s)[0], pd.factorize(frame.s + frame.U)[0]
    frame["G"] = np.repeat(list("klm")[: len(sizes)], sizes)[subject]
    frame["H"] = np.where(subject % 2, "odd", "even")
    frame = frame.astype(dict.fromkeys("sUVGH", "category"))
    noise = rng.normal(size=len(frame)) + rng.normal(size=cell.max() + 1)[cell] * frame.U.cat.codes / 2
    signal = 20 + 2 * rng.normal(size=count)[subject] + frame.U.cat.codes * (frame.G == "l") + frame.V.cat.codes / 2
    age, x = rng.randint(20, 60, count)[subject], rng.normal(size=len(frame)).round(2)
    return frame.assign(age=age, x=x, y=(signal + noise).round(2)).sample(frac=1, random_state=rng)


def series(n=48, groups=1, rho=0.6, seed=0):
    """AR(1) errors at times t within groups g; numbers x and z, text a, weights w, holed m, and a positive y."""
    rng = np.random.RandomState(seed)
    size = n * groups
    errors = rng.normal(size=(groups, n))
    for t in range(1, n):
        errors[:, t] = rho * errors[:, t - 1] + (1 - rho**2) ** 0.5 * errors[:, t]
    frame = pd.DataFrame(
        {
            "t": np.tile(np.arange(1, n + 1), groups),
            "g": np.repeat([f"g{i:02}" for i in range(groups)], n),
            "x": rng.normal(5, 2, size).round(2),
            "z": rng.uniform(1, 9, size).round(2),
            "a": rng.choice(["p", "q", "r"], size),
            "w": rng.choice([0.5, 1, 2, 3], size),
            "m": np.where(rng.uniform(size=size) < 0.15, np.nan, rng.normal(size=size).round(2)),
        }
    )
    return frame.assign(y=(12 + frame.x - 0.5 * frame.z + 2 * (frame.a == "q") + errors.ravel()).round(2))


def panel(seed=0, moving=0.4):
    """30 workers in 8 firms of 3 sectors over 6 years. `moving` is the chance that a row is in another firm."""
    rng = np.random.RandomState(seed)
    frame = pd.MultiIndex.from_product([range(30), range(2001, 2007)], names=["worker", "year"]).to_frame(index=False)
    frame = frame[(frame.worker < 28) & (rng.uniform(size=180) < 0.9) | (frame.year == 2003)].reset_index(drop=True)
    n, x = len(frame), rng.normal(size=len(frame))
    firm = np.where(rng.uniform(size=n) < moving, rng.randint(8, size=n), frame.worker % 8)
    frame = frame.assign(firm=firm, sector=firm % 3, size=(firm + 1) ** 0.5, cohort=1970 + frame.worker % 5)
    frame = frame.assign(age=frame.year - frame.cohort, a=rng.choice(list("pqr"), n), z=rng.normal(size=n))
    frame = frame.assign(x=x + firm / 9, m=np.where(rng.uniform(size=n) < 0.1, np.nan, rng.normal(size=n)))
    frame["w"] = rng.choice([0, 0.5, 1, 3], n, p=[0.05, 0.35, 0.3, 0.3])
    return frame.assign(y=frame.x + np.cos(frame.worker) + firm / 4 + (frame.a == "q") + rng.normal(size=n))
