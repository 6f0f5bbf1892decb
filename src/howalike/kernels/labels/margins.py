"""Each class against the rest: its rows on both sides, on the true or the predicted side only, and on neither."""

import numpy as np

from howalike.runtime.compiling import kernel
from howalike.runtime.lanes import peek, poke


@kernel(allocates=True)
def one_against_rest(rows: np.ndarray, columns: np.ndarray, counts: np.ndarray, classes: int) -> np.ndarray:
    """(both, only true, only predicted, neither) by table by class, for tables of counts by cell.

    A cell may come many times, so the cells can be the very rows, and their counts the weights.
    """
    out, after = np.zeros((4, len(counts), classes)), np.zeros((2, classes + 1))
    part = len(counts) * classes
    for table in range(len(counts)):
        for cell in range(len(rows)):  # without a branch, which could not be predicted
            row, column, count = peek(rows, cell), peek(columns, cell), peek(counts, table * len(rows) + cell)
            at = table * classes + row + (row != column) * part
            poke(out, at, peek(out, at) + count)
            at = 2 * part + table * classes + column
            poke(out, at, peek(out, at) + (row != column) * count)
        both, missed, false, neither = out[0, table], out[1, table], out[2, table], out[3, table]
        # The other classes are added up, since the total less a class that holds nearly all of it would cancel.
        for n in range(classes - 1, -1, -1):
            after[0, n], after[1, n] = after[0, n + 1] + both[n] + missed[n], after[1, n + 1] + both[n] + false[n]
        true_before = predicted_before = 0.0
        for n in range(classes):
            not_true, not_predicted = true_before + after[0, n + 1], predicted_before + after[1, n + 1]
            neither[n] = not_true - false[n] if not_true < not_predicted else not_predicted - missed[n]
            true_before, predicted_before = true_before + both[n] + missed[n], predicted_before + both[n] + false[n]
    return out


@kernel
def add_indicators(
    truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray, by_row: bool, out: np.ndarray
) -> bool:
    """Add (both, only true, only predicted) of two matrices to `out`, by row or by column. Are all values 0 or 1?"""
    sound, (height, width) = True, truth.shape
    for row in range(height):
        weight, first = weights[row], row * width
        both = true = called = 0
        for at in range(first, first + width):
            a, b = peek(truth, at), peek(predicted, at)
            sound &= ((a == 0) | (a == 1)) & ((b == 0) | (b == 1))
            both, true, called = both + ((a != 0) & (b != 0)), true + (a != 0), called + (b != 0)
        if by_row:
            out[0, row], out[1, row], out[2, row] = both, true - both, called - both
        for column in range(0 if by_row else width):
            is_true, is_called = peek(truth, first + column) != 0, peek(predicted, first + column) != 0
            poke(out, column, peek(out, column) + weight * (is_true & is_called))
            poke(out, width + column, peek(out, width + column) + weight * (is_true > is_called))
            poke(out, 2 * width + column, peek(out, 2 * width + column) + weight * (is_true < is_called))
    return sound
