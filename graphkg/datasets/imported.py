"""A dataset from ready-made splits."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa

from graphkg.datasets.dataset import ENTITY_COLUMNS, TRIPLE, Dataset, Description, numbered
from graphkg.datasets.rare import with_negatives
from graphkg.db.store import Store
from graphkg.errors import InputError
from graphkg_loaders import triples as triple_files
from graphkg_loaders.ids import relation_type


def build(
    store: Store,
    name: str,
    files: Mapping[str, Sequence[Path]],
    entities_file: Path | None,
    target: str,
    seed: int,
    source: str,
) -> tuple[Dataset, pa.Table]:
    """The dataset, and the nodes that the graph needs for its examples and predictions."""
    target = relation_type(target)
    parts = []
    for split, paths in files.items():
        table = pd.concat(triple_files.read_triples(path) for path in paths)
        is_target = table["relation"] == target
        if not is_target.any():
            held = ", ".join(sorted(table["relation"].unique())[:20])
            raise InputError(", ".join(map(str, paths)), f"no {target} triple; it has {held}")
        # Held-out triples of other relations are not what the dataset asks about.
        other = "graph" if split == "train" else "withheld"
        parts.append(table.assign(split=is_target.map({True: split, False: other})))
    nodes, edges = triple_files.identify(pd.concat(parts, ignore_index=True), source, entities_file)
    entities = nodes.select(ENTITY_COLUMNS).to_pandas().sort_values("id", ignore_index=True)
    entities = entities.fillna({"name": entities["id"], "type": "Entity", "definition": ""})
    entities["rare"] = entities["rare"].eq(True)
    edges["papers"] = edges["pmids"].str.count(r"\d+")
    edges = edges.groupby([*TRIPLE, "split"], as_index=False)[["support", "papers"]].max()
    relations = sorted(edges["relation"].unique())
    settings = {split: [path.name for path in paths] for split, paths in files.items()}
    about = Description(name, "imported", "imported", seed, relations, target, settings)
    return with_negatives(store, about, entities, numbered(edges, entities, relations)), nodes
