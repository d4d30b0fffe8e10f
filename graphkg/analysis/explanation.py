"""Why a chemical was proposed for a disease."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from graphkg.analysis import evidence
from graphkg.analysis.lists import NOTICE, in_dataset
from graphkg.db import lookup
from graphkg.db.connection import Connection, Row
from graphkg.runs import records
from graphkg.runs.reasons import phrase
from graphkg.workspace import Workspace

PUBMED = "https://pubmed.ncbi.nlm.nih.gov/{}/"
_SHARED_SHOWN = 4


@dataclass(frozen=True)
class Leg:
    """Half of a path: the edges that join its two ends, or else what the ends have in common."""

    edges: list[Row]
    shared: list[Row]


@dataclass(frozen=True)
class EvidencePath:
    """chemical -> `via` -> disease"""

    summary: str
    via: Row
    share: float | None  # of the score's evidence; None for a path that no model chose
    from_chemical: Leg
    to_disease: Leg


@dataclass(frozen=True)
class Explanation:
    chemical: Row
    disease: Row
    run: str
    prediction: Row | None
    paths: list[EvidencePath]
    in_favour: list[Row]
    against: list[Row]
    other_runs: list[Row]
    verdicts: list[Row]
    notice: str = field(default=NOTICE)


def edges_between(connection: Connection, pairs: list[list[str]]) -> defaultdict[int, list[Row]]:
    found = defaultdict(list)
    for row in connection.read("analysis/between", pairs=pairs):
        row["links"] = [PUBMED.format(pmid) for pmid in row["pmids"]]
        found[row.pop("pair")].append(row)
    return found


def evidence_paths(
    connection: Connection, chemical: str, disease: str, prediction: Row
) -> list[EvidencePath]:
    """The paths that the ranker stored with a score; for other models, what the pair shares."""
    steps: list[Any] = []
    if isinstance(routes := prediction.get("routes"), str):
        steps = [
            (route, via, share)
            for (route, share), via in zip(json.loads(routes), prediction["via"], strict=True)
        ]
    if not steps:
        shared = connection.read("analysis/shared", pairs=[[chemical, disease]], limit=3)
        steps = [(None, row["id"], None) for row in shared]
    middles = {row["id"]: row for row in connection.read("analysis/names", ids=[s[1] for s in steps])}
    steps = [step for step in steps if step[1] in middles]
    pairs = [[end, middles[via]["canonical"]] for _, via, _ in steps for end in (chemical, disease)]
    edges = edges_between(connection, pairs)
    indirect = [number for number in range(len(pairs)) if not edges[number]]
    common = defaultdict(list)
    for row in connection.read("analysis/shared", pairs=[pairs[n] for n in indirect], limit=_SHARED_SHOWN):
        common[indirect[row.pop("pair")]].append(row)
    return [
        EvidencePath(
            phrase(route, middles[via]["name"]) if route else f"both are linked to {middles[via]['name']}",
            {key: middles[via][key] for key in ("id", "name", "type")},
            share,
            *(Leg(edges[leg], common[leg]) for leg in (2 * number, 2 * number + 1)),
        )
        for number, (route, via, share) in enumerate(steps)
    ]


def explain(workspace: Workspace, chemical: str, disease: str, run: str | None = None) -> Explanation:
    """The paths behind a score, the evidence for and against, and what other runs and people say."""
    store = workspace.store
    record = records.choose(workspace, run, chebi=False)
    head, tail = (lookup.resolve(store, chemical, "Chemical"), lookup.resolve(store, disease, "Disease"))
    opinions = store.read("analysis/opinions", heads=head.ids, tails=tail.ids)
    predictions = [row["said"] for row in opinions if row["kind"] == "PREDICTED"]
    own = next((row for row in predictions if row["run"] == record.name), None)
    direct = edges_between(store, [[head.id, tail.id]])[0]
    unexplained = own is None or (record.model == "ranker" and "routes" not in own)
    stated = any(edge["relation"] == record.target for edge in direct)
    if unexplained and not stated and all(in_dataset(workspace, record, end) for end in (head, tail)):
        from graphkg.runs import scoring

        own = scoring.one_pair(workspace, record, head.id, tail.id)
    shown = ("run", "rank", "score", "probability", "reason")
    return Explanation(
        {"id": head.id, "name": head.name},
        {"id": tail.id, "name": tail.name},
        record.name,
        {key: own.get(key) for key in shown} if own else None,
        evidence_paths(store, head.id, tail.id, own or {}),
        [edge for edge in direct if edge["relation"] not in evidence.AGAINST],
        [edge for edge in direct if edge["relation"] in evidence.AGAINST],
        [{key: row.get(key) for key in shown[:4]} for row in predictions if row["run"] != record.name],
        [row["said"] for row in opinions if row["kind"] == "REVIEWED"],
    )
