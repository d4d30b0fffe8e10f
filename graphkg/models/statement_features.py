"""What a graph and its names say about statements that the graph does not hold."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from graphkg.datasets.dataset import TRIPLE
from graphkg.datasets.hierarchy import adjacency, closure, lookup, of_relation
from graphkg.models.ngrams import Names, row_dots
from graphkg.models.views import Matrix, scale, strongest

Columns = dict[str, np.ndarray]

_RELATIONS_APART = 10
_PROFILE = 300  # edges of one entity that count towards co-occurrence


def _row_summary(matrix: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """Each row's sum and maximum."""
    matrix = sp.csr_array(matrix)
    largest = np.zeros(matrix.shape[0], np.float32)
    filled = np.diff(matrix.indptr) > 0
    largest[filled] = np.maximum.reduceat(matrix.data, matrix.indptr[:-1][filled])
    return matrix.sum(axis=1), largest


def _valued(rows: Matrix, values: np.ndarray) -> Matrix:
    return sp.csr_array((values.astype(np.float32), rows.indices, rows.indptr), rows.shape)


def _owners(rows: Matrix) -> np.ndarray:
    return np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))


class StatementFeatures:
    """A class is a relation with a tail; its members are the heads that have that edge."""

    def __init__(self, facts: pd.DataFrame, relations: list[str], types: np.ndarray, names: Names) -> None:
        self._names, self._types, self._size = names, types, len(types)
        size = self._size
        head, relation, tail = (facts[column].to_numpy(np.int64) for column in TRIPLE)
        shape = size, size * len(relations)
        ones = np.ones(len(facts), np.float32)
        self._classes_of = sp.csr_array((ones, (head, relation * size + tail)), shape)
        self._members = sp.csr_array(self._classes_of.T)
        self._sizes = self._members.sum(axis=1)
        self._out = (
            np.bincount(relation * size + head, minlength=shape[1]).reshape(-1, size).astype(np.float32)
        )
        self._in = self._sizes.reshape(-1, size)
        self._edge = adjacency(head, tail, size, 2.0 ** np.minimum(relation, 20))
        self._linked = strongest(((self._edge + self._edge.T) > 0).astype(np.float32), _PROFILE)
        parents = of_relation(facts, relations, "IS_A")
        self._parents = adjacency(parents["head"], parents["tail"], size)
        self._ancestors = closure(self._parents).astype(np.float32)
        self._depth, self._breadth = (
            np.diff(self._ancestors.indptr),
            np.bincount(self._ancestors.indices),
        )

    def of(self, triples: pd.DataFrame) -> pd.DataFrame:
        head, relation, tail = (triples[column].to_numpy(np.int64) for column in TRIPLE)
        classes = relation * self._size + tail
        asked, position = np.unique(classes, return_inverse=True)
        columns = {
            "relation": relation,
            **self._degrees(head, relation, tail),
            **self._pair(head, tail),
            **self._own_edges(head, relation, tail, classes),
            **self._names.against_classes(head, self._names.profiles(self._members[asked]), position),
            **self._nearest_members(head, classes),
            "lead_over_siblings": self._lead_over_siblings(head, tail),
        }
        columns |= self._kin_of_class(head, relation, tail, classes)
        return pd.DataFrame(columns).astype(np.float32)

    def _kin_of_class(
        self, head: np.ndarray, relation: np.ndarray, tail: np.ndarray, classes: np.ndarray
    ) -> Columns:
        """How many of the terms most like the head are in the class, or in a sibling of it."""
        near = self._names.neighbours[head]
        row, other = _owners(near), near.indices
        has = self._out[relation[row], other] > 0
        inside = lookup(self._classes_of, other, classes[row])
        columns = {}
        for power in (2, 10):
            weight = near.data**power
            total = _row_summary(_valued(near, weight * has))[0]
            columns[f"votes_{power}"] = _row_summary(_valued(near, weight * inside))[0] / (total + 1e-6)
        columns["nearest_voter"] = _row_summary(_valued(near, near.data * inside))[1]
        columns["nearest_other"] = _row_summary(_valued(near, near.data * has * (1 - inside)))[1]
        columns["tail_is_near"] = (
            _row_summary(_valued(near, near.data * (other == tail[row])))[1] - _row_summary(near)[1]
        )
        return columns

    def _degrees(self, head: np.ndarray, relation: np.ndarray, tail: np.ndarray) -> Columns:
        columns = {}
        for end, rows in (("head", head), ("tail", tail)):
            for way, counts in (("out", self._out), ("in", self._in)):
                columns[f"{end}_{way}"] = counts[relation, rows]
                columns[f"{end}_{way}_all"] = counts[:, rows].sum(axis=0)
                columns |= {f"{end}_{way}_{n}": row[rows] for n, row in enumerate(counts[:_RELATIONS_APART])}
            columns |= {
                f"{end}_type": self._types[rows],
                f"{end}_depth": self._depth[rows],
                f"{end}_breadth": self._breadth[rows],
            }
        # How often the tail's siblings are tails of this relation, and so how likely a slip to it is.
        children = self._parents.sum(axis=0)
        siblings = self._parents @ (children - 1)
        among_children = self._parents.T @ self._in.T
        load = (self._parents @ among_children)[tail, relation] - self._in[
            relation, tail
        ] * self._parents.sum(axis=1)[tail]
        slip = (self._parents @ (self._parents.T @ (self._in / np.maximum(siblings, 1)).T))[tail, relation]
        slip -= self._in[relation, tail] * self._parents.sum(axis=1)[tail] / np.maximum(siblings[tail], 1)
        return columns | {
            "siblings": siblings[tail],
            "sibling_load": load,
            "slip": slip,
            "slip_ratio": (self._in[relation, tail] + 0.1) / (slip + 0.1),
        }

    def _pair(self, head: np.ndarray, tail: np.ndarray) -> Columns:
        names, ancestors = self._names, self._ancestors
        shared = names.vectors[head].multiply(names.present[tail])
        common = row_dots(ancestors, head, ancestors, tail)
        return {
            "edge": lookup(self._edge, head, tail),
            "edge_back": lookup(self._edge, tail, head),
            "entailed": lookup(ancestors, head, tail),
            "entailed_back": lookup(ancestors, tail, head),
            "shared_parents": row_dots(self._parents, head, self._parents, tail),
            "shared_classes": row_dots(self._classes_of, head, self._classes_of, tail),
            "shared_neighbours": row_dots(self._linked, head, self._linked, tail),
            "ancestors_of_tail_only": self._depth[tail] - common,
            "ancestors_of_head_only": self._depth[head] - common,
            "ancestors_share": common / self._depth[tail],
            "cosine": row_dots(names.vectors, head, names.vectors, tail),
            "head_in_tail": shared.power(2).sum(axis=1),
            "tail_in_head": names.vectors[tail].multiply(names.present[head]).power(2).sum(axis=1),
            "head_length": names.lengths[head],
            "tail_length": names.lengths[tail],
            "length_gap": names.lengths[head] - names.lengths[tail],
            **{f"{end}_ending": names.endings[rows] for end, rows in (("head", head), ("tail", tail))},
        }

    def _own_edges(
        self, head: np.ndarray, relation: np.ndarray, tail: np.ndarray, classes: np.ndarray
    ) -> Columns:
        """The head's other classes: how they go with this one, and whether one is a rival to it."""
        size, sketch = self._size, self._names.sketch
        profiles = strongest(self._classes_of, _PROFILE)
        own = profiles[head]
        row, other = _owners(own), own.indices
        asked, position = np.unique(classes, return_inverse=True)
        together = self._members[asked] @ profiles
        together.sort_indices()
        both = lookup(together, position[row], other)
        alike, other_tail = other // size == relation[row], other % size
        rival = alike * (row_dots(self._parents, other_tail, self._parents, tail[row]) > 0)
        likeness = np.einsum("ij,ij->i", sketch[head[row]], sketch[other_tail])
        values = {
            "given_other": both / self._sizes[other],
            "other_given": both / (self._sizes[classes[row]] + 1),
            "rival": rival,
            "rival_size": rival * self._sizes[other],
            "rival_name": rival * (1 + likeness),
            "other_name": alike * (1 + likeness),
            "other_like_tail": np.einsum("ij,ij->i", sketch[tail[row]], sketch[other_tail]),
            "other_below": alike * lookup(self._ancestors, other_tail, tail[row]),
            "other_above": alike * lookup(self._ancestors, tail[row], other_tail),
            "other_linked": lookup(self._linked, other_tail, tail[row]),
        }
        columns = {}
        for name, value in values.items():
            columns[f"{name}_sum"], columns[f"{name}_max"] = _row_summary(_valued(own, value))
        near = self._linked[head]
        row = _owners(near)
        columns["neighbours_in_class"] = _row_summary(
            _valued(near, lookup(self._classes_of, near.indices, classes[row]))
        )[0]
        # An acid's class tells its base's: the head's neighbour is tied to the tail's neighbour.
        steps = scale(1 / np.sqrt(1 + self._in.sum(axis=0)))
        columns["three_steps"] = ((near @ steps @ self._linked).multiply(self._linked[tail] @ steps)).sum(
            axis=1
        )
        return columns

    def _lead_over_siblings(self, head: np.ndarray, tail: np.ndarray) -> np.ndarray:
        """By how much the head's name is nearer to the tail's than to any of the tail's siblings'."""
        sketch, children = self._names.sketch, sp.csr_array(self._parents.T)
        best = np.zeros(len(head), np.float32)
        asked = sp.csr_array(self._parents[tail].T)
        for parent in np.flatnonzero(np.diff(asked.indptr)):
            rows, rivals = (m.indices[m.indptr[parent] : m.indptr[parent + 1]] for m in (asked, children))
            cosines = sketch[head[rows]] @ sketch[rivals].T
            cosines[(rivals == tail[rows, None]) | (rivals == head[rows, None])] = 0
            best[rows] = np.maximum(best[rows], cosines.max(axis=1))
        return np.einsum("ij,ij->i", sketch[head], sketch[tail]) - best

    def _nearest_members(self, head: np.ndarray, classes: np.ndarray) -> Columns:
        sketch, members = self._names.sketch, self._members
        nearest, close = np.full((2, len(head)), np.nan, np.float32)
        filled = np.flatnonzero(self._sizes[classes] > 0)
        for number, at in pd.Series(filled).groupby(classes[filled]).indices.items():
            rows, inside = (
                filled[at],
                members.indices[members.indptr[number] : members.indptr[number + 1]],
            )
            cosines = sketch[head[rows]] @ sketch[inside].T
            nearest[rows], close[rows] = (
                cosines.max(axis=1),
                np.count_nonzero(cosines > 0.6, axis=1),
            )
        return {"nearest_member": nearest, "close_members": close}
