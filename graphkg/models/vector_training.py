"""W2V-Chem and GloVe-Chem: word vectors trained on a corpus of one's own."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from graphkg.errors import GraphkgError, needs_extra
from graphkg.models.base import Settings
from graphkg.models.words import tokens_of
from graphkg.progress import track
from graphkg_loaders.vectors import read_vectors

Corpus = Callable[[], Iterator[str]]
Vectors = dict[str, np.ndarray]

_GLOVE_CAP, _GLOVE_POWER, _GLOVE_BATCH = 100, 0.75, 8192


@dataclass(frozen=True)
class VectorSettings(Settings):
    method: str = "word2vec"
    start_from: str = ""  # vectors that GloVe trains on, their vocabulary joined to the corpus's
    dimension: int = 300
    epochs: int = 10
    window: int = 5
    min_count: int = 2

    choices = {"method": ("word2vec", "glove")}
    positive = (*Settings.positive, "window")


class _Sentences:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus

    def __iter__(self) -> Iterator[list[str]]:
        return map(tokens_of, self._corpus())


def train_vectors(corpus: Corpus, settings: VectorSettings) -> Vectors:
    sentences = _Sentences(corpus)
    counts = Counter(itertools.chain.from_iterable(sentences))
    counts = Counter({word: count for word, count in counts.items() if count >= settings.min_count})
    if len(counts) < 2:
        raise GraphkgError(f"The corpus has too few words that occur {settings.min_count} times.")
    if settings.method == "glove":
        return _glove(sentences, sorted(counts), settings)
    if settings.start_from:
        raise GraphkgError("word2vec trains from scratch; --start-from is for --method glove.")
    with needs_extra("word2vec"):
        from gensim.models import Word2Vec
    model = Word2Vec(
        sentences,
        vector_size=settings.dimension,
        window=settings.window,
        min_count=settings.min_count,
        epochs=settings.epochs,
        seed=settings.seed,
        sg=1,
    )
    return dict(zip(model.wv.index_to_key, model.wv.vectors, strict=True))


def _co_occurrence(sentences: _Sentences, words: list[str], window: int) -> sp.coo_array:
    number, shape = {word: n for n, word in enumerate(words)}, (len(words), len(words))
    total, remaining = sp.csr_array(shape, dtype=np.float32), iter(sentences)
    while chunk := list(itertools.islice(remaining, 5000)):
        ids = np.array([n for tokens in chunk for n in [number.get(t, -1) for t in tokens] + [-1] * window])
        for gap in range(1, window + 1):
            both = (ids[:-gap] >= 0) & (ids[gap:] >= 0)
            total += sp.csr_array(
                (np.full(both.sum(), 1 / gap, np.float32), (ids[:-gap][both], ids[gap:][both])), shape
            )
    return (total + total.T).tocoo()


def _glove(sentences: _Sentences, words: list[str], settings: VectorSettings) -> Vectors:
    """Weighted least squares on log co-occurrence (Pennington et al. 2014)."""
    with needs_extra("GloVe"):
        import torch

        from graphkg.models.neural import RowAdagrad, best_device

    start, dimension = (
        read_vectors(Path(settings.start_from)) if settings.start_from else ({}, settings.dimension)
    )
    counts, device = _co_occurrence(sentences, words, settings.window), best_device()
    torch.manual_seed(settings.seed)
    # Word vectors, then context vectors; the last column is the bias. The result is their sum.
    table = (torch.rand(2, len(words), dimension + 1) - 0.5) / dimension
    for row, word in enumerate(words):
        if word in start:
            table[:, row, :dimension] += torch.from_numpy(start[word]) / 2
    table = table.flatten(0, 1).to(device)
    optimiser = RowAdagrad(table, 0.05)
    pairs = torch.tensor(np.stack([counts.row, counts.col + len(words)]), dtype=torch.long, device=device)
    together = torch.from_numpy(counts.data).to(device)
    for _ in track(range(settings.epochs), "GloVe"):
        for batch in torch.randperm(len(together), device=device).split(_GLOVE_BATCH):
            rows, count = pairs[:, batch], together[batch]
            vectors = table[rows]
            error = vectors[..., :-1].prod(0).sum(1) + vectors[..., -1].sum(0) - count.log()
            other = vectors.flip(0)
            other[..., -1] = 1
            gradient = other * (error * (count / _GLOVE_CAP).clamp_max(1) ** _GLOVE_POWER)[:, None]
            optimiser.step(rows.flatten(), gradient.flatten(0, 1))
    trained = table.view(2, len(words), -1).sum(0)[:, :-1].cpu().numpy()
    return start | dict(zip(words, trained, strict=True))
