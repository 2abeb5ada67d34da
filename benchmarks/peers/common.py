"""What a user of a peer writes around it."""

import numpy as np


def arrays(frame):
    return frame.drop(columns="y").to_numpy(), frame["y"].to_numpy()


def folds(frame):
    return np.arange(len(frame)) % 10


def terms(formula):
    return formula.removeprefix("y ~ ").split(" + ")


def refit_ten_times(frame, fit):
    """The mean squared error on the rows of each fold, from a model of the others."""
    parts = ((frame[frame["fold"] != k], frame[frame["fold"] == k]) for k in range(10))
    return sum(((test["y"] - fit(train).predict(test)) ** 2).sum() for train, test in parts) / len(frame)
