"""TransE (Bordes et al. 2013)."""

from dataclasses import dataclass
from typing import Any

import torch
from torch.nn.functional import normalize

from graphkg.models.embedding import PAPER, EmbeddingModel, EmbeddingSettings, kge


@dataclass(frozen=True)
class TransESettings(EmbeddingSettings):
    sharpness: float = 8.0
    learning_rate: float = 0.25
    regularisation: float = 0.0
    dropout: float = 0.0

    presets = {"paper": PAPER | {"learning_rate": 1.0}}


class TransE(EmbeddingModel):
    """score = -|head + relation - tail|, with entities of unit length.

    The norm is the Euclidean one, which a matrix product can give.
    """

    settings_class = TransESettings
    relation_rate = 0.05  # entities are scaled to unit length and relations are not
    relation_start = 0.0
    search_space = {
        "learning_rate": (0.1, 0.25, 0.5),
        "sharpness": (5.0, 8.0, 12.0),
        "target_repeats": (2, 4, 8),
        "dimension": (64, 128, 256),
    }

    def build(self, entities: int, relations: int, dimension: int) -> Any:
        return kge.TransE(entities, relations, dimension, p_norm=2)

    def prepared(self, entities: torch.Tensor) -> torch.Tensor:
        return normalize(entities, dim=1)

    def query(self, entity: torch.Tensor, relation: torch.Tensor, for_head: bool) -> torch.Tensor:
        return entity - relation if for_head else entity + relation

    def similarity(self, products: torch.Tensor, queries: torch.Tensor) -> torch.Tensor:
        squared = torch.add(queries.square().sum(1, keepdim=True) + 1, products, alpha=-2)
        return -squared.clamp_min(1e-12).sqrt()
