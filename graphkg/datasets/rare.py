"""The rare-disease dataset."""

from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd

from graphkg.datasets import extract, storage
from graphkg.datasets.dataset import TRIPLE, Dataset, Description, TrainingData, numbered
from graphkg.datasets.hierarchy import Entailment
from graphkg.datasets.negatives import among, corrupting, draw_negatives
from graphkg.datasets.splits import Splitter
from graphkg.db.store import Store
from graphkg.errors import GraphkgError
from graphkg_loaders.ids import relation_type

SPLITS = ("pairs", "cold", "family", "source", "release")
PROTOCOLS = ("strict", "paper")


@dataclass(frozen=True)
class RareSettings:
    protocol: str = "strict"
    split: str = "pairs"
    seed: int = 0
    depth: int | None = None
    cap: int | None = None  # 0 for none
    relation: str = "TREATS"
    test_source: str | None = None
    since: str | None = None  # a dataset frozen before the release to test on
    verdicts: bool = False

    def completed(self) -> "RareSettings":
        split = "source" if self.test_source else "release" if self.since else self.split
        if self.protocol not in PROTOCOLS or split not in SPLITS:
            raise GraphkgError(f"Protocols are {', '.join(PROTOCOLS)}; splits are {', '.join(SPLITS)}.")
        if split == "source" and not self.test_source:
            raise GraphkgError("--split source needs --test-source NAME.")
        if split == "release" and not self.since:
            raise GraphkgError("--split release needs --since DATASET, built before the new release.")
        paper = self.protocol == "paper"
        if paper and split != "pairs":
            raise GraphkgError("The paper protocol has its own split; --split is for strict.")
        depth, cap = (2, 120) if paper else (4, 0)
        return replace(
            self,
            split=split,
            relation=relation_type(self.relation),
            depth=depth if self.depth is None else self.depth,
            cap=cap if self.cap is None else self.cap,
        )


def build(store: Store, name: str, settings: RareSettings) -> Dataset:
    settings = settings.completed()
    assert settings.depth is not None
    seeds = store.one("datasets/rare_diseases")["ids"]
    if not seeds:
        raise GraphkgError(
            "The graph has no rare disease. Load Orphanet, or an entities file with a `rare` column."
        )
    mentions = None
    if settings.protocol == "paper":
        mentions = extract.match_to_gnbr(store, extract.describe(store, seeds))
        seeds = seeds if mentions is None else list(mentions)
    found = extract.breadth_first(store, seeds, settings.depth, settings.cap or None, settings.seed)
    edges, earlier = _marked(store, found, settings)
    if not (edges["relation"] == settings.relation).any():
        raise GraphkgError(
            f"No {settings.relation} edge is within {settings.depth} steps of a rare disease. "
            "Load CTD, GNBR or your own triples, or name the relation with --relation."
        )
    # A rare disease with no edge is still one that the analyst may ask about.
    ids = {*edges["head"].unique(), *edges["tail"].unique(), *([] if settings.cap else seeds)}
    entities = extract.describe(store, ids)
    if earlier is not None:
        entities = pd.concat([earlier, entities]).drop_duplicates("id").sort_values("id", ignore_index=True)
    if mentions is not None:
        entities["rare"] = entities["id"].isin(mentions)
        entities["name"] = entities["id"].map(mentions).fillna(entities["name"]).astype("str")
    relations = sorted(edges["relation"].unique())
    triples = numbered(edges, entities, relations)
    splitter = Splitter(entities, triples, relations, settings.relation, settings.seed)
    if settings.protocol == "paper":
        triples["split"] = splitter.paper()
    else:
        new = triples["new"].to_numpy(bool) if settings.split in ("source", "release") else None
        triples["split"] = splitter.strict(settings.split, new)
    about = Description(
        name,
        "rare",
        settings.protocol,
        settings.seed,
        relations,
        settings.relation,
        asdict(settings),
        storage.source_versions(store),
    )
    return with_negatives(store, about, entities, triples)


def _marked(
    store: Store, found: pd.DataFrame, settings: RareSettings
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """One row a statement, marked `new` or `reviewed`; and an earlier release's entities."""
    earlier = None
    if settings.test_source:
        if settings.test_source not in (sources := store.sources()):
            raise GraphkgError(f"No source {settings.test_source!r}; there are {', '.join(sources)}.")
        tested = found["source"] == settings.test_source
        old, new = extract.merged(found[~tested]), extract.merged(found[tested])
    elif settings.since:
        before = storage.read(store, settings.since)
        old = before.with_ids(before.facts())[[*TRIPLE, "support", "papers"]]
        new, earlier = extract.merged(found), before.entities
    else:
        old = extract.merged(found)
        new = old.iloc[:0]
    parts = [old.assign(new=False, reviewed=False), new.assign(new=True, reviewed=False)]
    if settings.verdicts and (rows := store.read("datasets/verdicts", relation=settings.relation)):
        verdicts = pd.DataFrame(rows).assign(relation=settings.relation, support=1.0, papers=0)
        parts.insert(0, verdicts.assign(new=False, reviewed=True))
    edges = pd.concat(parts, ignore_index=True).drop_duplicates(TRIPLE)
    if "verdict" in edges:
        edges.loc[edges.pop("verdict") == "reject", "relation"] = f"REJECTED_{settings.relation}"
    return edges, earlier


def with_negatives(
    store: Store, about: Description, entities: pd.DataFrame, triples: pd.DataFrame
) -> Dataset:
    """The paper corrupts either end to any entity; strict puts in another head of the right type."""
    positives = triples[triples["split"].isin(["train", "valid", "test"])]
    if about.protocol == "paper":
        draw = corrupting(store, entities, np.arange(len(entities)), "either", check_graph=False)
        is_true = among(triples)
    else:
        pool = TrainingData(about, entities, triples, triples, triples).candidates
        # An imported dataset must not depend on what else the graph holds.
        draw = corrupting(store, entities, pool, "head", check_graph=about.kind != "imported")
        is_true = Entailment(triples, about.relations, len(entities)).holds
    negatives = draw_negatives(positives, draw, is_true, about.seed)
    return Dataset.frozen(about, entities, pd.concat([triples, negatives]))
