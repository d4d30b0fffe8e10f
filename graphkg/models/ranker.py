"""The default model for treatments."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors.numpy import load_file, save_file
from scipy.special import logsumexp

from graphkg.datasets.dataset import TrainingData, pair_keys
from graphkg.datasets.hierarchy import adjacency
from graphkg.errors import GraphkgError
from graphkg.evaluation.ranking import QUERIES_AT_ONCE, cells
from graphkg.models import listwise
from graphkg.models.base import Model, Reason, Settings
from graphkg.models.matrices import top_columns
from graphkg.models.paths import Paths, Shortlists
from graphkg.models.views import Views
from graphkg.progress import in_threads

_MEMBERS = 5
_FOLD_SHARE, _FOLD_MOST = 0.2, 512  # of the treated diseases, hidden at once
_COLD_SHARE, _HIDDEN_SHARE = 0.33, 0.33
_REASONS = 3
_IMPOSSIBLE = -30.0


@dataclass(frozen=True)
class RankerSettings(Settings):
    shortlist: int = 200
    folds: int = 16
    epochs: int = 4
    dimension: int = 48
    learning_rate: float = 0.005
    weight_decay: float = 0.5

    positive = (*Settings.positive, "shortlist", "folds")


class Ranker(Model[RankerSettings]):
    """Hub-discounted path counts shortlist the chemicals, and a small network orders the list.

    It learns from folds of the training graph that hide some of a disease's treatments, or all of
    its chemicals. The score is the log of a chemical's share of belief among the disease's
    unknown chemicals; a known treatment scores 0.
    """

    settings_class = RankerSettings
    thread_safe = True
    search_space = {"dimension": (32, 48, 96), "weight_decay": (0.1, 0.5, 2.0), "epochs": (4, 6, 10)}

    def __init__(self, data: TrainingData, settings: RankerSettings) -> None:
        if not data.about.target:
            raise GraphkgError("ranker ranks treatments, and this dataset has none; use curator.")
        super().__init__(data, settings)
        self._weights: listwise.Weights = {}
        self._last = threading.local()

    @cached_property
    def _views(self) -> Views:
        return Views(self.data)

    @cached_property
    def _paths(self) -> Paths:
        return Paths(self._views, self._views.direct)

    def _batches(self, queries: np.ndarray) -> Iterator[tuple[slice, Shortlists]]:
        for rows in _slices(queries):
            # Reasons are asked for straight after the scores of the same diseases.
            last = self._last
            if not np.array_equal(getattr(last, "queries", []), queries[rows]):
                last.lists = self._paths.shortlists(queries[rows], self.settings.shortlist)
                last.queries = queries[rows]
            yield rows, last.lists

    def _fold(self, numbered: tuple[int, np.ndarray]) -> list[tuple[np.ndarray, ...]]:
        number, diseases = numbered
        direct, random = self._views.direct, np.random.default_rng([self.settings.seed, number + 1])
        disease, pair = direct["head"].to_numpy(), pair_keys(direct["head"], direct["tail"])
        cold = np.isin(disease, diseases[random.random(len(diseases)) < _COLD_SHARE])
        treats = (direct["label"] == ~self.data.target).to_numpy()
        asked = treats & np.isin(disease, diseases) & (cold | (random.random(len(direct)) < _HIDDEN_SHARE))
        if not asked.any():
            return []
        paths = Paths(self._views, direct[~cold & ~np.isin(pair, pair[asked])])
        hidden = adjacency(disease[asked], direct["tail"][asked], self._views.size)
        queries = np.unique(disease[asked])
        found: list[tuple[np.ndarray, ...]] = []
        for rows in _slices(queries):
            lists = paths.shortlists(queries[rows], self.settings.shortlist)
            true = hidden[queries[rows]][:, self.data.candidates].toarray() > 0
            listed = np.take_along_axis(true, lists.columns, 1)
            found.append((lists.features, _prior(lists), listed, true.sum(axis=1), queries[rows]))
        return found

    def training_lists(self) -> tuple[listwise.Lists, np.ndarray, np.ndarray]:
        """The lists, how many treatments each hides, and each one's disease."""
        random = np.random.default_rng(self.settings.seed)
        treated = np.intersect1d(self.data.known["tail"], self._views.diseases)
        size = int(np.clip(_FOLD_SHARE * len(treated), 1, _FOLD_MOST))
        rounds = -(-self.settings.folds * size // len(treated))
        order = np.concatenate([random.permutation(treated) for _ in range(rounds)])
        folds = np.split(order[: self.settings.folds * size], self.settings.folds)
        parts: list[list[np.ndarray]] = []
        filled, features = 0, np.empty((0, 0, 0), np.float32)
        self._paths.shortlists(treated[:1], 1)  # builds the views once, before the threads share them
        for fold in in_threads(self._fold, enumerate(folds), "Counting paths"):
            for found, *rest in fold:
                if not parts:
                    features = np.empty((self.settings.folds * size, *found.shape[1:]), np.float32)
                features[filled : filled + len(found)] = found
                filled += len(found)
                parts.append(rest)
        if not parts:
            raise GraphkgError("There are too few training treatments to learn from; try --model degree.")
        features = features[:filled]
        prior, true, hidden, diseases = map(np.concatenate, zip(*parts, strict=True))
        sample = features[:: len(features) // 500 + 1].reshape(-1, features.shape[2])
        typical = sample.sum(axis=0) / np.maximum(np.count_nonzero(sample, axis=0), 1) / 2 + 1e-9
        squashed = np.arcsinh(sample / typical)
        self._weights = {
            "typical": typical.astype(np.float32),
            "centre": squashed.mean(axis=0).astype(np.float32),
            "spread": (squashed.std(axis=0) + 0.1).astype(np.float32),
        }
        # Diseases with hundreds of treatments would otherwise drown the rare ones.
        weight = np.maximum(hidden / 10, 1) ** -0.5
        return listwise.Lists(self._standardised(features), prior, true, weight), hidden, diseases

    def _standardised(self, features: np.ndarray) -> np.ndarray:
        """In place: the training features are the largest thing in memory."""
        features /= self._weights["typical"]
        np.arcsinh(features, out=features)
        features -= self._weights["centre"]
        features /= self._weights["spread"]
        return features

    def fit(self, checkpoints: Path) -> None:
        lists, hidden, diseases = self.training_lists()
        settings = self.settings
        group = np.unique(diseases, return_inverse=True)[1] % _MEMBERS
        useful = lists.true.any(axis=1)
        options = settings.dimension, settings.epochs, settings.learning_rate, settings.weight_decay
        scores = lists.prior.copy()

        def member(number: int) -> listwise.Weights:
            train, held = (np.flatnonzero(useful & rows) for rows in (group != number, group == number))
            weights = listwise.fit(lists, train, held, *options, seed=settings.seed + number)
            scores[held] = listwise.scores_of(weights, lists, held)
            return weights

        members = list(in_threads(member, range(_MEMBERS), "Learning to rank"))
        self._weights |= listwise.joined(members)
        true = np.take_along_axis(lists.true, np.argsort(-scores, axis=1), 1)
        reciprocal = (true / (np.cumsum(~true, axis=1) + 1)).sum(axis=1)
        self.details = {
            "cross_validated_mrr": float(reciprocal @ lists.weight / (hidden @ lists.weight)),
            "shortlist_recall": float(true.sum() / hidden.sum()),
            "features": lists.features.shape[2],
        }

    def score_candidates(self, queries: np.ndarray) -> np.ndarray:
        scores = np.empty((len(queries), len(self.data.candidates)), np.float32)
        for rows, lists in self._batches(queries):
            listed = (
                _prior(lists) + listwise.forward(self._weights, self._standardised(lists.features.copy()))[0]
            )
            listed -= logsumexp(listed, axis=1, keepdims=True)
            # The rest follow the shortlist, in the first stage's order.
            last = np.take_along_axis(lists.first_stage, lists.columns[:, -1:], 1)
            rest = listed.min(axis=1, keepdims=True) + np.log(lists.first_stage / last) - 1e-3
            np.put_along_axis(rest, lists.columns, listed, 1)
            scores[rows] = np.where(lists.known, 0, rest)
        return scores

    def score(self, triples: pd.DataFrame) -> np.ndarray:
        """A triple whose ends have the wrong types gets the lowest score; another relation, none."""
        on_target = (triples["relation"] == self.data.target).to_numpy()
        scores = np.where(on_target, _IMPOSSIBLE, np.nan).astype(np.float32)
        typed = (
            on_target
            & triples["head"].isin(self.data.candidates)
            & triples["tail"].isin(self._views.diseases)
        )
        queries = np.unique(triples["tail"][typed])
        for batch in (queries[part] for part in _slices(queries)):
            rows = (typed & triples["tail"].isin(batch)).to_numpy()
            scores[rows] = self.score_candidates(batch)[cells(triples[rows], batch, self.data.candidates)]
        return scores

    def reasons(self, queries: np.ndarray, columns: np.ndarray) -> list[list[list[Reason]]]:
        return [
            reasons
            for rows, lists in self._batches(queries)
            for reasons in self._attribute(lists, columns[rows])
        ]

    def _attribute(self, lists: Shortlists, columns: np.ndarray) -> list[list[list[Reason]]]:
        """Share each score among the entities in between: a path's weight times the score's slope."""
        matches = columns[:, :, None] == lists.columns[:, None, :]
        place, listed = matches.argmax(axis=2), matches.any(axis=2)
        raw = np.take_along_axis(lists.features, place[:, :, None], 1)
        slope = listwise.slopes(self._weights, self._standardised(raw.copy()))
        slope /= self._weights["spread"] * np.hypot(raw, self._weights["typical"])
        # The prior is mostly the first route's third feature.
        slope[:, :, 2] += 1 / (raw[:, :, 2] + 1e-6)
        credit: dict[str, np.ndarray] = {}
        via, named, start = {}, {}, 0
        for route in lists.routes:
            own = slope[:, :, start : start + route.weights.shape[1]]
            start += route.weights.shape[1]
            reach = np.take_along_axis(route.reach, place[:, None, :], 2).transpose(0, 2, 1)
            credit[route.name] = credit.get(route.name, 0) + (own @ route.weights) * reach
            via[route.name] = route.via
            ties = np.full(route.via.shape, "") if route.ties is None else " " + route.ties
            named[route.name] = route.name + ties
        names = np.concatenate(list(named.values()), axis=1).tolist()
        shares = np.maximum(np.concatenate(list(credit.values()), axis=2), 0) * listed[:, :, None]
        shares /= shares.sum(axis=2, keepdims=True) + 1e-12
        best = top_columns(shares.reshape(-1, shares.shape[2]), _REASONS).reshape(*columns.shape, -1)
        entities = np.concatenate(list(via.values()), axis=1).tolist()
        shares_of_best = np.take_along_axis(shares, best, 2).tolist()
        return [
            [
                [
                    Reason(routes[at], middles[at], share)
                    for at, share in zip(ats, part, strict=True)
                    if share > 0
                ]
                for ats, part in zip(positions, parts, strict=True)
            ]
            for routes, middles, positions, parts in zip(
                names, entities, best.tolist(), shares_of_best, strict=True
            )
        ]

    def save(self, folder: Path) -> None:
        save_file(self._weights, folder / "ranker.safetensors")

    def load(self, folder: Path) -> None:
        self._weights = load_file(folder / "ranker.safetensors")


def _slices(queries: np.ndarray) -> list[slice]:
    return [slice(start, start + QUERIES_AT_ONCE) for start in range(0, len(queries), QUERIES_AT_ONCE)]


def _prior(lists: Shortlists) -> np.ndarray:
    prior = np.log(np.take_along_axis(lists.first_stage, lists.columns, 1))
    return np.where(np.take_along_axis(lists.known, lists.columns, 1), _IMPOSSIBLE, prior)
