"""Training encoders and word vectors on text. Neither needs the database."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from graphkg.errors import InputError, needs_extra
from graphkg.files import replacing
from graphkg.jobs.loading import Paths, as_paths
from graphkg.workspace import PathLike
from graphkg_loaders.abstracts import documents
from graphkg_loaders.files import checksum, files_under


def pretrain(
    corpus: Paths, out: PathLike = "biobert-tiny", settings: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """Train a tokenizer and a tiny masked language model into a Hugging Face folder. It resumes."""
    with needs_extra("pretrain"):
        from graphkg.models import pretraining

    paths, folder = as_paths(corpus), Path(out)
    if folder.exists() and not (folder / "unfinished").exists() and any(folder.iterdir()):
        raise InputError(folder, "this folder is not empty; choose another with --out")
    fingerprint = checksum(file for path in paths for file in files_under(path))
    return pretraining.pretrain(
        partial(documents, paths), fingerprint, folder, pretraining.PretrainSettings.parse(settings or {})
    )


def embeddings(corpus: Paths, out: PathLike, settings: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Train word2vec or GloVe vectors, and write them in word2vec's binary format."""
    from graphkg.models.vector_training import VectorSettings, train_vectors

    if Path(out).exists():
        raise InputError(Path(out), "this already exists; choose another name")
    vectors = train_vectors(partial(documents, as_paths(corpus)), VectorSettings.parse(settings or {}))
    dimension = len(next(iter(vectors.values())))
    with replacing(Path(out)) as pending, pending.open("wb") as stream:
        stream.write(f"{len(vectors)} {dimension}\n".encode())
        for word, vector in vectors.items():
            stream.write(word.encode() + b" " + vector.astype("<f4").tobytes() + b"\n")
    return {"file": str(out), "words": len(vectors), "dimension": dimension}
