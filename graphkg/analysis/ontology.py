"""The loaded ChEBI in memory, and what can be said of a statement without a model."""

from functools import cached_property

import numpy as np
import pandas as pd

from graphkg.datasets import chebi
from graphkg.datasets.hierarchy import Entailment, lookup
from graphkg.datasets.negatives import among
from graphkg.db.store import Store
from graphkg_loaders.chebi import RELATIONS as CHEBI_RELATIONS

BASE_OF, ACID_OF = "IS_CONJUGATE_BASE_OF", "IS_CONJUGATE_ACID_OF"
# Each of these statements implies the other one, with its ends swapped.
MIRRORS = {BASE_OF: ACID_OF, ACID_OF: BASE_OF, **{name: name for name in chebi.SYMMETRIC}}


def swapped(triples: pd.DataFrame) -> pd.DataFrame:
    return triples.rename(columns={"head": "tail", "tail": "head"})


class Ontology:
    def __init__(self, store: Store) -> None:
        self.entities, self.facts, present = chebi.ontology(store, [])
        self.relations = present + sorted(set(CHEBI_RELATIONS.values()) - set(present))
        self.stated = among(self.facts)

    def number(self, relation: str) -> int:
        return self.relations.index(relation)

    @cached_property
    def entailment(self) -> Entailment:
        return Entailment(self.facts, self.relations, len(self.entities))

    def mirrored(self, triples: pd.DataFrame) -> pd.DataFrame:
        """The mirror statements of those triples that have one."""
        mirrors = {self.number(one): self.number(other) for one, other in MIRRORS.items()}
        having = triples[triples["relation"].isin(mirrors)]
        return swapped(having).assign(relation=having["relation"].map(mirrors).astype(int))

    def makes_cycle(self, triples: pd.DataFrame) -> np.ndarray:
        below = lookup(self.entailment.ancestors, triples["tail"], triples["head"])
        return ((triples["relation"] == self.number("IS_A")) & below).to_numpy()

    def named(self, triples: pd.DataFrame) -> pd.DataFrame:
        columns = {"relation": np.array(self.relations, object)[triples["relation"].to_numpy(int)]}
        for end in ("head", "tail"):
            rows = self.entities.iloc[triples[end].to_numpy(int)]
            columns |= {end: rows["id"].to_numpy(), f"{end}_name": rows["name"].to_numpy()}
        return triples.assign(**columns)
