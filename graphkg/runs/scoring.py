"""Writing a run's scores back to the graph as PREDICTED edges."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from graphkg.datasets import storage
from graphkg.datasets.dataset import TRIPLE
from graphkg.db.connection import cypher
from graphkg.db.writer import BATCH_ROWS
from graphkg.errors import GraphkgError, NotFoundError
from graphkg.evaluation.ranking import query_batches, ranks
from graphkg.files import check_table_path, write_table
from graphkg.models import model_class
from graphkg.progress import in_threads, note, track
from graphkg.runs import reasons, records
from graphkg.runs.entities import Matcher
from graphkg.runs.records import Run
from graphkg.runs.trained import Trained, best_columns, open_run
from graphkg.workspace import PathLike, Workspace
from graphkg_loaders.ids import as_curie
from graphkg_loaders.sheets import refuse
from graphkg_loaders.triples import read_triples

COLUMNS = ["head", "relation", "tail", "score", "probability", "rank"]
DEFAULT_TOP = 100
_EXPLAINED_TOP = 200


def score(
    workspace: Workspace,
    run: str,
    diseases: Sequence[str] = (),
    triples: PathLike | None = None,
    top: int = DEFAULT_TOP,
    out: PathLike | None = None,
) -> pd.DataFrame:
    """Score diseases' candidates or a file's triples, replacing the run's earlier edges for them.

    With neither given, all rare diseases, or a ChEBI run's test triples.
    """
    record = records.get(workspace, run)
    target = check_table_path(Path(out)) if out else None
    if top < 1 or (diseases and (triples or not record.target)):
        raise GraphkgError("--top must be 1 or more, and --disease needs a treatment run and no --triples.")
    if triples:
        table = _score_file(workspace, record, Path(triples))
    elif record.target:
        trained = open_run(workspace, record)
        table = score_diseases(workspace, trained, _queries(workspace, trained, diseases), top)
        if not diseases:
            records.publish(workspace, replace(records.get(workspace, run), scored_all=True))
    else:
        trained = open_run(workspace, record)
        test = trained.model.to_judge(trained.dataset.part("test"))
        table = write_triples(workspace, trained, scored_triples(trained, test))
    if target:
        write_table(table[COLUMNS], target)
    return table


def _queries(workspace: Workspace, trained: Trained, diseases: Sequence[str]) -> np.ndarray:
    if not diseases:
        return trained.data.queries
    entities = trained.data.entities
    label = entities["type"].iat[trained.data.queries[0]]
    matcher = Matcher(workspace.store, entities[entities["type"] == label])
    found = matcher.find([diseases] if isinstance(diseases, str) else diseases, label)
    for text, positions in found.items():
        if len(positions) != 1:
            raise NotFoundError(matcher.failure(text, label))
    return np.flatnonzero(entities["type"] == label)[np.unique(list(found.values()))]


def _with_ids(trained: Trained, table: pd.DataFrame) -> pd.DataFrame:
    ids, names = (trained.data.entities[column].array for column in ("id", "name"))
    heads, tails = table["head"].to_numpy(), table["tail"].to_numpy()
    return table.assign(
        head=ids.take(heads),
        relation=pd.array(trained.data.relations, "str").take(table["relation"].to_numpy()),
        tail=ids.take(tails),
        head_name=names.take(heads),
        tail_name=names.take(tails),
    )


def explained(trained: Trained, queries: np.ndarray, columns: np.ndarray) -> dict[str, list[Any]]:
    """The `reason`, `via` and `routes` of each query's columns, flattened; empty if the model has none."""
    found = trained.model.reasons(queries, columns)
    if found is None:
        return {}
    ids, names = trained.labels
    flat = [of_pair for of_query in found for of_pair in of_query]
    return {
        "reason": [reasons.line(of_pair, names, str(trained.run.target)) for of_pair in flat],
        "via": [[ids[r.via] for r in of_pair] for of_pair in flat],
        "routes": [json.dumps([[r.route, round(r.share, 2)] for r in of_pair]) for of_pair in flat],
    }


def _list(trained: Trained, top: int, batch: np.ndarray) -> pd.DataFrame:
    """The best `top` of each query."""
    data, scores = trained.data, trained.unknown_only(batch)
    columns = best_columns(scores, top)
    table = pd.DataFrame(
        {
            "head": data.candidates[columns].ravel(),
            "relation": data.target,
            "tail": np.repeat(batch, top),
            "score": np.take_along_axis(scores, columns, 1).ravel().astype(float),
            "rank": np.tile(np.arange(1, top + 1), len(batch)),
        }
    )
    for name, values in explained(trained, batch, columns[:, :_EXPLAINED_TOP]).items():
        table[name] = pd.Series(values, table.index[table["rank"] <= _EXPLAINED_TOP])
    table["probability"] = trained.probability(table["score"].to_numpy(), table["tail"].to_numpy())
    return _with_ids(trained, table.dropna(subset="score"))


def _lists(trained: Trained, queries: np.ndarray, top: int) -> Iterator[tuple[np.ndarray, pd.DataFrame]]:
    count = len(trained.data.candidates)
    work = partial(_list, trained, top := min(top, count))
    first, *rest = query_batches(queries, max(count, 400 * top))
    yield first, work(first)
    tables = (
        in_threads(work, rest, "Scoring") if trained.model.thread_safe else map(work, track(rest, "Scoring"))
    )
    yield from zip(rest, tables, strict=True)


