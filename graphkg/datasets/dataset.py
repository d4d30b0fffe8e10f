"""A dataset in memory, and the part of it that a model may see."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphkg.errors import InputError, check_format

FORMAT = 1
ENTITY_COLUMNS = ["id", "name", "type", "rare", "definition"]
# `graph` holds training facts that have no negatives; `withheld` would give held-out ones away.
SPLITS = ["graph", "train", "valid", "test", "withheld"]
TRIPLE = ["head", "relation", "tail"]
_TRIPLE_TYPES = {
    "head": "<i4",
    "relation": "<i4",
    "tail": "<i4",
    "label": "i1",
    "support": "<f4",
    "papers": "<i4",
    "unit": "<i4",  # examples that share one were kept in one split, and belong in one fold
}


@dataclass(frozen=True)
class Description:
    name: str
    kind: str  # rare, chebi or imported
    protocol: str
    seed: int
    relations: list[str]
    target: str | None  # the relation whose heads are ranked; None for ChEBI
    settings: dict[str, Any] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class TrainingData:
    """Heads and tails are row numbers of `entities`; relations are positions in `relations`."""

    about: Description
    entities: pd.DataFrame
    graph: pd.DataFrame  # every true training triple
    train: pd.DataFrame  # labelled examples
    valid: pd.DataFrame  # for choosing settings; empty in a refit

    @property
    def relations(self) -> list[str]:
        return self.about.relations

    @property
    def target(self) -> int:
        assert self.about.target
        return self.relations.index(self.about.target)

    @cached_property
    def known(self) -> pd.DataFrame:
        """The training triples of the target relation."""
        return self.graph[self.graph["relation"] == self.target]

    def of_usual_type(self, end: str) -> np.ndarray:
        """The entities of the type that the target relation mostly has at this end."""
        types = self.entities["type"]
        usual = types.iloc[self.known[end]].mode().iloc[0]
        return np.flatnonzero((types == usual).to_numpy())

    @cached_property
    def candidates(self) -> np.ndarray:
        return self.of_usual_type("head")

    @cached_property
    def queries(self) -> np.ndarray:
        """The rare diseases or, if none is marked, everything of the tails' type."""
        rare = np.flatnonzero(self.entities["rare"].to_numpy())
        return rare if len(rare) else self.of_usual_type("tail")

    def with_names(self, names: dict[str, str]) -> "TrainingData":
        """The same data, with further entities of which only an id and a name are known."""
        new = pd.DataFrame(
            {"id": list(names), "name": list(names.values()), "type": "", "rare": False, "definition": ""}
        )
        return replace(self, entities=pd.concat([self.entities, new], ignore_index=True))


