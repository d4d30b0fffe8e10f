"""A training graph as sparse matrices around its diseases and chemicals.

Nothing here names a source or, but for the hierarchy, a relation: the matrices come from whatever
relations and types the dataset has. "Disease" and "chemical" stand for the types of the target
relation's tails and heads.
"""

from functools import cached_property

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.feature_extraction.text import TfidfVectorizer

from graphkg.datasets.dataset import TrainingData
from graphkg.datasets.hierarchy import adjacency
from graphkg.models.matrices import Matrix, hubs_discounted, scale, strongest, unit

_UPWARD = ("IS_A", "SUBCLASS_OF", "MAPPED_TO", "NARROWER_THAN")
_LEVELS, _DECAY = 7, 0.7
_RELATIONS_APART = 8  # of each kind; rarer ones count only in the pooled matrices


def text_vectors(texts: pd.Series, **options: object) -> Matrix:
    try:
        vectorizer = TfidfVectorizer(dtype=np.float32, sublinear_tf=True, **options)
        return sp.csr_array(vectorizer.fit_transform(texts.str.replace("_", " ")))
    except ValueError:  # no text has a word
        return sp.csr_array((len(texts), 1), dtype=np.float32)


def edge_weights(edges: pd.DataFrame) -> np.ndarray:
    """Support, raised a little by further papers."""
    papers = np.maximum(edges["papers"].to_numpy(), 1)
    return edges["support"].to_numpy() * (1 + 0.5 * np.log(papers))


