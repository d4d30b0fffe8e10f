"""Datasets in Neo4j: packed tables, with the held-out examples as edges too."""

import json
import uuid
from typing import Any

import pandas as pd
import pyarrow as pa

from graphkg.datasets.dataset import Dataset, Description
from graphkg.db import blocks
from graphkg.db.nodes import is_in, stable_hash
from graphkg.db.store import Store
from graphkg.db.writer import Writer
from graphkg.errors import GraphkgError, NotFoundError


def source_versions(store: Store) -> dict[str, str]:
    return {
        name: source["version"] or f"checksum {source['checksum'][:12]}"
        for name, source in store.sources().items()
    }


def entity_source(name: str) -> str:
    """The source that holds an imported dataset's entities."""
    return f"dataset/{name}"


def listing(store: Store) -> dict[str, dict[str, Any]]:
    return {row["dataset"]["name"]: row["dataset"] for row in store.read("datasets/list")}


def _stored(store: Store, name: str) -> dict[str, Any]:
    if name not in (datasets := listing(store)):
        known = ", ".join(datasets) or "none yet; see `graphkg dataset --help`"
        raise NotFoundError(f"No dataset is called {name!r}. Datasets: {known}.")
    return datasets[name]


def summary(store: Store, name: str) -> dict[str, Any]:
    stored = _stored(store, name)
    counts = json.loads(stored["counts"])
    return {**json.loads(stored["about"]), "hash": stored["hash"], "counts": counts}


def read(store: Store, name: str) -> Dataset:
    stored = _stored(store, name)
    tables = (blocks.get(store, stored["blocks"], part).read() for part in ("entities", "triples"))
    return Dataset(Description(**json.loads(stored["about"])), *(t.to_pandas() for t in tables))


def is_stored(store: Store, dataset: Dataset) -> bool:
    """Datasets are frozen, so the name may be taken only by the same content."""
    name = dataset.about.name
    stored = listing(store).get(name)
    if stored and stored["hash"] != dataset.hash:
        raise GraphkgError(
            f"A different dataset is already called {name!r}. "
            f"Choose another name, or run `graphkg dataset delete {name}`."
        )
    return stored is not None


def restore_entities(writer: Writer, entities: pd.DataFrame) -> None:
    """Bring back, as retired nodes, a dataset's entities that later releases dropped."""
    present = writer.connection.one("store/element_ids", ids=entities["id"].tolist())["ids"]
    missing = entities.loc[~is_in(entities["id"], present), ["id", "name", "type"]]
    rows = [row | {"hash": stable_hash(row["id"])} for row in missing.to_dict("records")]
    writer.run_each("datasets/restore_entities", rows)


def save(store: Store, dataset: Dataset) -> None:
    about = dataset.about
    with store.writing() as writer:
        if is_stored(store, dataset):
            return
        # The Dataset node comes last, so an interrupted save leaves only what this clears.
        writer.drain("datasets/delete_examples", name=about.name)
        owner = uuid.uuid4().hex
        for part, table in (("entities", dataset.entities), ("triples", dataset.triples)):
            blocks.put(writer, pa.Table.from_pandas(table, preserve_index=False), owner, part)
        held = dataset.part("valid", "test")
        restore_entities(writer, dataset.entities.iloc[pd.concat([held["head"], held["tail"]]).unique()])
        examples = dataset.with_ids(held).astype({"split": "str"})
        columns = examples[["head", "tail", "split", "relation", "label"]]
        writer.commit_each(
            writer.edge_statements(
                "EXAMPLE", pa.Table.from_pandas(columns, preserve_index=False), dataset=about.name
            )
        )
        properties = {key: getattr(about, key) for key in ("name", "kind", "protocol", "seed", "target")}
        writer.run(
            "datasets/save",
            dataset=properties
            | {
                "hash": dataset.hash,
                "blocks": owner,
                "about": json.dumps(vars(about)),
                "counts": json.dumps(dataset.counts()),
            },
        )


def delete(store: Store, name: str) -> None:
    with store.writing() as writer:
        _stored(store, name)
        writer.run("datasets/delete", name=name)
        writer.drain("datasets/delete_examples", name=name)
        store.sweep(writer)
        store.unload(entity_source(name))
