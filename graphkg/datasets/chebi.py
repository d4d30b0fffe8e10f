"""Groves et al.'s three ChEBI tasks: random, flipped and sibling negatives."""

import numpy as np
import pandas as pd

from graphkg.datasets import extract, storage
from graphkg.datasets.audit import leaks, twins
from graphkg.datasets.dataset import Dataset, Description, numbered, pair_keys, shuffled, triple_keys
from graphkg.datasets.hierarchy import Entailment
from graphkg.datasets.negatives import Draw, among, corrupting, draw_negatives
from graphkg.datasets.rare import PROTOCOLS
from graphkg.datasets.splits import deal
from graphkg.db.store import Store
from graphkg.errors import GraphkgError

SOURCE = "chebi/ontology"
SYMMETRIC = ["IS_TAUTOMER_OF", "IS_ENANTIOMER_OF"]
_MIRROR = "IS_CONJUGATE_ACID_OF"
_SHARES = {"valid": 0.1, "test": 0.1}


def ontology(store: Store, left_out: list[str]) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """ChEBI as loaded, under its own ids: entities, numbered triples and relations."""
    if SOURCE not in (sources := store.sources()):
        raise GraphkgError("ChEBI is not loaded; run `graphkg load chebi FILE` first.")
    relations = [name for name in sources[SOURCE]["relations"] if name not in left_out]
    parts = [
        pd.DataFrame(store.one("store/pairs", relation, source=SOURCE), dtype="str").assign(relation=relation)
        for relation in relations
    ]
    if not sum(map(len, parts)):
        raise GraphkgError("The loaded ChEBI has no relations to learn from.")
    edges = pd.concat(parts).rename(columns={"heads": "head", "tails": "tail"})
    entities = extract.describe(store, {*edges["head"].unique(), *edges["tail"].unique()})
    relations = sorted(edges["relation"].unique())
    return entities, numbered(edges, entities, relations).assign(support=1.0, papers=0), relations


def flipping(store: Store, entities: pd.DataFrame, relations: list[str]) -> Draw:
    def draw(positives: pd.DataFrame, salt: int) -> pd.DataFrame:
        rows = store.one(
            "datasets/flip",
            ids=entities["id"].tolist(),
            source=SOURCE,
            types=relations,
            **{f"{column}s": positives[column].tolist() for column in ("head", "relation", "tail")},
        )["rows"]
        return positives.iloc[rows].rename(columns={"head": "tail", "tail": "head"})

    return draw


def to_siblings(store: Store, entities: pd.DataFrame) -> Draw:
    ids = pd.Index(entities["id"])

    def draw(positives: pd.DataFrame, salt: int) -> pd.DataFrame:
        by_tail = positives.groupby("tail").indices
        groups = [{"id": ids[tail], "rows": rows.tolist()} for tail, rows in by_tail.items()]
        found = store.one("datasets/siblings", tails=groups, source=SOURCE, salt=salt)
        rows, siblings = np.array(found["rows"], int), ids.get_indexer(found["siblings"])
        order = np.argsort(rows)
        return positives.iloc[rows[order]].assign(tail=siblings[order])

    return draw


def _stratified(examples: pd.DataFrame, seed: int) -> np.ndarray:
    order = examples.assign(draw=shuffled(triple_keys(examples), seed)).groupby(["relation", "label"])
    place = (order["draw"].rank(method="first") - 0.5) / order["draw"].transform("size")
    return np.select([place < _SHARES["test"], place < sum(_SHARES.values())], ["test", "valid"], "train")


def _without_leaks(
    entities: pd.DataFrame, relations: list[str], examples: pd.DataFrame, unit: np.ndarray, seed: int
) -> np.ndarray:
    """Deal whole pairs, then return to train any pair that the training part gives away."""
    split = deal(unit, _SHARES, seed, "ChEBI statements")
    true = (examples["label"] == 1).to_numpy()
    while True:
        train = split == "train"
        leaked = leaks(entities, relations, examples[true & train], examples[true & ~train])["row"]
        if leaked.empty:
            return split
        split[np.isin(unit, unit[leaked.to_numpy(int)])] = "train"


def build(store: Store, name: str, task: int, protocol: str, seed: int) -> Dataset:
    if task not in (1, 2, 3) or protocol not in PROTOCOLS:
        raise GraphkgError(f"Tasks are 1, 2 and 3; protocols are {', '.join(PROTOCOLS)}.")
    entities, facts, relations = ontology(store, [_MIRROR, *(SYMMETRIC if task == 2 else [])])
    draw = {
        1: lambda: corrupting(store, entities, np.arange(len(entities)), "both", check_graph=False),
        2: lambda: flipping(store, entities, relations),
        3: lambda: to_siblings(store, entities),
    }[task]()
    strict = protocol == "strict"
    is_true = Entailment(facts, relations, len(entities)).holds if strict else among(facts)
    negatives = draw_negatives(facts, draw, is_true, seed, rounds=1 if task == 2 else 5)
    examples = pd.concat([facts, negatives])
    if strict:
        # A negative keeps its positive's index, and so goes to the same split.
        group = twins(entities, facts, relations)
        unit = pair_keys(group[facts["head"]], group[facts["tail"]])[examples.index]
        split = _without_leaks(entities, relations, examples.reset_index(drop=True), unit, seed)
        examples["unit"] = np.unique(unit, return_inverse=True)[1]
    else:
        split = _stratified(examples.reset_index(drop=True), seed)
    if not {"train", "valid", "test"} <= set(split):
        raise GraphkgError(f"The loaded ChEBI is too small to split: {len(facts)} statements.")
    versions = {SOURCE: storage.source_versions(store)[SOURCE]}
    about = Description(name, "chebi", protocol, seed, relations, None, {"task": task}, versions)
    return Dataset.frozen(about, entities, examples.assign(split=split))
