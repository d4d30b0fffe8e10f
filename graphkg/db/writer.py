"""The one writer: it holds the database's lock and writes in batches."""

import threading
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphkg.db.connection import Connection, Row, cypher
from graphkg.errors import DatabaseError
from graphkg.progress import bar, note

BATCH_ROWS = 20_000
_BATCH_BYTES = 8 << 20

Statement = tuple[str, dict[str, Any]]


def batches(table: pa.Table, rows: int = BATCH_ROWS) -> Iterator[pa.Table]:
    """Slices that are small in rows and in bytes, so that each fits Neo4j's transaction memory."""
    start = 0
    while start < len(table):
        batch = table.slice(start, rows)
        while batch.nbytes > _BATCH_BYTES and len(batch) > 1:
            batch = batch.slice(0, len(batch) // 2)
        yield batch
        start += len(batch)


def _filled(table: pa.Table) -> pa.Table:
    return table.select([n for n in table.column_names if table[n].null_count < len(table)])


class Writer:
    """Obtained from `locked`. Each call is one transaction or a series of them."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.token = uuid.uuid4().hex
        self._element_ids: dict[str, str] = {}

    def commit(self, statements: Iterable[Statement]) -> list[Row]:
        """Run (text, parameters) in one transaction, never retried: a retry could run twice."""
        rows: list[Row] = []
        with self.connection.session() as session, session.begin_transaction() as transaction:
            if not transaction.run(cypher("store/check_writer"), token=self.token).data():
                raise DatabaseError("Another writer has taken over the database; run this again.")
            for text, parameters in statements:
                rows = [dict(row) for row in transaction.run(text, parameters)]
        return rows

    def run(self, query: str, of_type: str | None = None, /, **parameters: Any) -> list[Row]:
        return self.commit([(cypher(query, of_type), parameters)])

    def run_each(self, query: str, items: Sequence[Any], size: int = BATCH_ROWS, **more: Any) -> None:
        """Run a query that unwinds `$items`, a batch at a time."""
        for start in range(0, len(items), size):
            self.run(query, items=list(items[start : start + size]), **more)

    def write_nodes(self, query: str, nodes: pa.Table) -> None:
        for batch in batches(nodes, BATCH_ROWS // 2):
            rows = _filled(batch).to_pylist()
            self.run(query, rows=rows, blank=dict.fromkeys(nodes.column_names))

    def forget_nodes(self) -> None:
        """Call after deleting nodes: Neo4j reuses their element ids."""
        self._element_ids.clear()

    def create_edges(self, relation: str, edges: pa.Table, **constants: Any) -> None:
        """Create an edge for each (head, tail) row; other columns become its properties."""
        for statement in self.edge_statements(relation, edges, **constants):
            self.commit([statement])

    def edge_statements(self, relation: str, edges: pa.Table, **constants: Any) -> Iterator[Statement]:
        for batch in batches(edges):
            ends = pa.chunked_array(batch["head"].chunks + batch["tail"].chunks)
            encoded = ends.combine_chunks().dictionary_encode()
            heads, tails = np.split(encoded.indices.to_numpy(), 2)
            values = _filled(batch.drop_columns(["head", "tail"]))
            shared, columns = dict(constants), {}
            for name in values.column_names:
                column = values[name]
                if not pa.types.is_list(column.type) and pc.count_distinct(column, "all").as_py() == 1:
                    shared[name] = column[0].as_py()
                else:
                    columns[name] = column.to_pylist()
            properties = ", ".join(
                [f"{name}: $shared.{name}" for name in shared]
                + [f"{name}: $columns.{name}[i]" for name in columns]
            )
            text = cypher("store/create_edges", relation).replace("PROPERTIES: null", properties)
            nodes = self._elements(encoded.dictionary.to_pylist())
            ids = {"nodes": nodes, "heads": heads.tolist(), "tails": tails.tolist()}
            yield text, {**ids, "shared": shared, "columns": columns}

    def _elements(self, ids: list[str]) -> list[str]:
        if unknown := [entity for entity in ids if entity not in self._element_ids]:
            found = self.connection.one("store/element_ids", ids=unknown)
            self._element_ids.update(zip(found["ids"], found["elements"], strict=True))
        return [self._element_ids[entity] for entity in ids]

    def delete_edges(self, elements: Sequence[str]) -> None:
        with bar("Deleting edges", len(elements)) as advance:
            for start in range(0, len(elements), BATCH_ROWS):
                self.run("store/delete_edges", elements=elements[start : start + BATCH_ROWS])
                advance(BATCH_ROWS)

    def drain(self, query: str, **parameters: Any) -> None:
        """Repeat a query that deletes a limited number of things, until it finds none."""
        while self.run(query, **parameters)[0]["deleted"]:
            pass


@contextmanager
def locked(connection: Connection) -> Iterator[Writer]:
    """Wait for the write lock, which an open transaction holds, so a dead client drops it."""
    writer = Writer(connection)
    waiting = threading.Timer(3, note, ["Waiting for another graphkg command to finish writing..."])
    waiting.daemon = True
    with connection.session() as session:
        holder = session.begin_transaction()
        try:
            waiting.start()
            holder.run(cypher("store/lock")).consume()
            waiting.cancel()
            with connection.session() as other:
                # This waits for a dead writer's last batch, and shuts out any later one.
                other.run(cypher("store/take_over"), token=writer.token).consume()
            yield writer
        finally:
            waiting.cancel()
            session.close()


def row_digests(table: pa.Table) -> np.ndarray:
    """A 64-bit digest of each row's values, to tell what has changed."""
    digests = [np.empty(0, np.uint64)]
    for batch in table.to_batches(max_chunksize=50_000):
        cells = [
            pc.binary_join(column.cast(pa.list_(pa.string())), "\x1f")
            if pa.types.is_list(column.type)
            else column.cast(pa.string())
            for column in batch.columns
        ]
        rows = pc.binary_join_element_wise(*cells, "\x1e", null_handling="replace")
        digests.append(pd.util.hash_array(rows.to_numpy(zero_copy_only=False), categorize=False))
    return np.concatenate(digests).view(np.int64)
