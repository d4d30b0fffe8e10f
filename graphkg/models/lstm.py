"""Groves et al.'s LSTM."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from graphkg.datasets.dataset import TRIPLE, TrainingData
from graphkg.models.base import training_examples
from graphkg.models.grid import cross_validated
from graphkg.models.neural import NeuralModel, NeuralSettings, Tensors, adam_state, best_device
from graphkg.models.sequences import Sequences, TokenTable, shuffled_batches
from graphkg.models.words import Words, WordSettings, fitting_examples
from graphkg.progress import track

_MAX_TOKENS = 48  # of one name


@dataclass(frozen=True)
class LstmSettings(WordSettings, NeuralSettings):
    epochs: int = 6
    batch_size: int = 256
    learning_rate: float = 0.003
    hidden: int = 128

    positive = (*WordSettings.positive, "hidden")


class Lstm(NeuralModel[LstmSettings]):
    """The probability from an LSTM's last state, over `subject | relation | object` in fixed vectors."""

    settings_class = LstmSettings
    reads_names = reranks = True
    search_space = {"hidden": (64, 128, 256), "learning_rate": (0.001, 0.003)}

    def __init__(self, data: TrainingData, settings: LstmSettings) -> None:
        super().__init__(data, settings)
        self.device = best_device()
        self._words = Words(data, settings)

    @cached_property
    def network(self) -> torch.nn.ModuleDict:
        torch.manual_seed(self.settings.seed)
        width = self._words.sequences(np.array([len(self._words.names) - 1]))[1].shape[1]
        # The extra input is 1 for the separator alone.
        lstm = torch.nn.LSTM(width + 1, self.settings.hidden, batch_first=True)
        return torch.nn.ModuleDict({"lstm": lstm, "head": torch.nn.Linear(self.settings.hidden, 1)}).to(
            self.device
        )

    def fixed_threshold(self) -> float | None:
        return 0.5 if self.data.about.protocol == "paper" else None

    def selects_epoch(self) -> bool:
        return super().selects_epoch() and self.data.about.protocol != "paper"

    def weights(self) -> Tensors:
        return dict(self.network.named_parameters())

    def _encoded(self, triples: pd.DataFrame) -> tuple[Sequences, torch.Tensor]:
        rows, position = np.unique(self._words.rows(triples), return_inverse=True)
        listed, vectors = self._words.sequences(rows)
        table = TokenTable(len(rows), _MAX_TOKENS, lambda asked: [listed[n] for n in asked])
        separator, inputs = len(vectors), np.pad(vectors, ((0, 1), (0, 1)))
        inputs[-1, -1] = 1
        positions = pd.DataFrame(position.reshape(-1, 3), columns=TRIPLE)
        sequences = Sequences(positions, table, table, ["head", separator, "relation", separator, "tail"])
        return sequences, torch.from_numpy(inputs).to(self.device)

    def _logits(self, sequences: Sequences, vectors: torch.Tensor, rows: np.ndarray) -> torch.Tensor:
        tokens, last = (
            torch.from_numpy(a).to(self.device) for a in (sequences.tokens(rows), sequences.lengths[rows] - 1)
        )
        states = self.network["lstm"](vectors[tokens])[0]
        return self.network["head"](states[torch.arange(len(rows), device=self.device), last])[:, 0]

    def start_training(self) -> Tensors:
        if self.settings.grid:
            self.settings, self.details["grid"] = cross_validated(self)
        examples = training_examples(
            fitting_examples(self.data), self.settings.max_examples, self.settings.seed
        )
        self.details |= self._words.fit(examples)
        self._examples = self._encoded(examples)
        self._labels = torch.tensor(examples["label"].to_numpy(np.float32), device=self.device)
        self._optimiser = torch.optim.Adam(self.network.parameters(), fused=True)
        return adam_state(self._optimiser)

    def train_epoch(self, epoch: int) -> dict[str, float]:
        settings, totals = self.settings, torch.zeros(2, device=self.device)
        batches = shuffled_batches(self._examples[0].lengths, settings.batch_size, [settings.seed, epoch])
        for number, rows in enumerate(track(batches, f"Epoch {epoch}")):
            done = (epoch - 1 + number / len(batches)) / settings.epochs
            self._optimiser.param_groups[0]["lr"] = settings.learning_rate * (1 - done)
            logits, labels = self._logits(*self._examples, rows), self._labels[rows]
            loss = binary_cross_entropy_with_logits(logits, labels)
            self._optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
            self._optimiser.step()
            totals += torch.stack([loss.detach() * len(rows), ((logits > 0) == labels).sum()])
        return dict(zip(("loss", "accuracy"), (totals / len(self._labels)).tolist(), strict=True))

    @torch.no_grad()
    def score(self, triples: pd.DataFrame) -> np.ndarray:
        sequences, vectors = self._encoded(triples)
        scores = np.empty(len(triples), np.float32)
        for rows in sequences.by_length(16_384):
            scores[rows] = self._logits(sequences, vectors, rows).sigmoid().cpu().numpy()
        return scores

    def save(self, folder: Path) -> None:
        self._words.save(folder)
        super().save(folder)

    def load(self, folder: Path) -> None:
        self._words.load(folder)
        super().load(folder)
