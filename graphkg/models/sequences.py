"""Triples as token sequences, with each entity tokenised once, in batches of like length."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

PAD = -1
_WINDOW = 100  # batches that are sorted by length together

Tokenise = Callable[[np.ndarray], Sequence[Sequence[int]]]


class TokenTable:
    """Token numbers of entities or relations, worked out when first needed."""

    def __init__(self, count: int, longest: int, tokenise: Tokenise) -> None:
        self._tokenise = tokenise
        self.tokens = np.full((count, longest), PAD, np.int32)
        self.lengths = np.full(count, -1)

    def ensure(self, rows: np.ndarray) -> None:
        missing = np.unique(rows[self.lengths[rows] < 0])
        for row, tokens in zip(missing, self._tokenise(missing) if len(missing) else [], strict=True):
            kept = tokens[: self.tokens.shape[1]]
            self.tokens[row, : len(kept)], self.lengths[row] = kept, len(kept)


class Sequences:
    """`template` holds "head", "relation", "tail" and the numbers of fixed tokens."""

    def __init__(
        self,
        triples: pd.DataFrame,
        entities: TokenTable,
        relations: TokenTable,
        template: Sequence[str | int],
    ) -> None:
        self._parts: list[tuple[TokenTable, np.ndarray] | int] = []
        self.lengths = np.zeros(len(triples), np.int64)
        for part in template:
            if isinstance(part, str):
                table, rows = (relations if part == "relation" else entities, triples[part].to_numpy())
                table.ensure(rows)
                self._parts.append((table, rows))
                self.lengths += table.lengths[rows]
            else:
                self._parts.append(part)
                self.lengths += 1

    def tokens(self, rows: np.ndarray, multiple: int = 1) -> np.ndarray:
        """Padded with PAD to the longest row, rounded up to a `multiple`."""
        joined = np.hstack(
            [
                np.full((len(rows), 1), p) if isinstance(p, int) else p[0].tokens[p[1][rows]]
                for p in self._parts
            ]
        )
        width = -(-self.lengths[rows].max() // multiple) * multiple
        packed = np.full((len(rows), width), PAD, np.int64)
        packed[np.arange(width) < self.lengths[rows, None]] = joined[joined != PAD]
        return packed

    def by_length(self, tokens: int) -> list[np.ndarray]:
        """Batches for scoring, of about so many tokens."""
        order = np.argsort(self.lengths, kind="stable")
        batch = np.cumsum(self.lengths[order]) // tokens
        return np.split(order, np.flatnonzero(np.diff(batch)) + 1) if len(order) else []


def shuffled_batches(lengths: np.ndarray, size: int, seed: Sequence[int]) -> list[np.ndarray]:
    """Random batches whose rows have like lengths, so that little is padding."""
    random = np.random.default_rng(seed)
    order = random.permutation(len(lengths))
    window = np.arange(len(order)) // (size * _WINDOW)
    order = order[np.lexsort((lengths[order], window))]
    batches = np.split(order, range(size, len(order), size))
    return [batches[number] for number in random.permutation(len(batches))]
