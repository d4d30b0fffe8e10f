"""Building and managing datasets."""

from pathlib import Path
from typing import Any

import pandas as pd

from graphkg.datasets import audit, chebi, imported, rare, storage
from graphkg.datasets.dataset import SPLITS, Dataset
from graphkg.errors import GraphkgError
from graphkg.jobs.loading import Paths, as_paths
from graphkg.runs import records
from graphkg.workspace import PathLike, Workspace, checked_name
from graphkg_loaders.files import Source
from graphkg_loaders.tables import EDGE_SCHEMA, Tables


def dataset_rare(workspace: Workspace, name: str, **settings: Any) -> dict[str, Any]:
    """Freeze the subgraph around the rare diseases. `settings` are those of `RareSettings`."""
    checked_name(name, "dataset")
    store = workspace.store
    with store.writing():
        storage.save(store, rare.build(store, name, rare.RareSettings(**settings)))
    return storage.summary(store, name)


def dataset_chebi(
    workspace: Workspace, name: str, task: int, protocol: str = "strict", seed: int = 0
) -> dict[str, Any]:
    """Freeze ChEBI with random (task 1), flipped (2) or sibling (3) negatives."""
    checked_name(name, "dataset")
    store = workspace.store
    with store.writing():
        storage.save(store, chebi.build(store, name, task, protocol, seed))
    return storage.summary(store, name)


def dataset_import(
    workspace: Workspace,
    name: str,
    train: Paths,
    valid: Paths,
    test: Paths,
    target: str,
    entities: PathLike | None = None,
    seed: int = 0,
    source: str | None = None,
) -> dict[str, Any]:
    """Freeze ready-made splits, and audit them. Their edges do not become evidence in the graph."""
    checked_name(name, "dataset")
    files = {"train": as_paths(train), "valid": as_paths(valid), "test": as_paths(test)}
    store = workspace.store
    dataset, nodes = imported.build(
        store, name, files, Path(entities) if entities else None, target, seed, source or name
    )
    with store.writing():
        if not storage.is_stored(store, dataset):
            tables = Tables(nodes, EDGE_SCHEMA.empty_table())
            store.load([Source(storage.entity_source(name), "", "", dataset.hash, [], lambda: tables)])
            storage.save(store, dataset)
    return storage.summary(store, name) | {"audit": audit.audit(dataset)}


def list_datasets(workspace: Workspace) -> pd.DataFrame:
    """Every dataset, with its counts."""
    columns = ["name", "kind", "protocol", "seed", "hash"]
    summaries = [storage.summary(workspace.store, name) for name in storage.listing(workspace.store)]
    return pd.DataFrame([s | s["counts"] for s in summaries], columns=[*columns, "entities", *SPLITS])


def show_dataset(workspace: Workspace, name: str) -> dict[str, Any]:
    """A dataset's settings, sources, hash and counts."""
    return storage.summary(workspace.store, name)


def read_dataset(workspace: Workspace, name: str) -> Dataset:
    """A dataset's entities and triples, as DataFrames."""
    return storage.read(workspace.store, name)


def audit_dataset(workspace: Workspace, name: str) -> dict[str, Any]:
    """Parallel, inverse, synonymous and entailed leaks, and negatives that are true."""
    return audit.audit(read_dataset(workspace, name))


def export_dataset(workspace: Workspace, name: str, folder: PathLike) -> Path:
    """Write a dataset to a folder, which needs no database to be read."""
    path = Path(folder)
    if path.is_dir() and any(path.iterdir()) and not (path / "dataset.json").exists():
        raise GraphkgError(f"{path} holds other files; export to a new or empty folder.")
    read_dataset(workspace, name).export(path)
    return path


def delete_dataset(workspace: Workspace, name: str, runs: bool = False) -> None:
    """Runs need their dataset, so one that has any is deleted only with them."""
    with workspace.store.writing():
        users = [run.name for run in records.all_runs(workspace) if run.dataset == name]
        if users and not runs:
            raise GraphkgError(f"The runs {', '.join(users)} need {name!r}; add --runs to delete them too.")
        for run in users:
            records.delete_run(workspace, run)
        storage.delete(workspace.store, name)
