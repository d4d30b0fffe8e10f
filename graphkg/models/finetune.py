"""Groves et al.'s fine-tuned encoder."""

from dataclasses import dataclass

import pandas as pd

from graphkg.models.text import TextModel, TextSettings


@dataclass(frozen=True)
class FinetuneSettings(TextSettings):
    encoder: str = "pubmedbert"
    weight_decay: float = 0.0  # plain Adam


class Finetune(TextModel[FinetuneSettings]):
    """A two-class softmax on the [CLS] of `subject [SEP] relation [SEP] object`."""

    settings_class = FinetuneSettings
    outputs = 2

    def entity_texts(self, entities: pd.DataFrame) -> list[str]:
        return entities["name"].tolist()

    def relation_text(self, relation: str) -> str:
        return relation.lower().replace("_", " ")

    def template(self, start: int, separator: int) -> list[str | int]:
        return [start, "head", separator, "relation", separator, "tail", separator]
