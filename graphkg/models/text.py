"""Fine-tuning an encoder to judge triples: all that `lmke` and `finetune` share."""

import json
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import torch
from torch import distributed
from torch.nn.functional import binary_cross_entropy_with_logits

from graphkg.datasets.dataset import TrainingData
from graphkg.models import encoders
from graphkg.models.base import training_examples
from graphkg.models.neural import NeuralModel, NeuralSettings, RowAdagrad, Tensors, adam_state, best_device
from graphkg.models.sequences import PAD, Sequences, TokenTable, shuffled_batches
from graphkg.progress import track

_RELATION_TOKENS = 24
_WARM_UP = 0.05
_WORD_RATE = 20  # times the learning rate, since Adagrad's steps shrink as a word recurs
_GRAPH_MULTIPLE = 16  # padded lengths on CUDA, each of which is recorded once


@dataclass(frozen=True)
class TextSettings(NeuralSettings):
    encoder: str = ""
    epochs: int = 3
    batch_size: int = 64  # over all processes
    learning_rate: float = 0.0  # 0 chooses by the encoder's width
    weight_decay: float = 1e-7
    dropout: float = 0.0
    max_tokens: int = 96  # of one entity
    max_examples: int = 0  # of the training split; 0 for all

    positive = ("epochs", "batch_size", "patience", "max_tokens")


T = TypeVar("T", bound=TextSettings)


