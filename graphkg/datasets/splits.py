"""Choosing which treatments to hold out. Each function gives a split name for every triple."""

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from graphkg.datasets.audit import leaks, twins
from graphkg.datasets.dataset import pair_keys, shuffled, triple_keys
from graphkg.datasets.hierarchy import Entailment
from graphkg.errors import GraphkgError

STRICT_SHARES = {"valid": 0.1, "test": 0.3}
PAPER_SHARES = {"valid": 0.2, "test": 0.7}
PAPER_MIN_SUPPORT = 0.95


def deal(units: np.ndarray, shares: dict[str, float], seed: int, what: str) -> np.ndarray:
    """Give whole units to each share's split, at least one each, and the rest to train."""
    distinct, of_row = np.unique(units, return_inverse=True)
    if len(distinct) <= len(shares):
        raise GraphkgError(
            f"Only {len(distinct)} {what} to split; train, valid and test each need one. "
            "Load more evidence, or choose another --split."
        )
    order = np.argsort(shuffled(distinct, seed))
    split = np.full(len(distinct), "train", object)
    start = 0
    for name, share in shares.items():
        count = max(1, round(share * len(distinct)))
        split[order[start : start + count]] = name
        start += count
    return split[of_row]


class Splitter:
    def __init__(
        self, entities: pd.DataFrame, triples: pd.DataFrame, relations: list[str], target: str, seed: int
    ) -> None:
        self.entities, self.triples, self.relations, self.seed = entities, triples, relations, seed
        self.head, self.tail = triples["head"].to_numpy(), triples["tail"].to_numpy()
        self.is_target = (triples["relation"] == relations.index(target)).to_numpy()
        types = entities["type"]
        self.is_candidate = (types == types.iloc[self.head[self.is_target]].mode().iloc[0]).to_numpy()
        self.eligible = (
            self.is_target
            & entities["rare"].to_numpy()[self.tail]
            & self.is_candidate[self.head]
            & ~triples["reviewed"].to_numpy(bool)
        )
        self.split = np.where(self.is_target, "train", "graph").astype(object)

    def paper(self) -> np.ndarray:
        """Only the target edges are held out, and only while their entities stay in train."""
        rows = np.flatnonzero(self.eligible)
        wanted = [name for name, share in PAPER_SHARES.items() for _ in range(round(share * len(rows)))]
        degree = np.bincount(np.concatenate([self.head, self.tail]))
        held: list[int] = []
        for row in rows[np.argsort(shuffled(triple_keys(self.triples)[rows], self.seed))]:
            ends = [self.head[row], self.tail[row]]
            confident = self.triples["support"].iat[row] > PAPER_MIN_SUPPORT
            if len(held) < len(wanted) and confident and degree[ends].min() > 1:
                degree[ends] -= 1
                held.append(row)
        if len(held) < 2:
            raise GraphkgError(
                f"Only {len(held)} of {len(rows)} treatments of rare diseases can be held out: each "
                f"needs support over {PAPER_MIN_SUPPORT}, and other edges at both of its ends."
            )
        self.split[:] = "train"
        valid = max(1, round(len(held) * PAPER_SHARES["valid"] / sum(PAPER_SHARES.values())))
        self.split[held[:valid]], self.split[held[valid:]] = "valid", "test"
        return self.split

    def strict(self, how: str, new: np.ndarray | None = None) -> np.ndarray:
        """`new` marks the triples that only the tested source or release has."""
        group = twins(self.entities, self.triples, self.relations)
        pairs = pair_keys(group[self.head], group[self.tail])
        rows = self.eligible
        if new is not None:
            tested = rows & new & ~np.isin(pairs, pairs[self.is_target & ~new])
            if not tested.any():
                raise GraphkgError(f"That {how} adds no treatment of a rare disease to test on.")
            shares, rows = {"valid": STRICT_SHARES["valid"]}, rows & ~new
            self.split[new], self.split[tested] = "withheld", "test"
            self.split[rows] = deal(pairs[rows], shares, self.seed, "earlier treatments")
        elif how == "pairs":
            what = "treatments of rare diseases"
            self.split[rows] = deal(pairs[rows], STRICT_SHARES, self.seed, what)
        else:
            self._hold_out_diseases(group, whole_families=how == "family")
        self._withhold_leaks()
        if not (self.split == "train").any():
            raise GraphkgError("No treatment is left to train on once the held-out ones are hidden.")
        return self.split

    def _hold_out_diseases(self, group: np.ndarray, whole_families: bool) -> None:
        rows, unit = self.eligible, group
        ancestors = None
        if whole_families:
            twinned = self.triples.assign(head=group[self.head], tail=group[self.tail])
            ancestors = Entailment(twinned, self.relations, len(group)).ancestors
            treated = np.unique(group[self.tail[rows]])
            family = np.zeros(len(group), np.int64)
            family[treated] = connected_components(ancestors[treated][:, treated], False)[1]
            unit = family[group]
        what = "families of treated rare diseases" if whole_families else "treated rare diseases"
        self.split[rows] = deal(unit[self.tail[rows]], STRICT_SHARES, self.seed, what)
        held = np.isin(self.split, list(STRICT_SHARES))
        hidden = np.zeros(len(group), bool)
        hidden[group[self.tail[held]]] = True
        hidden = (hidden if ancestors is None else ancestors @ hidden)[group]
        touching = self.is_candidate[self.head] & hidden[self.tail]
        touching |= self.is_candidate[self.tail] & hidden[self.head]
        self.split[touching & ~held] = "withheld"

    def _withhold_leaks(self) -> None:
        train = self.triples[np.isin(self.split, ["graph", "train"])]
        held = self.triples[np.isin(self.split, list(STRICT_SHARES))]
        self.split[leaks(self.entities, self.relations, train, held)["fact"].to_numpy(int)] = "withheld"
