"""Groves et al.'s random forest."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors.numpy import load_file, save_file
from sklearn.ensemble import RandomForestClassifier

from graphkg.datasets.dataset import TrainingData
from graphkg.models.base import Model, training_examples
from graphkg.models.grid import cross_validated
from graphkg.models.words import Words, WordSettings, fitting_examples
from graphkg.progress import track

_TREES_AT_ONCE = 10
_SCORED_AT_ONCE = 20_000


@dataclass(frozen=True)
class ForestSettings(WordSettings):
    trees: int = 100
    max_depth: int = 0  # 0 for no limit
    min_leaf: int = 1

    positive = (*WordSettings.positive, "min_leaf")


class Forest(Model[ForestSettings]):
    """The share of trees that vote true, given the mean vectors of subject, relation and object.

    Trees are kept as plain arrays, since scikit-learn saves only by pickling.
    """

    settings_class = ForestSettings
    reads_names = reranks = True
    search_space = {"max_depth": (0, 25), "min_leaf": (1, 3, 10)}

    def __init__(self, data: TrainingData, settings: ForestSettings) -> None:
        super().__init__(data, settings)
        self._words = Words(data, settings)
        self._nodes: dict[str, np.ndarray] = {}

    def fixed_threshold(self) -> float | None:
        return 0.5 if self.data.about.protocol == "paper" else None

    def fit(self, checkpoints: Path) -> None:
        if self.settings.grid:
            self.settings, self.details["grid"] = cross_validated(self)
        settings = self.settings
        examples = training_examples(fitting_examples(self.data), settings.max_examples, settings.seed)
        self.details |= self._words.fit(examples)
        means, positions = self._words.means(examples)
        # A split reads one column at a time, which is several times faster if columns are contiguous.
        features = np.empty((3, means.shape[1], len(examples)), np.float32)
        for part, column in np.ndindex(features.shape[:2]):
            features[part, column] = np.ascontiguousarray(means[:, column])[positions[:, part]]
        parts = []
        for start in track(range(0, settings.trees, _TREES_AT_ONCE), "Growing trees"):
            path = checkpoints / f"trees-{start}.safetensors"
            if not path.exists():
                forest = RandomForestClassifier(
                    min(_TREES_AT_ONCE, settings.trees - start),
                    max_depth=settings.max_depth or None,
                    min_samples_leaf=settings.min_leaf,
                    random_state=settings.seed * 100_003 + start,
                    n_jobs=-1,
                ).fit(features.reshape(-1, len(examples)).T, examples["label"].to_numpy())
                save_file(_as_arrays(forest), path.with_suffix(".new"))
                path.with_suffix(".new").replace(path)
            parts.append(load_file(path))
        self._nodes = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        importance = self._nodes.pop("importance").reshape(settings.trees, 3, -1).sum(axis=2).mean(axis=0)
        self.details["importance"] = dict(
            zip(("subject", "relation", "object"), importance.tolist(), strict=True)
        )

    def score(self, triples: pd.DataFrame) -> np.ndarray:
        means, positions = self._words.means(triples)
        batches = np.split(positions, range(_SCORED_AT_ONCE, len(positions), _SCORED_AT_ONCE))
        return np.concatenate([self._votes(means, batch) for batch in batches])

    def _votes(self, means: np.ndarray, positions: np.ndarray) -> np.ndarray:
        nodes = self._nodes
        roots = np.cumsum(nodes["size"]) - nodes["size"]
        root, example = (np.repeat(roots, len(positions)), np.tile(np.arange(len(positions)), len(roots)))
        at, moving = root.copy(), np.arange(len(root))
        while len(moving := moving[nodes["left"][at[moving]] >= 0]):
            node = at[moving]
            part, column = np.divmod(nodes["feature"][node], means.shape[1])
            left = means[positions[example[moving], part], column] <= nodes["threshold"][node]
            at[moving] = root[moving] + np.where(left, nodes["left"][node], nodes["right"][node])
        return nodes["true"][at].reshape(len(roots), -1).mean(axis=0)

    def save(self, folder: Path) -> None:
        self._words.save(folder)
        save_file(self._nodes, folder / "trees.safetensors")

    def load(self, folder: Path) -> None:
        self._words.load(folder)
        self._nodes = load_file(folder / "trees.safetensors")


def _as_arrays(forest: RandomForestClassifier) -> dict[str, np.ndarray]:
    trees = [estimator.tree_ for estimator in forest.estimators_]
    return {
        "size": np.array([tree.node_count for tree in trees]),
        "left": np.concatenate([tree.children_left for tree in trees]).astype(np.int32),
        "right": np.concatenate([tree.children_right for tree in trees]).astype(np.int32),
        "feature": np.concatenate([tree.feature for tree in trees]).astype(np.int32),
        "threshold": np.concatenate([tree.threshold for tree in trees]),
        "true": np.concatenate([tree.value[:, 0] @ forest.classes_ for tree in trees]).astype(np.float32),
        "importance": np.concatenate([estimator.feature_importances_ for estimator in forest.estimators_]),
    }
