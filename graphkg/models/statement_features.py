"""What a graph and its names say about statements that the graph does not hold."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from rapidfuzz import distance, process

from graphkg.datasets.dataset import TRIPLE
from graphkg.datasets.hierarchy import adjacency, closure, lookup, of_relation
from graphkg.models.matrices import Matrix, owners, row_dots, row_summary, scale, strongest, valued
from graphkg.models.ngrams import Names
from graphkg.models.regions import Regions

Columns = dict[str, np.ndarray]

_RELATIONS_APART = 10
_PROFILE = 300  # edges of one entity that count towards co-occurrence
_VOTED = 30  # classes of a name's neighbours that are compared with the asked one
_SPELT = 200  # characters of a name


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
        self._depth, self._breadth = (np.diff(self._ancestors.indptr), np.bincount(self._ancestors.indices))
        self._siblings = self._parents @ (self._parents.sum(axis=0) - 1)
        self._regions = Regions(self._edge.sign(), self._parents, self._ancestors, names)

    def of(self, triples: pd.DataFrame) -> pd.DataFrame:
        head, relation, tail = (triples[column].to_numpy(np.int64) for column in TRIPLE)
        classes = relation * self._size + tail
        asked, position = np.unique(classes, return_inverse=True)
        members = self._members[asked]
        words, holders = self._names.words
        columns = {
            "relation": relation,
            **self._degrees(head, relation, tail),
            **self._pair(head, tail),
            **self._own_edges(head, relation, tail, classes),
            **self._names.against_classes(head, self._names.profiles(members), position),
            **self._traits("words", words, holders, head, members, position),
            **self._traits("ancestors", self._ancestors, self._breadth, head, members, position),
            **self._regions.of(head, tail, members, position),
            **self._spelling(head, tail),
            **self._nearest_members(head, classes),
            "lead_over_siblings": self._lead_over_siblings(head, tail),
        }
        columns |= self._kin_of_class(head, relation, tail, classes)
        return pd.DataFrame(columns).astype(np.float32)

    def _traits(
        self,
        name: str,
        traits: Matrix,
        holders: np.ndarray,
        head: np.ndarray,
        members: Matrix,
        position: np.ndarray,
    ) -> Columns:
        """How the head's words, or its ancestors, are spread among the class's members."""
        own, counts = traits[head], members @ traits.sign()
        counts.sort_indices()
        of_class, holders = position[owners(own)], holders[own.indices]
        count, size = lookup(counts, of_class, own.indices), np.diff(members.indptr)[of_class]
        telling, most_telling = row_summary(valued(own, count / (holders + 1)))
        return {
            f"{name}_telling": telling,
            f"{name}_most_telling": most_telling,
            f"{name}_shared": row_summary(valued(own, own.data**2 * count / (size + 0.5)))[0],
            f"{name}_surprise": row_summary(valued(own, (count == 0) * holders * size / self._names.count))[
                1
            ],
        }

    def _spelling(self, head: np.ndarray, tail: np.ndarray) -> Columns:
        one, other = ([self._names.texts[n][:_SPELT].lower() for n in rows.tolist()] for rows in (head, tail))
        measures: dict[str, Any] = {
            "in_order": distance.LCSseq.similarity,
            "same_start": distance.Prefix.similarity,
            "same_end": distance.Postfix.similarity,
            "edits": distance.Levenshtein.distance,
        }
        columns = {name: process.cpdist(one, other, scorer=measure) for name, measure in measures.items()}
        length, in_order = np.minimum(self._names.lengths[tail], _SPELT), columns.pop("in_order")
        words = self._names.words[0]
        of_head, of_tail = words[head], words[tail]
        shared = of_tail.multiply(of_head.sign())
        return columns | {
            "tail_spelt": in_order / np.maximum(length, 1),
            "tail_unspelt": length - in_order,
            "word_cosine": of_head.multiply(of_tail).sum(axis=1),
            "tail_words_in_head": shared.power(2).sum(axis=1),
            "words_of_tail_only": np.diff(of_tail.indptr) - shared.count_nonzero(axis=1),
            "words_of_head_only": np.diff(of_head.indptr) - shared.count_nonzero(axis=1),
        }

    def _kin_of_class(
        self, head: np.ndarray, relation: np.ndarray, tail: np.ndarray, classes: np.ndarray
    ) -> Columns:
        """How many of the terms most like the head are in the class, or in a sibling of it."""
        near = self._names.neighbours(head)
        row, other = owners(near), near.indices
        has = self._out[relation[row], other] > 0
        inside = lookup(self._classes_of, other, classes[row])
        columns = {}
        for power in (2, 10):
            weight = near.data**power
            total = row_summary(valued(near, weight * has))[0]
            columns[f"votes_{power}"] = row_summary(valued(near, weight * inside))[0] / (total + 1e-6)
        columns["nearest_voter"] = row_summary(valued(near, near.data * inside))[1]
        columns["nearest_other"] = row_summary(valued(near, near.data * has * (1 - inside)))[1]
        columns["tail_is_near"] = (
            row_summary(valued(near, near.data * (other == tail[row])))[1] - row_summary(near)[1]
        )
        columns["nearest_name"] = row_summary(near)[1]
        weights = near.power(3)
        votes = strongest(scale(1 / (weights.sum(axis=1) + 1e-3)) @ weights @ self._classes_of, _VOTED)
        row, voted = owners(votes), votes.indices % self._size
        share = votes.data * (votes.indices // self._size == relation[row]) * (voted != tail[row])
        beside = share * (row_dots(self._parents, voted, self._parents, tail[row]) > 0)
        for name, values in {
            "beside": beside,
            "that_slip_here": beside / np.maximum(self._siblings[voted], 1),
            "below": share * lookup(self._ancestors, voted, tail[row]),
            "above": share * lookup(self._ancestors, tail[row], voted),
        }.items():
            columns[f"votes_{name}"] = row_summary(valued(votes, values))[0]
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
        siblings = self._siblings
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
        row, other = owners(own), own.indices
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
            "rival_slip": rival / np.maximum(self._siblings[other_tail], 1),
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
            columns[f"{name}_sum"], columns[f"{name}_max"] = row_summary(valued(own, value))
        near = self._linked[head]
        row = owners(near)
        columns["neighbours_in_class"] = row_summary(
            valued(near, lookup(self._classes_of, near.indices, classes[row]))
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
            rows, inside = (filled[at], members.indices[members.indptr[number] : members.indptr[number + 1]])
            cosines = sketch[head[rows]] @ sketch[inside].T
            nearest[rows], close[rows] = (cosines.max(axis=1), np.count_nonzero(cosines > 0.6, axis=1))
        return {"nearest_member": nearest, "close_members": close}
