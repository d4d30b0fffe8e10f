"""Finding training edges that give held-out ones away."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from graphkg.datasets.dataset import TRIPLE, Dataset, pair_keys
from graphkg.datasets.hierarchy import Entailment, adjacency, of_relation

KINDS = ["parallel", "inverse", "synonymous", "entailed"]
_EXAMPLES_SHOWN = 5


def twins(entities: pd.DataFrame, facts: pd.DataFrame, relations: list[str]) -> np.ndarray:
    """A number that entities share if SAME_AS joins them, or they have one type and one name."""
    names = entities["name"].str.lower().str.replace(r"[\s_]+", " ", regex=True)
    codes = pd.factorize(entities["type"] + "\t" + names)[0]
    first_of_name = np.unique(codes, return_index=True)[1][codes]
    same, size = of_relation(facts, relations, "SAME_AS"), len(entities)
    links = adjacency(np.arange(size), first_of_name, size)
    return connected_components(links + adjacency(same["head"], same["tail"], size), False)[1]


def leaks(
    entities: pd.DataFrame, relations: list[str], train: pd.DataFrame, held: pd.DataFrame
) -> pd.DataFrame:
    """Index labels of each held-out triple (`row`) and training `fact` that leaks it, by `kind`."""
    group = twins(entities, train, relations)

    def keyed(triples: pd.DataFrame, label: str) -> pd.DataFrame:
        key = pair_keys(group[triples["head"]], group[triples["tail"]])
        return triples[["head", "tail"]].assign(key=key, **{label: triples.index})

    met = keyed(held, "row").merge(keyed(train, "fact"), on="key")
    parallel = (met["head_x"] == met["head_y"]) & (met["tail_x"] == met["tail_y"])
    inverse = (met["head_x"] == met["tail_y"]) & (met["tail_x"] == met["head_y"])
    met["kind"] = np.select([parallel, inverse], KINDS[:2], "synonymous")
    entailed = Entailment(train, relations, len(entities)).witnesses(held).assign(kind="entailed")
    found = pd.concat([met[["row", "fact", "kind"]], entailed], ignore_index=True)
    return found.drop_duplicates(["row", "fact"])


def audit(dataset: Dataset) -> dict[str, Any]:
    """How many held-out facts each kind of leak gives away, and how many negatives are true."""
    relations, held = dataset.about.relations, dataset.facts("valid", "test")
    found = leaks(dataset.entities, relations, dataset.facts("graph", "train"), held)
    negatives = dataset.triples[dataset.triples["label"] == 0]
    true = Entailment(dataset.facts(), relations, len(dataset.entities)).holds(negatives)
    names = dataset.entities["name"]

    def spelt(label: int) -> str:
        head, relation, tail = dataset.triples.loc[label, TRIPLE]
        return f"{names[head]} {relations[relation]} {names[tail]}"

    shown = found.drop_duplicates(["row", "kind"]).groupby("kind").head(_EXAMPLES_SHOWN)
    return {
        "dataset": dataset.about.name,
        "protocol": dataset.about.protocol,
        "held_out": len(held),
        "leaked": int(found["row"].nunique()),
        "leaks": {kind: int(found["row"][found["kind"] == kind].nunique()) for kind in KINDS},
        "true_negatives": int(true.sum()),
        "examples": [
            {"kind": kind, "held_out": spelt(row), "training": spelt(fact)}
            for row, fact, kind in shown.itertuples(index=False)
        ],
    }
