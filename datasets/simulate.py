"""Writes the two simulated data sets. No row of either is a real measurement. Run: python datasets/simulate.py"""

from pathlib import Path

import numpy as np
import pandas as pd

SEED = 1  # for the legacy generator, whose streams never change, so that the files can be made again exactly


def weather(rng, n, persistence):
    """A series of variance 1 in which each day resembles the one before."""
    values = rng.normal(size=n)
    for day in range(1, n):
        values[day] = persistence * values[day - 1] + np.sqrt(1 - persistence**2) * values[day]
    return values


def ozone(n=112):
    """Summer days. Ozone truly depends on T12, Ne9, Vx9 and the day before, and on nothing else."""
    rng = np.random.RandomState(SEED)
    cloud, wind = weather(rng, n, 0.3), weather(rng, n, 0.4)
    heat = 0.8 * weather(rng, n, 0.7) - 0.55 * cloud + 0.25 * wind
    frame = pd.DataFrame({"date": pd.date_range("2001-06-01", periods=n)})
    for hour, mean, swing in ((9, 18, 2.7), (12, 21.5, 3.7), (15, 22.5, 4.1)):
        frame[f"T{hour}"] = (mean + swing * heat + rng.normal(0, 1.2, n)).round(1)
    for hour in (9, 12, 15):
        frame[f"Ne{hour}"] = (5 + 2.1 * cloud + rng.normal(0, 1.2, n)).round().clip(0, 8).astype(int)
    for hour in (9, 12, 15):
        frame[f"Vx{hour}"] = (-1.2 + 2.3 * wind + rng.normal(0, 1.2, n)).round(2)
    own = 12 + 2.8 * frame.T12 - 2.4 * frame.Ne9 + 1.4 * frame.Vx9 + rng.normal(0, 13, n)
    peaks = [90]
    for value in own:
        peaks.append(round(value + 0.35 * peaks[-1]))
    frame.insert(1, "maxO3", peaks[1:])
    north = rng.normal(0, 2, n)
    along = np.where(frame.Vx12 > 0, "Est", "Ouest")
    return frame.assign(
        maxO3v=peaks[:-1],
        vent=np.where(abs(frame.Vx12) > abs(north), along, np.where(north > 0, "Nord", "Sud")),
        pluie=np.where(cloud + rng.normal(0, 0.7, n) > 0.4, "Pluie", "Sec"),
    )


def salaries(n=279):
    """The true effects are the estimates of Saporta's first salary model, rounded. Row 19 gives no salary."""
    rng = np.random.RandomState(SEED)
    cells = np.array([[19, 93, 151], [-20, -9, 17], [11, 0, 0]])
    ages = {"<34": -52, "35-44": -31, "45-49": 20, ">50": 0}
    diplomas = {"Primaire": 0, "Bepc": 24, "CAP": 39, "Bac ou BTS": 47, "Ingenieur": 107}
    frame = pd.DataFrame(
        {
            "fonct": rng.choice([1, 2, 3], n, p=[0.35, 0.35, 0.3]),
            "taille": rng.choice([1, 2, 3], n, p=[0.35, 0.4, 0.25]),
            "age": rng.choice(list(ages), n, p=[0.35, 0.35, 0.15, 0.15]),
            "diplome": rng.choice(list(diplomas), n, p=[0.1, 0.2, 0.15, 0.43, 0.12]),
        }
    )
    mean = 116 + cells[frame.fonct - 1, frame.taille - 1] + frame.age.map(ages) + frame.diplome.map(diplomas)
    salary = pd.array((mean * rng.gamma(7, 1 / 7, n)).round(), dtype="Int64")  # skewed, and wider where it is high
    salary[18] = None
    return frame.assign(salaire=salary)


SETS = {"ozone_simulated": ozone, "salaires_simulated": salaries}

if __name__ == "__main__":
    for name, make in SETS.items():
        make().to_csv(Path(__file__).with_name(f"{name}.csv"), index=False, lineterminator="\n")
