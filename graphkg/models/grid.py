"""Groves et al.'s grid search: cross-validated F1 over the training examples."""

import itertools
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from graphkg.datasets.dataset import shuffled
from graphkg.evaluation import classification
from graphkg.models.base import Model, training_examples
from graphkg.models.words import fitting_examples
from graphkg.progress import note

FOLDS = 5


def cross_validated(model: Model[Any]) -> tuple[Any, list[dict[str, Any]]]:
    """The best settings of the model's `search_space`, and every point's mean F1."""
    kind, settings = type(model), model.settings
    examples = training_examples(fitting_examples(model.data), settings.grid_examples, settings.seed)
    fold = shuffled(examples["unit"].to_numpy(), settings.seed) % FOLDS
    results = []
    for values in itertools.product(*kind.search_space.values()):
        point = dict(zip(kind.search_space, values, strict=True))
        scores = []
        for number in range(FOLDS):
            data = replace(model.data, train=examples[fold != number], valid=examples.iloc[:0])
            trial, held = (kind(data, replace(settings, grid=False, **point)), examples[fold == number])
            with tempfile.TemporaryDirectory() as checkpoints:
                trial.fit(Path(checkpoints))
            scores.append(classification.metrics(trial.score(held), held["label"].to_numpy(), 0.5)["f1"])
        results.append(point | {"f1": float(np.mean(scores))})
        note(f"Grid: {results[-1]}")
    best = max(results, key=lambda result: result["f1"])
    return replace(settings, **{key: best[key] for key in kind.search_space}), results
