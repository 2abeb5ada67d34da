"""The best subsets, by branch and bound.

Terms are decided one after another, the strongest first. A node has kept some and dropped others, so
its models lie between two ends: the kept terms, and the pool of all terms not dropped. It holds a table for each end:

- the undecided columns and the response, orthogonal to the kept terms. Sweeping a term there adds it to the model.
- the matching rows of the inverse triangle, and Q'y. Sweeping a term there drops it from the pool.

Both ends, and every model one term away from an end, are thus scored outright. For the sizes in between, dropping q
terms from the pool costs at least the q-th smallest cost of dropping one, and at least the q smallest squared
coefficients over the largest eigenvalue of their correlation matrix. A node goes when these bounds beat no winner.
If its last hope is the kept terms and two more, all pairs are tried at once.

All nodes of a level have the same undecided terms, so a batch of them is one array. No model is scored from
cross-products, so errors grow with the condition number, not with its square.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from linmod.analyses.selection.best_so_far import BestBySize
from linmod.analyses.selection.sweep import (
    TOLERANCE,
    gather,
    pair_remainder,
    sweep,
    term_gains,
    term_remainders,
    unit_rows,
)
from linmod.errors import LinmodError
from linmod.output.progress import progress
from linmod.solve.triangle import invert, upper

BATCH = 2**17  # numbers in a batch's table: small enough for the cache
LARGE = 2**21  # numbers in any other array
PATIENCE = 2 * 10**6  # numbers scored for each term before the search is sized up: under a second for 60 terms
MAX_WORK = 2 * 10**11  # numbers to score in all: about a quarter of an hour
# Gives a singular triangle an inverse. The RSS moves by the square of this ridge times the coefficients.
RIDGE = 1e-11


class Nodes(NamedTuple):
    """A batch. `kept` and `pool` flag terms; `rss` is the pool's."""

    kept: np.ndarray
    pool: np.ndarray
    rss: np.ndarray
    adding: np.ndarray
    dropping: np.ndarray

    def take(self, which: np.ndarray) -> Nodes:
        return Nodes(*(field[which] for field in self))


def search(table: np.ndarray, edges: np.ndarray, needs: np.ndarray, best: BestBySize, bounded: bool = True) -> None:
    """Fill `best`.

    `table` holds the columns, cut into terms by `edges`, then the response. needs[i, j] says that term i requires
    term j. Pass `bounded=False` when the pool has no residual and so bounds nothing: every subset is then tried.
    """
    best.offer(table[-1] @ table[-1], np.zeros(len(needs), bool))
    if best.max_size > 0:
        order, singular = _select_forward(table, edges, needs, best)
        if bounded and not singular and not needs.any():
            order = _blend(order, table, edges)
        columns, edges = gather([range(edges[t], edges[t + 1]) for t in order])
        Tree(order, edges, needs, best, bounded).explore(table[[*columns, -1]], singular)


def _select_forward(
    table: np.ndarray, edges: np.ndarray, needs: np.ndarray, best: BestBySize
) -> tuple[np.ndarray, bool]:
    """Set the first models to beat. Returns the order of entry, and whether any column was aliased."""
    kept = np.zeros((1, len(needs)), bool)
    terms = np.arange(len(needs))
    widths = np.diff(edges)
    order, singular, missing = [], False, needs.sum(axis=1)
    for size in terms[:, None] + 1:
        rss = term_remainders(table, edges)
        rss[kept[0] | (missing > 0)] = np.inf
        best.offer_neighbours(kept, terms, rss[None], best.bars(kept, size, widths))
        entering = rss.argmin()
        order.append(entering)
        kept[0, entering] = True
        missing -= needs[:, entering]
        for j in range(edges[entering], edges[entering + 1]):
            if table[j] @ table[j] > TOLERANCE**2:
                table = sweep(table, [j])[0]
            else:
                singular = True
    return np.array(order), singular


