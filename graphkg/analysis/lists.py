"""The ranked list for a disease, or for a chemical."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from graphkg.analysis import evidence
from graphkg.db import lookup
from graphkg.db.connection import Connection, Row
from graphkg.db.lookup import Entity
from graphkg.errors import GraphkgError, InputError, NotFoundError
from graphkg.files import write_table
from graphkg.runs import records
from graphkg.runs.records import Run
from graphkg.workspace import PathLike, Workspace

NOTICE = "Candidates are hypotheses for research, not advice on treatment."
_COLUMNS = ["rank", "id", "name", "probability", "score", "status", "reason", "against", "verdict", "common"]
_KNOWN_COLUMNS = ["id", "name", "status", "papers", "sources", "against", "verdict", "rank"]
_EVERYTHING = 10**9


@dataclass(frozen=True)
class Candidates:
    """`rank` is the place in the run's whole list, so it skips what is known or left out."""

    id: str
    name: str
    lists: str  # "chemicals" for a disease, "diseases" for a chemical
    run: str
    candidates: pd.DataFrame
    known: pd.DataFrame
    left_out: dict[str, str] = field(default_factory=dict)  # name -> what it is
    held_out: dict[str, Any] | None = None
    too_little_data: bool = False
    kept_apart: list[Row] = field(default_factory=list)  # SAME_AS twins with treatments of their own
    stored: dict[str, Row] = field(default_factory=dict, repr=False)  # each one's prediction
    notice: str = NOTICE

    @property
    def see_also(self) -> str:
        twins = "; ".join(f"{t['name']} ({t['id']}, {t['known']} known)" for t in self.kept_apart)
        return twins and f"Sources also equate this with entities that have their own lists: {twins}."

    def export(self, path: PathLike) -> None:
        """A table whose `verdict` and `note` can be filled in and given to `review_file`."""
        own, other = ("disease", "chemical") if self.lists == "chemicals" else ("chemical", "disease")
        table = self.candidates.rename(columns={"id": other})
        write_table(table.assign(note="", **{own: self.id, f"{own}_name": self.name}), Path(path))


def held_out_figures(run: Run) -> dict[str, Any] | None:
    if not run.metrics or not run.metrics["ranking"]:
        return None
    ranking, degree = run.metrics["ranking"], run.metrics["baselines"]["degree"]["ranking"]
    return {
        "run": run.refit_of or run.name,
        "protocol": run.protocol,
        **{key: ranking[key] for key in ("mrr", "hits_at_10", "triples")},
        "mrr_interval": ranking["intervals"]["mrr"],
        "degree_mrr": degree["mrr"],
    }


def in_dataset(workspace: Workspace, run: Run, entity: Entity) -> Row | None:
    """The entity's row in the run's id map."""
    path = records.folder_of(workspace, run) / "entities.parquet"
    rows = pd.read_parquet(path, filters=[("id", "in", list(entity.ids))])
    return max(rows.to_dict("records"), key=lambda row: row["informed"], default=None)


def listed(workspace: Workspace, run: Run, disease: Entity, depth: int) -> list[Row]:
    """At least the top `depth` of the run's list, scoring the disease now if that is not stored."""
    rows = workspace.store.read("analysis/listed", run=run.name, ids=disease.ids)
    if rows and (rows[0]["listed"] >= depth or len(rows) < rows[0]["listed"]):
        return rows
    from graphkg.runs import scoring

    scoring.score(workspace, run.name, [disease.id], top=max(depth, scoring.DEFAULT_TOP))
    return workspace.store.read("analysis/listed", run=run.name, ids=disease.ids)


def _own_list(connection: Connection, only: PathLike | Sequence[str]) -> set[str]:
    from graphkg_loaders.sheets import read_names

    names = pd.Series(only) if isinstance(only, list | tuple) else read_names(path := Path(str(only)))
    found = lookup.matches(connection, names, "Chemical")
    ids = set()
    for line, name in names.items():
        try:
            ids.add(lookup.only(connection, name, found[name], "Chemical").id)
        except GraphkgError as error:
            raise (error if isinstance(only, list | tuple) else InputError(path, str(error), line)) from None
    return ids


def _filters(
    connection: Connection, roles: Sequence[str], genes: Sequence[str], only: PathLike | Sequence[str] | None
) -> list[Callable[[list[str]], set[str]]]:
    """Each takes chemicals and gives those that pass."""
    tests: list[Callable[[list[str]], set[str]]] = []
    if roles:
        found = lookup.matches(connection, roles, "Role")
        # ChEBI and MeSH each have their own term for a role; a chemical may have either.
        wanted = [
            i
            for text, m in found.items()
            for e in m or [lookup.only(connection, text, m, "Role")]
            for i in e.ids
        ]
        tests.append(lambda ids: {i for i, has in evidence.roles_of(connection, ids, wanted).items() if has})
    if genes:
        resolved = [lookup.resolve(connection, gene, "Gene") for gene in genes]
        acting = {i for gene in resolved for i in evidence.direct(connection, gene, "", "Chemical")}
        tests.append(acting.intersection)
    if only is not None:
        tests.append(_own_list(connection, only).intersection)
    return tests


