"""Making one source's stored edges equal to a table, by writing only the difference."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphkg.db.connection import Connection, Row
from graphkg.db.writer import Statement, Writer, row_digests
from graphkg.progress import bar


def prepared(edges: pa.Table) -> pa.Table:
    """Add each edge's digest, and sort so that a batch touches few nodes."""
    edges = edges.append_column("digest", pa.array(row_digests(edges)))
    return edges.sort_by([("type", "ascending"), ("head", "ascending")])


def absent(digests: np.ndarray, among: np.ndarray) -> np.ndarray:
    return digests[~pd.Index(digests).isin(among)] if len(digests) else digests


def stored_digests(connection: Connection, source: str, relations: Iterable[str]) -> np.ndarray:
    found = [connection.one("store/edge_digests", r, source=source)["digests"] for r in relations]
    return np.concatenate([np.empty(0, np.int64), *(np.array(d, np.int64) for d in found)])


def stored_edges(
    connection: Connection, source: str, relations: Iterable[str], digests: np.ndarray
) -> list[Row]:
    wanted = digests.tolist()
    return [
        row
        for relation in (relations if wanted else [])
        for row in connection.read("store/edges_by_digest", relation, source=source, digests=wanted)
    ]


def converge(
    writer: Writer, source: str, relations: list[str], wanted: np.ndarray, edges: Iterable[pa.Table]
) -> None:
    """Safe to repeat after a crash. `relations` are all that the source may have stored."""
    stored = stored_digests(writer.connection, source, relations)
    gone = stored_edges(writer.connection, source, relations, absent(stored, wanted))
    writer.delete_edges([row["element"] for row in gone])
    is_new = ~pd.Index(wanted).isin(stored)

    def statements(advance: Callable[[float], None]) -> Iterator[Statement]:
        offset = 0
        for table in edges:
            new = table.filter(is_new[offset : offset + len(table)])
            offset += len(table)
            for relation in pc.unique(new["type"]).to_pylist():
                rows = new.filter(pc.equal(new["type"], relation)).drop_columns("type")
                yield from writer.edge_statements(relation, rows, source=source)
                advance(len(rows))

    with bar(f"Writing {source}", int(is_new.sum())) as advance:
        writer.commit_each(statements(advance))
