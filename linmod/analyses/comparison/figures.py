"""The figures under the coefficients. Each is computed when first asked for, as some read the rows."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from linmod.analyses.comparison.entries import Entry
from linmod.fit import Candidates, Fit, OnRows
from linmod.fit.comparable import first_difference, have_same_mean
from linmod.fit.digest import NeedsRows
from linmod.fit.f_tests import of_slopes
from linmod.fit.leverage import press_is_quick, press_of
from linmod.fit.likelihood import Information, by_reml, information
from linmod.frozen import Frozen

OWN = ("nobs", "rank", "df_residual", "rss", "sigma", "r_squared", "adj_r_squared")  # which describe each model
RANKING = ("loglik", "aic", "bic", "extract_aic", "sawa_bic", "cp", "press", "posterior")


class Figures(Frozen):
    """An array for each name, NaN where a model has no such figure, or none that can rank it among the others."""

    entries: list[Entry]

    def __getitem__(self, name: str) -> np.ndarray:
        if name in OWN:
            return self._own[name]
        if name == "within_r_squared":
            return self._of_fits(lambda fit: fit.within_r_squared if fit.absorbed else np.nan)
        if name == "f":
            return self._of_fits(lambda fit: of_slopes(fit)[0])
        if not self.comparable:
            return np.full(len(self.entries), np.nan)
        return self._press if name == "press" else self._criteria[name]

    @cached_property
    def _fits(self) -> list[Fit]:
        return [entry.model for entry in self.entries if isinstance(entry.model, Fit)]

    @cached_property
    def comparable(self) -> bool:
        """Whether the models that have criteria share their rows, response and weights."""
        return bool(self._fits) and first_difference(self._fits) is None

    @property
    def press_is_quick(self) -> bool:
        return all(map(press_is_quick, self._fits))

    def _of_fits(self, figure: Callable[[Fit], float]) -> np.ndarray:
        return np.array([figure(entry.model) if isinstance(entry.model, Fit) else np.nan for entry in self.entries])

    @cached_property
    def _own(self) -> dict[str, np.ndarray]:
        rows = list(map(_described, self.entries))
        return {name: np.array([row.get(name, np.nan) for row in rows]) for name in OWN}

    @cached_property
    def _criteria(self) -> dict[str, np.ndarray]:
        """A REML likelihood ranks only models that have the same terms."""
        same_reml = all(map(by_reml, self._fits)) and have_same_mean(self._fits)

        ranked = [fit for fit in self._fits if not fit.estimator or fit.estimator.likelihood == "ml" or same_reml]
        likelihoods: dict[OnRows, Information] = {fit: information(fit) for fit in ranked}
        rows = [likelihoods.get(entry.model) for entry in self.entries]
        found = {name: np.array([getattr(row, name, np.nan) for row in rows]) for name in ("loglik", "aic", "bic")}
        plain, rss = [fit for fit in self._fits if not fit.estimator], self._of_fits(_least_rss)
        largest = max(plain, key=lambda fit: (fit.rank, -fit.rss), default=self._fits[0])
        candidates = Candidates(rss, largest.nobs, self._own["rank"], variance=lambda: largest.mse)
        found |= {"extract_aic": candidates.score("aic")} | {
            name: candidates.score(name) for name in ("sawa_bic", "cp")
        }
        return found | {"posterior": candidates.score("posterior") if len(plain) == len(rss) else rss * np.nan}

    @cached_property
    def _press(self) -> np.ndarray:
        return self._of_fits(_press)


def _described(entry: Entry) -> dict[str, float]:
    model, i = entry.model, entry.position
    if not isinstance(model, Fit):
        return {"nobs": model.nobs, "rss": model.rss[i], "sigma": model.rmse[i], "r_squared": model.r_squared[i]}
    return {
        name: getattr(model, name) for name in (("nobs", "rank", "df_residual", "sigma") if model.estimator else OWN)
    }


def _least_rss(fit: Fit) -> float:
    return np.nan if fit.estimator else fit.rss


def _press(fit: Fit) -> float:
    try:
        return np.nan if fit.estimator else press_of(fit)
    except NeedsRows:
        return np.nan
