"""In-context learning, as in Groves et al."""

import os
import re
import shutil
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphkg.datasets.dataset import TRIPLE, TrainingData
from graphkg.errors import GraphkgError
from graphkg.evaluation import classification
from graphkg.models import prompts
from graphkg.models.base import Model, Settings, training_examples
from graphkg.models.chat import Answers, Endpoint, LocalModel, Request
from graphkg.models.matrices import hubs_discounted, unit
from graphkg.models.ngrams import grams
from graphkg.models.words import tokens_of

_EACH, _POOL, _MAX_TOKENS, _VALIDATION_QUERIES = 3, 30_000, 60, 20
_CACHE = "answers.sqlite"


@dataclass(frozen=True)
class LlmSettings(Settings):
    encoder: str = "biogpt"  # the model's name, at the endpoint or on Hugging Face
    endpoint: str = ""  # an OpenAI-compatible base URL; without one, nothing leaves the machine
    variant: int = 1  # 2 allows "I don't know"; 3 shuffles the examples
    examples: str = "random"
    repeats: int = 5
    queries: int = 100  # test examples judged, half of them true
    relation: str = "IS_A"  # of those examples, where the dataset holds it out; or `any`
    temperature: float = 0.7
    concurrency: int = 8
    budget: int = 1000  # requests that one command may send

    choices = {"variant": (1, 2, 3), "examples": ("random", "nearest")}
    positive = ("repeats", "queries", "concurrency")


class Llm(Model[LlmSettings]):
    """The share of a prompt's repeats that are answered True, among those that are classified."""

    settings_class = LlmSettings
    reads_names = reranks = True
    ranks_unasked = False
    answers: Answers

    def __init__(self, data: TrainingData, settings: LlmSettings) -> None:
        if settings.endpoint and not re.fullmatch(r"https?://[^@?#\s]+", settings.endpoint):
            raise GraphkgError("endpoint must be a plain http(s) URL; give the key as OPENAI_API_KEY.")
        if settings.endpoint and settings.encoder == LlmSettings.encoder:
            raise GraphkgError("Name the endpoint's model with --encoder.")
        super().__init__(data, settings)

    def _open(self, folder: Path) -> None:
        settings = self.settings

        def backend() -> Endpoint | LocalModel:
            if settings.endpoint:
                return Endpoint(
                    settings.endpoint, settings.encoder, settings.temperature, settings.concurrency
                )
            return LocalModel(settings.encoder, settings.temperature, settings.concurrency)

        budget = LlmSettings.parse({"budget": os.environ.get("GRAPHKG_LLM_BUDGET", settings.budget)}).budget
        self.answers = Answers(
            folder / _CACHE, backend, settings.endpoint or f"{settings.encoder}, locally", budget
        )

    def fit(self, checkpoints: Path) -> None:
        """There is nothing to learn: the training examples go into the prompts."""
        self._open(checkpoints)

    def save(self, folder: Path) -> None:
        if self.answers.cache.exists():
            shutil.copy(self.answers.cache, folder / _CACHE)

    def load(self, folder: Path) -> None:
        self._open(folder)

    def fixed_threshold(self) -> float:
        return 0.5

    def _texts(self, triples: pd.DataFrame) -> list[str]:
        names, relations = self.data.entities["name"].tolist(), self.data.relations
        return [
            prompts.triple_text(names[h], relations[r], names[t])
            for h, r, t in triples[TRIPLE].to_numpy().tolist()
        ]

    def _short(self, examples: pd.DataFrame) -> pd.DataFrame:
        short = examples[[len(tokens_of(text)) < _MAX_TOKENS for text in self._texts(examples)]]
        return short if len(short) else examples

    def to_judge(self, examples: pd.DataFrame) -> pd.DataFrame:
        settings = self.settings
        chosen = np.array(self.data.relations)[examples["relation"]] == settings.relation.upper()
        count = (
            settings.queries
            if (examples["split"] == "test").all()
            else min(settings.queries, _VALIDATION_QUERIES)
        )
        drawn = self._short(examples[chosen] if chosen.any() else examples).sample(
            frac=1, random_state=settings.seed
        )
        return drawn.groupby("label").head(-(-count // 2)).sort_index()

    @cached_property
    def _pool(self) -> pd.DataFrame:
        pool = self._short(training_examples(self.data.train, _POOL, self.settings.seed))
        return pool.assign(text=self._texts(pool)).reset_index(drop=True)

    @cached_property
    def _pool_vectors(self) -> Any:
        return hubs_discounted(grams(self._pool["text"].tolist()))

    def _prompt(self, text: str, relation: int) -> str:
        settings, pool = self.settings, self._pool
        random = np.random.default_rng([settings.seed, zlib.crc32(text.encode())])
        if settings.examples == "nearest":
            fit = (self._pool_vectors @ unit(grams([text])).T).toarray()[:, 0]
        else:
            fit = random.random(len(pool))
        fit = fit + (pool["relation"].to_numpy() == relation) - 9 * (pool["text"] == text).to_numpy()
        examples = []
        for label in (1, 0):
            rows = np.flatnonzero((pool["label"].to_numpy() == label) & (fit >= 0))
            examples += [
                (shown, bool(label)) for shown in pool["text"].iloc[rows[np.argsort(-fit[rows])[:_EACH]]]
            ]
        if settings.variant == 3:
            examples = [examples[n] for n in random.permutation(len(examples))]
        return prompts.prompt(text, examples, may_abstain=settings.variant == 2)

    def verdicts(self, triples: pd.DataFrame) -> np.ndarray:
        repeats = self.settings.repeats
        asked = map(self._prompt, self._texts(triples), triples["relation"].tolist())
        requests = [
            Request(prompt, self.settings.seed * repeats + n) for prompt in asked for n in range(repeats)
        ]
        return np.array([prompts.verdict(answer) for answer in self.answers.of(requests)]).reshape(
            -1, repeats
        )

    def score(self, triples: pd.DataFrame) -> np.ndarray:
        return pd.DataFrame(self.verdicts(triples)).mean(axis=1).to_numpy()

    def judgement(self, examples: pd.DataFrame) -> dict[str, Any]:
        """The paper's figures: each repeat on its own, and their agreement."""
        verdicts, labels = self.verdicts(examples), examples["label"].to_numpy()
        each = pd.DataFrame([classification.metrics(column, labels, 0.5) for column in verdicts.T])
        figures = {
            name: {"mean": float(each[name].mean()), "sd": float(each[name].std(ddof=0))}
            for name in ("accuracy", "precision", "recall", "f1")
        }
        unclassified = float(np.isnan(verdicts).mean())
        return {
            "repeats": figures
            | {"unclassified": unclassified, "fleiss_kappa": prompts.fleiss_kappa(verdicts)}
        }
