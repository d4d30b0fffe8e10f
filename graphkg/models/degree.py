"""The baseline that knows only how popular things are."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from graphkg.datasets.dataset import TRIPLE
from graphkg.models.base import Model, Settings


class Degree(Model[Settings]):
    """log(1 + the head's count in this relation) + log(1 + the tail's), from the training graph."""

    settings_class = Settings

    @cached_property
    def _counts(self) -> dict[str, pd.Series]:
        return {end: self.data.graph.value_counts(["relation", end]) for end in ("head", "tail")}

    def _log_count(self, end: str, relations: np.ndarray | int, entities: np.ndarray) -> np.ndarray:
        asked = pd.MultiIndex.from_arrays(np.broadcast_arrays(relations, entities))
        return np.log1p(self._counts[end].reindex(asked, fill_value=0).to_numpy(np.float32))

    @cached_property
    def _of_candidates(self) -> np.ndarray:
        return self._log_count("head", self.data.target, self.data.candidates)

    def score(self, triples: pd.DataFrame) -> np.ndarray:
        head, relation, tail = (triples[column].to_numpy() for column in TRIPLE)
        return self._log_count("head", relation, head) + self._log_count("tail", relation, tail)

    def score_candidates(self, queries: np.ndarray) -> np.ndarray:
        return self._of_candidates + self._log_count("tail", self.data.target, queries)[:, None]

    def fit(self, checkpoints: Path) -> None:
        """The counts come from the frozen dataset, so there is nothing to learn or to store."""

    def save(self, folder: Path) -> None:
        pass

    def load(self, folder: Path) -> None:
        pass
