"""What the torch models share: the device, the epoch loop, and sparse updates."""

import json
import os
import time
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from graphkg.errors import GraphkgError
from graphkg.models.base import Model, Settings
from graphkg.progress import note

Tensors = dict[str, torch.Tensor]


@dataclass(frozen=True)
class NeuralSettings(Settings):
    epochs: int = 30
    patience: int = 3  # epochs without a better validation figure before stopping
    batch_size: int = 1024
    learning_rate: float = 0.1


N = TypeVar("N", bound=NeuralSettings)


def best_device() -> torch.device:
    """CUDA, then Apple's MPS, then the CPU; GRAPHKG_DEVICE overrides."""
    if chosen := os.environ.get("GRAPHKG_DEVICE"):
        return torch.device(chosen)
    if torch.cuda.is_available():
        return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


@contextmanager
def on_device(name: str) -> Iterator[None]:
    """Models made inside use this device."""
    earlier, os.environ["GRAPHKG_DEVICE"] = os.environ.get("GRAPHKG_DEVICE", ""), name
    try:
        yield
    finally:
        os.environ["GRAPHKG_DEVICE"] = earlier


def on_cpu(tensors: Tensors) -> Tensors:
    return {name: t.detach().to("cpu", copy=True).contiguous() for name, t in tensors.items()}


def copy_into(tensors: Tensors, stored: Tensors, prefix: str = "") -> None:
    with torch.no_grad():
        for name, tensor in tensors.items():
            tensor.copy_(stored[prefix + name])


def write_checkpoint(path: Path, groups: dict[str, Tensors], progress: object) -> None:
    """In one file, replaced at once, so that a kill leaves a whole checkpoint."""
    tensors = {f"{group}/{name}": t for group, named in groups.items() for name, t in named.items()}
    save_file(on_cpu(tensors), path.with_suffix(".new"), {"progress": json.dumps(progress)})
    path.with_suffix(".new").replace(path)


def read_checkpoint(path: Path, groups: dict[str, Tensors]) -> object:
    stored = load_file(path)
    for group, named in groups.items():
        copy_into(named, stored, f"{group}/")
    with safe_open(path, "pt") as opened:
        return json.loads(opened.metadata()["progress"])


def adam_state(optimiser: torch.optim.Optimizer) -> Tensors:
    """Make a fused Adam's state before its first step, so that a checkpoint can be copied into it."""
    tensors: Tensors = {}
    for number, parameter in enumerate(p for group in optimiser.param_groups for p in group["params"]):
        optimiser.state[parameter] = state = {
            "step": torch.zeros((), device=parameter.device),
            "exp_avg": torch.zeros_like(parameter),
            "exp_avg_sq": torch.zeros_like(parameter),
        }
        tensors |= {f"{number}.{name}": value for name, value in state.items()}
    return tensors


class RowAdagrad:
    """Adagrad with one accumulator a row, touching only the rows of the batch."""

    def __init__(self, table: torch.Tensor, rate: float) -> None:
        self.table, self.rate = table, rate
        self.squares = torch.full((len(table),), 1e-12, device=table.device)

    @torch.no_grad()
    def step(self, rows: torch.Tensor, gradient: torch.Tensor) -> None:
        self.squares.index_add_(0, rows, gradient.square().mean(1))
        self.table.index_add_(0, rows, gradient * (-self.rate * self.squares[rows].rsqrt())[:, None])


class NeuralModel(Model[N]):
    """Keeps the epoch that is best on validation data, and resumes after an interruption."""

    is_main = True  # of several processes, the one that writes

    @abstractmethod
    def weights(self) -> Tensors:
        """The live tensors that make up the model."""

    @abstractmethod
    def start_training(self) -> Tensors:
        """Set up the optimiser, and return its live tensors."""

    @abstractmethod
    def train_epoch(self, epoch: int) -> dict[str, float]:
        """One pass, giving at least `loss`. Its randomness must come from torch's seed or `epoch`."""

    def fit(self, checkpoints: Path) -> None:
        optimiser = self.start_training()
        best = on_cpu(self.weights())
        state = {"weights": self.weights(), "optimiser": optimiser, "best": best}
        path = checkpoints / "checkpoint.safetensors"
        if path.exists():
            history = read_checkpoint(path, state)
            assert isinstance(history, list)
            self.history = history
            note(f"Resuming after epoch {len(history)}.")
        while len(self.history) < min(self.settings.epochs, self._best_epoch() + self.settings.patience):
            epoch, started = len(self.history) + 1, time.perf_counter()
            torch.manual_seed(self.settings.seed * 100_003 + epoch)
            figures = self.train_epoch(epoch)
            if figures["loss"] != figures["loss"]:
                raise GraphkgError("Training diverged; lower it with --set learning_rate=...")
            figures |= self.validate() if self.selects_epoch() else {}
            self.history.append({"epoch": epoch, **figures, "seconds": time.perf_counter() - started})
            if self._best_epoch() == epoch:
                copy_into(best, self.weights())
            if self.is_main:
                write_checkpoint(path, state, self.history)
                note(f"epoch {epoch}: " + ", ".join(f"{k} {v:.4f}" for k, v in figures.items()))
        copy_into(self.weights(), best)
        self.details["best_epoch"] = self._best_epoch()

    def selects_epoch(self) -> bool:
        return len(self.data.valid) > 0

    def _best_epoch(self) -> int:
        """Without validation data, the last."""
        figures = [e.get("valid_mrr", e.get("valid_accuracy", e["epoch"])) for e in self.history]
        return figures.index(max(figures)) + 1 if figures else 0

    def save(self, folder: Path) -> None:
        save_file(on_cpu(self.weights()), folder / "weights.safetensors")

    def load(self, folder: Path) -> None:
        copy_into(self.weights(), load_file(folder / "weights.safetensors"))
