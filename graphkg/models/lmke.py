"""LMKE (Wang et al. 2022), as Patil and Wang use it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphkg.models.text import TextModel, TextSettings


@dataclass(frozen=True)
class LmkeSettings(TextSettings):
    encoder: str = "biobert"
    layout: str = "both"
    support_labels: bool = False

    choices = {"layout": ("raw", "clean", "both", "definitions")}
    presets = {"paper": {"epochs": 50, "patience": 50, "learning_rate": 5e-4, "dropout": 0.1}}


class Lmke(TextModel[LmkeSettings]):
    """score = w . [CLS] + b, of one sequence with no separators inside.

    Layouts: `raw` is h r t with underscores, `clean` is d_h d_r d_t, `both` is h d_h r d_r t d_t,
    and `definitions` follows each clean name with the entity's definition.
    """

    settings_class = LmkeSettings

    def _text(self, name: str, definition: str = "") -> str:
        raw, clean = name.replace(" ", "_"), name.replace("_", " ")
        texts = {"raw": raw, "clean": clean, "both": f"{raw} {clean}", "definitions": f"{clean} {definition}"}
        return texts[self.settings.layout]

    def entity_texts(self, entities: pd.DataFrame) -> list[str]:
        return list(map(self._text, entities["name"].tolist(), entities["definition"].tolist()))

    def relation_text(self, relation: str) -> str:
        return self._text(relation.lower())

    def template(self, start: int, separator: int) -> list[str | int]:
        return [start, "head", "relation", "tail", separator]

    def targets(self, examples: pd.DataFrame) -> np.ndarray:
        labels = super().targets(examples)
        return labels * examples["support"].to_numpy(np.float32) if self.settings.support_labels else labels
