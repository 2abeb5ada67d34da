"""The winners so far of a subset search, and the bar that a newcomer must pass. A model is one flag for each term."""

import heapq

import numpy as np

from linmod.analyses.selection.sweep import TIE, TOLERANCE


class BestBySize:
    """The `nbest` smallest RSS for each number of terms."""

    def __init__(self, count: int, max_size: int, nbest: int) -> None:
        self.max_size, self.nbest = max_size, nbest
        self.heaps: list[list[tuple[float, bytes]]] = [[] for _ in range(count + 1)]
        self.seen: set[bytes] = set()
        self.limits = np.where(np.arange(count + 2) <= max_size, np.inf, -np.inf)

    def bars(self, models: np.ndarray, sizes: np.ndarray, change: np.ndarray | int) -> np.ndarray:
        """The RSS to beat for models that have `sizes` terms, and `change` more columns than `models`."""
        return self.limits[sizes]

    def offer(self, rss: float, model: np.ndarray) -> None:
        size, key = np.count_nonzero(model), model.tobytes()
        if rss >= self.limits[size] or key in self.seen:
            return
        heap = self.heaps[size]
        self.seen.add(key)
        heapq.heappush(heap, (-rss, key))
        if len(heap) > self.nbest:
            self.seen.remove(heapq.heappop(heap)[1])
        if len(heap) == self.nbest:
            self.limits[size] = _below(-heap[0][0])

    def offer_neighbours(self, models: np.ndarray, terms: np.ndarray, rss: np.ndarray, bars: np.ndarray) -> None:
        """Offer models[i] with terms[j] switched in or out, which has rss[i, j]."""
        rows, columns = np.nonzero(rss < bars)
        if not len(rows):
            return
        best = rss[rows, columns].argsort(kind="stable")[: self.nbest if len(models) == 1 else None]
        for i, j in zip(rows[best].tolist(), columns[best].tolist()):
            model = models[i].copy()
            model[terms[j]] ^= True
            self.offer(rss[i, j], model)

    def winners(self) -> list[tuple[float, np.ndarray]]:
        """By size, then by RSS."""
        return [(-rss, np.frombuffer(key, bool)) for heap in self.heaps for rss, key in sorted(heap, reverse=True)]


class BestByWidth(BestBySize):
    """The models that no model with as few columns beats. Every criterion has its optimum among them."""

    def __init__(self, widths: np.ndarray, max_size: int) -> None:
        super().__init__(len(widths), max_size, nbest=len(widths))
        self.widths = widths
        self.front = np.full(widths.sum() + 1, np.inf)
        self.models: dict[int, tuple[float, np.ndarray]] = {}

    def bars(self, models: np.ndarray, sizes: np.ndarray, change: np.ndarray | int) -> np.ndarray:
        columns = (models @ self.widths)[:, None] + change
        by_size, by_width = self.limits[sizes], self.front.take(columns, mode="clip")
        return np.minimum(by_size, by_width)

    def offer(self, rss: float, model: np.ndarray) -> None:
        columns = int(model @ self.widths)
        if rss < min(self.front[columns], self.limits[np.count_nonzero(model)]):
            self.models[columns] = rss, model.copy()
            wider = self.front[columns:]
            self.front[columns:] = np.minimum(wider, _below(rss))

    def winners(self) -> list[tuple[float, np.ndarray]]:
        return [self.models[columns] for columns in sorted(self.models)]


def _below(rss: float) -> float:
    """A tie must not pass, as an exact fit ties with every one of its supersets."""
    return rss * (1 - TIE) - TOLERANCE**2
