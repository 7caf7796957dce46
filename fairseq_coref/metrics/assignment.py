"""The best one-to-one pairing of two sets, of which only few pairs are possible.

Weights are positive, and keyed by (row, column). Most pairs win so clearly that no solver is needed. Taking those first
shrinks a book's problem, and spares most small inputs the half second that importing scipy takes.
"""

from collections import defaultdict
from collections.abc import Mapping

Pair = tuple[int, int]

_MAX_DENSE_CELLS = 4_000_000
_WORTHWHILE_SHARE = 0.1  # of the pairs, for a round of taking clear winners to settle
_ROUNDING = 1e-9


def best_pairs(weights: Mapping[Pair, float], rows: int, columns: int) -> list[Pair]:
    """The pairs with the greatest total weight that use no row or column twice.

    Short of a book's size, ties break as in the CorefUD scorer, which gives scipy the whole matrix.
    """
    taken, rest = _take_clear_winners(weights, lead=_ROUNDING)
    if rest and rows * columns <= _MAX_DENSE_CELLS:
        return [pair for pair in _solve_dense(weights, rows, columns) if pair in weights]
    return taken + _solve(rest)


def best_total(weights: Mapping[Pair, float]) -> float:
    """The weight of the best pairing."""
    taken, rest = _take_clear_winners(weights, lead=0)
    return sum(weights[pair] for pair in taken + _solve(rest))


def _take_clear_winners(weights: Mapping[Pair, float], lead: float) -> tuple[list[Pair], Mapping[Pair, float]]:
    """Takes each pair that outweighs, by `lead`, its row's and its column's runners-up together. Returns the rest too.

    A pairing without such a pair can give up those two for it, and loses nothing.
    """
    taken: list[Pair] = []
    while weights:
        row_weights: dict[int, list[float]] = defaultdict(lambda: [0.0])
        column_weights: dict[int, list[float]] = defaultdict(lambda: [0.0])
        for (row, column), weight in weights.items():
            row_weights[row].append(weight)
            column_weights[column].append(weight)
        for rivals in (*row_weights.values(), *column_weights.values()):
            rivals.sort()
        for (row, column), weight in weights.items():
            in_row, in_column = row_weights.get(row), column_weights.get(column)
            is_best = in_row and in_column and weight == in_row[-1] == in_column[-1]
            if is_best and weight >= row_weights[row][-2] + column_weights[column][-2] + lead:
                taken.append((row, column))
                del row_weights[row], column_weights[column]
        before = len(weights)
        weights = {pair: w for pair, w in weights.items() if pair[0] in row_weights and pair[1] in column_weights}
        if before - len(weights) < _WORTHWHILE_SHARE * before:
            break
    return taken, weights


def _solve(weights: Mapping[Pair, float]) -> list[Pair]:
    """Solves for the rows and columns that have a pair."""
    if not weights:
        return []
    rows: dict[int, int] = {}
    columns: dict[int, int] = {}
    pairs = {(rows.setdefault(r, len(rows)), columns.setdefault(c, len(columns))): (r, c) for r, c in weights}
    compact = dict(zip(pairs, weights.values(), strict=True))
    return [pairs[pair] for pair in _solve_sparse(compact, len(rows), len(columns)) if pair in pairs]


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
