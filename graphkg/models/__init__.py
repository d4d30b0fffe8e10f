"""The models, imported only when asked for: most need torch."""

import importlib
from typing import TYPE_CHECKING, Any

from graphkg.errors import GraphkgError, needs_extra

if TYPE_CHECKING:
    from graphkg.models.base import Model

# Each lives in the file of its name, as the class given here.
MODELS = {
    "ranker": "Ranker",
    "degree": "Degree",
    "transe": "TransE",
    "distmult": "DistMult",
    "complex": "ComplEx",
    "lmke": "Lmke",
    "finetune": "Finetune",
    "forest": "Forest",
    "lstm": "Lstm",
    "llm": "Llm",
    "curator": "Curator",
}


def model_class(name: str) -> "type[Model[Any]]":
    if name not in MODELS:
        raise GraphkgError(f"No model is called {name!r}. Models: {', '.join(MODELS)}.")
    with needs_extra(f"The {name} model"):
        return getattr(importlib.import_module(f"graphkg.models.{name}"), MODELS[name])
