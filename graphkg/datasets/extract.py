"""Reading a subgraph out of Neo4j, with each SAME_AS group as one entity."""

import difflib
import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphkg.datasets.dataset import TRIPLE, shuffled
from graphkg.db import blocks
from graphkg.db.store import Store
from graphkg.progress import in_threads

MATCH_CUTOFF = 0.3
_EDGES_AT_ONCE = 100_000  # two at a time are well within Neo4j's memory for transactions
_EDGE_SCHEMA = pa.schema(
    dict.fromkeys([*TRIPLE, "source"], pa.string()) | {"support": pa.float64(), "papers": pa.int64()}
)


def edge_table(columns: dict[str, list[object]]) -> pd.DataFrame:
    return pa.table(columns, _EDGE_SCHEMA).to_pandas()


def breadth_first(store: Store, seeds: Sequence[str], depth: int, cap: int | None, seed: int) -> pd.DataFrame:
    """The edges met within `depth` steps, following at most `cap` neighbours of each entity."""
    salt = int(shuffled(np.zeros(1), seed)[0] >> np.uint64(34))

    def expanded(batch: list[str]) -> pd.DataFrame:
        return edge_table(store.one("datasets/expand", frontier=batch, cap=cap, salt=salt))

    seen = frontier = pd.Index(seeds, dtype="str")
    found = [_EDGE_SCHEMA.empty_table().to_pandas()]
    for step in range(1, depth + 1):
        degrees = store.one("datasets/degrees", ids=frontier.tolist())["degrees"]
        parts = pd.Series(frontier).groupby(np.cumsum(degrees, dtype=np.int64) // _EDGES_AT_ONCE)
        found += in_threads(expanded, (part.tolist() for _, part in parts), f"Searching, step {step}")
        found = [edges := pd.concat(found).drop_duplicates()]
        frontier = pd.Index(pd.concat([edges["head"], edges["tail"]]).unique()).difference(seen)
        seen = seen.append(frontier)
    return found[0]


def merged(edges: pd.DataFrame) -> pd.DataFrame:
    """One row for each statement, with the best support and the most papers of any source."""
    return edges.drop(columns="source").groupby(TRIPLE, as_index=False, sort=False).max()


def describe(store: Store, ids: Iterable[str]) -> pd.DataFrame:
    """The entity table, sorted by id."""
    ordered = sorted(ids)
    parts = [
        pd.DataFrame(store.one("datasets/describe", ids=ordered[start : start + 100_000]))
        for start in range(0, len(ordered), 100_000)
    ]
    return pd.concat(parts).sort_values("id", ignore_index=True)


def closest_mention(name: str, mentions: Iterable[str]) -> str | None:
    """Patil and Wang's match: the nearest mention by Ratcliff-Obershelp similarity.

    As in their results, "Anemia, Sickle Cell" is read as "sickle cell anemia".
    """
    spoken = " ".join(reversed(name.lower().split(", ")[:2]))
    plain = {re.sub("[-_]", " ", mention.lower()): mention for mention in mentions}
    matches = difflib.get_close_matches(spoken, plain, n=1, cutoff=MATCH_CUTOFF)
    return plain[matches[0]] if matches else None


def match_to_gnbr(store: Store, rare: pd.DataFrame) -> dict[str, str] | None:
    """For each rare disease with a close GNBR mention under its id, that mention."""
    tables = [
        blocks.get(store, source["blocks"], "nodes").read(["id", "synonyms"])
        for name, source in store.sources().items()
        if name.startswith("gnbr/")
    ]
    if not tables:
        return None
    nodes = pa.concat_tables(tables)
    mentions: dict[str, set[str]] = {}
    for row in nodes.filter(pc.is_in(nodes["id"], pa.array(rare["id"], pa.string()))).to_pylist():
        mentions.setdefault(row["id"], set()).update(m.replace(" ", "_") for m in row["synonyms"])
    names = rare.set_index("id")["name"]
    matches = {entity: closest_mention(names[entity], sorted(found)) for entity, found in mentions.items()}
    return {entity: match for entity, match in matches.items() if match}
