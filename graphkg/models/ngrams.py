"""Names as hashed character n-grams: no vocabulary, so a new name needs no refit."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from graphkg.models.views import Matrix, scale, unit

BITS = 20
_SKETCH = 192
_MIX = np.uint64(0x9E3779B97F4A7C15)
_LONGEST = 400
_ENDINGS = (
    "-)",
    "ate",
    "ion",
    "ium",
    "+)",
    "acid",
    "group",
    "residue",
    "s",
    "ide",
    "ine",
    "ol",
    "one",
)


def grams(names: Sequence[str], sizes: Sequence[int] = (3, 5), edges: str = "^$") -> Matrix:
    """Which n-grams each name has; `edges` mark its start and end."""
    texts = [f"{edges[:1]}{name[:_LONGEST].lower()}{edges[1:]}".encode() for name in names]
    data = np.frombuffer(b"".join(texts) + bytes(max(sizes)), np.uint8)
    lengths = np.array([len(text) for text in texts], np.int64)
    owner = np.repeat(np.arange(len(texts), dtype=np.int32), lengths)
    left = np.cumsum(lengths)[owner] - np.arange(len(owner))
    code = np.zeros(len(owner), np.uint64)
    found = sp.csr_array((len(texts), 1 << BITS), dtype=np.float32)
    for size in range(1, max(sizes) + 1):
        code = (code + data[size - 1 : size - 1 + len(owner)]) * _MIX
        if size in sizes:
            whole = left >= size
            columns = (code[whole] >> np.uint64(64 - BITS)).astype(np.int32)
            starts = np.r_[0, np.cumsum(np.maximum(lengths - size + 1, 0))]
            found = found + sp.csr_array((np.ones(len(columns), np.float32), columns, starts), found.shape)
    found.sum_duplicates()
    found.data[:] = 1
    return found


def _ending(name: str) -> int:
    """Which common chemical ending a name has: they tell acids, anions, groups and classes apart."""
    return next((n for n, ending in enumerate(_ENDINGS, 1) if name.endswith(ending)), 0)


def row_dots(one: Matrix, rows: np.ndarray, other: Matrix, other_rows: np.ndarray) -> np.ndarray:
    return np.asarray(one[rows].multiply(other[other_rows]).sum(axis=1), np.float32)


class Names:
    """The rarity of n-grams comes from the `counted` names alone."""

    def __init__(self, names: Sequence[str], counted: np.ndarray) -> None:
        self.texts = names
        self.present = grams(names)
        self.holders = np.bincount(self.present[counted].indices, minlength=1 << BITS).astype(np.float32)
        self.count = len(counted)
        self.rarity = np.log((self.count + 2) / (self.holders + 1))
        self.vectors = unit(self.present @ scale(self.rarity))
        self.vectors.sort_indices()
        self.lengths = np.array([len(name) for name in names], np.float32)
        self.endings = np.array([_ending(name) for name in names], np.float32)

    @cached_property
    def sketch(self) -> np.ndarray:
        """Dense vectors with nearly the same cosines, for comparing a name with a whole class."""
        vectors = self.vectors
        signed = vectors.data * np.where(vectors.indices >> (BITS - 1), 1, -1).astype(np.float32)
        folded = sp.csr_array(
            (signed, vectors.indices % _SKETCH, vectors.indptr), (vectors.shape[0], _SKETCH)
        )
        dense = folded.toarray()
        return dense / (np.linalg.norm(dense, axis=1, keepdims=True) + 1e-9)

    def against_classes(
        self, rows: np.ndarray, members: Matrix, classes: np.ndarray
    ) -> dict[str, np.ndarray]:
        """How each name in `rows` fits the names of the `members` of its class."""
        asked, position = np.unique(classes, return_inverse=True)
        counts = members[asked] @ self.present
        counts.sort_indices()
        sizes = members[asked].sum(axis=1).astype(np.float32)
        typical = scale(1 / np.maximum(sizes, 1)) @ counts
        typical_total = typical.power(3) @ self.rarity
        filled = np.flatnonzero(sizes[position] > 0)
        found = {
            name: np.full(len(rows), np.nan, np.float32)
            for name in ("shared", "unseen", "odds", "typical", "telling")
        }
        for part in np.array_split(filled, len(filled) // 20_000 + 1):
            own = self.vectors[rows[part]]
            if not own.nnz:
                continue
            row = np.repeat(np.arange(len(part)), np.diff(own.indptr))
            of_class = position[part][row]
            count, size, holders = (
                np.asarray(counts[of_class, own.indices]),
                sizes[of_class],
                self.holders[own.indices],
            )
            share, weight, base = count / size, own.data**2, (holders + 1) / self.count
            sums = {
                "shared": weight * share,
                "unseen": weight * (count == 0),
                "odds": weight * np.log((count + 2 * base) / ((size + 2) * base)),
                "typical": share * share * share * self.rarity[own.indices] / typical_total[of_class],
                "telling": (count / (holders + 2)) ** 2,
            }
            for name, values in sums.items():
                found[name][part] = np.bincount(row, values, len(part))
        return found