class TextModel(NeuralModel[T]):
    """The score is a logit. Words are updated sparsely, and the rest by AdamW."""

    reads_names = reranks = True
    search_space = {"batch_size": (16, 32, 64), "dropout": (0.0, 0.1)}
    outputs = 1

    def __init__(self, data: TrainingData, settings: T) -> None:
        super().__init__(data, settings)
        self.device = best_device()
        self._source = settings.encoder
        self._recorded: dict[int, tuple[torch.cuda.CUDAGraph, Sequence[torch.Tensor]]] = {}
        self._rank, self._processes = 0, 1

    @abstractmethod
    def entity_texts(self, entities: pd.DataFrame) -> list[str]: ...

    @abstractmethod
    def relation_text(self, relation: str) -> str: ...

    @abstractmethod
    def template(self, start: int, separator: int) -> list[str | int]: ...

    def targets(self, examples: pd.DataFrame) -> np.ndarray:
        return examples["label"].to_numpy(np.float32)

    @cached_property
    def tokenizer(self) -> Any:
        return encoders.load_tokenizer(self._source)

    @cached_property
    def network(self) -> torch.nn.ModuleDict:
        torch.manual_seed(self.settings.seed)
        encoder = encoders.load_encoder(self._source)
        head = torch.nn.Linear(encoder.config.hidden_size, self.outputs)
        return torch.nn.ModuleDict({"encoder": encoder, "head": head}).to(self.device)

    @property
    def _encoder(self) -> Any:
        return self.network["encoder"]

    @cached_property
    def _words(self) -> torch.Tensor:
        return self._encoder.get_input_embeddings().weight.requires_grad_(False)

    @cached_property
    def _tables(self) -> tuple[TokenTable, TokenTable]:
        def numbers(texts: list[str]) -> list[list[int]]:
            # A name that spells "[SEP]" is text, not a separator.
            return self.tokenizer(
                texts, add_special_tokens=False, split_special_tokens=True, return_attention_mask=False
            )["input_ids"]

        entities, relations = self.data.entities, self.data.relations
        room = (self._encoder.config.max_position_embeddings - _RELATION_TOKENS - _GRAPH_MULTIPLE - 6) // 2
        return (
            TokenTable(
                len(entities),
                min(self.settings.max_tokens, room),
                lambda rows: numbers(self.entity_texts(entities.iloc[rows])),
            ),
            TokenTable(
                len(relations),
                _RELATION_TOKENS,
                lambda rows: numbers([self.relation_text(relations[r]) for r in rows]),
            ),
        )

    def sequences(self, triples: pd.DataFrame) -> Sequences:
        tokenizer = self.tokenizer
        ends = (tokenizer.cls_token_id, tokenizer.sep_token_id)
        start, separator = (tokenizer.eos_token_id if end is None else end for end in ends)
        return Sequences(triples, *self._tables, self.template(start, separator))

    def _logits(self, words: torch.Tensor, mask: torch.Tensor, dropout: float = 0.0) -> torch.Tensor:
        with encoders.mixed_precision(self.device, self._encoder.config.hidden_size):
            first = encoders.first_token(self._encoder, words, mask, dropout)
        logits = self.network["head"](first.float())
        # A two-class softmax is the sigmoid of the difference of its logits.
        return logits[:, 0] if self.outputs == 1 else logits[:, 1] - logits[:, 0]

    def weights(self) -> Tensors:
        return dict(self.network.named_parameters())

    def start_training(self) -> Tensors:
        from accelerate import PartialState

        state = PartialState(cpu=self.device.type == "cpu")
        self._rank, self._processes, self.is_main = (
            state.process_index,
            state.num_processes,
            state.is_main_process,
        )
        settings, width = self.settings, self._encoder.config.hidden_size
        self.peak_rate = settings.learning_rate or (5e-4 if width <= 128 else 1e-4 if width <= 384 else 3e-5)
        examples = training_examples(self.data.train, settings.max_examples, settings.seed)
        self._examples, self._targets = self.sequences(examples), self.targets(examples)
        self._word_optimiser = RowAdagrad(self._words, _WORD_RATE * self.peak_rate)
        self._dense = [p for p in self.network.parameters() if p.requires_grad]
        self._records = (
            self.device.type == "cuda" and self._processes == 1 and encoders.runs_fast(self._encoder)
        )
        self._rate = torch.tensor(self.peak_rate, device=self.device)
        self._optimiser = torch.optim.AdamW(
            self._dense, self._rate, weight_decay=settings.weight_decay, fused=True, capturable=self._records
        )
        self._totals = torch.zeros(2, device=self.device)
        return adam_state(self._optimiser) | {"words": self._word_optimiser.squares}

    def train_epoch(self, epoch: int) -> dict[str, float]:
        settings = self.settings
        share = -(-settings.batch_size // self._processes)
        batches = shuffled_batches(self._examples.lengths, settings.batch_size, [settings.seed, epoch])
        self._totals.zero_()
        self.network.train(settings.dropout > 0)
        for number, rows in enumerate(track(batches, f"Epoch {epoch}")):
            done = (epoch - 1 + (number + 0.5) / len(batches)) / settings.epochs
            self._rate.fill_(self.peak_rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP)))
            # Every batch has one shape: a short one is filled with rows that weigh nothing.
            full = np.resize(rows, share * self._processes)
            weights = (np.arange(len(full)) < len(rows)).astype(np.float32) / len(rows)
            tokens = self._examples.tokens(full, _GRAPH_MULTIPLE if self._records else 1)
            own = slice(self._rank * share, (self._rank + 1) * share)
            batch = [torch.from_numpy(part[own]) for part in (tokens, self._targets[full], weights)]
            if self._records:
                self._replay(batch)
            else:
                self._step(*(part.to(self.device) for part in batch))
        self.network.eval()
        if self._processes > 1:
            distributed.all_reduce(self._totals)
        loss, accuracy = (self._totals / len(batches)).tolist()
        return {"loss": loss, "accuracy": accuracy}

    def _step(self, tokens: torch.Tensor, targets: torch.Tensor, weights: torch.Tensor) -> None:
        ids = tokens.clamp_min(0).flatten()
        words = self._words.index_select(0, ids).requires_grad_()
        logits = self._logits(words.view(*tokens.shape, -1), tokens != PAD, self.settings.dropout)
        loss = binary_cross_entropy_with_logits(logits, targets, weights, reduction="sum")
        of_words, *gradients = torch.autograd.grad(loss, [words, *self._dense], allow_unused=True)
        used = [gradient for gradient in gradients if gradient is not None]
        if self._processes > 1:
            ids, of_words = _gathered(ids), _gathered(of_words)
            _sum_over_processes(used)
        for parameter, gradient in zip(self._dense, gradients, strict=True):
            parameter.grad = gradient if gradient is None else gradient.contiguous()
        self._optimiser.step()
        self._word_optimiser.step(ids, of_words)
        self._totals += torch.stack([loss.detach(), (((logits > 0) == (targets > 0)) * weights).sum()])

    def _replay(self, batch: list[torch.Tensor]) -> None:
        """A small encoder's step is mostly kernel launches, which a CUDA graph makes in one go."""
        length = batch[0].shape[1]
        if length in self._recorded:
            graph, inputs = self._recorded[length]
            for held, part in zip(inputs, batch, strict=True):
                held.copy_(part, non_blocking=True)
            graph.replay()
            return
        inputs = [part.to(self.device) for part in batch]
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            self._step(*inputs)  # the real step, and the warm-up that recording needs
        torch.cuda.current_stream().wait_stream(stream)
        pool = next((earlier.pool() for earlier, _ in self._recorded.values()), None)
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph(), pool=pool, stream=stream):
            self._step(*inputs)
        self._recorded[length] = graph, inputs

    @torch.no_grad()
    def score(self, triples: pd.DataFrame) -> np.ndarray:
        sequences = self.sequences(triples)
        batches = sequences.by_length(65_536 if self.device.type == "cuda" else 2048)
        found = []
        for rows in track(batches, "Scoring"):
            tokens = torch.from_numpy(sequences.tokens(rows)).to(self.device)
            found.append(self._logits(self._words[tokens.clamp_min(0)], tokens != PAD))
        scores = np.empty(len(triples), np.float32)
        if batches:
            scores[np.concatenate(batches)] = torch.cat(found).cpu().numpy()
        return scores

    def save(self, folder: Path) -> None:
        """The encoder is a standard Hugging Face folder."""
        self._encoder.save_pretrained(folder / "encoder")
        self.tokenizer.save_pretrained(folder / "encoder")
        head = {name: value.tolist() for name, value in self.network["head"].state_dict().items()}
        (folder / "head.json").write_text(json.dumps(head))

    def load(self, folder: Path) -> None:
        self._source = str(folder / "encoder")
        head = json.loads((folder / "head.json").read_text())
        self.network["head"].load_state_dict({name: torch.tensor(value) for name, value in head.items()})


def _gathered(tensor: torch.Tensor) -> torch.Tensor:
    parts = [torch.empty_like(tensor) for _ in range(distributed.get_world_size())]
    distributed.all_gather(parts, tensor.contiguous())
    return torch.cat(parts)


def _sum_over_processes(tensors: list[torch.Tensor]) -> None:
    flat = torch.cat([tensor.flatten() for tensor in tensors])
    distributed.all_reduce(flat)
    for tensor, summed in zip(tensors, flat.split([t.numel() for t in tensors]), strict=True):
        tensor.copy_(summed.view(tensor.shape))
