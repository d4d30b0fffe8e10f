"""Names as word vectors, for `forest` and `lstm`: Groves et al.'s embeddings and token selections."""

import json
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from safetensors.numpy import load_file, save_file

from graphkg.datasets.dataset import TRIPLE, TrainingData
from graphkg.errors import GraphkgError, needs_extra
from graphkg.models.base import Settings
from graphkg_loaders.vectors import read_vectors

_TOP_TOKENS = 50
_FREQUENT_SHARE, _CLUSTERS_TESTED, _REPEATS, _SAMPLED = 0.25, 40, 10, 5000


@dataclass(frozen=True)
class WordSettings(Settings):
    embedding: str = "random"  # random, transformer, or a file of word vectors
    encoder: str = "pubmedbert"  # of the transformer embedding
    selection: str = "naive"
    dimension: int = 300  # of random vectors
    max_examples: int = 0  # of the training split; 0 for all
    grid: bool = False  # choose the settings by cross-validation first
    grid_examples: int = 20_000

    choices = {"selection": ("none", "naive", "task")}


def tokens_of(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", text.lower())


def fitting_examples(data: TrainingData) -> pd.DataFrame:
    """The paper splits 9:1 for these models, so its protocol adds the validation examples."""
    return pd.concat([data.train, data.valid]) if data.about.protocol == "paper" else data.train


def _averaging(rows: Sequence[Sequence[int]], width: int) -> sp.csr_array:
    sizes = np.array([len(row) for row in rows], np.int64)
    columns = np.fromiter((token for row in rows for token in row), np.int64, sizes.sum())
    weights = np.repeat(1 / np.maximum(sizes, 1), sizes).astype(np.float32)
    return sp.csr_array((weights, columns, np.r_[0, np.cumsum(sizes)]), (len(rows), width))


def stop_words(names: list[list[int]], counts: np.ndarray, table: np.ndarray, seed: int) -> set[int]:
    """Task-oriented selection: clusters of frequent tokens that pull entities together."""
    from scipy.stats import ttest_ind
    from sklearn.cluster import DBSCAN
    from sklearn.neighbors import NearestNeighbors

    frequent = np.argsort(-counts, kind="stable")[: int(_FREQUENT_SHARE * np.count_nonzero(counts))]
    if len(frequent) < 10:
        return set()
    vectors = table[frequent]
    fifth = NearestNeighbors(n_neighbors=5, metric="cosine").fit(vectors).kneighbors(vectors)[0][:, -1]
    cluster = DBSCAN(max(np.quantile(fifth, 0.1), 1e-6), min_samples=5, metric="cosine").fit_predict(vectors)
    uses = pd.Series(counts[frequent]).groupby(cluster).sum().drop(-1, errors="ignore")
    random = np.random.default_rng(seed)
    averaging = _averaging(names, len(table))
    samples = [averaging[random.choice(len(names), _SAMPLED)] for _ in range(_REPEATS)]

    def spreads(kept: np.ndarray) -> list[float]:
        """Each sample's mean squared distance between entities, which is twice their variance."""
        weighted = table * kept[:, None]
        means = [(s @ weighted)[s @ kept > 0] / (s @ kept)[s @ kept > 0, None] for s in samples]
        return [2 * float(m.var(axis=0).sum()) for m in means]

    before, stop = spreads(np.ones(len(table), np.float32)), set()
    for number in uses.nlargest(_CLUSTERS_TESTED).index:
        members = frequent[cluster == number]
        after = spreads(np.isin(np.arange(len(table)), members, invert=True).astype(np.float32))
        if ttest_ind(after, before, equal_var=False, alternative="greater").pvalue < 0.05:
            stop.update(members.tolist())
    return stop


class Words:
    """Rows are the dataset's entities followed by its relations. Each is embedded once."""

    def __init__(self, data: TrainingData, settings: WordSettings) -> None:
        self.settings, self._data = settings, data
        self.names = data.entities["name"].tolist() + [r.lower().replace("_", " ") for r in data.relations]
        self._known: dict[str, np.ndarray] = {}
        self._stop: set[str] = set()
        self._dimension = settings.dimension
        self._embedded: dict[int, np.ndarray] = {}

    def rows(self, triples: pd.DataFrame) -> np.ndarray:
        return triples[TRIPLE].to_numpy(np.int64) + np.array([0, len(self._data.entities), 0])

    def fit(self, examples: pd.DataFrame) -> dict[str, Any]:
        """Read the vectors and choose the stop words; return the token tables."""
        embedding = self.settings.embedding
        if embedding == "transformer":
            return {}
        tokens = list(map(tokens_of, self.names))
        vocabulary = {token for name in tokens for token in name}
        if embedding != "random":
            if not Path(embedding).is_file():
                raise GraphkgError(f"embedding must be random, transformer or a file; {embedding!r} is none.")
            self._known, self._dimension = read_vectors(Path(embedding), vocabulary)
        counts = {end: Counter[str]() for end in ("head", "tail")}
        for end, counter in counts.items():
            for row, uses in examples[end][examples["label"] == 1].value_counts().items():
                for token in tokens[row]:
                    counter[token] += uses
        both = counts["head"] + counts["tail"]
        if self.settings.selection == "task":
            ordered = sorted(vocabulary)
            number = {token: n for n, token in enumerate(ordered)}
            seen = [[number[t] for t in tokens[row]] for row in np.unique(examples[["head", "tail"]])]
            stop = stop_words(
                seen, np.array([both[t] for t in ordered]), self._table(ordered), self.settings.seed
            )
            self._stop = {ordered[n] for n in stop}
        unknown = [] if embedding == "random" else [token for token in both if token not in self._known]
        return {
            "tokens": {end: dict(counter.most_common(_TOP_TOKENS)) for end, counter in counts.items()},
            "vocabulary": len(both),
            "out_of_vocabulary": {
                "tokens": len(unknown) / max(len(both), 1),
                "uses": sum(both[token] for token in unknown) / max(both.total(), 1),
            },
            "stop_words": len(self._stop),
        }

    def _table(self, tokens: Iterable[str]) -> np.ndarray:
        """An unknown token's random vector depends only on the token and the seed."""

        def vector(token: str) -> np.ndarray:
            if token in self._known:
                return self._known[token]
            stream = np.random.PCG64([self.settings.seed, zlib.crc32(token.encode())])
            return stream.random_raw(self._dimension) / 2.0**63 - 1

        return np.array([vector(token) for token in tokens], np.float32).reshape(-1, self._dimension)

    def selected(self, name: str) -> list[str]:
        tokens = tokens_of(name)
        if self.settings.selection == "naive":
            return [token for token in tokens if len(token) >= 3] or tokens
        return [token for token in tokens if token not in self._stop] or tokens

    def sequences(self, rows: np.ndarray) -> tuple[list[list[int]], np.ndarray]:
        """Each row's tokens, as positions in the table of vectors that is returned with them."""
        if self.settings.embedding == "transformer":
            return [[n] for n in range(len(rows))], self._transformed(rows)
        numbers: dict[str, int] = {}
        listed = [
            [numbers.setdefault(t, len(numbers)) for t in self.selected(self.names[row])] for row in rows
        ]
        return listed, self._table(numbers)

    def means(self, triples: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Mean vectors, and each triple's three positions among them."""
        rows, position = np.unique(self.rows(triples), return_inverse=True)
        listed, table = self.sequences(rows)
        return _averaging(listed, len(table)) @ table, position.reshape(-1, 3)

    @cached_property
    def _encoder(self) -> Any:
        with needs_extra("The transformer embedding"):
            from graphkg.models.encoders import NameEncoder

        return NameEncoder(self.settings.encoder)

    def _transformed(self, rows: np.ndarray) -> np.ndarray:
        missing = [row for row in rows.tolist() if row not in self._embedded]
        self._embedded.update(zip(missing, self._encoder([self.names[row] for row in missing]), strict=True))
        return np.stack([self._embedded[row] for row in rows.tolist()])

    def save(self, folder: Path) -> None:
        if self.settings.embedding == "transformer":
            self._encoder.save(folder / "encoder")
        (folder / "words.json").write_text(
            json.dumps({"known": list(self._known), "stop": sorted(self._stop)})
        )
        save_file({"vectors": self._table(self._known)}, folder / "words.safetensors")

    def load(self, folder: Path) -> None:
        stored, vectors = (
            json.loads((folder / "words.json").read_text()),
            load_file(folder / "words.safetensors")["vectors"],
        )
        self._known, self._stop = (dict(zip(stored["known"], vectors, strict=True)), set(stored["stop"]))
        self._dimension = vectors.shape[1]
        if self.settings.embedding == "transformer":
            self.settings = replace(self.settings, encoder=str(folder / "encoder"))
