"""What follows from IS_A edges."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from graphkg.errors import GraphkgError

MAX_ANCESTOR_PAIRS = 300_000_000


def adjacency(heads: object, tails: object, size: int, weights: object = None) -> sp.csr_array:
    rows, columns = np.asarray(heads), np.asarray(tails)
    values = np.ones(len(rows), np.float32) if weights is None else np.asarray(weights, np.float32)
    return sp.csr_array((values, (rows, columns)), shape=(size, size))


def of_relation(triples: pd.DataFrame, relations: list[str], name: str) -> pd.DataFrame:
    return triples[triples["relation"] == (relations.index(name) if name in relations else -1)]


def closure(parents: sp.csr_array) -> sp.csr_array:
    """Each row's ancestors, itself included, as booleans. Cycles are harmless."""
    parents = parents.astype(bool)
    reached = frontier = sp.eye_array(parents.shape[0], dtype=bool, format="csr")
    while frontier.nnz:
        if reached.nnz + np.diff(parents.indptr)[frontier.indices].sum() > MAX_ANCESTOR_PAIRS:
            raise GraphkgError(
                f"The IS_A edges give over {MAX_ANCESTOR_PAIRS:,} pairs of an entity and an ancestor. "
                "Do they form a hierarchy? If not, load them under another relation."
            )
        frontier = (frontier @ parents) > reached
        reached = reached + frontier
    reached.sort_indices()
    return reached


def lookup(matrix: sp.csr_array, rows: object, columns: object) -> np.ndarray:
    """The entries at (rows[i], columns[i])."""
    rows, columns = np.asarray(rows), np.asarray(columns)
    return np.asarray(matrix[rows, columns]) if len(rows) else np.zeros(0, matrix.dtype)


class Entailment:
    """(h, r, t) follows from a fact (h', r, t') if h is or is under h', and t' is or is under t."""

    def __init__(self, facts: pd.DataFrame, relations: list[str], size: int) -> None:
        self._facts, self._size = facts, size
        self._is_a = relations.index("IS_A") if "IS_A" in relations else -1
        parents = of_relation(facts, relations, "IS_A")
        self.ancestors = closure(adjacency(parents["head"], parents["tail"], size))

    def witnesses(self, triples: pd.DataFrame) -> pd.DataFrame:
        """Index labels of each triple (`row`) and of each fact it follows from (`fact`)."""
        found = [pd.DataFrame({"row": [], "fact": []}, dtype=np.int64)]
        for relation, asked in triples.groupby("relation"):
            facts = self._facts[self._facts["relation"] == relation]
            by_head = sp.csr_array(
                (np.ones(len(facts), bool), (facts["head"], np.arange(len(facts)))),
                shape=(self._size, len(facts)),
            )
            heads, tails = asked["head"].to_numpy(), asked["tail"].to_numpy()
            possible = np.arange(len(asked))
            if relation == self._is_a:
                possible = np.flatnonzero(lookup(self.ancestors, heads, tails))
            row, fact = (self.ancestors[heads[possible]] @ by_head).nonzero()
            row = possible[row]
            holds = lookup(self.ancestors, facts["tail"].to_numpy()[fact], tails[row])
            found.append(pd.DataFrame({"row": asked.index[row[holds]], "fact": facts.index[fact[holds]]}))
        return pd.concat(found, ignore_index=True)

    def holds(self, triples: pd.DataFrame) -> np.ndarray:
        """Whether each triple is stated or follows from what is."""
        triples = triples.reset_index(drop=True)
        return np.asarray(triples.index.isin(self.witnesses(triples)["row"]))
