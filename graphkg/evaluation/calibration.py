"""Turning scores into probabilities at the real base rate."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from graphkg.datasets.dataset import Dataset, TrainingData
from graphkg.evaluation.ranking import Scorer, cells, query_batches

_OTHER_QUERIES = 150
_TOP = 200  # of each list are kept whole; the rest are sampled
_BIN_EDGES = [0, 1e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1]


@dataclass(frozen=True)
class Calibration:
    """Logistic in the score and in how much is known of the disease."""

    score: float
    study: float
    intercept: float

    def probability(self, scores: np.ndarray, study: np.ndarray | float = 0.0) -> np.ndarray:
        logit = self.score * np.asarray(scores, float) + self.study * study + self.intercept
        return 1 / (1 + np.exp(-np.clip(logit, -50, 50)))

    @classmethod
    def fit(cls, sample: pd.DataFrame) -> "Calibration":
        """From columns score, study, label and weight."""
        from sklearn.linear_model import LogisticRegression

        sample = sample[np.isfinite(sample["score"])]
        labels, weights = sample["label"].to_numpy(bool), sample["weight"].to_numpy()
        rate = (weights[labels].sum() + 0.5) / (weights.sum() + 1)
        flat = cls(0.0, 0.0, float(np.log(rate / (1 - rate))))
        if labels.all() or not labels.any() or sample["score"].nunique() == 1:
            return flat
        inputs = sample[["score", "study"]].to_numpy(float)
        centre, spread = inputs.mean(axis=0), inputs.std(axis=0) + 1e-9
        fitted = LogisticRegression(solver="newton-cholesky", tol=1e-10)
        fitted.fit((inputs - centre) / spread, labels, sample_weight=weights)
        slopes = fitted.coef_[0] / spread
        # A model that ranks backwards has earned no probability above the base rate.
        if slopes[0] <= 0:
            return flat
        return cls(float(slopes[0]), float(slopes[1]), float(fitted.intercept_[0] - slopes @ centre))


def study_of(data: TrainingData) -> np.ndarray:
    """The log of each entity's count of training edges to things of another type."""
    types = pd.factorize(data.entities["type"])[0]
    ends = data.graph[["head", "tail"]].to_numpy()
    across = ends[types[ends[:, 0]] != types[ends[:, 1]]]
    return np.log1p(np.bincount(across.ravel(), minlength=len(types)))


def population(scorer: Scorer, dataset: Dataset, split: str) -> pd.DataFrame:
    """A weighted sample of all the pairs that an analyst may be shown.

    The split's triples stand for all held-out ones: only the other split's size is read.
    """
    data, held = dataset.training(), dataset.facts(split)
    weight_of_true = len(dataset.facts("valid", "test")) / len(held)
    asked = np.unique(held["tail"])
    others = np.setdiff1d(data.queries, asked)
    if not np.isin(asked, data.known["tail"]).any():
        # Whole diseases were held out, so one with training treatments could have none hidden.
        others = np.setdiff1d(others, data.known["tail"])
    random = np.random.default_rng(0)
    drawn = random.permutation(others)[:_OTHER_QUERIES]
    study, parts = study_of(data), []
    for group, weight in ((asked, 1.0), (drawn, len(others) / max(len(drawn), 1))):
        for queries in query_batches(group, len(data.candidates)):
            scores = scorer(queries)
            label = np.zeros(scores.shape, bool)
            label[cells(held, queries, data.candidates)] = True
            top = min(_TOP, scores.shape[1])
            chance = np.where(
                scores > np.partition(scores, -top, axis=1)[:, [-top]], 1, top / scores.shape[1]
            )
            kept = label | (random.random(scores.shape) < chance)
            kept[cells(data.known, queries, data.candidates)] = False
            columns = {
                "score": scores[kept],
                "study": study[queries][np.nonzero(kept)[0]],
                "label": label[kept],
                "weight": np.where(label, weight_of_true, weight / chance)[kept],
            }
            parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)


def reliability(
    calibration: Calibration, sample: pd.DataFrame, edges: list[float] = _BIN_EDGES
) -> dict[str, Any]:
    """Predicted against observed rates, by band of probability."""
    sample = sample[np.isfinite(sample["score"])]
    weight = sample["weight"]
    probability = calibration.probability(sample["score"].to_numpy(), sample["study"].to_numpy())
    totals = pd.DataFrame(
        {"pairs": weight, "predicted": weight * probability, "observed": weight * sample["label"]}
    )
    bins = totals.groupby(np.digitize(probability, edges[1:-1])).sum()
    return {
        "base_rate": float(totals["observed"].sum() / max(weight.sum(), 1)),
        "mean_probability": float(totals["predicted"].sum() / max(weight.sum(), 1)),
        "bins": [
            {
                "from": edges[number],
                "to": edges[number + 1],
                "pairs": round(pairs),
                "predicted": predicted / pairs,
                "observed": observed / pairs,
            }
            for number, pairs, predicted, observed in bins.itertuples()
        ],
    }
