"""The best one-to-one pairing of two sets, of which only few pairs are possible.

Weights are positive, and keyed by (row, column). scipy is imported only where pairs compete, as that slows the start.
"""

from collections.abc import Mapping
from typing import Any

Pair = tuple[int, int]

_MAX_DENSE_CELLS = 4_000_000


def best_pairs(weights: Mapping[Pair, float], rows: int, columns: int) -> list[Pair]:
    """The pairs with the greatest total weight that use no row or column twice.

    Short of a book's size, ties break as in the CorefUD scorer, which gives scipy the whole matrix.
    """
    if rows * columns > _MAX_DENSE_CELLS or not _compete(weights):
        return _solve_sparse(weights)
    import numpy as np
    from scipy.optimize import linear_sum_assignment

    costs = np.zeros((rows, columns))
    costs[tuple(np.array(list(weights)).T)] = list(weights.values())
    return _possible(linear_sum_assignment(-costs), weights)


def best_total(weights: Mapping[Pair, float]) -> float:
    """The weight of the best pairing."""
    return sum(weights[pair] for pair in _solve_sparse(weights))


def _solve_sparse(weights: Mapping[Pair, float]) -> list[Pair]:
    if not _compete(weights):
        return list(weights)
    import numpy as np
    from scipy.sparse import csr_matrix, hstack, identity
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    # The solver pairs every row, so each gets a spare column of its own, which costs more than any real one.
    values = np.fromiter(weights.values(), float)
    spare_cost = values.max() + 1
    costs = csr_matrix((spare_cost - values, tuple(np.array(list(weights), dtype=np.int32).T)))
    spares = spare_cost * identity(costs.shape[0])
    return _possible(min_weight_full_bipartite_matching(hstack([costs, spares], "csr")), weights)


def _compete(weights: Mapping[Pair, float]) -> bool:
    """Whether two pairs share a row or a column."""
    return any(len(set(side)) < len(weights) for side in zip(*weights, strict=True))


def _possible(chosen: tuple[Any, Any], weights: Mapping[Pair, float]) -> list[Pair]:
    """The pairs that have a weight, among the rows and columns that scipy chose."""
    return [pair for pair in zip(chosen[0].tolist(), chosen[1].tolist(), strict=True) if pair in weights]
