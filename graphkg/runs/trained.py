"""A run ready to score."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from graphkg.datasets import storage
from graphkg.datasets.dataset import Dataset, TrainingData
from graphkg.errors import GraphkgError
from graphkg.evaluation.calibration import Calibration, study_of
from graphkg.evaluation.ranking import Scorer, cells
from graphkg.models import model_class
from graphkg.models.base import Model
from graphkg.models.degree import Degree
from graphkg.runs import records
from graphkg.runs.records import Run
from graphkg.workspace import Workspace


def best_columns(scores: np.ndarray, count: int) -> np.ndarray:
    """Each row's best columns. Ties go by column, so a short list starts a longer one."""
    count = min(count, scores.shape[1])
    best = np.empty((len(scores), count), np.int64)
    for number, row in enumerate(np.nan_to_num(scores, nan=-np.inf, neginf=-np.inf)):
        contenders = np.flatnonzero(row >= np.partition(row, -count)[-count])
        best[number] = contenders[np.argsort(-row[contenders], kind="stable")[:count]]
    return best


@dataclass
class Trained:
    run: Run
    dataset: Dataset
    model: Model[Any]
    first_stage: Scorer | None = None  # of a model that re-scores a shortlist

    @property
    def data(self) -> TrainingData:
        return self.model.data

    @cached_property
    def study(self) -> np.ndarray:
        return study_of(self.data)

    @cached_property
    def labels(self) -> tuple[np.ndarray, np.ndarray]:
        """Every entity's id and name, as objects that are quick to pick from."""
        return self.data.entities["id"].to_numpy(object), self.data.entities["name"].to_numpy(object)

    def probability(self, scores: np.ndarray, tails: np.ndarray) -> np.ndarray:
        """A classifier's is that of its examples, which are half true."""
        study = self.study[tails] if self.run.target else 0.0
        return Calibration(**self.run.calibration).probability(scores, study)

    def score_candidates(self, queries: np.ndarray) -> np.ndarray:
        if not self.first_stage:
            return self.model.score_candidates(queries)
        data, first = self.data, self.first_stage(queries)
        first[cells(data.known, queries, data.candidates)] = first.min() - 1
        columns = best_columns(first, self.run.shortlist)
        pairs = {
            "head": data.candidates[columns].ravel(),
            "relation": data.target,
            "tail": np.repeat(queries, columns.shape[1]),
        }
        listed = self.model.score(pd.DataFrame(pairs)).reshape(columns.shape).astype(float)
        listed = np.where(np.isnan(listed), np.nanmin(listed, axis=1, initial=0, keepdims=True), listed)
        # Ties, which a language model's yes or no has many of, keep the first stage's order.
        listed -= 1e-7 * np.arange(columns.shape[1])
        rest = listed.min(axis=1, keepdims=True) - 1 + first - np.take_along_axis(first, columns[:, -1:], 1)
        np.put_along_axis(rest, columns, listed, 1)
        return rest

    def unknown_only(self, queries: np.ndarray) -> np.ndarray:
        """Scores with NaN for the treatments that the model was trained on."""
        scores = self.score_candidates(queries)
        scores[cells(self.data.known, queries, self.data.candidates)] = np.nan
        return scores


def with_first_stage(workspace: Workspace, run: Run, dataset: Dataset, model: Model[Any]) -> Trained:
    first_stage = None
    if run.shortlist_run:
        first_stage = open_run(workspace, records.get(workspace, run.shortlist_run)).score_candidates
    elif run.shortlist:
        first_stage = Degree(model.data, Degree.settings_class()).score_candidates
    return Trained(run, dataset, model, first_stage)


def open_run(workspace: Workspace, run: Run, new_names: dict[str, str] | None = None) -> Trained:
    """`new_names`, by id, are added after the dataset's entities, for a model that reads names."""
    folder = records.folder_of(workspace, run)
    dataset = storage.read(workspace.store, run.dataset)
    if storage.summary(workspace.store, run.dataset)["hash"] != run.dataset_hash:
        raise GraphkgError(f"The dataset {run.dataset!r} is not the one that {run.name!r} learnt from.")
    data = dataset.everything() if run.refit_of else dataset.training()
    kind = model_class(run.model)
    model = kind(data.with_names(new_names) if new_names else data, kind.settings_class(**run.settings))
    model.load(folder)
    return with_first_stage(workspace, run, dataset, model)