def _blend(order: np.ndarray, table: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Move up the terms that are costly to drop from the whole pool, which saves a fifth of the nodes."""
    triangle = upper(table.T)
    costs = term_gains(np.vstack([unit_rows(invert(triangle[:-1, :-1])), triangle[:-1, -1]]), edges)[0]
    return (order.argsort() + (-costs).argsort().argsort()).argsort(kind="stable")


class Tree:
    def __init__(self, order: np.ndarray, edges: np.ndarray, needs: np.ndarray, best: BestBySize, bounded: bool):
        self.order, self.edges, self.needs, self.best, self.bounded = order, edges, needs, best, bounded
        self.widths, self.nested = np.diff(edges), needs.any()
        self.eigenvalues = np.ones(len(order))

    def explore(self, table: np.ndarray, singular: bool) -> None:
        # Once a large block has been freed, glibc stops handing each batch back to the system: a quarter of the time.
        np.empty(LARGE)
        everything = np.ones((1, len(self.order)), bool)
        rss, dropping = self.whole_pool(table, singular) if self.bounded else (0.0, table[:, :0])
        root = Nodes(~everything, everything, np.array([rss]), table[None], dropping[None])
        # Each batch answers for a share of the progress bar, which its parts inherit.
        stack, work = [(0, 1.0, root)], 0
        with progress("Best subsets") as advance:
            while stack:
                level, share, nodes = stack.pop()
                if work < PATIENCE * len(self.order) <= work + nodes.adding.size:
                    self.check_work(root)
                work += nodes.adding.size
                alive = self.score(level, nodes).nonzero()[0]
                parts = min(len(alive), math.ceil(len(alive) * nodes.adding[0].size / BATCH))
                for i in range(parts):
                    part = alive[i * len(alive) // parts : (i + 1) * len(alive) // parts]
                    stack.append((level + 1, share / parts, self.branch(level, nodes.take(part))))
                advance(0 if parts else share)

    def check_work(self, root: Nodes) -> None:
        """Refuse a hopeless search. The smaller of two estimates counts, as the first also finds better models."""
        random = np.random.default_rng(0)
        if all(self.estimate_work(root, random) > MAX_WORK for _ in range(2)):
            raise LinmodError(
                f"An exact search among these {len(self.order)} terms is out of reach: so many subsets fit almost "
                "equally well that it would pass the limit of about a quarter of an hour. "
                "Lower max_size or nbest, or use step or lasso."
            )

    def estimate_work(self, nodes: Nodes, random: np.random.Generator) -> float:
        """The numbers that the whole search would score, from a random sample of the nodes at each level."""
        work, weight = 0.0, 1.0
        for level in range(len(self.order)):
            work += weight * nodes.adding.size
            alive = self.score(level, nodes).nonzero()[0]
            if not len(alive):
                break
            sample = random.permutation(alive)[: math.ceil(LARGE / 4 / nodes.adding[0].size)]
            weight *= len(alive) / len(sample)
            nodes = self.branch(level, nodes.take(sample))
        return work

    def whole_pool(self, table: np.ndarray, singular: bool) -> tuple[float, np.ndarray]:
        """The RSS of the whole pool and its table, with each term's rows made orthonormal."""
        p = len(table) - 1
        ridge = np.diag(RIDGE * np.maximum(np.linalg.norm(table, axis=1), TOLERANCE))[: p * singular]
        triangle = upper(np.vstack([table.T, ridge]))
        rows = unit_rows(invert(triangle[:p, :p]))
        for start, stop in itertools.pairwise(self.edges):
            for j in range(start + 1, stop):  # not by Householder, whose rounding the ridge would magnify
                later, previous = rows[j:stop], rows[j - 1]
                later -= np.outer(later @ previous, previous)
                rows[j] /= np.linalg.norm(rows[j])
        rows *= 1e3  # so that a row that shrinks to the ridge does not pass for zero
        # Sweeps only shrink the rows, so a level's eigenvalue holds for all its nodes, and for the levels below.
        for level in range(0, len(self.order), math.ceil(len(self.order) / 10)):
            first = self.edges[level]
            undecided = rows[first:]
            self.eigenvalues[level:] = np.linalg.eigvalsh(undecided @ undecided.T)[-1]
        self.best.offer(triangle[p, p] ** 2, np.ones(len(self.order), bool))
        return triangle[p, p] ** 2, np.vstack([rows, triangle[:p, p]])

    def score(self, level: int, nodes: Nodes) -> np.ndarray:
        """Offer the neighbours of both ends, and say which nodes may still hold a winner."""
        best = self.best
        terms = self.order[level:]
        edges = self.edges[level:] - self.edges[level]
        least, most = nodes.kept.sum(axis=1, keepdims=True), nodes.pool.sum(axis=1, keepdims=True)
        added = term_remainders(nodes.adding, edges)
        if self.nested:
            added[~nodes.kept @ self.needs[terms].T] = np.inf
        best.offer_neighbours(nodes.kept, terms, added, best.bars(nodes.kept, least + 1, self.widths[level:]))

        # The most terms that a winner could still add to the kept ones.
        largest = self.largest_hope(level, nodes, most) if self.bounded else np.minimum(most, best.max_size)
        room = (largest - least)[:, 0]
        last = (room == 2).nonzero()[0]
        if edges[-1] == len(terms) and 0 < len(last) * len(terms) ** 2 <= LARGE:
            bounds = pair_remainder(nodes.adding[last])[:, None]
            room[last] *= (bounds < best.bars(nodes.kept[last], least[last] + 2, 2))[:, 0]
        return room >= 2

    def largest_hope(self, level: int, nodes: Nodes, most: np.ndarray) -> np.ndarray:
        """Offer the neighbours of each pool, and give the largest size below those at which it may hold a winner."""
        best = self.best
        terms = self.order[level:]
        widths = self.widths[level:]
        costs, squares = term_gains(nodes.dropping, self.edges[level:] - self.edges[level])
        dropped = nodes.rss[:, None] + costs
        if self.nested:
            gone = ~nodes.pool[:, terms]
            costs[gone] = squares[gone] = dropped[gone | (nodes.pool @ self.needs[:, terms])] = np.inf
            # A pool that lost several terms at once was nobody's neighbour.
            for i in np.flatnonzero(nodes.rss[:, None] < best.bars(nodes.pool, most, 0)):
                best.offer(nodes.rss[i], nodes.pool[i])
        best.offer_neighbours(nodes.pool, terms, dropped, best.bars(nodes.pool, most - 1, -widths))

        costs.sort(axis=1)
        squares.sort(axis=1)
        by_eigenvalue = squares.cumsum(axis=1) / self.eigenvalues[level]
        least_rise = np.maximum(costs, by_eigenvalue)
        bounds = nodes.rss[:, None] + least_rise[:, 1:-2]
        sizes = most - np.arange(2, len(terms) - 1)
        hopeful = bounds < best.bars(nodes.pool, sizes, np.sort(-widths).cumsum()[1:-2])
        return (sizes * hopeful).max(axis=1, keepdims=True, initial=0)

    def branch(self, level: int, nodes: Nodes) -> Nodes:
        """The children that drop the level's term, with the terms that need it, then those that keep it."""
        terms, edges = self.order[level:], self.edges[level:] - self.edges[level]
        width, count = edges[1], len(nodes.rss)
        term = terms[0]
        leaving = [0, *np.flatnonzero(self.needs[terms, term])] if self.nested else [0]
        keepers = nodes.take(nodes.pool[:, term]) if self.nested else nodes
        larger, _ = sweep(keepers.adding, range(width))
        smaller, cost = sweep(nodes.dropping, [j for t in leaving for j in range(edges[t], edges[t + 1])])
        adding = [nodes.adding[:, width:], larger[:, width:]]
        dropping = [smaller[:, width:], keepers.dropping[:, width:]]
        children = Nodes(
            np.concatenate([nodes.kept, keepers.kept]),
            np.concatenate([nodes.pool, keepers.pool]),
            np.concatenate([nodes.rss + cost, keepers.rss]),
            np.concatenate(adding),
            np.concatenate(dropping),
        )
        children.pool[:count, terms[leaving]] = False
        children.kept[count:, term] = True
        return children
