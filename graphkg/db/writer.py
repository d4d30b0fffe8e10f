"""The one writer: it holds the database's lock and writes in batches."""

import shutil
import threading
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from neo4j import Transaction

from graphkg.db.connection import Connection, Row, cypher
from graphkg.errors import DatabaseError
from graphkg.progress import bar, note

BATCH_ROWS = 5000  # larger transactions outlive the JVM's young generation, and cost more
LANES = 3
_BATCH_BYTES = 8 << 20
_RESERVE_BYTES = 256 << 20  # a write that meets a full disk stops the database

Statement = tuple[str, dict[str, Any]]


def batches(table: pa.Table) -> Iterator[pa.Table]:
    """Slices that are small in rows and in bytes, so that each fits Neo4j's transaction memory."""
    start = 0
    while start < len(table):
        batch = table.slice(start, BATCH_ROWS)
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

    def commit(self, statements: Sequence[Statement], lane: int = 0) -> list[Row]:
        """Run (text, parameters) in one transaction."""
        folder = self.connection.address.folder
        if folder and shutil.disk_usage(folder).free < _RESERVE_BYTES:
            raise DatabaseError(
                f"The disk of {folder} has under {_RESERVE_BYTES >> 20} MB free. Nothing stored is lost; "
                "free some space and run the command again."
            )

        def work(transaction: Transaction) -> list[Row]:
            if not transaction.run(cypher("store/check_writer"), token=self.token, lane=lane).data():
                raise DatabaseError("Another writer has taken over the database; run this again.")
            return [list(map(dict, transaction.run(*statement))) for statement in statements][-1]

        return self.connection.transact(work)

    def commit_each(self, statements: Iterator[Statement]) -> None:
        """One transaction each, a few at a time and in any order."""
        turn, stopped = threading.Lock(), threading.Event()

        def work(lane: int) -> None:
            try:
                while not stopped.is_set():
                    with turn:
                        statement = next(statements, None)
                    if statement is None:
                        return
                    self.commit([statement], lane)
            except BaseException:
                stopped.set()
                raise

        with ThreadPoolExecutor(LANES) as pool:
            try:
                list(pool.map(work, range(LANES)))
            finally:
                stopped.set()

    def run(self, query: str, of_type: str | None = None, /, **parameters: Any) -> list[Row]:
        return self.commit([(cypher(query, of_type), parameters)])

    def run_each(self, query: str, items: Sequence[Any], size: int = BATCH_ROWS, **more: Any) -> None:
        """Run a query that unwinds `$items`, a batch at a time."""
        for start in range(0, len(items), size):
            self.run(query, items=list(items[start : start + size]), **more)

    def write_nodes(self, query: str, nodes: pa.Table) -> None:
        blank = dict.fromkeys(nodes.column_names)
        self.commit_each(
            (cypher(query), {"rows": _filled(b).to_pylist(), "blank": blank}) for b in batches(nodes)
        )

    def forget_nodes(self) -> None:
        """Call after deleting nodes: Neo4j reuses their element ids."""
        self._element_ids.clear()

    def edge_statements(self, relation: str, edges: pa.Table, **constants: Any) -> Iterator[Statement]:
        """To create an edge for each (head, tail) row; other columns become its properties."""
        self._find_nodes(edges)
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
                [f"{name}: $shared_{name}" for name in shared]
                + [f"{name}: $column_{name}[i]" for name in columns]
            )
            text = cypher("store/create_edges", relation).replace("PROPERTIES: null", properties)
            nodes = [self._element_ids[entity] for entity in encoded.dictionary.to_pylist()]
            ids = {"nodes": nodes, "heads": heads.tolist(), "tails": tails.tolist()}
            yield (
                text,
                ids
                | {f"shared_{k}": v for k, v in shared.items()}
                | {f"column_{k}": v for k, v in columns.items()},
            )

    def _find_nodes(self, edges: pa.Table) -> None:
        ends = pc.unique(pa.chunked_array(edges["head"].chunks + edges["tail"].chunks, edges["head"].type))
        if unknown := [entity for entity in ends.to_pylist() if entity not in self._element_ids]:
            found = self.connection.one("store/element_ids", ids=unknown)
            self._element_ids.update(zip(found["ids"], found["elements"], strict=True))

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
                other.run(cypher("store/take_over"), token=writer.token, lanes=LANES).consume()
            yield writer
        finally:
            waiting.cancel()


def row_digests(table: pa.Table) -> np.ndarray:
    """A 64-bit digest of each row's values, to tell what has changed."""

    def digests(batch: pa.RecordBatch) -> np.ndarray:
        cells = [
            pc.binary_join(column.cast(pa.list_(pa.string())), "\x1f")
            if pa.types.is_list(column.type)
            else column.cast(pa.string())
            for column in batch.columns
        ]
        rows = pc.binary_join_element_wise(*cells, "\x1e", null_handling="replace")
        return pd.util.hash_array(rows.cast(pa.binary()).to_numpy(zero_copy_only=False), categorize=False)

    with ThreadPoolExecutor(2) as pool:
        parts = pool.map(digests, table.to_batches(max_chunksize=50_000))
        return np.concatenate([np.empty(0, np.uint64), *parts]).view(np.int64)
