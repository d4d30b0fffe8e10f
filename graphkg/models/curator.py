"""The default model for ChEBI."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd

from graphkg.datasets.dataset import TrainingData, shuffled, triple_keys
from graphkg.models import placement
from graphkg.models.base import Model, Settings, training_examples
from graphkg.models.ngrams import Names
from graphkg.models.statement_features import StatementFeatures
from graphkg.progress import in_threads

_SCORED_AT_ONCE = 100_000


@dataclass(frozen=True)
class CuratorSettings(Settings):
    trees: int = 500
    learning_rate: float = 0.07
    leaves: int = 0  # 0 for 127, or for 15 on treatments, which larger trees overfit
    folds: int = 8
    max_examples: int = 0  # of the training split; 0 for all

    positive = (*Settings.positive, "folds")


class Curator(Model[CuratorSettings]):
    """Boosted trees on the graph around a statement and on its names; the score is a logit.

    A training example's features come from the graph without its fold, so they are what an unseen
    statement's would be. False examples are labels only: they never enter the graph.
    """

    settings_class = CuratorSettings
    reads_names = reranks = True
    search_space = {"leaves": (15, 31, 127, 255), "learning_rate": (0.04, 0.07, 0.1)}

    def __init__(self, data: TrainingData, settings: CuratorSettings) -> None:
        super().__init__(data, settings)
        self._judge: lightgbm.Booster | None = None
        self.placer: lightgbm.Booster | None = None

    @cached_property
    def names(self) -> Names:
        # Counting only the terms with a training edge would tell true examples from false ones.
        entities = self.data.entities
        return Names(entities["name"].tolist(), np.flatnonzero(entities["type"] != ""))

    def _features(self, facts: pd.DataFrame) -> StatementFeatures:
        types = self.data.entities["type"]
        codes = pd.Index(sorted(set(types) - {""})).get_indexer(types)
        # A new name has no type; it is taken to be of the commonest.
        codes[codes < 0] = np.bincount(codes[codes >= 0]).argmax()
        return StatementFeatures(facts, self.data.relations, codes, self.names)

    @cached_property
    def _whole(self) -> StatementFeatures:
        return self._features(self.data.graph)

    def out_of_fold(self, examples: pd.DataFrame) -> pd.DataFrame:
        """Each example's features, from the graph without the true examples of its fold."""
        examples = examples.reset_index(drop=True)
        fold = shuffled(examples["unit"].to_numpy(), self.settings.seed + 1) % self.settings.folds
        graph, keys = self.data.graph, pd.Series(triple_keys(self.data.graph))
        self.names.neighbours(np.unique(examples[["head", "tail"]]))  # once, before the threads share them

        def described(number: int) -> pd.DataFrame:
            asked = examples[fold == number]
            hidden = keys.isin(triple_keys(asked[asked["label"] == 1])).to_numpy()
            return self._features(graph[~hidden]).of(asked).set_axis(asked.index)

        return pd.concat(in_threads(described, np.unique(fold), "Describing statements")).sort_index()

    def boosted(self, features: pd.DataFrame, labels: np.ndarray) -> lightgbm.Booster:
        settings = self.settings
        options = {
            "objective": "binary",
            "learning_rate": settings.learning_rate,
            "num_leaves": max(settings.leaves or (15 if self.data.about.target else 127), 2),
            "min_data_in_leaf": int(np.clip(len(labels) // 100, 2, 50)),
            "feature_fraction": 0.25,
            "lambda_l2": 5,
            "max_bin": 63,
            "seed": settings.seed,
            "deterministic": True,
            "force_col_wise": True,
            "verbose": -1,
        }
        return lightgbm.train(options, lightgbm.Dataset(features, labels), settings.trees)

    def fit(self, checkpoints: Path) -> None:
        data, settings = self.data, self.settings
        examples = data.train[data.train["relation"] == data.target] if data.about.target else data.train
        examples = training_examples(examples, settings.max_examples, settings.seed)
        features = self.out_of_fold(examples)
        self._judge = self.boosted(features, examples["label"].to_numpy())
        gains = pd.Series(self._judge.feature_importance("gain"), features.columns)
        self.details["importance"] = (gains / max(gains.sum(), 1e-9)).nlargest(15).round(4).to_dict()
        if not data.about.target:
            self.placer = placement.fit(
                data.graph, data.relations, self.names, data.entities["id"], settings.seed
            )

    def score(self, triples: pd.DataFrame) -> np.ndarray:
        assert self._judge
        scores = np.empty(len(triples), np.float32)
        for start in range(0, len(triples), _SCORED_AT_ONCE):
            rows = slice(start, start + _SCORED_AT_ONCE)
            scores[rows] = self._judge.predict(self._whole.of(triples.iloc[rows]), raw_score=True)
        if self.data.about.target:
            scores[(triples["relation"] != self.data.target).to_numpy()] = np.nan
            # The question is about rare diseases, yet most training treatments are of common ones.
            rare = self.data.entities["rare"].to_numpy()
            of_rare = rare[self.data.known["tail"]]
            if of_rare.any():
                scores += np.log(of_rare.mean()) * ~rare[triples["tail"]]
        return scores

    def save(self, folder: Path) -> None:
        for name, booster in (("judge", self._judge), ("placer", self.placer)):
            if booster:
                (folder / f"{name}.txt").write_text(booster.model_to_string())

    def load(self, folder: Path) -> None:
        self._judge, self.placer = (
            lightgbm.Booster(model_str=path.read_text()) if path.exists() else None
            for path in (folder / "judge.txt", folder / "placer.txt")
        )
