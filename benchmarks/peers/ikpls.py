import numpy as np
from ikpls.fast_cross_validation.numpy import PLS as FastPLS
from ikpls.numpy import PLS

from benchmarks.peers.common import arrays, folds


def pls(frame, ncomp):
    def work():
        x, y = arrays(frame)
        x, algorithm = np.ascontiguousarray(x), 2 if x.shape[0] > x.shape[1] else 1
        validator = FastPLS(algorithm, copy=False)
        errors = validator.cross_validate(x, y, ncomp, folds(frame), squared_errors, n_jobs=1, verbose=0)
        model = PLS(algorithm, copy=True)
        model.fit(x, y, sum(errors.values()).argmin() + 1)
        return model.B[-1, :, 0] * y.std() / x.std(axis=0)

    return work


def squared_errors(observed, predicted):
    return np.square(observed - predicted).sum(axis=(1, 2))