def _subject(connection: Connection, text: str) -> tuple[Entity, bool]:
    """The entity, and whether it is a chemical."""
    found = lookup.matches(connection, [text], "Disease")[text]
    if not found and (chemicals := lookup.matches(connection, [text], "Chemical")[text]):
        return lookup.only(connection, text, chemicals), True
    return lookup.only(connection, text, found, "Disease"), False


def candidates(
    workspace: Workspace,
    subject: str,
    run: str | None = None,
    top: int = 20,
    *,
    roles: Sequence[str] = (),
    genes: Sequence[str] = (),
    only: PathLike | Sequence[str] | None = None,
    everything: bool = False,
) -> Candidates:
    """Chemicals for a disease, or diseases for a chemical, with what is known shown apart.

    `roles`, `genes` and `only` (names, or a file of them) filter the chemicals.
    `everything` keeps toxins, pollutants and reagents in.
    """
    store = workspace.store
    record = records.choose(workspace, run, chebi=False)
    assert record.target
    entity, is_chemical = _subject(store, subject)
    tests = _filters(store, roles, genes, only)
    if top < 1 or (is_chemical and tests):
        raise GraphkgError("--top must be 1 or more, and filters apply only to a disease's chemicals.")
    pairs = evidence.direct(store, entity, record.target)
    member = in_dataset(workspace, record, entity)
    informed = bool(member and member["informed"])
    rows: list[Row] = []
    left_out: dict[str, str] = {}
    if informed and is_chemical:
        if not record.scored_all:
            raise NotFoundError(
                f"Diseases for a chemical need every list: run `graphkg score {record.name}`."
            )
        rows = store.read("analysis/listing", run=record.name, ids=entity.ids, limit=top + len(pairs))
    elif informed:
        depth = _EVERYTHING if tests and not record.shortlist else top
        while True:
            rows = (
                listed(workspace, record, entity, depth)
                if depth < _EVERYTHING
                else _whole_list(workspace, record, entity)
            )
            kept, left_out = _sifted(store, rows, pairs, tests, everything, top)
            if len(kept) >= top or len(rows) < depth or tests:
                break
            depth = 2 * len(rows)
    ranks = {row["id"]: row["rank"] for row in rows}
    if is_chemical or not informed:
        kept = [row for row in rows if not pairs[row["id"]].treats][:top]

    def judged(other: str) -> Row:
        return {key: getattr(pairs[other], key) for key in ("status", "against", "verdict")}

    shown = [
        row | judged(row["id"]) | {"common": (entity.id if is_chemical else row["id"]) in record.common}
        for row in kept
    ]
    known: list[Row] = [
        vars(pair)
        | judged(other)
        | {"id": other, "rank": ranks.get(other), "sources": ", ".join(pair.sources)}
        for other, pair in pairs.items()
        if pair.treats
    ]
    known.sort(key=lambda row: (row["status"], -row["papers"], row["name"]))
    return Candidates(
        entity.id,
        entity.name,
        "diseases" if is_chemical else "chemicals",
        record.name,
        pd.DataFrame(shown, columns=_COLUMNS),
        pd.DataFrame(known, columns=_KNOWN_COLUMNS).astype({"rank": "Int64"}),
        left_out,
        held_out_figures(record),
        too_little_data=not informed,
        kept_apart=store.read("analysis/kept_apart", ids=entity.ids, relation=record.target),
        stored={row["id"]: row for row in kept},
    )


def _whole_list(workspace: Workspace, run: Run, disease: Entity) -> list[Row]:
    """Every chemical's rank, for filters; too long a list to store."""
    from graphkg.runs import scoring

    table = scoring.whole_list(workspace, run, disease.id)
    return table.rename(columns={"head": "id", "head_name": "name"}).to_dict("records")


def _sifted(
    connection: Connection,
    rows: list[Row],
    pairs: dict[str, evidence.Pair],
    tests: list[Callable[[list[str]], set[str]]],
    everything: bool,
    top: int,
) -> tuple[list[Row], dict[str, str]]:
    """The first `top` that pass, and the toxins, pollutants and reagents met on the way."""
    kept: list[Row] = []
    left_out = {}
    step = 1000 if tests else top + 10
    for start in range(0, len(rows), step):
        chunk = [row for row in rows[start : start + step] if not pairs[row["id"]].treats]
        for test in tests:
            passed = test([row["id"] for row in chunk])
            chunk = [row for row in chunk if row["id"] in passed]
        unwanted = (
            {} if everything else evidence.not_medicines(connection, {r["id"]: r["name"] for r in chunk})
        )
        for row in chunk:
            if row["id"] in unwanted:
                left_out[row["name"]] = unwanted[row["id"]]
            elif len(kept := [*kept, row]) == top:
                return kept, left_out
    return kept, left_out
