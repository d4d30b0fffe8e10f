"""Row-wise operations on sparse and dense matrices."""

from typing import TypeAlias

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import normalize

Matrix: TypeAlias = sp.csr_array

_KEPT_PER_ROW = 200


def scale(values: np.ndarray) -> Matrix:
    return sp.diags_array(np.asarray(values, np.float32), format="csr")


def unit(matrix: Matrix, norm: str = "l2") -> Matrix:
    return sp.csr_array(normalize(matrix, norm), dtype=np.float32)


def hubs_discounted(matrix: Matrix) -> Matrix:
    """Unit rows, with each column weighted by its rarity."""
    matrix = sp.csr_array(matrix)
    rows = np.count_nonzero(np.diff(matrix.indptr))
    holders = np.bincount(matrix.indices, minlength=matrix.shape[1])
    return unit(matrix @ scale(np.log((rows + 2) / (holders + 1))))


def strongest(matrix: Matrix, count: int = _KEPT_PER_ROW) -> Matrix:
    """Only each row's `count` largest entries; of equal ones, the first."""
    matrix = sp.csr_array(matrix, copy=True)
    for row in np.flatnonzero(np.diff(matrix.indptr) > count):
        values = matrix.data[matrix.indptr[row] : matrix.indptr[row + 1]]
        least = np.partition(values, -count)[-count]
        values[np.flatnonzero(values == least)[count - np.count_nonzero(values > least) :]] = 0
        values[values < least] = 0
    matrix.eliminate_zeros()
    return matrix


def top_columns(scores: np.ndarray, count: int) -> np.ndarray:
    """Each row's best columns, best first."""
    count = min(count, scores.shape[1])
    top = np.argpartition(-scores, count - 1, axis=1)[:, :count]
    return np.take_along_axis(top, np.argsort(-np.take_along_axis(scores, top, 1), axis=1, kind="stable"), 1)


def largest_entries(rows: Matrix, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's largest entries as columns and values, with zeros where it has fewer."""
    rows = strongest(rows, width)
    rows.sort_indices()
    filled = np.arange(width) < np.diff(rows.indptr)[:, None]
    columns, values = np.zeros(filled.shape, np.int64), np.zeros(filled.shape, np.float32)
    columns[filled], values[filled] = rows.indices, rows.data
    return columns, values


def entries_at(rows: Matrix, columns: np.ndarray) -> np.ndarray:
    row = np.repeat(np.arange(len(columns)), columns.shape[1])
    return np.asarray(rows[row, columns.ravel()], np.float32).reshape(columns.shape)


def row_dots(one: Matrix, rows: np.ndarray, other: Matrix, other_rows: np.ndarray) -> np.ndarray:
    return np.asarray(one[rows].multiply(other[other_rows]).sum(axis=1), np.float32)


def unit_rows(dense: np.ndarray) -> np.ndarray:
    """In place."""
    dense /= np.sqrt(np.einsum("ij,ij->i", dense, dense))[:, None] + np.float32(1e-9)
    return dense


def row_summary(matrix: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """Each row's sum and maximum."""
    matrix = sp.csr_array(matrix)
    largest = np.zeros(matrix.shape[0], np.float32)
    filled = np.diff(matrix.indptr) > 0
    largest[filled] = np.maximum.reduceat(matrix.data, matrix.indptr[:-1][filled])
    return matrix.sum(axis=1), largest


def valued(rows: Matrix, values: np.ndarray) -> Matrix:
    return sp.csr_array((values.astype(np.float32), rows.indices, rows.indptr), rows.shape)


def owners(rows: Matrix) -> np.ndarray:
    return np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))
