"""Entity nodes as a function of what all sources say, whatever order they were loaded in."""

import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from graphkg.db import identity
from graphkg.db.writer import Writer, row_digests
from graphkg.progress import bar
from graphkg_loaders.ids import prefix_of
from graphkg_loaders.tables import NODE_SCHEMA, Authority, merge_nodes

_MERGED_AT_ONCE = 100_000
_OUTLINE = ["id", "authority", "type", "name", "rare", "symbol", "digest"]


def is_in(ids: pd.Series | pd.Index, among: Collection[str]) -> np.ndarray:
    """pandas' own `isin` converts each text of `among` in Python, which takes seconds."""
    values = among if isinstance(among, pd.Series | pd.Index) else list(among)
    return pd.Index(values, dtype="str").unique().get_indexer(ids) >= 0


def prepared(nodes: pa.Table) -> pa.Table:
    return nodes.append_column("digest", pa.array(row_digests(nodes)))


@dataclass
class Claims:
    """Every source's node table, in the order of the sources' names."""

    tables: list[pq.ParquetFile]

    def __post_init__(self) -> None:
        empty = prepared(NODE_SCHEMA.empty_table())
        self._empty = empty.select(NODE_SCHEMA.names)
        columns = [*_OUTLINE, "alt_ids"]
        every = pa.concat_tables([empty.select(columns), *(t.read(columns) for t in self.tables)])
        alternatives = every["alt_ids"].combine_chunks()
        owners = every["id"].take(pc.list_parent_indices(alternatives))
        self._alternatives = pd.Series(owners.to_pandas().array, alternatives.flatten().to_pandas())
        self.outline = every.select(_OUTLINE).sort_by("authority").to_pandas()

    def symbols(self) -> list[identity.Pair]:
        genes = self.outline.dropna(subset="symbol").drop_duplicates("id")
        return list(zip(genes["id"], genes["symbol"], strict=True))

    def primary_ids(self) -> dict[str, str]:
        """Merged identifiers that some source still uses."""
        return self._alternatives[is_in(self._alternatives.index, self.outline["id"])].to_dict()

    def merged(self, ids: pd.Index) -> pa.Table:
        wanted = pa.array(ids, pa.string())
        parts = [self._empty]
        for table in self.tables:
            for batch in table.iter_batches(50_000, columns=NODE_SCHEMA.names):
                parts.append(pa.table(batch.filter(pc.is_in(batch["id"], wanted))))
        return merge_nodes(pa.concat_tables(parts)).drop_columns(["authority", "rare", "name", "type"])


def _derived(claims: Claims, same: identity.Identity) -> pd.DataFrame:
    """By id, what depends on more than one claim: name, type, labels, group and a digest."""
    outline = claims.outline
    nodes = outline.groupby("id", sort=False).agg(
        name=("name", "first"), type=("type", "first"), rare=("rare", "first"), digest=("digest", "sum")
    )
    ids = nodes.index.to_series()
    nodes["canonical"] = ids.map(same.canonical).astype("str").fillna(ids)
    # A member named only by a mapping or a mention takes the group's best name.
    members = outline[is_in(outline["id"], same.canonical)].dropna(subset="name")
    members = members.assign(group=members["id"].map(same.canonical)).sort_values(["authority", "id"])
    best = members.groupby("group")["name"].first()
    weak = members.groupby("id")["authority"].min() > Authority.USER
    renamed = nodes["name"].isna() | is_in(ids, weak.index[weak])
    nodes["name"] = nodes["name"].mask(renamed, nodes["canonical"].map(best)).fillna(nodes["name"])
    nodes["name"] = nodes["name"].fillna(ids)
    nodes["type"] = nodes["type"].fillna(nodes.groupby("canonical")["type"].transform("first"))

    rare = nodes["rare"].eq(True)
    rare_ids = set(ids[rare])
    twins = {b for pair in same.links for a, b in (pair, pair[::-1]) if a in rare_ids}
    twins = {twin for twin in twins if prefix_of(twin) != "ORPHA"}
    rare = is_in(nodes["canonical"], nodes["canonical"][rare | is_in(ids, twins)])

    kinds = pd.concat([outline[["id", "type"]], nodes["type"].reset_index()]).dropna()
    labels = pd.Series("Entity", nodes.index, dtype="str")
    for kind, of_kind in kinds.groupby("type")["id"]:
        labels = labels.mask(is_in(ids, of_kind), labels + f":{kind}")
    nodes["kinds"] = labels.mask(rare, labels + ":RareDisease")
    nodes = nodes.drop(columns="rare")
    return nodes.assign(digest=row_digests(pa.Table.from_pandas(nodes, preserve_index=False)))


def _rows(claims: Claims, derived: pd.DataFrame) -> Iterator[pa.Table]:
    for start in range(0, len(derived), _MERGED_AT_ONCE):
        table = claims.merged(derived.index[start : start + _MERGED_AT_ONCE])
        part = derived.loc[table["id"].to_pandas()]
        for column in ("name", "type", "canonical", "digest"):
            table = table.append_column(column, pa.array(part[column]))
        yield (
            table.append_column("kinds", pc.split_pattern(pa.array(part["kinds"]), ":"))
            .append_column("hash", pa.array([stable_hash(group) for group in part["canonical"]]))
            .append_column("retired", pa.nulls(len(table), pa.bool_()))
        )


def stable_hash(entity: str) -> int:
    """What seeded draws in Cypher are made from, since `rand()` takes no seed."""
    return zlib.crc32(entity.encode()) >> 1


def converge(writer: Writer, claims: Claims, same: identity.Identity) -> list[str]:
    """Write the nodes that differ from the claims; return the ids that nothing claims any more."""
    derived = _derived(claims, same)
    stored = writer.connection.one("store/node_digests")
    stored_ids = pd.Index(stored.pop("ids"), dtype="str")
    at = stored_ids.get_indexer(derived.index)
    differs = np.append(np.array(stored["digests"], np.int64), 0)[at] != derived["digest"].to_numpy()
    with bar("Writing entities", int(differs.sum())) as advance:
        for query, which in (("store/create_nodes", at < 0), ("store/update_nodes", differs & (at >= 0))):
            for table in _rows(claims, derived[which]):
                writer.write_nodes(query, table)
                advance(len(table))
    return list(stored_ids.difference(derived.index))
