"""The interface that every model has."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd

from graphkg.datasets.dataset import TrainingData
from graphkg.errors import GraphkgError
from graphkg.evaluation import classification, ranking


@dataclass(frozen=True)
class Settings:
    """A model's settings: each field has a default of its own type."""

    seed: int = 0

    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    choices: ClassVar[Mapping[str, tuple[Any, ...]]] = {}
    positive: ClassVar[tuple[str, ...]] = (
        "epochs",
        "batch_size",
        "dimension",
        "learning_rate",
        "negatives",
        "trees",
        "patience",
    )

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """From values or their text, as `--set KEY=VALUE` gives them."""
        given = dict(given)
        if preset := given.pop("preset", None):
            if preset not in cls.presets:
                raise GraphkgError(f"No preset {preset!r}; there are: {', '.join(cls.presets) or 'none'}.")
            given = {**cls.presets[preset], **given}
        defaults = {field.name: field.default for field in fields(cls)}
        values = {}
        for key, value in given.items():
            if key not in defaults:
                raise GraphkgError(f"This model has no setting {key!r}; it has {', '.join(defaults)}.")
            kind: Any = type(defaults[key])
            try:
                values[key] = _BOOLEANS[str(value).lower()] if kind is bool else kind(value)
            except (KeyError, ValueError):
                raise GraphkgError(f"{key} must be of type {kind.__name__}, not {value!r}.") from None
            if key in cls.choices and values[key] not in cls.choices[key]:
                raise GraphkgError(f"{key} must be one of {', '.join(map(str, cls.choices[key]))}.")
            if kind in (int, float) and not (values[key] > 0 if key in cls.positive else values[key] >= 0):
                raise GraphkgError(f"{key} cannot be {value}.")
        return cls(**values)


_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
S = TypeVar("S", bound=Settings)


class Reason(NamedTuple):
    """One entity through which a score was earned."""

    route: str
    via: int
    share: float


class Model(ABC, Generic[S]):
    """Sees only its TrainingData. A higher score means a likelier triple."""

    settings_class: type[S]
    search_space: ClassVar[Mapping[str, tuple[Any, ...]]] = {}
    reads_names: ClassVar[bool] = False  # it can score entities that it was not trained on
    reranks: ClassVar[bool] = False  # too slow for all pairs, so it re-scores a shortlist
    thread_safe: ClassVar[bool] = False  # once it has scored, several threads may score at once
    ranks_unasked: ClassVar[bool] = True  # False where each score costs money

    def __init__(self, data: TrainingData, settings: S) -> None:
        self.data, self.settings = data, settings
        self.history: list[dict[str, float]] = []  # one entry an epoch
        self.details: dict[str, Any] = {}  # anything else worth storing with the run

    @abstractmethod
    def fit(self, checkpoints: Path) -> None:
        """Train, resuming from whatever an interrupted fit left in `checkpoints`."""

    @abstractmethod
    def score(self, triples: pd.DataFrame) -> np.ndarray:
        """One score a row; NaN where the model gives no answer."""

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    @abstractmethod
    def load(self, folder: Path) -> None: ...

    def refit(self, earlier: Path, checkpoints: Path) -> None:
        """Train on all the evidence; `earlier` holds the held-out run of the same settings."""
        self.fit(checkpoints)

    def fixed_threshold(self) -> float | None:
        """The score from which an example is true, if validation data must not choose it."""
        return None

    def to_judge(self, examples: pd.DataFrame) -> pd.DataFrame:
        """The held-out examples that the model is judged on: all, unless each costs money."""
        return examples

    def judgement(self, examples: pd.DataFrame) -> dict[str, Any]:
        """Figures that only this kind of model has."""
        return {}

    def score_candidates(self, queries: np.ndarray) -> np.ndarray:
        """The score of (candidate, target, query), one row a query."""
        candidates = self.data.candidates
        pairs = {
            "head": np.tile(candidates, len(queries)),
            "relation": self.data.target,
            "tail": np.repeat(queries, len(candidates)),
        }
        return self.score(pd.DataFrame(pairs)).reshape(len(queries), -1)

    def reasons(self, queries: np.ndarray, columns: np.ndarray) -> list[list[list[Reason]]] | None:
        """For each query and each of its candidates' `columns`, what drove the score."""
        return None

    def validate(self) -> dict[str, float]:
        """The figure that settings are chosen by, as the first entry."""
        data = self.data
        if data.about.target and data.about.protocol != "paper" and not self.reranks:
            true = data.valid[data.valid["label"] == 1]
            ranked = ranking.ranks(self.score_candidates, true, data.known, data.candidates)
            return {"valid_mrr": float((1 / ranked["rank"]).mean())}
        scores, labels = self.score(data.valid), data.valid["label"].to_numpy()
        return {"valid_accuracy": classification.accuracy_at_best(scores, labels)}


def training_examples(examples: pd.DataFrame, most: int, seed: int) -> pd.DataFrame:
    """All of them, or a seeded sample of `most`."""
    return examples.sample(most, random_state=seed) if 0 < most < len(examples) else examples
