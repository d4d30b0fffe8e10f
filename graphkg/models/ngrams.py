"""Names as hashed character n-grams: no vocabulary, so a new name needs no refit."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from sklearn.feature_extraction.text import HashingVectorizer

from graphkg.models.matrices import Matrix, largest_entries, scale, strongest, unit, unit_rows

BITS = 20
_SKETCH = 192
_SEARCHED_HOLDERS, _SEARCH_GRAMS, _NEIGHBOURS = 400, 16, 20
_SEARCHED_AT_ONCE = 4000
_MIX = np.uint64(0x9E3779B97F4A7C15)
_LONGEST = 400
_ENDINGS = "-) ate ion ium +) acid group residue s ide ine ol one".split()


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


class Profiles(NamedTuple):
    """Of each class: how many members have each n-gram, its size, and the weight of its usual n-grams."""

    counts: Matrix
    sizes: np.ndarray
    typical: np.ndarray


class Names:
    """The rarity of n-grams comes from the `counted` names alone."""

    def __init__(self, names: Sequence[str], counted: np.ndarray) -> None:
        self.texts = names
        self.present = grams(names)
        self.holders = np.bincount(self.present[counted].indices, minlength=1 << BITS).astype(np.float32)
        self.count, self.is_counted = len(counted), np.isin(np.arange(len(names)), counted)
        self.rarity = np.log((self.count + 2) / (self.holders + 1))
        self.vectors = unit(self.present @ scale(self.rarity))
        self.vectors.sort_indices()
        self.lengths = np.array([len(name) for name in names], np.float32)
        self.endings = np.array([_ending(name) for name in names], np.float32)
        self._searched = np.zeros(len(names), bool)
        self._near = np.zeros((len(names), _NEIGHBOURS), np.int32)
        self._cosines = np.zeros(self._near.shape, np.float32)

    @cached_property
    def sketch(self) -> np.ndarray:
        """Dense vectors with nearly the same cosines, for comparing a name with a whole class."""
        vectors = self.vectors
        signed = vectors.data * np.where(vectors.indices >> (BITS - 1), 1, -1).astype(np.float32)
        folded = sp.csr_array(
            (signed, vectors.indices % _SKETCH, vectors.indptr), (vectors.shape[0], _SKETCH)
        )
        return unit_rows(folded.toarray())

    @cached_property
    def words(self) -> tuple[Matrix, np.ndarray]:
        """Each name's words and pairs of words, weighted by rarity; and how many names have each."""
        hashing = HashingVectorizer(
            token_pattern=r"[a-z]+|\d+",
            ngram_range=(1, 2),
            n_features=1 << BITS,
            binary=True,
            dtype=np.float32,
        )
        present = sp.csr_array(hashing.transform(text[:_LONGEST] for text in self.texts)).sign()
        holders = self.is_counted.astype(np.float32) @ present
        words = unit(present @ scale(np.log((self.count + 2) / (holders + 1))))
        words.sum_duplicates()  # now, or threads that share it would each sort it in place
        return words, holders

    @cached_property
    def _index(self) -> Matrix:
        rare = (self.holders > 1) & (self.holders <= _SEARCHED_HOLDERS)
        return sp.csr_array((scale(self.is_counted) @ self.vectors @ scale(rare)).T)

    def neighbours(self, rows: np.ndarray) -> Matrix:
        """Cosines to the nearest counted names, found among those that share a rare n-gram."""
        new = np.unique(rows[~self._searched[rows]])
        for part in np.split(new, range(_SEARCHED_AT_ONCE, len(new), _SEARCHED_AT_ONCE)) if len(new) else ():
            rarest = strongest(self.vectors[part] @ scale(np.diff(self._index.indptr) > 0), _SEARCH_GRAMS)
            near, found = largest_entries(rarest @ self._index, _NEIGHBOURS)
            cosines = np.einsum("ij,ikj->ik", self.sketch[part], self.sketch[near])
            self._near[part] = near
            self._cosines[part] = np.maximum(cosines, 0) * (found > 0) * (near != part[:, None])
            self._searched[part] = True
        starts = np.arange(len(rows) + 1) * _NEIGHBOURS
        entries = self._cosines[rows].ravel(), self._near[rows].ravel(), starts
        matrix = sp.csr_array(entries, (len(rows), len(self.texts)))
        matrix.eliminate_zeros()
        return matrix

    def profiles(self, members: Matrix) -> Profiles:
        counts, sizes = members @ self.present, members.sum(axis=1).astype(np.float32)
        counts.sort_indices()
        return Profiles(counts, sizes, (counts.power(3) @ self.rarity) / np.maximum(sizes, 1) ** 3)

    def against_classes(
        self, rows: np.ndarray, profiles: Profiles, classes: np.ndarray
    ) -> dict[str, np.ndarray]:
        """How each name in `rows` fits the names of its class's members."""
        found = {
            name: np.full(len(rows), np.nan, np.float32)
            for name in ("shared", "unseen", "odds", "typical", "telling")
        }
        filled = np.flatnonzero(profiles.sizes[classes] > 0)
        # In the order of classes, so that each one's counts stay in the processor's cache.
        filled = filled[np.argsort(classes[filled], kind="stable")]
        for part in np.array_split(filled, len(filled) // 4000 + 1):
            own = self.vectors[rows[part]]
            if not own.nnz:
                continue
            row = np.repeat(np.arange(len(part)), np.diff(own.indptr))
            asked, position = np.unique(classes[part], return_inverse=True)
            count = np.asarray(profiles.counts[asked][position[row], own.indices])
            size, holders = profiles.sizes[asked][position[row]], self.holders[own.indices]
            share, weight, base = count / size, own.data**2, (holders + 1) / self.count
            sums = {
                "shared": weight * share,
                "unseen": weight * (count == 0),
                "odds": weight * np.log((count + 2 * base) / ((size + 2) * base)),
                "typical": share * share * share * self.rarity[own.indices],
                "telling": (count / (holders + 2)) ** 2,
            }
            for name, values in sums.items():
                found[name][part] = np.bincount(row, values, len(part))
        found["typical"] /= profiles.typical[classes] + 1e-9
        return found
