"""Telling true examples from false ones."""

from typing import Any

import numpy as np
import pandas as pd


def _sweep(scores: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Distinct scores from high to low, and the true and false examples at or above each."""
    levels, at = np.unique(-scores, return_inverse=True)
    true = np.cumsum(np.bincount(at, labels, len(levels)))
    return -levels, true, np.cumsum(np.bincount(at, minlength=len(levels))) - true


def best_threshold(scores: np.ndarray, labels: np.ndarray) -> float:
    """The most accurate threshold, midway between two scores. A score at or above it means true."""
    scored = np.isfinite(scores)
    if not scored.any():
        return 0.0
    levels, true, false = _sweep(scores[scored].astype(float), labels[scored])
    best = int(np.argmax(true - false))
    return float(levels[best : best + 2].mean())


def threshold_for_precision(scores: np.ndarray, labels: np.ndarray, precision: float) -> float:
    """The lowest score from which at least that share are true; infinite if there is none.

    One more false example is assumed, so that a handful of examples cannot promise much.
    """
    levels, true, false = _sweep(scores, labels)
    precise = levels[true / (true + false + 1) >= precision]
    return float(precise[-1]) if len(precise) else np.inf


def accuracy_at_best(scores: np.ndarray, labels: np.ndarray) -> float:
    return float(np.mean((scores >= best_threshold(scores, labels)) == labels))


def metrics(scores: np.ndarray, labels: np.ndarray, threshold: float) -> dict[str, Any]:
    """An example without a score counts against accuracy and is left out of the rest."""
    scored = ~np.isnan(scores)
    scores, truth = scores[scored].astype(float), labels[scored].astype(bool)
    said = scores >= threshold
    tp, fp, fn, tn = (int(np.sum(a & b)) for a in (said, ~said) for b in (truth, ~truth))
    auroc = auprc = None
    if truth.any() and not truth.all():
        _, true, false = _sweep(scores, truth)
        auroc = float(np.trapezoid(np.r_[0, true] / true[-1], np.r_[0, false] / false[-1]))
        auprc = float(np.diff(np.r_[0, true]) @ (true / (true + false)) / true[-1])
    return {
        "accuracy": (tp + tn) / max(len(labels), 1),
        "precision": tp / max(tp + fp, 1),
        "recall": tp / max(tp + fn, 1),
        "f1": 2 * tp / max(2 * tp + fp + fn, 1),
        "auroc": auroc,
        "auprc": auprc,
        "confusion": {"tp": tp, "fp": fp, "fn": fn, "tn": tn},
        "examples": len(labels),
        "unscorable": int((~scored).sum()),
    }


def report(
    scores: np.ndarray, examples: pd.DataFrame, relations: list[str], threshold: float
) -> dict[str, Any]:
    labels = examples["label"].to_numpy()
    by_relation = {
        relations[relation]: metrics(scores[rows], labels[rows], threshold)
        for relation, rows in examples.groupby("relation").indices.items()
    }
    return metrics(scores, labels, threshold) | {"threshold": threshold, "by_relation": by_relation}
