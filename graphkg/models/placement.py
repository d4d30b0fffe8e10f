"""Ranking the parents or roles of a term from its name alone."""

import re
from collections.abc import Iterator

import lightgbm
import numpy as np
import pandas as pd
import scipy.sparse as sp

from graphkg.datasets.dataset import shuffled
from graphkg.datasets.hierarchy import adjacency, closure, of_relation
from graphkg.models.matrices import (
    Matrix,
    entries_at,
    largest_entries,
    row_dots,
    scale,
    strongest,
    top_columns,
    unit,
    valued,
)
from graphkg.models.ngrams import Names, grams

RELATIONS = ("IS_A", "HAS_ROLE")
_SHORTLIST, _NEIGHBOURS, _BATCH = 100, 50, 256
_TRAINING_TERMS = {"IS_A": 1800, "HAS_ROLE": 400}  # in each fold
_HIDDEN_SHARES = (0.15, 0.45)
_DRAWN, _HALLMARKS = 40, 6  # of one class: members read, and n-grams kept
_CATCH_ALL = 0.5
_SUFFIXES = (3, 5, 8, 12)
_RISING = (
    "vote",
    "ending_",
    "spelt",
    "of_spelt",
    "odds",
    "telling",
    "typical",
    "shared",
    "first",
    "sign",
    "marks",
)


def _stem(name: str) -> str:
    """A class's name as its members spell it: `benzamid` for benzamides."""
    return re.sub(r"e?s$|e$", "", re.sub(r" (compound|derivative|molecular entity)s?$", "", name))


class _Texts:
    """What placement needs of the names, whatever the edges."""

    def __init__(self, names: Names, size: int) -> None:
        texts = [text.lower() for text in names.texts]
        # The commonest n-grams cost most of a search and tell least.
        self.telling = unit(names.vectors @ scale(names.holders < max(0.04 * names.count, 200)))
        self.spelling = grams(texts, (4,), edges="")
        stems = [_stem(text) if len(text) < 50 else "" for text in texts[:size]] + [""] * (len(texts) - size)
        holders = np.bincount(self.spelling[:size].indices, minlength=self.spelling.shape[1])
        rarity = scale(np.log((size + 2) / (1 + holders)))
        self.stems = sp.csr_array(unit(grams(stems, (4,), edges="") @ rarity, "l1").T)
        self.endings = [grams([text[-n:].rjust(n) for text in texts], (n,), edges="") for n in _SUFFIXES]
        self.last_letters = grams([text.removesuffix("e")[-6:] for text in texts], (6,), edges="")
        self.stem_ends = sp.csr_array(grams([stem[-6:] for stem in stems], (6,), edges="").T)
        self.plural = np.array([text.endswith("s") for text in texts])


