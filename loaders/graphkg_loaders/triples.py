"""Anyone's own edge table, with an optional table of entities."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .errors import InputError
from .files import Source, checksum
from .ids import OWN_RELATIONS, as_curie, relation_type, type_of
from .sheets import Columns, read_sheet, refuse
from .tables import Authority, Tables, merge_nodes, merge_rows, node_table

MAX_NAME = 2000  # characters; Neo4j cannot index much more than 8 kB
MAX_RELATIONS = 2000

TRIPLE_COLUMNS = Columns(
    {
        "head": "head subject h headid subjectid headname source from entity1 node1 drug chemical".split(),
        "relation": "relation predicate r rel relationship relationtype type edge label".split(),
        "tail": "tail object t tailid objectid tailname target to entity2 node2 disease".split(),
        "support": "support confidence weight score".split(),
        "pmids": "pmids pmid pubmedids pubmed".split(),
    },
    required=3,
    positional=4,
)
_ENTITY_COLUMNS = Columns(
    {
        "id": "id identifier curie entity entityid name".split(),
        "name": "name label".split(),
        "type": "type kind category entitytype".split(),
        "rare": "rare israre raredisease".split(),
        "synonyms": "synonyms synonym".split(),
        "definition": "definition description".split(),
    },
    required=1,
    positional=1,
)
_YES, _NO = {"1", "1.0", "true", "yes", "y", "x"}, {"", "0", "0.0", "false", "no", "n"}
_TYPE_ALIASES = {"Drug": "Chemical", "Compound": "Chemical", "Raredisease": "RareDisease"}
_OWN_LABELS = {"source", "dataset", "run", "graphkg", "graphkgblock", "graphkgstore"}
_IMPLIED_TYPES = {"TREATS": ("Chemical", "Disease"), "TREATMENT": ("Chemical", "Disease")}


def _each(cells: pd.Series, convert: object) -> pd.Series:
    """Convert each distinct cell once."""
    codes, distinct = pd.factorize(cells)
    return pd.Series(distinct.map(convert).take(codes), index=cells.index)


def _share(cell: str) -> float:
    """A decimal comma is no thousands mark here, since support is at most 1."""
    try:
        return float(cell.replace(",", ".").rstrip("% ") or 1) / (100 if cell.endswith("%") else 1)
    except ValueError:
        return np.nan


def entity_id(cell: str, source: str) -> str:
    return as_curie(cell) or re.sub(r"[^\w.-]+", "_", source) + ":" + cell


def read_triples(path: Path) -> pd.DataFrame:
    """Head and tail as written, relation as a relationship type, and support, by line number."""
    table = read_sheet(path, TRIPLE_COLUMNS)
    for column in ("head", "relation", "tail"):
        cells = table[column]
        refuse(path, cells, cells.str.len() > MAX_NAME, f"over {MAX_NAME} characters")
    relation = _each(table["relation"], relation_type)
    refuse(path, table["relation"], relation == "", "the relation has no letters")
    reserved = relation.isin(OWN_RELATIONS)
    refuse(path, table["relation"], reserved, "graphkg keeps this relation for its own edges")
    if relation.nunique() > MAX_RELATIONS:
        cause = f"over {MAX_RELATIONS} different relations; are the columns head, relation, tail?"
        raise InputError(path, cause)
    support = _each(table["support"], _share)
    refuse(path, table["support"], ~support.between(0, 1), "support must be a number from 0 to 1")
    pmids = table["pmids"].str.replace(r"(?i)(pmid:?|pubmed:|[\s|;,])+", " ", regex=True).str.strip()
    refuse(path, table["pmids"], ~pmids.str.fullmatch(r"(\d{1,12} )*\d{0,12}"), "pmids must be numbers")
    return table.assign(relation=relation, support=support, pmids=pmids)


def _label(cell: str) -> str | None:
    words = re.findall(r"[^\W_]+", cell)
    label = "".join(w.title() if w.isupper() or w.islower() else w for w in words)
    return _TYPE_ALIASES.get(label, label) if label not in ("", "Entity") else None


def _lists(cells: pd.Series, separator: str) -> pa.Array:
    texts = pa.array(cells.where(cells != ""), pa.string())
    return pc.split_pattern_regex(texts, separator)


def _described_entities(path: Path, source: str) -> pa.Table:
    table = read_sheet(path, _ENTITY_COLUMNS)
    for column in ("id", "name"):
        cells = table[column]
        refuse(path, cells, cells.str.len() > MAX_NAME, f"over {MAX_NAME} characters")
    flag = table["rare"].str.lower()
    refuse(path, table["rare"], ~flag.isin(_YES | _NO), "rare must be yes or no (1 or 0)")
    label = _each(table["type"], _label).astype("str")
    own = label.str.lower().isin(_OWN_LABELS)
    refuse(path, table["type"], own, "graphkg keeps this label for its own nodes")
    rare = flag.isin(_YES) | (label == "RareDisease")
    label = label.mask((label == "RareDisease") | (rare & label.isna()), "Disease")
    is_name = table["id"].map(as_curie).isna()
    name = table["name"].mask((table["name"] == "") & is_name, table["id"])
    columns = {
        "id": [entity_id(cell, source) for cell in table["id"]],
        "name": pa.array(name.where(name != "")),
        "type": pa.array(label),
        "rare": pa.array(rare.to_numpy(), mask=~rare.to_numpy()),
        "synonyms": _lists(table["synonyms"], r"\s*\|\s*"),
        "definition": pa.array(table["definition"].where(table["definition"] != "")),
    }
    return node_table(columns, Authority.USER)


def identify(triples: pd.DataFrame, source: str, entities: Path | None) -> tuple[pa.Table, pd.DataFrame]:
    """The node table, and the triples with ids for their heads and tails."""
    codes, cells = pd.factorize(pd.concat([triples["head"], triples["tail"]]))
    ids = pd.Index([entity_id(cell, source) for cell in cells])
    types = np.array([type_of(entity) for entity in ids], object)
    ends = np.split(codes, 2)
    for relation, implied in _IMPLIED_TYPES.items():
        for end, kind in zip(ends, implied, strict=True):
            at = end[(triples["relation"] == relation).to_numpy()]
            types[at[pd.isna(types[at])]] = kind
    names = [None if as_curie(cell) else cell for cell in cells]
    nodes = [node_table({"id": list(ids), "name": names, "type": list(types)}, Authority.REFERENCE)]
    if entities:
        nodes.append(_described_entities(entities, source))
    identified = triples.assign(head=ids.take(ends[0]), tail=ids.take(ends[1]))
    return merge_nodes(pa.concat_tables(nodes)), identified


def _read(paths: Sequence[Path], source: str, entities: Path | None) -> Tables:
    nodes, triples = identify(pd.concat(map(read_triples, paths)), source, entities)
    edges = pa.table(
        {
            "head": pa.array(triples["head"], pa.string()),
            "type": pa.array(triples["relation"], pa.string()),
            "tail": pa.array(triples["tail"], pa.string()),
            "support": triples["support"].to_numpy(float),
            "pmids": _lists(triples["pmids"], " ").cast(pa.list_(pa.int64())),
        }
    )
    merged = merge_rows(edges.sort_by([("support", "descending")]), ["head", "type", "tail"])
    merged = merged.append_column("papers", pc.list_value_length(merged["pmids"]))
    repeats = len(edges) - len(merged)
    return Tables(nodes, merged, {"repeated rows": repeats} if repeats else {})


def sources(paths: Sequence[Path], entities: Path | None, name: str | None) -> list[Source]:
    """One source called `name`, or else one for each file name."""
    groups: dict[str, list[Path]] = {}
    for path in paths:
        groups.setdefault(name or path.name, []).append(path)
    extra = [entities] if entities else []
    return [
        Source(source, "", "", checksum(files + extra), files, partial(_read, files, source, entities))
        for source, files in groups.items()
    ]
