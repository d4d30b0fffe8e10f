"""Fast training for torch-geometric's embedding models.

A batch shares its negatives, which have the types of its heads and tails, so one matrix product
scores them all; and only the rows it touches are updated.
"""

import warnings
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch.nn.functional import cross_entropy, dropout

from graphkg.datasets.dataset import TRIPLE, TrainingData
from graphkg.models.neural import NeuralModel, NeuralSettings, RowAdagrad, Tensors, best_device
from graphkg.progress import track

with warnings.catch_warnings(action="ignore", category=FutureWarning):  # about its use of TorchScript
    from torch_geometric.nn import kge as kge

_SCORED_AT_ONCE = 20_000
PAPER = {
    "dimension": 200,
    "batch_size": 1658,
    "epochs": 1000,
    "patience": 1000,
    "typed": False,
    "target_repeats": 1,
}


@dataclass(frozen=True)
class EmbeddingSettings(NeuralSettings):
    dimension: int = 128
    negatives: int = 256  # for each end, shared by the batch
    typed: bool = True
    target_repeats: int = 4  # times an epoch that each triple of the target relation is seen
    regularisation: float = 0.003
    dropout: float = 0.4
    sharpness: float = 10.0  # scores are multiplied by this in the loss
    learning_rate: float = 0.05


class EmbeddingModel(NeuralModel[EmbeddingSettings]):
    """`network` is the PyG model; its embeddings are views of the two tables trained here."""

    search_space = {
        "learning_rate": (0.02, 0.05, 0.1),
        "regularisation": (0.003, 0.01, 0.03),
        "target_repeats": (2, 4, 8),
        "dimension": (64, 128, 256),
    }
    relation_rate = 1.0  # times the learning rate
    relation_start = 0.5  # a positive factor, so that entities joined by any relation start to grow alike
    parts: tuple[str, ...] = ("",)  # suffixes of PyG's embedding names

    def __init__(self, data: TrainingData, settings: EmbeddingSettings) -> None:
        super().__init__(data, settings)
        self.device = best_device()
        torch.manual_seed(settings.seed)
        self.network = self.build(len(data.entities), len(data.relations), settings.dimension)
        self.entities, self.relations = self._table("node_emb"), self._table("rel_emb")
        self.relations[:, : settings.dimension] += self.relation_start

    def _table(self, name: str) -> torch.Tensor:
        embeddings = [getattr(self.network, name + part).weight for part in self.parts]
        table = torch.cat([weight.data for weight in embeddings], 1).to(self.device)
        for weight, view in zip(embeddings, table.chunk(len(self.parts), 1), strict=True):
            weight.data = view
        return table

    @abstractmethod
    def build(self, entities: int, relations: int, dimension: int) -> Any: ...

    @abstractmethod
    def query(self, entity: torch.Tensor, relation: torch.Tensor, for_head: bool) -> torch.Tensor:
        """The vector that the other end of the triple is compared with."""

    def prepared(self, entities: torch.Tensor) -> torch.Tensor:
        return entities

    def similarity(self, products: torch.Tensor, queries: torch.Tensor) -> torch.Tensor:
        """Scores from the dot products of queries and prepared entities."""
        return products

    def weights(self) -> Tensors:
        return {"entities": self.entities, "relations": self.relations}

    def start_training(self) -> Tensors:
        data, settings = self.data, self.settings
        graph = data.graph
        if data.about.target:
            graph = pd.concat([graph, *[data.known] * (settings.target_repeats - 1)])
        types = pd.factorize(data.entities["type"])[0] * settings.typed
        of_type = [self._tensor(np.flatnonzero(types == kind)) for kind in range(types.max() + 1)]
        ends = [types[graph["head"]], types[graph["tail"]]]
        self._groups = {kinds: self._tensor(rows) for kinds, rows in graph.groupby(ends).indices.items()}
        self._triples = self._tensor(graph[TRIPLE].to_numpy())
        self._pools = {kinds: [of_type[kind] for kind in kinds] for kinds in self._groups}
        if data.about.target and settings.typed:
            # Drawn as a false tail, a disease with no known chemical would learn that nothing treats it.
            for kinds in set(zip(types[data.known["head"]], types[data.known["tail"]], strict=True)):
                self._pools[kinds][1] = self._triples[self._groups[kinds], 2].unique()
        self._support = torch.tensor(graph["support"].to_numpy(), device=self.device)
        self._optimisers = [
            RowAdagrad(self.entities, settings.learning_rate),
            RowAdagrad(self.relations, settings.learning_rate * self.relation_rate),
        ]
        return {str(number): o.squares for number, o in enumerate(self._optimisers)}

    def _tensor(self, values: np.ndarray) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.long, device=self.device)

    def train_epoch(self, epoch: int) -> dict[str, float]:
        batches = [
            (kinds, batch)
            for kinds, rows in self._groups.items()
            for batch in rows[torch.randperm(len(rows), device=self.device)].split(self.settings.batch_size)
        ]
        order = torch.randperm(len(batches)).tolist()
        total = sum(self._step(*batches[number]) for number in track(order, f"Epoch {epoch}"))
        return {"loss": float(total) / len(self._triples)}

    def _step(self, kinds: tuple[int, int], rows: torch.Tensor) -> torch.Tensor:
        settings = self.settings
        heads, relations, tails = self._triples[rows].unbind(1)
        pools = self._pools[kinds]
        drawn = [pool[torch.randint(len(pool), (settings.negatives,), device=self.device)] for pool in pools]
        ids = torch.cat([heads, tails, *drawn])
        vectors = self.entities.index_select(0, ids).requires_grad_()
        relation = self.relations.index_select(0, relations).requires_grad_()
        sizes = [len(rows)] * 2 + [settings.negatives] * 2
        head, tail, false_heads, false_tails = self.prepared(vectors).split(sizes)
        losses = []
        for kept, true, false, for_head in (
            (tail, head, false_heads, True),
            (head, tail, false_tails, False),
        ):
            query = dropout(self.query(kept, relation, for_head), settings.dropout)
            products = torch.cat([(query * true).sum(1, keepdim=True), query @ false.T], 1)
            logits = self.similarity(products, query) * settings.sharpness
            losses.append(cross_entropy(logits, torch.zeros_like(rows), reduction="none"))
        loss = ((losses[0] + losses[1]) * self._support[rows]).sum()
        of_vectors, of_relation = torch.autograd.grad(loss, [vectors, relation])
        true_rows = slice(0, 2 * len(rows))
        of_vectors[true_rows].add_(vectors.detach()[true_rows], alpha=settings.regularisation)
        of_relation.add_(relation.detach(), alpha=settings.regularisation)
        self._optimisers[0].step(ids, of_vectors)
        # A batch repeats its few relations, so sum their gradients before they are scaled.
        summed = torch.zeros_like(self.relations).index_add_(0, relations, of_relation)
        self._optimisers[1].step(torch.arange(len(summed), device=self.device), summed)
        return loss.detach()

    @torch.no_grad()
    def score(self, triples: pd.DataFrame) -> np.ndarray:
        batches = self._tensor(triples[TRIPLE].to_numpy()).split(_SCORED_AT_ONCE)
        return torch.cat([self.network(*batch.unbind(1)) for batch in batches]).cpu().numpy()

    @torch.no_grad()
    def score_candidates(self, queries: np.ndarray) -> np.ndarray:
        tails, heads = (
            self.prepared(self.entities[self._tensor(ids)]) for ids in (queries, self.data.candidates)
        )
        query = self.query(tails, self.relations[self.data.target][None], for_head=True)
        return self.similarity(query @ heads.T, query).cpu().numpy()