class Placement:
    """Evidence for each class: similar terms' classes, its members' names, and its own name."""

    def __init__(
        self, facts: pd.DataFrame, relations: list[str], names: Names, size: int, texts: _Texts | None = None
    ) -> None:
        """The first `size` names are the ontology's terms; any after them are new."""
        self._names, self._size, self._texts = names, size, texts or _Texts(names, size)
        stated = {name: of_relation(facts, relations, name) for name in RELATIONS}
        self._edges = {name: adjacency(e["head"], e["tail"], len(names.texts)) for name, e in stated.items()}
        self._parents = self._edges["IS_A"]
        self._children = sp.csr_array(self._parents.T)
        self._ancestors = closure(self._parents).astype(np.float32)
        self.breadth = self._ancestors.sum(axis=0)
        is_role = self._ancestors @ self._edges["HAS_ROLE"].sum(axis=0) > 0
        self._allowed = {
            "HAS_ROLE": is_role,
            "IS_A": np.isin(np.arange(len(is_role)), facts[["head", "tail"]]),
        }

    def _evidence(
        self, batch: np.ndarray, relation: str, index: Matrix
    ) -> tuple[dict[str, Matrix], np.ndarray]:
        """Sparse scores of every class, and the cosines of each term's nearest names."""
        texts, edges = self._texts, self._edges[relation]
        near, alike = largest_entries(texts.telling[batch] @ index, _NEIGHBOURS)
        starts = np.arange(len(near) + 1) * _NEIGHBOURS
        evidence = {}
        for power in (1, 4, 12):
            weights = sp.csr_array(
                ((alike**power).ravel(), near.ravel(), starts), (len(near), edges.shape[0])
            )
            evidence[f"vote_{power}"] = unit(weights, "l1") @ edges
        spelt = texts.spelling[batch] @ texts.stems
        spelt.data[spelt.data < 0.45] = 0
        spelt.eliminate_zeros()
        named = spelt.power(6) @ scale(edges.sum(axis=0) > 0)
        return evidence | {
            "spelt": spelt,
            "spelt_at_end": texts.last_letters[batch] @ texts.stem_ends,
            "vote_from_children": evidence["vote_4"] @ self._parents,
            "vote_from_parents": evidence["vote_4"] @ self._children,
            "vote_from_below": evidence["vote_1"] @ self._ancestors,
            "named_below": named @ self._ancestors - named,
            "named_parent": named @ self._children,
            "of_spelt_terms": spelt.power(6) @ edges,
        }, np.sort(alike, axis=1)[:, ::-1]

    def _hallmarks(self, members: Matrix) -> tuple[Matrix, np.ndarray]:
        """The n-grams that most set each class's members apart, such as `fluor`, and their sum."""
        names = self._names
        drawn = strongest(members @ scale(1 + shuffled(np.arange(members.shape[1]), 0) % 9973), _DRAWN).sign()
        share = scale(1 / (drawn.sum(axis=1) + 2)) @ (drawn @ names.present)
        lift = share.data * names.count / (names.holders[share.indices] + 1)
        weights = strongest(valued(share, share.data**3 * np.log(np.maximum(lift, 1))), _HALLMARKS)
        weights.sort_indices()
        return weights, weights.sum(axis=1)

    def lists(self, rows: np.ndarray, relation: str) -> Iterator[tuple[np.ndarray, np.ndarray, pd.DataFrame]]:
        """For each batch of terms: every class's first score, the shortlists, and their features."""
        names, texts, edges = self._names, self._texts, self._edges[relation]
        sizes, placed = edges.sum(axis=0), edges.sum(axis=1) > 0
        index = sp.csr_array((scale(placed) @ texts.telling).T)
        by_ending = [scale(1 / (ends.T @ placed + 1)) @ (ends.T @ edges) for ends in texts.endings]
        profiles = names.profiles(sp.csr_array(edges.T))
        # Each n-gram's likeliest classes.
        signs = strongest(scale(1 / (names.present.T @ placed + 3)) @ profiles.counts.T, 8).power(2)
        hallmarks = {
            "members": self._hallmarks(sp.csr_array(edges.T)),
            "all_below": self._hallmarks(sp.csr_array((self._ancestors @ edges).T).sign()),
        }
        fixed = {
            "size": sizes,
            "children": self._children.sum(axis=1),
            "breadth": self.breadth,
            "depth": self._ancestors.sum(axis=1),
            "class_length": names.lengths,
            "plural": texts.plural,
        }
        prior = np.where(self._allowed[relation], 0.05 * np.sqrt(sizes / max(sizes.max(), 1)), -np.inf)
        for batch in np.array_split(rows, -(-len(rows) // _BATCH)):
            evidence, alike = self._evidence(batch, relation, index)
            for length, ends, share in zip(_SUFFIXES, texts.endings, by_ending, strict=True):
                evidence[f"ending_{length}"] = ends[batch] @ share
            evidence["signs"] = names.present[batch] @ signs
            summed = (
                evidence["vote_1"] + evidence["vote_4"] + 0.3 * (evidence["ending_5"] + evidence["ending_8"])
            )
            summed += evidence["spelt"].power(3) @ scale(0.02 + 0.08 * np.log1p(sizes))
            summed += (
                0.1 * evidence["vote_from_children"]
                + 0.05 * evidence["of_spelt_terms"]
                + 0.1 * evidence["signs"]
            )
            first = summed.astype(np.float32).toarray() + prior.astype(np.float32)
            columns_of_classes = np.flatnonzero((sizes > 0) | np.isin(np.arange(len(sizes)), summed.indices))
            listed = columns_of_classes[top_columns(first[:, columns_of_classes], _SHORTLIST)]
            term, place = np.repeat(np.arange(len(batch)), listed.shape[1]), listed.ravel()
            columns = {name: entries_at(matrix, listed).ravel() for name, matrix in evidence.items()}
            columns |= names.against_classes(batch[term], profiles, place)
            for name, (weights, total) in hallmarks.items():
                had = row_dots(names.present, batch[term], weights, place)
                columns[f"marks_of_{name}"] = had / (total[place] + 1e-6)
                columns[f"lacks_of_{name}"] = total[place] - had
            columns |= {name: values[place] for name, values in fixed.items()}
            columns |= {
                "first": np.maximum(first[term, place], 0),
                "nearest": alike[term, 0],
                "length": names.lengths[batch[term]],
                "is_a": np.full(len(term), relation == "IS_A"),
            }
            yield first, listed, pd.DataFrame(columns).astype(np.float32)

    def scores(self, booster: lightgbm.Booster, rows: np.ndarray, relation: str) -> Iterator[np.ndarray]:
        """For each new name, a score for every term as its class; -inf where it cannot be one."""
        for first, listed, features in self.lists(rows, relation):
            learnt = (booster.predict(features, raw_score=True) + _prior(features)).reshape(listed.shape)
            possible = np.isfinite(np.take_along_axis(first, listed, 1))
            scores = (
                first - first.max(axis=1, initial=0, keepdims=True) + learnt.min(axis=1, keepdims=True) - 1
            )
            np.put_along_axis(scores, listed, np.where(possible, learnt, -np.inf), 1)
            yield from scores[:, : self._size]


def _prior(features: pd.DataFrame) -> np.ndarray:
    return np.log(features["first"].to_numpy() + 0.02)


def fit(
    facts: pd.DataFrame, relations: list[str], names: Names, ids: pd.Series, seed: int
) -> lightgbm.Booster | None:
    """Learn by placing the newest terms, those with the highest numbers, among the older ones."""
    random, texts = np.random.default_rng(seed), _Texts(names, len(ids))
    age = ids.str.replace(r"\D", "", regex=True).str.zfill(30).rank(pct=True).to_numpy()
    tables, labels, groups = [], [], []
    for share in _HIDDEN_SHARES:
        new_head, new_tail = (age[facts[end]] > 1 - share for end in ("head", "tail"))
        placement = Placement(facts[~new_head & ~new_tail], relations, names, len(ids), texts)
        # A class over most of the ontology is where unclassified terms wait, not an answer.
        catch_all = placement.breadth > _CATCH_ALL * placement.breadth.max()
        for relation, wanted in _TRAINING_TERMS.items():
            hidden = of_relation(facts[new_head & ~new_tail & ~catch_all[facts["tail"]]], relations, relation)
            if hidden.empty or of_relation(facts[~new_head & ~new_tail], relations, relation).empty:
                continue
            true = adjacency(hidden["head"], hidden["tail"], len(names.texts))
            rows = random.permutation(hidden["head"].unique())[:wanted]
            for _, listed, features in placement.lists(rows, relation):
                tables.append(features)
                labels.append(entries_at(true[rows[: len(listed)]], listed).ravel())
                groups += [listed.shape[1]] * len(listed)
                rows = rows[len(listed) :]
    if not tables:
        return None
    features = pd.concat(tables)
    options = {
        "objective": "lambdarank",
        "learning_rate": 0.07,
        "num_leaves": 31,
        "min_data_in_leaf": 200,
        "feature_fraction": 0.5,
        "max_bin": 63,
        "monotone_constraints": [
            name.startswith(_RISING) - name.startswith("lacks") for name in features.columns
        ],
        "seed": seed,
        "verbose": -1,
        "deterministic": True,
        "force_col_wise": True,
    }
    examples = lightgbm.Dataset(features, np.concatenate(labels), group=groups, init_score=_prior(features))
    return lightgbm.train(options, examples, 120)