@dataclass(frozen=True)
class Dataset:
    about: Description
    entities: pd.DataFrame
    triples: pd.DataFrame

    @classmethod
    def frozen(cls, about: Description, entities: pd.DataFrame, triples: pd.DataFrame) -> "Dataset":
        """Put triples in one order and one set of types, so that equal content hashes equally."""
        split = pd.Categorical(triples["split"], SPLITS)
        if "unit" not in triples:
            triples = triples.assign(unit=np.arange(len(triples)))
        triples = triples[list(_TRIPLE_TYPES)].astype(_TRIPLE_TYPES).assign(split=split)
        triples = triples.sort_values(["split", *TRIPLE, "label"], ignore_index=True)
        return cls(about, entities[ENTITY_COLUMNS].reset_index(drop=True), triples)

    @cached_property
    def hash(self) -> str:
        about = self.about
        digest = hashlib.sha256(json.dumps([about.protocol, about.relations, about.target]).encode())
        for column in ENTITY_COLUMNS:
            digest.update(json.dumps(self.entities[column].tolist()).encode())
        for column, kind in _TRIPLE_TYPES.items():
            digest.update(self.triples[column].to_numpy(kind).tobytes())
        digest.update(self.triples["split"].cat.codes.to_numpy("i1").tobytes())
        return digest.hexdigest()

    def part(self, *splits: str) -> pd.DataFrame:
        return self.triples[self.triples["split"].isin(splits)]

    def facts(self, *splits: str) -> pd.DataFrame:
        """The true triples of these splits, or of all."""
        part = self.part(*splits) if splits else self.triples
        return part[part["label"] == 1]

    def training(self) -> TrainingData:
        graph, train, valid = self.facts("graph", "train"), self.part("train"), self.part("valid")
        return TrainingData(self.about, self.entities, graph, train, valid)

    def everything(self) -> TrainingData:
        """All the evidence as training data, for a refit."""
        train = self.part("train", "valid", "test")
        return TrainingData(self.about, self.entities, self.facts(), train, train.iloc[:0])

    def counts(self) -> dict[str, int]:
        sizes = self.triples["split"].value_counts(sort=False)
        return {"entities": len(self.entities), **{split: int(sizes[split]) for split in SPLITS}}

    def with_ids(self, triples: pd.DataFrame) -> pd.DataFrame:
        ids = self.entities["id"].array
        return triples.assign(
            head=ids.take(triples["head"].to_numpy()),
            relation=pd.array(self.about.relations, "str").take(triples["relation"].to_numpy()),
            tail=ids.take(triples["tail"].to_numpy()),
        )

    def export(self, folder: Path) -> None:
        """Parquet for graphkg to read back, and TSV for other tools."""
        folder.mkdir(parents=True, exist_ok=True)
        self.entities.to_parquet(folder / "entities.parquet", compression="zstd")
        self.triples.to_parquet(folder / "triples.parquet", compression="zstd")
        self.entities.to_csv(folder / "entities.tsv", sep="\t", index=False)
        for file, rows in {
            "train": self.facts("graph", "train"),
            "valid": self.facts("valid"),
            "test": self.facts("test"),
        }.items():
            table = self.with_ids(rows)[[*TRIPLE, "support"]]
            table.to_csv(folder / f"{file}.tsv", sep="\t", index=False)
        negatives = self.with_ids(self.triples[self.triples["label"] == 0])
        negatives[[*TRIPLE, "split"]].to_csv(folder / "negatives.tsv", sep="\t", index=False)
        described = {"format": FORMAT, "hash": self.hash, "about": vars(self.about)}
        (folder / "dataset.json").write_text(json.dumps(described, indent=2))

    @classmethod
    def from_export(cls, folder: Path) -> "Dataset":
        if not (folder / "dataset.json").exists():
            raise InputError(folder, "this is not a folder written by `graphkg dataset export`")
        described = json.loads((folder / "dataset.json").read_text())
        check_format(str(folder), described["format"], FORMAT)
        tables = (pd.read_parquet(folder / f"{name}.parquet") for name in ("entities", "triples"))
        return cls(Description(**described["about"]), *tables)


def numbered(edges: pd.DataFrame, entities: pd.DataFrame, relations: list[str]) -> pd.DataFrame:
    """Triples with row numbers in place of ids, in a fixed order."""
    ids = pd.Index(entities["id"])
    return edges.assign(
        head=ids.get_indexer(edges["head"]),
        relation=pd.Index(relations).get_indexer(edges["relation"]),
        tail=ids.get_indexer(edges["tail"]),
        label=1,
    ).sort_values(TRIPLE, ignore_index=True)


def triple_keys(triples: pd.DataFrame) -> np.ndarray:
    head, relation, tail = (triples[column].to_numpy(np.int64) for column in TRIPLE)
    return relation << 52 | head << 26 | tail


def pair_keys(one: np.ndarray | pd.Series, other: np.ndarray | pd.Series) -> np.ndarray:
    """One number for two entities, whichever comes first."""
    one, other = np.asarray(one, np.int64), np.asarray(other, np.int64)
    return np.minimum(one, other) << 26 | np.maximum(one, other)


def shuffled(keys: np.ndarray, seed: int) -> np.ndarray:
    """A seeded number for each key (SplitMix64), the same in every version of numpy."""
    mixed = keys.astype(np.uint64) + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return mixed ^ (mixed >> np.uint64(31))
