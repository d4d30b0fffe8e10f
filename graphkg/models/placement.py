"""Ranking the parents or roles of a term from its name alone."""

import re
from collections.abc import Iterator

import lightgbm
import numpy as np
import pandas as pd
import scipy.sparse as sp

from graphkg.datasets.hierarchy import adjacency, closure, of_relation
from graphkg.models.ngrams import Names, grams
from graphkg.models.paths import top_columns
from graphkg.models.views import Matrix, scale, strongest, unit

RELATIONS = ("IS_A", "HAS_ROLE")
_SHORTLIST, _NEIGHBOURS, _BATCH = 80, 50, 256
_TRAINING_TERMS = {"IS_A": 4000, "HAS_ROLE": 1000}
_FOLDS, _RUN = 2, 400
_SUFFIXES = (3, 5, 8, 12)


def _stem(name: str) -> str:
    """A class's name as its members spell it: `benzamid` for benzamides."""
    return re.sub(r"e?s$|e$", "", re.sub(r" (compound|derivative|molecular entity)s?$", "", name.lower()))


class Placement:
    """Evidence for each class: similar terms' classes, the class's own name, and the name's ending."""

    def __init__(
        self,
        facts: pd.DataFrame,
        relations: list[str],
        names: Names,
        size: int,
        texts: "_Texts | None" = None,
    ) -> None:
        """The first `size` names are the ontology's terms; any after them are new."""
        self._names, self._size, total = names, size, len(names.texts)
        self._texts = texts or _Texts(names, size)
        edges = {name: of_relation(facts, relations, name) for name in RELATIONS}
        self._edges = {name: adjacency(e["head"], e["tail"], total) for name, e in edges.items()}
        self._parents = self._edges["IS_A"]
        self.ancestors = closure(self._parents)
        self._is_role = self.ancestors @ (self._edges["HAS_ROLE"].sum(axis=0) > 0)

    def lists(self, rows: np.ndarray, relation: str) -> Iterator[tuple[np.ndarray, np.ndarray, pd.DataFrame]]:
        """For each batch of terms: every class's first score, the shortlists, and their features."""
        names, texts, edges, parents = (
            self._names,
            self._texts,
            self._edges[relation],
            self._parents,
        )
        members, children = sp.csr_array(edges.T), sp.csr_array(parents.T)
        sizes, placed = edges.sum(axis=0), edges.sum(axis=1) > 0
        allowed = (self._is_role | (relation == "IS_A")) & (np.arange(len(sizes)) < self._size)
        index = sp.csr_array((scale(placed) @ texts.telling).T)
        by_ending = [scale(1 / (ends.T @ placed + 1)) @ (ends.T @ edges) for ends in texts.endings]
        fixed = {
            "size": sizes,
            "children": children.sum(axis=1),
            "breadth": np.bincount(self.ancestors.indices),
            "depth": np.diff(self.ancestors.indptr),
            "class_length": names.lengths,
            "class_ending": names.endings,
            "plural": texts.plural,
        }
        prior = np.where(allowed, 0.05 * np.sqrt(sizes / max(sizes.max(), 1)), -np.inf).astype(np.float32)
        for batch in np.array_split(rows, -(-len(rows) // _BATCH)):
            cosines = (texts.telling[batch] @ index).toarray()
            cosines[np.arange(len(batch)), batch] = 0
            near = top_columns(cosines, _NEIGHBOURS)
            alike = np.take_along_axis(cosines, near, 1)

            def votes(weights: np.ndarray, near: np.ndarray = near) -> Matrix:
                starts = np.arange(len(near) + 1) * near.shape[1]
                return (
                    unit(
                        sp.csr_array((weights.ravel(), near.ravel(), starts), (len(near), len(sizes))),
                        "l1",
                    )
                    @ edges
                )

            spelt = strongest(texts.spelling[batch] @ texts.stems, 300)
            evidence = {f"vote_{power}": votes(alike**power) for power in (1, 4, 12)}
            evidence |= {
                f"ending_{n}": ends[batch] @ share
                for n, ends, share in zip(_SUFFIXES, texts.endings, by_ending, strict=True)
            }
            named = spelt.power(6) @ scale(sizes > 0)
            evidence |= {
                "spelt": spelt,
                "spelt_at_end": texts.last_letters[batch] @ texts.stem_ends,
                "vote_from_children": evidence["vote_4"] @ parents,
                "vote_from_parents": evidence["vote_4"] @ children,
                "vote_from_below": evidence["vote_4"] @ self.ancestors,
                "spelt_below": named @ self.ancestors - named,
                "spelt_parent": named @ children,
                "of_spelt_terms": spelt.power(6) @ edges,
            }
            first = (
                evidence["vote_1"] + evidence["vote_4"] + 0.3 * (evidence["ending_5"] + evidence["ending_8"])
            )
            first += (
                spelt.power(3) @ scale(0.1 + 0.05 * np.log1p(sizes)) + 0.1 * evidence["vote_from_children"]
            )
            first = (first + 0.05 * evidence["of_spelt_terms"]).toarray() + prior
            first[np.arange(len(batch)), batch] = -np.inf
            listed = top_columns(first, _SHORTLIST)
            term, place = np.repeat(np.arange(len(batch)), listed.shape[1]), listed.ravel()
            columns = {
                name: np.take_along_axis(m.toarray(), listed, 1).ravel() for name, m in evidence.items()
            }
            columns |= names.against_classes(batch[term], members, place)
            for name in ("vote_4", "spelt", "odds", "telling", "typical"):
                values = np.nan_to_num(columns[name]).reshape(listed.shape)
                columns[f"{name}_behind"] = (values - values.max(axis=1, keepdims=True)).ravel()
            columns |= {name: values[place] for name, values in fixed.items()}
            columns |= {
                "first": np.maximum(first[term, place], -1),
                "nearest": alike[term, 0],
                "tenth": alike[term, min(9, alike.shape[1] - 1)],
                "length": names.lengths[batch[term]],
                "ending": names.endings[batch[term]],
                "is_a": np.full(len(term), relation == "IS_A"),
            }
            yield first, listed, pd.DataFrame(columns).astype(np.float32)

    def scores(self, booster: lightgbm.Booster, rows: np.ndarray, relation: str) -> Iterator[np.ndarray]:
        """For each term, a score for every term as its class; -inf where it cannot be one."""
        for first, listed, features in self.lists(rows, relation):
            learnt = booster.predict(features, raw_score=True).reshape(listed.shape)
            possible = np.isfinite(np.take_along_axis(first, listed, 1))
            scores = first - first.max(initial=0) + learnt.min(axis=1, keepdims=True) - 1
            np.put_along_axis(scores, listed, np.where(possible, learnt, -np.inf), 1)
            yield from scores[:, : self._size]


class _Texts:
    """What placement needs of the names, whatever the edges."""

    def __init__(self, names: Names, size: int) -> None:
        texts = [text.lower() for text in names.texts]
        # The commonest n-grams cost most of a search and tell least.
        self.telling = unit(names.vectors @ scale(names.holders < max(0.08 * names.count, 200)))
        self.spelling = grams(texts, (4,), edges="")
        stems = [_stem(text) for text in texts[:size]] + [""] * (len(texts) - size)
        rarity = np.log(
            (size + 2) / (1 + np.bincount(self.spelling[:size].indices, minlength=self.spelling.shape[1]))
        )
        short = np.array([len(stem) < 45 for stem in stems])
        self.stems = sp.csr_array(unit(scale(short) @ grams(stems, (4,), edges="") @ scale(rarity), "l1").T)
        self.endings = [grams([text[-n:].rjust(n) for text in texts], (n,), edges="") for n in _SUFFIXES]
        self.last_letters = grams([_stem(text)[-6:] for text in texts], (6,), edges="")
        self.stem_ends = sp.csr_array((scale(short) @ grams([stem[-6:] for stem in stems], (6,), edges="")).T)
        self.plural = np.array([text.endswith("s") for text in texts])


def fit(
    facts: pd.DataFrame, relations: list[str], names: Names, size: int, seed: int
) -> lightgbm.Booster | None:
    """Learn from folds that hide runs of consecutive terms, as new terms come in batches."""
    random, texts = np.random.default_rng(seed), _Texts(names, size)
    run = np.arange(size) // min(_RUN, max(size // 100, 1))
    fold = random.permutation(run.max() + 1)[run] % (4 * _FOLDS)
    tables, labels, groups = [], [], []
    for number in range(_FOLDS):
        placement = Placement(facts[fold[facts["head"]] != number], relations, names, size, texts)
        for relation, wanted in _TRAINING_TERMS.items():
            hidden = of_relation(facts[fold[facts["head"]] == number], relations, relation)
            true = adjacency(hidden["head"], hidden["tail"], len(names.texts))
            rows, start = random.permutation(hidden["head"].unique())[: wanted // _FOLDS], 0
            for _, listed, features in placement.lists(rows, relation) if len(rows) else []:
                tables.append(features)
                labels.append(
                    np.take_along_axis(true[rows[start : start + len(listed)]].toarray(), listed, 1).ravel()
                )
                groups += [listed.shape[1]] * len(listed)
                start += len(listed)
    if not tables:
        return None
    options = {
        "objective": "lambdarank",
        "learning_rate": 0.1,
        "num_leaves": 31,
        "feature_fraction": 0.5,
        "lambda_l2": 10,
        "max_bin": 63,
    }
    examples = lightgbm.Dataset(pd.concat(tables), np.concatenate(labels), group=groups)
    return lightgbm.train(
        options | {"seed": seed, "verbose": -1, "deterministic": True, "force_col_wise": True},
        examples,
        150,
    )