def whole_list(workspace: Workspace, run: Run, disease: str) -> pd.DataFrame:
    """Every candidate of one disease, without writing anything."""
    trained = open_run(workspace, run)
    queries = _queries(workspace, trained, [disease])
    return _list(trained, len(trained.data.candidates), queries)


def one_pair(workspace: Workspace, run: Run, chemical: str, disease: str) -> dict[str, Any] | None:
    """The score, rank and reasons of a pair that is on no stored list."""
    trained = open_run(workspace, run)
    data, queries = trained.data, _queries(workspace, trained, [disease])
    heads = Matcher(workspace.store, data.entities).find([chemical])[chemical][:1]
    column = np.flatnonzero(np.isin(data.candidates, heads))
    if not len(column):
        return None
    pair = pd.DataFrame({"head": heads, "relation": data.target, "tail": queries})
    why = {key: values[0] for key, values in explained(trained, queries, column[None]).items()}
    return scored_triples(trained, pair).to_dict("records")[0] | why | {"run": run.name}


def score_diseases(workspace: Workspace, trained: Trained, queries: np.ndarray, top: int) -> pd.DataFrame:
    """Each batch of diseases gets its new lists in one transaction."""
    entities, run = trained.data.entities, trained.run.name
    parts = []
    with workspace.store.writing() as writer:
        storage.restore_entities(writer, entities.iloc[np.union1d(queries, trained.data.candidates)])
        for batch, table in _lists(trained, queries, top):
            edges = pa.Table.from_pandas(table.drop(columns=["head_name", "tail_name"]), preserve_index=False)
            clear = {"run": run, "ids": entities["id"].iloc[batch].tolist()}
            create = writer.edge_statements("PREDICTED", edges, run=run, listed=top)
            writer.commit([(cypher("runs/clear_lists"), clear), *create])
            parts.append(table.drop(columns=["via", "routes"], errors="ignore"))
    table = pd.concat(parts, ignore_index=True)
    return table[COLUMNS + [name for name in table.columns if name not in COLUMNS]]


def scored_triples(trained: Trained, triples: pd.DataFrame) -> pd.DataFrame:
    """`rank` is the place in the disease's whole list; without one, among the triples given."""
    data = trained.data
    table = triples[TRIPLE].assign(score=trained.model.score(triples).astype(float))
    table["probability"] = trained.probability(table["score"].to_numpy(), table["tail"].to_numpy())
    query = ["relation", "tail" if data.about.target else "head"]
    rank = table.groupby(query)["score"].rank(method="min", ascending=False)
    if data.about.target and not trained.model.reranks:
        on_target = table[(table["relation"] == data.target) & table["head"].isin(data.candidates)]
        asked = on_target.drop_duplicates(TRIPLE)
        if len(asked):
            places = ranks(trained.score_candidates, asked, data.known, data.candidates)
            rank[on_target.index] = np.floor(on_target[TRIPLE].merge(places, "left")["place"]).to_numpy()
    return table.assign(rank=rank.astype("Int64"))[COLUMNS]


def write_triples(workspace: Workspace, trained: Trained, scored: pd.DataFrame) -> pd.DataFrame:
    """Names that the dataset lacks have no node, so their scores are only returned."""
    entities = trained.dataset.entities
    storable = scored[(scored[["head", "tail"]] < len(entities)).all(axis=1)].dropna(subset="score")
    edges = _with_ids(trained, storable.drop_duplicates(TRIPLE))[COLUMNS]
    with workspace.store.writing() as writer:
        storage.restore_entities(writer, entities.iloc[np.unique(storable[["head", "tail"]])])
        for start in range(0, len(edges), BATCH_ROWS):
            rows = pa.Table.from_pandas(edges.iloc[start : start + BATCH_ROWS], preserve_index=False)
            writer.run("runs/predict_triples", run=trained.run.name, rows=rows.to_pylist())
    if len(storable) < len(scored):
        note(f"{len(scored) - len(storable):,} triples have a new name or no score, and got no edge.")
    return _with_ids(trained, scored).reset_index(drop=True)


def _score_file(workspace: Workspace, run: Run, path: Path) -> pd.DataFrame:
    table = read_triples(path)
    folder = records.folder_of(workspace, run)
    entities = pd.read_parquet(folder / "entities.parquet")
    relations = json.loads((folder / "relations.json").read_text())
    relation = table["relation"].map({name: n for n, name in enumerate(relations)})
    refuse(path, table["relation"], relation.isna(), f"the run knows only {', '.join(relations)}")
    matcher = Matcher(workspace.store, entities)
    positions: dict[str, int] = {}
    new_names: dict[str, str] = {}
    for text, found in matcher.find(pd.concat([table["head"], table["tail"]]).unique()).items():
        if len(found) == 1:
            positions[text] = found[0]
            continue
        named = [entity.name for entity in matcher.in_graph[text]] if as_curie(text) else [text]
        if found or len(named) != 1 or not model_class(run.model).reads_names:
            raise matcher.refuse(path, table, text)
        positions[text] = len(entities) + len(new_names)
        new_names[text] = named[0]
    trained = open_run(workspace, run, new_names)
    triples = table.assign(
        head=table["head"].map(positions), relation=relation.astype(int), tail=table["tail"].map(positions)
    )
    return write_triples(workspace, trained, scored_triples(trained, triples))
