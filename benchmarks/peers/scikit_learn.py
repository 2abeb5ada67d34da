import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.linear_model import ElasticNetCV, LinearRegression, RidgeCV, lars_path
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    PredefinedSplit,
    TimeSeriesSplit,
    cross_val_predict,
    cross_val_score,
    train_test_split,
)
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder

from benchmarks.peers.common import arrays, folds, terms


def ten_folds(frame, formula):
    def work():
        x, y = frame[terms(formula)].to_numpy(), frame["y"].to_numpy()
        return np.mean((y - cross_val_predict(LinearRegression(), x, y, cv=PredefinedSplit(frame["fold"]))) ** 2)

    return work


def split(frame):
    return lambda: [len(part) for part in train_test_split(frame, random_state=0)]


def elastic_net(frame, alpha):
    def work():
        x, y = arrays(frame)
        sd, wide = x.std(axis=0), x.shape[0] < x.shape[1]
        model = ElasticNetCV(l1_ratio=alpha, eps=0.01 if wide else 1e-4, cv=PredefinedSplit(folds(frame)))
        return model.fit(x / sd, y / y.std()).coef_ * y.std() / sd

    return work


def ridge(frame, penalties):
    def work():
        x, y = arrays(frame)
        sd = x.std(axis=0)
        return RidgeCV(alphas=len(y) * penalties).fit(x / sd, y).coef_ / sd

    return work


def pcr(frame, ncomp):
    def work():
        x, y = arrays(frame)
        sd, model = x.std(axis=0), PCA(ncomp, svd_solver="covariance_eigh")
        scores = model.fit_transform(x / sd)
        return y @ scores / np.square(scores).sum(axis=0) @ model.components_ / sd

    return work


def lars(frame):
    def work():
        x, y = arrays(frame)
        sd = x.std(axis=0)
        return lars_path((x - x.mean(axis=0)) / sd, y - y.mean(), Gram="auto", method="lasso")[2][:, 3] / sd

    return work


def pca(frame):
    def work():
        x = frame.to_numpy()
        return PCA().fit(x / x.std(axis=0, ddof=1)).explained_variance_

    return work


def columns_of(formula):
    text = [name for name in terms(formula) if name in ("g", "h")]
    numbers = [name for name in terms(formula) if name not in text]
    coded = OneHotEncoder(drop="first", sparse_output=False)
    return ColumnTransformer([("numbers", "passthrough", numbers), ("text", coded, text)])


def grid_search(frame, formulas):
    def work():
        pipeline = Pipeline([("columns", "passthrough"), ("fit", LinearRegression())])
        grid = {"columns": list(map(columns_of, formulas))}
        return GridSearchCV(pipeline, grid, cv=KFold(5)).fit(frame.drop(columns="y"), frame["y"]).best_score_

    return work


def design(frame, formula):
    return lambda: columns_of(formula).fit_transform(frame).sum()


def in_time_order(frame, formula):
    def work():
        x, y = frame[terms(formula)].to_numpy(), frame["y"].to_numpy()
        return -cross_val_score(
            LinearRegression(), x, y, cv=TimeSeriesSplit(5), scoring="neg_mean_squared_error"
        ).mean()

    return work
