"""DistMult (Yang et al. 2015)."""

from dataclasses import dataclass
from typing import Any

import torch

from graphkg.models.embedding import PAPER, EmbeddingModel, EmbeddingSettings, kge


@dataclass(frozen=True)
class DistMultSettings(EmbeddingSettings):
    presets = {"paper": PAPER | {"learning_rate": 0.5}}


class DistMult(EmbeddingModel):
    """score = sum(head * relation * tail)"""

    settings_class = DistMultSettings

    def build(self, entities: int, relations: int, dimension: int) -> Any:
        return kge.DistMult(entities, relations, dimension)

    def query(self, entity: torch.Tensor, relation: torch.Tensor, for_head: bool) -> torch.Tensor:
        return entity * relation
