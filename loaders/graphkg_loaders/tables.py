"""The node and edge tables that every loader produces."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_TEXTS = pa.list_(pa.string())
NODE_SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "authority": pa.int8(),
        "type": pa.string(),
        "name": pa.string(),
        "rare": pa.bool_(),
        "synonyms": _TEXTS,
        "xrefs": _TEXTS,
        "alt_ids": _TEXTS,
        "definition": pa.string(),
        "symbol": pa.string(),
        "record_type": pa.string(),
        "tree_numbers": _TEXTS,
        "obsolete": pa.bool_(),
        "replaced_by": _TEXTS,
        "formula": pa.string(),
        "smiles": pa.string(),
        "inchi": pa.string(),
        "inchikey": pa.string(),
        "charge": pa.int64(),
        "mass": pa.float64(),
        "stars": pa.int64(),
    }
)
EDGE_SCHEMA = pa.schema(
    {
        "head": pa.string(),
        "type": pa.string(),
        "tail": pa.string(),
        "support": pa.float64(),
        "pmids": pa.list_(pa.int64()),
        "meaning": pa.string(),
    }
)
_FLUSH_ROWS = 20_000


class Authority(IntEnum):
    """Whose word counts when sources describe one entity differently; lowest first."""

    OWNER = 0  # the vocabulary that issued the identifier
    COPY = 1  # a vocabulary derived from it
    ASSOCIATION = 2
    ONTOLOGY = 3
    USER = 4
    MAPPING = 5
    MENTION = 6
    REFERENCE = 7  # only pointed at


@dataclass
class Tables:
    """What one source says. Edges have head, type and tail; other columns become properties."""

    nodes: pa.Table
    edges: pa.Table
    left_out: dict[str, int] = field(default_factory=dict)


class _Rows:
    """Collects rows as Arrow batches, which take a fraction of the memory of dicts."""

    def __init__(self, schema: pa.Schema) -> None:
        self._schema = schema
        self._batches: list[pa.Table] = []
        self._rows: list[dict[str, Any]] = []

    def add(self, row: dict[str, Any]) -> None:
        self._rows.append(row)
        if len(self._rows) == _FLUSH_ROWS:
            self._flush()

    def _flush(self) -> None:
        self._batches.append(pa.Table.from_pylist(self._rows, self._schema))
        self._rows = []

    def drain(self) -> pa.Table:
        self._flush()
        batches, self._batches = self._batches, []
        return pa.concat_tables(batches)


class Builder:
    """Gathers one source's tables from its files, which must be read newest first."""

    def __init__(self) -> None:
        self.left_out: Counter[str] = Counter()
        self._nodes = _Rows(NODE_SCHEMA)
        self._edges = _Rows(EDGE_SCHEMA)
        self._newer_records: set[Hashable] = set()
        self._records: set[Hashable] = set()
        self._mentioned: set[str] = set()

    def next_release(self) -> None:
        self._newer_records |= self._records
        self._records = set()

    def claim(self, record: Hashable) -> bool:
        """False if a newer release has already given this record."""
        self._records.add(record)
        return record not in self._newer_records

    def node(self, entity_id: str, authority: Authority, **properties: Any) -> None:
        known = {key: value for key, value in properties.items() if value not in ("", [])}
        self._nodes.add({"id": entity_id, "authority": authority, **known})

    def mention(self, entity_id: str, authority: Authority, **properties: Any) -> None:
        """Like `node`, for an entity that many rows repeat."""
        if entity_id not in self._mentioned:
            self._mentioned.add(entity_id)
            self.node(entity_id, authority, **properties)

    def edge(self, head: str, relation: str, tail: str, **properties: Any) -> None:
        self._edges.add({"head": head, "type": relation, "tail": tail, "support": 1.0, **properties})

    def tables(self) -> Tables:
        edges = merge_rows(self._edges.drain(), ["head", "type", "tail"])
        edges = edges.append_column("papers", pc.list_value_length(edges["pmids"]))
        return Tables(merge_nodes(self._nodes.drain()), edges, dict(self.left_out))


def node_table(columns: dict[str, Any], authority: Authority) -> pa.Table:
    """A node table from whole columns; those not given are empty."""
    count = len(columns["id"])
    columns = {"authority": np.full(count, authority, np.int8), **columns}
    return pa.table({f.name: columns.get(f.name, pa.nulls(count, f.type)) for f in NODE_SCHEMA}, NODE_SCHEMA)


def merge_nodes(nodes: pa.Table) -> pa.Table:
    return merge_rows(nodes.sort_by("authority"), ["id"])


def merge_rows(table: pa.Table, keys: Sequence[str]) -> pa.Table:
    """One row for each key: a column takes its first value, and a list column their union."""
    key = pc.binary_join_element_wise(*(table[name] for name in keys), "\0")
    encoded = key.combine_chunks().dictionary_encode()
    group, count = encoded.indices.to_numpy().astype(np.int64), len(encoded.dictionary)
    merged = {}
    for name in table.column_names:
        column = table[name].combine_chunks()
        if pa.types.is_list(column.type):
            merged[name] = _union(column, group, count)
        elif count == len(table):
            merged[name] = column
        else:
            rows = np.flatnonzero(column.is_valid().to_numpy(zero_copy_only=False))
            first = np.full(count, len(table))
            np.minimum.at(first, group[rows], rows)
            merged[name] = column.take(pa.array(first, mask=first == len(table)))
    return pa.table(merged)


def _union(lists: pa.Array, group: np.ndarray, count: int) -> pa.Array:
    values = pc.list_flatten(lists)
    owner = group[pc.list_parent_indices(lists).to_numpy()]
    code = values.dictionary_encode().indices.to_numpy()
    first = np.sort(np.unique(owner * max(len(values), 1) + code, return_index=True)[1])
    first = first[np.argsort(owner[first], kind="stable")]
    return grouped(values.take(first), owner[first], count)


def grouped(values: pa.Array, owner: np.ndarray, count: int) -> pa.Array:
    """Lists of `values` by their sorted `owner`; an owner with none gets null."""
    sizes = np.bincount(owner, minlength=count)
    offsets = pa.array(np.concatenate([[0], np.cumsum(sizes)]), pa.int32())
    return pa.ListArray.from_arrays(offsets, values, mask=pa.array(sizes == 0))
