"""Tables packed into Neo4j as Parquet bytes, which read a hundred times faster than rows."""

import pyarrow as pa
import pyarrow.parquet as pq

from graphkg.db.connection import Connection, cypher
from graphkg.db.writer import Writer
from graphkg.errors import DatabaseError

_BLOCK_BYTES = 4 << 20
_ROW_GROUP = 100_000


def put(writer: Writer, table: pa.Table, owner: str, part: str) -> None:
    """Store a table. It is swept away unless a Source or Dataset comes to name `owner`."""
    sink = pa.BufferOutputStream()
    repetitive = [
        n for n in table.column_names if n in ("head", "type", "relation", "meaning", "theme", "split")
    ]
    pq.write_table(
        table,
        sink,
        use_dictionary=repetitive,
        write_statistics=False,
        compression="zstd",
        row_group_size=_ROW_GROUP,
    )
    packed = memoryview(sink.getvalue())
    pieces = enumerate(
        bytes(packed[start : start + _BLOCK_BYTES]) for start in range(0, len(packed), _BLOCK_BYTES)
    )
    writer.commit_each(
        (cypher("store/put_block"), {"owner": owner, "part": part, "number": n, "data": data})
        for n, data in pieces
    )


def get(connection: Connection, owner: str, part: str) -> pq.ParquetFile:
    rows = connection.read("store/get_blocks", owner=owner, part=part)
    if not rows:
        raise DatabaseError(f"The stored {part} are missing; were graphkg's nodes deleted by hand?")
    return pq.ParquetFile(pa.BufferReader(b"".join(row["data"] for row in rows)))
