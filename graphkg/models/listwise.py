"""A small network that learns to order shortlists, in numpy so that the ranker needs no torch."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logsumexp

Weights = dict[str, np.ndarray]

_BATCH = 32
_LEAST_STEPS = 100  # a small dataset gets more epochs
# Above 0 the loss levels off for hopeless positives, as reciprocal rank does.
_FLATNESS = 0.2


@dataclass
class Lists:
    features: np.ndarray  # lists x length x features
    prior: np.ndarray  # the score before any learning
    true: np.ndarray
    weight: np.ndarray  # of each list


def forward(weights: Weights, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The correction to each prior, and the hidden layer."""
    hidden = features @ weights["in"]
    hidden += weights["bias"]
    np.maximum(hidden, 0, out=hidden)
    return hidden @ weights["out"], hidden


def slopes(weights: Weights, features: np.ndarray) -> np.ndarray:
    """The derivative of the score by each feature."""
    return ((forward(weights, features)[1] > 0) * weights["out"]) @ weights["in"].T


def loss(scores: np.ndarray, true: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each list's loss and its gradient. A true item competes with the false ones only."""
    false = np.where(true, -1e4, scores)
    rivals = logsumexp(false, axis=1, keepdims=True)
    chance = expit(scores - rivals)
    pull = true * chance**_FLATNESS * (1 - chance)
    gradient = np.exp(false - rivals) * pull.sum(axis=1, keepdims=True) - pull
    return (true * (1 - chance**_FLATNESS)).sum(axis=1) / _FLATNESS, gradient


def scores_of(weights: Weights, lists: Lists, rows: np.ndarray) -> np.ndarray:
    parts = np.array_split(rows, len(rows) // 256 + 1)
    return np.concatenate([lists.prior[p] + forward(weights, lists.features[p])[0] for p in parts])


def fit(
    lists: Lists,
    train: np.ndarray,
    held: np.ndarray,
    width: int,
    epochs: int,
    rate: float,
    decay: float,
    seed: int,
) -> Weights:
    """AdamW on the `train` lists; the weights of the epoch that is best on the `held` ones."""
    random = np.random.default_rng(seed)
    count = lists.features.shape[2]
    weights = {
        "in": random.normal(0, count**-0.5, (count, width)).astype(np.float32),
        "bias": np.zeros(width, np.float32),
        "out": np.zeros(width, np.float32),
    }
    moments = {name: np.zeros((2, *value.shape), np.float32) for name, value in weights.items()}
    batches = max(1, len(train) // _BATCH)
    epochs = max(epochs, _LEAST_STEPS // batches)

    def held_loss() -> float:
        return float(loss(scores_of(weights, lists, held), lists.true[held])[0] @ lists.weight[held])

    best, best_loss, step = {name: value.copy() for name, value in weights.items()}, held_loss(), 0
    for _ in range(epochs if len(train) else 0):
        for rows in np.array_split(random.permutation(train), batches):
            features = lists.features[rows]
            correction, hidden = forward(weights, features)
            gradient = loss(lists.prior[rows] + correction, lists.true[rows])[1]
            gradient = (gradient * lists.weight[rows, None]).astype(np.float32).ravel()
            hidden = hidden.reshape(-1, width)
            back = (hidden > 0) * gradient[:, None]
            gradients = {
                "in": features.reshape(-1, count).T @ back * weights["out"],
                "bias": back.sum(axis=0) * weights["out"],
                "out": gradient @ hidden,
            }
            step += 1
            progress = step / (epochs * batches)
            speed = rate * min(progress / 0.2, (1.01 - progress) / 0.8)
            for name, value in gradients.items():
                mean, square = moments[name]
                mean += 0.1 * (value - mean)
                square += 0.01 * (value**2 - square)
                update = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
                weights[name] -= speed * (update + decay * weights[name])
        if (current := held_loss()) < best_loss or not len(held):
            best, best_loss = {name: value.copy() for name, value in weights.items()}, current
    return best


def joined(members: list[Weights]) -> Weights:
    """One wider network whose output is the members' mean."""
    weights = {name: np.concatenate([m[name] for m in members], axis=-1) for name in members[0]}
    return weights | {"out": weights["out"] / len(members)}
