"""Path scores from a disease to a shortlist of chemicals.

Every path is disease -> one entity in between -> chemical, so each score is a sum over named
entities and can be taken apart again.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy.sparse as sp

from graphkg.models.matrices import (
    Matrix,
    entries_at,
    hubs_discounted,
    largest_entries,
    scale,
    top_columns,
    unit,
)
from graphkg.models.views import Views

_NEIGHBOURS, _LINKS, _DRUGS, _LIKELY = 96, 48, 32, 16
_OTHER_DIRECT = 3
_COMPARED_AT_ONCE = 32  # queries: every middle of a batch meets every shortlist
_TIES = {
    **dict.fromkeys(("hierarchy", "family"), "same family"),
    **dict.fromkeys(("words", "name"), "similar name"),
    "family name": "similar family",
    "definition": "similar definition",
}
_SMALL = np.float32(1e-6)


@dataclass
class Route:
    """Paths of one shape. Its features are `weights @ reach`."""

    name: str
    via: np.ndarray  # queries x middles: the entities in between
    weights: np.ndarray  # queries x features x middles
    reach: np.ndarray  # queries x middles x shortlist
    ties: np.ndarray | None = None  # queries x middles: in words, how each is like the disease


@dataclass
class Shortlists:
    first_stage: np.ndarray  # queries x chemicals
    columns: np.ndarray  # queries x shortlist, as positions among the chemicals
    known: np.ndarray  # queries x chemicals
    routes: list[Route]
    features: np.ndarray  # queries x shortlist x features, the routes' first


def _relative(scores: np.ndarray) -> np.ndarray:
    return scores / (scores.max(axis=1, keepdims=True) + _SMALL)


def _reach(links: Matrix, chemicals: np.ndarray, via: np.ndarray) -> np.ndarray:
    """The links from each query's middles to its shortlist."""
    queries, width = chemicals.shape
    place = np.full((queries, links.shape[1]), -1, np.int16)
    np.put_along_axis(place, chemicals, np.arange(width, dtype=np.int16), 1)
    found = links[via.ravel()].tocoo()
    column = place[found.row // via.shape[1], found.col]
    reach = np.zeros((via.size, width), np.float32)
    listed = column >= 0
    reach[found.row[listed], column[listed]] = found.data[listed]
    return reach.reshape(queries, -1, width)


def _likeness(view: Matrix, chemicals: np.ndarray, via: np.ndarray) -> np.ndarray:
    """The cosine between each query's middles and its shortlist, but for a chemical with itself."""
    cosines = np.empty((*via.shape, chemicals.shape[1]), np.float32)
    for start in range(0, len(via), _COMPARED_AT_ONCE):
        part = slice(start, start + _COMPARED_AT_ONCE)
        (rows, row), (columns, column) = (
            np.unique(ids[part], return_inverse=True) for ids in (via, chemicals)
        )
        found = (view[columns] @ view[rows].T).toarray()
        both = np.intersect1d(columns, rows, assume_unique=True, return_indices=True)
        found[both[1:]] = 0
        for number, (middles, listed) in enumerate(zip(row, column, strict=True), start):
            cosines[number] = found.take(listed, 0).take(middles, 1).T
    return cosines


class Paths:
    """The paths that `direct`, the visible edges between diseases and chemicals, allow."""

    def __init__(self, views: Views, direct: pd.DataFrame) -> None:
        self.views = views
        relations, target = views.data.relations, ~views.data.target
        others = views.direct.loc[views.direct["label"] != target, "label"]
        self.labels = [target, *sorted(others.value_counts().index[:_OTHER_DIRECT])]
        self.names = [relations[max(label, ~label)] for label in self.labels]
        self.direct = [views.matrix(direct[direct["label"] == label]) for label in self.labels]
        self.treated = self.direct[0]
        self.studied = np.unique(views.direct["head"])
        alike = views.disease_views | {
            f"{name} chemicals": (2.0 if number == 0 else 1 / (len(self.names) - 1), hubs_discounted(matrix))
            for number, (name, matrix) in enumerate(zip(self.names, self.direct, strict=True))
        }
        self.alike = {
            name: (weight, view, sp.csr_array(view[self.studied].T)) for name, (weight, view) in alike.items()
        }
        self.spread = [np.maximum(m.sum(axis=1), 1).astype(np.float32) ** -0.5 for m in self.direct]
        self.chemical_views = views.chemical_views | {
            f"{name} diseases": hubs_discounted(matrix.T)
            for name, matrix in zip(self.names[:2], self.direct, strict=False)
        }
        acts = views.chemical_links.rename(columns={"head": "tail", "tail": "head"})
        self.acted_on = views.matrix(acts)
        self.hub = (1 + self.acted_on.sum(axis=1)).astype(np.float32) ** -0.5
        self.acted_on_by = views.by_relation(acts)
        self.linked = views.matrix(views.disease_links)
        self.linked_by = views.by_relation(views.disease_links)
        self.degrees = self._degrees()

    def _degrees(self) -> np.ndarray:
        """Of each chemical: counts of edges, and what kind of disease it tends to treat."""
        rare = self.views.data.entities["rare"].to_numpy()
        leaf = self.views.kin["subtype"].sum(axis=1) == 0
        sizes = self.spread[0]
        counts = [
            *(matrix.sum(axis=0) for matrix in self.direct),
            self.acted_on.sum(axis=0),
            *(weights.astype(np.float32) @ self.treated for weights in (rare, leaf, sizes, sizes**2)),
        ]
        return np.column_stack(counts + [c / (counts[0] + 2) for c in counts[1:]]).astype(np.float32)

    def _neighbours(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
        """The most similar studied diseases, their overall similarity, and each view's."""
        overall, cosines = np.zeros((len(queries), len(self.studied)), np.float32), {}
        for name, (weight, view, others) in self.alike.items():
            cosines[name] = (view[queries] @ others).toarray()
            overall += weight * cosines[name]
        overall[queries[:, None] == self.studied] = 0
        top = top_columns(overall, _NEIGHBOURS)
        other = self.studied[top] != queries[:, None]
        picked = {name: np.take_along_axis(cosine, top, 1) * other for name, cosine in cosines.items()}
        return self.studied[top], np.take_along_axis(overall, top, 1), picked

    def _named(self, queries: np.ndarray) -> list[Matrix]:
        """What may spell out a chemical: the disease, its family, and what its links lead to."""
        further = [view for name, (_, view, _) in self.alike.items() if name.startswith("further")]
        own = sp.eye_array(self.views.size, dtype=np.float32, format="csr")[queries]
        spells = scale(np.diff(self.views.mentions.indptr) > 0)
        return [rows @ spells for rows in (own, self.views.family[queries], *(v[queries] for v in further))]

    def shortlists(self, queries: np.ndarray, length: int) -> Shortlists:
        views = self.views
        near, overall, cosines = self._neighbours(queries)
        closeness = _relative(overall)
        links, named = unit(self.linked[queries]) @ scale(self.hub), self._named(queries)

        def through_neighbours(weights: np.ndarray) -> np.ndarray:
            rows = np.repeat(np.arange(len(queries)), near.shape[1])
            left = sp.csr_array((weights.ravel(), (rows, near.ravel())), (len(queries), views.size))
            return _relative((left @ self.treated)[:, views.chemicals].toarray())

        first = through_neighbours(closeness**2 * self.spread[0][near]) + 0.5 * through_neighbours(
            closeness**4
        )
        first += 0.1 * _relative((links @ self.acted_on)[:, views.chemicals].toarray())
        first += 0.3 * (sum(named[1:], named[0]) @ views.mentions)[:, views.chemicals].toarray()
        first += 0.02 * np.sqrt(_relative(self.degrees[None, views.chemicals, 0])) + np.float32(1e-3)
        known = self.treated[queries][:, views.chemicals].toarray() > 0
        columns = top_columns(np.where(known, 0, first), length)
        chemicals = views.chemicals[columns]
        listed = np.take_along_axis(first, columns, 1)

        routes = [
            *self._disease_routes(queries, chemicals, near, overall, cosines),
            *self._link_routes(queries, chemicals, links),
            *self._drug_routes(queries, chemicals, listed),
        ]
        via, _ = largest_entries(sum(named[1:], named[0]), _LIKELY)
        weights = np.stack([entries_at(rows, via) for rows in named], 1)
        routes.append(Route("name", via, weights, _reach(views.mentions, chemicals, via)))

        sums = [(route.weights @ route.reach).transpose(0, 2, 1) for route in routes]
        nearest = [
            (routes[0].reach * s[:, :, None]).max(axis=1)
            for s in (closeness, cosines[f"{self.names[0]} chemicals"])
        ]
        degrees = self.degrees[chemicals]
        per_chemical = [listed, listed / (degrees[:, :, 0] + 2), *nearest]
        per_chemical += [entries_at(matrix[queries], chemicals) for matrix in self.direct[1:]]
        context = np.broadcast_to(
            self._context(queries, overall)[:, None], (*columns.shape, len(self.direct) + 6)
        )
        features = np.concatenate([*sums, np.stack(per_chemical, 2), degrees, context], 2, dtype=np.float32)
        return Shortlists(first, columns, known, routes, features)

    def _context(self, queries: np.ndarray, overall: np.ndarray) -> np.ndarray:
        """How much is known of each disease."""
        kin = self.views.kin
        counted = [*self.direct, self.linked, kin["ancestor"], kin["descendant"]]
        popularity = unit(self.treated[queries], "l1") @ np.log1p(self.degrees[:, 0])
        rare = self.views.data.entities["rare"].to_numpy()[queries]
        return np.column_stack([*(m[queries].sum(axis=1) for m in counted), popularity, rare, overall[:, 0]])

    def _tie(self, view: str) -> str:
        own = {f"{self.names[0]} chemicals": "shared treatments"}
        return (_TIES | own).get(view, f"shared {view.split()[-1].removesuffix('s')}s")

    def _disease_routes(
        self,
        queries: np.ndarray,
        chemicals: np.ndarray,
        near: np.ndarray,
        overall: np.ndarray,
        cosines: dict[str, np.ndarray],
    ) -> Iterator[Route]:
        closeness = _relative(overall)
        kin = {
            name: entries_at(m[queries], near) * (near != queries[:, None])
            for name, m in self.views.kin.items()
        }
        strongest_view = np.argmax([self.alike[name][0] * c for name, c in cosines.items()], axis=0)
        ties = np.array([self._tie(name) for name in cosines])[strongest_view]
        for number, (name, matrix) in enumerate(zip(self.names, self.direct, strict=True)):
            spread = self.spread[number][near]
            weights = [closeness**power * s for power in (1, 2, 4, 8) for s in (spread, 1)]
            weights += [tie * spread for tie in kin.values()]
            if number == 0:
                weights += list(kin.values())
                for cosine in cosines.values():
                    sharp = cosine**3
                    weights += [cosine * spread, sharp / (sharp.sum(1, keepdims=True) + 1e-3)]
            yield Route(f"disease {name}", near, np.stack(weights, 1), _reach(matrix, chemicals, near), ties)

    def _link_routes(self, queries: np.ndarray, chemicals: np.ndarray, links: Matrix) -> Iterator[Route]:
        via, weight = largest_entries(links, _LINKS)
        each = [entries_at(m[queries], via) * self.hub[via] * (weight > 0) for m in self.linked_by.values()]
        yield Route("link", via, np.stack([weight, *each], 1), _reach(self.acted_on, chemicals, via))
        for matrix in self.acted_on_by.values():
            yield Route("link", via, weight[:, None], _reach(matrix, chemicals, via))

    def _drug_routes(self, queries: np.ndarray, chemicals: np.ndarray, listed: np.ndarray) -> Iterator[Route]:
        """Through the disease's own chemicals, and through those that lead its shortlist."""
        groups = [largest_entries(m[queries], _DRUGS) for m in self.direct[:2]]
        groups.append((chemicals[:, :_LIKELY], listed[:, :_LIKELY]))
        names = [*self.names[:2], "likely"]
        middles = np.hstack([via for via, _ in groups])
        ends = np.cumsum([via.shape[1] for via, _ in groups])[:-1]
        for view in self.chemical_views.values():
            reaches = np.split(_likeness(view, chemicals, middles), ends, axis=1)
            for name, (via, weight), reach in zip(names, groups, reaches, strict=True):
                mean = weight / (weight.sum(axis=1, keepdims=True) + _SMALL)
                yield Route(f"drug {name}", via, mean[:, None], reach)
                if name == names[0]:
                    yield Route(f"drug {name}", via, (weight > 0)[:, None].astype(np.float32), reach**3)
