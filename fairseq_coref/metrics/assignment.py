"""The best one-to-one pairing of two sets, of which only few pairs are possible."""

from collections.abc import Mapping

Pair = tuple[int, int]

# Up to this size we solve the whole matrix, as the CorefUD scorer does, so that ties break in the same way.
_MAX_DENSE_CELLS = 4_000_000


def best_pairs(weights: Mapping[Pair, float], rows: int, columns: int) -> list[Pair]:
    """The (row, column) pairs with the greatest total weight that use no row or column twice. Weights are positive."""
    if len({row for row, _ in weights}) == len({column for _, column in weights}) == len(weights):
        return list(weights)  # nothing competes, which spares half a second of importing scipy
    solve = _solve_dense if rows * columns <= _MAX_DENSE_CELLS else _solve_sparse
    return [pair for pair in solve(weights, rows, columns) if pair in weights]


def _solve_dense(weights: Mapping[Pair, float], rows: int, columns: int) -> list[Pair]:
    import numpy as np
    from scipy.optimize import linear_sum_assignment

    costs = np.zeros((rows, columns))
    costs[tuple(np.array(list(weights)).T)] = list(weights.values())
    chosen_rows, chosen_columns = linear_sum_assignment(-costs)
    return list(zip(chosen_rows.tolist(), chosen_columns.tolist(), strict=True))


def _solve_sparse(weights: Mapping[Pair, float], rows: int, columns: int) -> list[Pair]:
    import numpy as np
    from scipy.sparse import csr_matrix, hstack, identity
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    # The solver pairs every row, so each gets a spare column of its own, which costs more than any real one.
    values = np.array(list(weights.values()), dtype=float)
    spare_cost = values.max() + 1
    costs = csr_matrix((spare_cost - values, tuple(np.array(list(weights), dtype=np.int32).T)), shape=(rows, columns))
    chosen_rows, chosen_columns = min_weight_full_bipartite_matching(
        hstack([costs, spare_cost * identity(rows)], "csr")
    )
    return list(zip(chosen_rows.tolist(), chosen_columns.tolist(), strict=True))