class Views:
    """All that does not depend on the edges between chemicals and diseases."""

    def __init__(self, data: TrainingData) -> None:
        self.data, self.size = data, len(data.entities)
        self.chemicals = data.candidates
        self.diseases = np.union1d(data.of_usual_type("tail"), data.queries)
        self._is_chemical, self._is_disease = (
            np.isin(np.arange(self.size), ids) for ids in (self.chemicals, self.diseases)
        )
        graph = data.graph.assign(weight=edge_weights(data.graph), label=data.graph["relation"])
        backwards = graph.rename(columns={"head": "tail", "tail": "head"})
        # Every edge from both of its ends; `label` tells relation and direction.
        self.edges = pd.concat([graph, backwards.assign(label=~graph["relation"])], ignore_index=True)
        head, tail = self.edges["head"].to_numpy(), self.edges["tail"].to_numpy()
        direct = self._is_disease[head] & self._is_chemical[tail]
        self.direct = self.edges[direct]
        mirrored = self._is_chemical[head] & self._is_disease[tail]
        self._other = self.edges[~direct & ~mirrored]
        self._third_party = ~self._is_chemical & ~self._is_disease

    def matrix(self, edges: pd.DataFrame) -> Matrix:
        return adjacency(edges["head"], edges["tail"], self.size, edges["weight"])

    def _between(self, heads: np.ndarray, tails: np.ndarray) -> pd.DataFrame:
        return self._other[heads[self._other["head"]] & tails[self._other["tail"]]]

    def _by_type(self, edges: pd.DataFrame) -> dict[str, Matrix]:
        types = self.data.entities["type"].to_numpy()[edges["tail"]]
        common = sorted(pd.Series(types).value_counts().index[:_RELATIONS_APART])
        return {kind.lower(): self.matrix(edges[types == kind]) for kind in common}

    def by_relation(self, edges: pd.DataFrame, most: int = _RELATIONS_APART) -> dict[int, Matrix]:
        common = sorted(edges["label"].value_counts().index[:most])
        return {label: self.matrix(edges[edges["label"] == label]) for label in common}

    def _within(self, members: np.ndarray) -> tuple[Matrix, Matrix]:
        """Edges to parents, and all other edges, among entities of one type."""
        edges = self._between(members, members)
        upward = [n for n, name in enumerate(self.data.relations) if name in _UPWARD]
        parents = self.matrix(edges[edges["label"].isin(upward)]).minimum(1)
        return parents, self.matrix(edges[~edges["relation"].isin(upward)])

    def _ancestry(self, parents: Matrix, members: np.ndarray) -> Matrix:
        """The nearest ancestors. They are capped, since in a tangled hierarchy everything is one."""
        reached = level = scale(members)
        for depth in range(1, _LEVELS + 1):
            level = strongest(level @ parents)
            level.data[:] = _DECAY**depth
            reached = reached.maximum(level)
        return strongest(reached)

    def _text(self, ids: np.ndarray, column: str, **options: object) -> Matrix:
        place = sp.eye_array(self.size, dtype=np.float32, format="csc")[:, ids]
        return sp.csr_array(place @ text_vectors(self.data.entities[column].iloc[ids], **options))

    @cached_property
    def kin(self) -> dict[str, Matrix]:
        """From a disease to those that the hierarchy or another edge ties to it."""
        parents, linked = self._within(self._is_disease)
        above = self._ancestry(parents, self._is_disease) - scale(self._is_disease)
        siblings = parents @ scale(1 / np.maximum(parents.sum(axis=0), 1))
        treated = scale(np.isin(np.arange(self.size), self.direct["head"]))
        return {
            "parent": parents,
            "subtype": sp.csr_array(parents.T),
            "ancestor": above,
            "descendant": sp.csr_array(above.T),
            "sibling": sp.csr_array(siblings @ (parents.T @ treated)),
            "linked": linked,
        }

    @cached_property
    def disease_links(self) -> pd.DataFrame:
        """Edges from diseases to genes and other third parties."""
        return self._between(self._is_disease, self._third_party)

    @cached_property
    def chemical_links(self) -> pd.DataFrame:
        return self._between(self._is_chemical, self._third_party)

    @cached_property
    def onward(self) -> dict[str, Matrix]:
        """From one third party to another, such as a gene to its pathways."""
        edges = self._between(self._third_party, self._third_party)
        return {kind: strongest(matrix) for kind, matrix in self._by_type(edges).items()}

    @cached_property
    def family(self) -> Matrix:
        kin = self.kin
        return scale(self._is_disease) + kin["ancestor"] + strongest(kin["descendant"]) + kin["linked"]

    @cached_property
    def disease_views(self) -> dict[str, tuple[float, Matrix]]:
        """Ways in which diseases are alike: a weight in the first stage, and unit rows."""
        lineage = scale(self._is_disease) + self.kin["ancestor"]
        words = self._text(self.diseases, "name")
        views = {
            "hierarchy": (1.3, hubs_discounted(lineage)),
            "family": (0.5, hubs_discounted(self.family)),
            "words": (0.3, words),
            "name": (0.5, self._text(self.diseases, "name", analyzer="char_wb", ngram_range=(4, 5))),
            "family name": (0.5, unit((lineage + unit(self.kin["subtype"], "l1")) @ words)),
            "definition": (1.0, self._text(self.diseases, "definition", stop_words="english")),
        }
        for kind, links in self._by_type(self.disease_links).items():
            own = hubs_discounted(links)
            views[kind] = 0.4, own
            views[f"family {kind}"] = 0.5, hubs_discounted(strongest(unit(self.family, "l1") @ own))
        own = hubs_discounted(self.matrix(self.disease_links))
        for kind, links in self.onward.items():
            views[f"further {kind}"] = 0.2, hubs_discounted(strongest(own @ links))
        return {name: view for name, view in views.items() if view[1].nnz}

    @cached_property
    def chemical_views(self) -> dict[str, Matrix]:
        parents, linked = self._within(self._is_chemical)
        views = {kind: hubs_discounted(m) for kind, m in self._by_type(self.chemical_links).items()}
        if parents.nnz or linked.nnz:
            views["class"] = hubs_discounted(self._ancestry(parents, self._is_chemical) + linked)
        views["name"] = self._text(self.chemicals, "name", analyzer="char_wb", ngram_range=(5, 5))
        return views

    @cached_property
    def mentions(self) -> Matrix:
        """From anything to the chemicals that its name spells out, as biotinidase does biotin."""
        names = self.data.entities["name"].str.lower().str.replace(r"([a-z]{6})[a-z]+", r"\1", regex=True)
        stems = text_vectors(names, token_pattern=r"[a-z]{4,}")
        others = scale(~self._is_chemical) @ (stems > 0)
        covered = sp.csr_array(others @ (scale(self._is_chemical) @ stems.power(2)).T)
        covered.data[covered.data < 0.5] = 0
        covered.eliminate_zeros()
        return covered.power(2)
