"""ComplEx (Trouillon et al. 2016)."""

from typing import Any

import torch

from graphkg.models.embedding import EmbeddingModel, EmbeddingSettings, kge


class ComplEx(EmbeddingModel):
    """score = Re(sum(head * relation * conj(tail)))"""

    settings_class = EmbeddingSettings
    parts = ("", "_im")

    def build(self, entities: int, relations: int, dimension: int) -> Any:
        return kge.ComplEx(entities, relations, dimension)

    def query(self, entity: torch.Tensor, relation: torch.Tensor, for_head: bool) -> torch.Tensor:
        (real, imaginary), (cosine, sine) = entity.chunk(2, 1), relation.chunk(2, 1)
        sine = -sine if for_head else sine
        return torch.cat([real * cosine - imaginary * sine, real * sine + imaginary * cosine], 1)
