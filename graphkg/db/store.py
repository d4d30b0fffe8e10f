"""The stored graph: its format, and loads that are all or nothing.

A load first packs its tables into the database, then one transaction marks its sources as
pending. From there it can only go forward: whichever command next finds the mark finishes it.
"""

import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphkg.db import blocks, edges, identity, nodes
from graphkg.db.connection import Address, Connection, Row, cypher
from graphkg.db.writer import Writer, locked
from graphkg.errors import DatabaseError, GraphkgError, check_format
from graphkg.progress import note

if TYPE_CHECKING:
    from graphkg_loaders.files import Source
    from graphkg_loaders.tables import Tables

FORMAT = 1
GENE_SYMBOLS = "graphkg/gene-symbols"


@dataclass(frozen=True)
class Loaded:
    source: str
    version: str
    files: list[str]
    status: str  # new, updated or unchanged
    entities: int
    edges: int
    added: int = 0
    removed: int = 0
    left_out: dict[str, int] = field(default_factory=dict)


class Store(Connection):
    """A connection to a database that holds graphkg's data, whole."""

    def __init__(self, address: Address, on_fault: Callable[[], object] | None = None) -> None:
        super().__init__(address, on_fault)
        self._writer: Writer | None = None
        if not self.read("store/state"):
            self._create()

    def _create(self) -> None:
        version = self.one("store/server_version")["version"]
        if tuple(map(int, version.split("-")[0].split(".")[:2])) < (5, 26):
            raise DatabaseError(f"graphkg needs Neo4j 5.26 or later; this is {version}.")
        for statement in cypher("store/schema").split(";")[:-1]:
            self._ensure(statement)
        self.transact(lambda transaction: transaction.run(cypher("store/create"), format=FORMAT).consume())

    def _ensure(self, statement: str) -> None:
        """IF NOT EXISTS is not atomic: of two first commands, the slower is told that it exists."""
        try:
            self.transact(lambda transaction: transaction.run(statement).consume())
        except DatabaseError as error:
            if not str(getattr(error.__cause__, "code", "")).endswith("EquivalentSchemaRuleAlreadyExists"):
                raise

    def settle(self) -> None:
        """Wait for a load in progress, or finish one that was cut off."""
        state = self.one("store/state")
        check_format("The stored graph", state["format"], FORMAT)
        if state["pending"] and not self._writer:
            with self.writing():
                pass

    @contextmanager
    def writing(self) -> Iterator[Writer]:
        """Hold the write lock. Reading under it sees a graph that no one else is changing."""
        if self._writer:
            yield self._writer
            return
        with locked(self) as self._writer:
            try:
                if self.one("store/state")["pending"]:
                    note("Finishing a load that was interrupted.")
                    self._apply(self._writer)
                yield self._writer
            finally:
                self._writer = None

    def sources(self) -> dict[str, Row]:
        return {row["source"]["name"]: row["source"] for row in self.read("store/sources")}

    def load(self, sources: Sequence["Source"], replace: bool = False) -> list[Loaded]:
        """Make each source's edges those of its files. Any error leaves the graph as it was."""
        with self.writing() as writer:
            stored = self.sources()
            report, staged = [], []
            try:
                for source in sources:
                    before = stored.get(source.name)
                    files = [str(path) for path in source.files]
                    if before and before["checksum"] == source.checksum and not replace:
                        counts = before["entities"], before["edges"]
                        report.append(Loaded(source.name, source.version, files, "unchanged", *counts))
                        continue
                    described, loaded = self._stage(writer, source, source.read(), before, replace)
                    staged.append(described)
                    report.append(loaded)
            except GraphkgError:
                self.sweep(writer)
                raise
            if staged:
                writer.run("store/mark_pending", sources=staged)
                self._apply(writer)
            return report

    def _stage(
        self, writer: Writer, source: "Source", tables: "Tables", before: Row | None, replace: bool
    ) -> tuple[dict[str, Any], Loaded]:
        tables.edges = edges.prepared(tables.edges)
        wanted = tables.edges["digest"].to_numpy()
        held = before["relations"] if before else []
        stored = edges.stored_digests(self, source.name, held)
        gone = edges.absent(stored, wanted)
        if not replace and 2 * len(gone) > len(stored):
            self._refuse_large_drop(source, tables.edges, held, gone, len(stored))
        owner = uuid.uuid4().hex
        blocks.put(writer, nodes.prepared(tables.nodes), owner, "nodes")
        blocks.put(writer, tables.edges, f"{owner}/pending", "edges")
        described = {
            "name": source.name,
            "version": source.version,
            "checksum": source.checksum,
            "licence": source.licence,
            "entities": len(tables.nodes),
            "edges": len(tables.edges),
            "blocks": owner,
            "pending": f"{owner}/pending",
            "relations": sorted({*held, *pc.unique(tables.edges["type"]).to_pylist()}),
        }
        return described, Loaded(
            source.name,
            source.version,
            [str(path) for path in source.files],
            "updated" if before else "new",
            len(tables.nodes),
            len(tables.edges),
            added=len(wanted) - (len(stored) - len(gone)),
            removed=len(gone),
            left_out=tables.left_out,
        )

    def _refuse_large_drop(
        self, source: "Source", new: pa.Table, relations: list[str], gone: np.ndarray, held: int
    ) -> None:
        """An edge whose properties changed is not dropped, so compare the statements."""
        keys = ["head", "type", "tail"]
        old = pa.Table.from_pylist(edges.stored_edges(self, source.name, relations, gone))
        dropped = len(old.select(keys).join(new.select(keys), keys, join_type="left anti"))
        if 2 * dropped > held:
            raise GraphkgError(
                f"{', '.join(map(str, source.files))}: this would drop {dropped:,} of the {held:,} "
                f"edges of {source.name}. Is the file truncated or an excerpt? "
                "If it is meant, add --replace."
            )

    def unload(self, name: str) -> None:
        """Remove a source: its edges, and the entities that only it knew."""
        with self.writing() as writer:
            if writer.run("store/mark_removed", name=name):
                self._apply(writer)

    def _apply(self, writer: Writer) -> None:
        sources = self.sources()
        kept = [source for source in sources.values() if not source.get("removed")]
        claims = nodes.Claims([blocks.get(self, source["blocks"], "nodes") for source in kept])
        genes = identity.join_by_symbol(claims.symbols())
        same, different = (
            [pair for source in kept for pair in self._pairs(source, relation)]
            for relation in ("SAME_AS", "NOT_SAME_AS")
        )
        groups = identity.resolve(same + genes, different, claims.primary_ids())
        unclaimed = nodes.converge(writer, claims, groups)
        del claims

        for source in sources.values():
            if source.get("removed"):
                edges.converge(writer, source["name"], source["relations"], np.empty(0, np.int64), [])
            elif source.get("pending"):
                packed = blocks.get(self, source["pending"], "edges")
                wanted = packed.read(["digest"])["digest"].to_numpy()
                tables = map(packed.read_row_group, range(packed.num_row_groups))
                edges.converge(writer, source["name"], source["relations"], wanted, tables)
        joins = pa.table(
            {"head": [a for a, _ in genes], "type": ["SAME_AS"] * len(genes), "tail": [b for _, b in genes]},
            pa.schema(dict.fromkeys(("head", "type", "tail"), pa.string())),
        )
        joins = edges.prepared(joins)
        edges.converge(writer, GENE_SYMBOLS, ["SAME_AS"], joins["digest"].to_numpy(), [joins])

        writer.run_each("store/retire_nodes", unclaimed)
        writer.forget_nodes()
        writer.run("store/mark_loaded", conflicts=[" ".join(group) for group in groups.conflicts])
        self.sweep(writer)
        # Bring the name index up to date now, rather than in the user's next lookup.
        self.read("store/await_indexes")

    def _pairs(self, source: Row, relation: str) -> list[identity.Pair]:
        if relation not in source["relations"]:
            return []
        if not source.get("pending"):
            found = self.one("store/pairs", relation, source=source["name"])
            return list(zip(found["heads"], found["tails"], strict=True))
        table = blocks.get(self, source["pending"], "edges").read(["head", "type", "tail"])
        table = table.filter(pc.equal(table["type"], relation))
        return list(zip(table["head"].to_pylist(), table["tail"].to_pylist(), strict=True))

    def conflicts(self) -> list[list[str]]:
        """Groups of identifiers that SAME_AS joins but that were not collapsed."""
        return [group.split(" ") for group in self.one("store/conflicts")["conflicts"]]

    def sweep(self, writer: Writer) -> None:
        writer.drain("store/sweep_blocks")
