"""What is stored about a run."""

import json
import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from graphkg.errors import GraphkgError, NotFoundError, check_format
from graphkg.files import write_json
from graphkg.workspace import Workspace

FORMAT = 1
VALID_SCORES = "valid_scores.parquet"
DEFAULT_MODELS = {"rare": "ranker", "imported": "ranker", "chebi": "curator"}
HEADLINES = {"ranking": ("mrr", "hits_at_10"), "classification": ("accuracy", "f1")}


@dataclass
class Run:
    name: str
    model: str
    dataset: str
    dataset_hash: str
    kind: str
    protocol: str
    target: str | None
    settings: dict[str, Any]
    created: str = ""
    seconds: float = 0.0
    versions: dict[str, str] = field(default_factory=dict)
    history: list[dict[str, float]] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    threshold: float = 0.0
    calibration: dict[str, float] = field(default_factory=dict)
    refit_of: str | None = None  # the held-out run whose settings and figures this one has
    shortlist_run: str | None = None  # the run whose shortlist this one re-scores
    shortlist: int = 0
    common: list[str] = field(default_factory=list)  # chemicals that top most diseases' lists
    scored_all: bool = False  # every rare disease has its list
    of_experiment: bool = False  # one row of a paper's table, not meant for daily use
    metrics: dict[str, Any] | None = None
    format: int = FORMAT

    def headlines(self) -> dict[str, float | None]:
        metrics = self.metrics or {}
        return {key: (metrics.get(part) or {}).get(key) for part, keys in HEADLINES.items() for key in keys}


def publish(workspace: Workspace, run: Run) -> None:
    """The node is the record; the folder holds the weights and a copy."""
    write_json(workspace.runs / run.name / "run.json", asdict(run))
    plain = {key: value for key, value in vars(run).items() if isinstance(value, str | float | None)}
    nested = {key: json.dumps(getattr(run, key)) for key in ("settings", "metrics", "versions")}
    with workspace.store.writing() as writer:
        writer.run("runs/save", run=plain | run.headlines() | nested | {"record": json.dumps(asdict(run))})


def all_runs(workspace: Workspace) -> list[Run]:
    """Newest first."""
    runs = []
    for row in workspace.store.read("runs/list"):
        record = json.loads(row["record"])
        check_format(f"The run {record['name']!r}", record["format"], FORMAT)
        runs.append(Run(**record))
    return runs


def get(workspace: Workspace, name: str) -> Run:
    runs = {run.name: run for run in all_runs(workspace)}
    if name not in runs:
        known = ", ".join(runs) or "none yet; see `graphkg train --help`"
        raise NotFoundError(f"No run is called {name!r}. Runs: {known}.")
    _check_folder(workspace.runs / name)
    return runs[name]


def _check_folder(folder: Path) -> None:
    if (folder / "run.json").exists():
        check_format(str(folder), json.loads((folder / "run.json").read_text())["format"], FORMAT)


def choose(workspace: Workspace, name: str | None, chebi: bool) -> Run:
    """The named run, or else the newest that suits, preferring the user's own, then the default model's."""
    wanted = "ChEBI statements" if chebi else "treatments"
    if name:
        run = get(workspace, name)
        if (run.kind == "chebi") != chebi:
            raise GraphkgError(f"The run {name!r} does not score {wanted}.")
        return run
    runs = [run for run in all_runs(workspace) if (run.kind == "chebi") == chebi]
    if not runs:
        how = (
            "`graphkg dataset chebi`, then `graphkg train`"
            if chebi
            else "`graphkg quickstart` or `graphkg train`"
        )
        raise NotFoundError(f"No run scores {wanted} yet; make one with {how}.")
    best = min(runs, key=lambda run: (run.of_experiment, run.model != DEFAULT_MODELS[run.kind]))
    return get(workspace, best.name)


def folder_of(workspace: Workspace, run: Run) -> Path:
    folder = workspace.runs / run.name
    if not (folder / "run.json").exists():
        raise NotFoundError(
            f"The files of the run {run.name!r} are not in {workspace.runs}. "
            "Use the workspace that trained it, or train it again with --replace."
        )
    return folder


def list_runs(workspace: Workspace) -> pd.DataFrame:
    """Every run with its held-out figures, newest first."""
    columns = ["name", "model", "dataset", "protocol", "refit_of", "created", "seconds"]
    rows = [{key: getattr(run, key) for key in columns} | run.headlines() for run in all_runs(workspace)]
    return pd.DataFrame(rows, columns=[*columns, *HEADLINES["ranking"], *HEADLINES["classification"]])


def check_unused(workspace: Workspace, name: str) -> None:
    if users := [run.name for run in all_runs(workspace) if run.shortlist_run == name]:
        raise GraphkgError(f"{', '.join(users)} re-scores the shortlist of {name!r}; delete it first.")


def delete_run(workspace: Workspace, name: str) -> None:
    """Remove a run's node, predictions and files. Verdicts stay."""
    with workspace.store.writing() as writer:
        get(workspace, name)
        check_unused(workspace, name)
        writer.drain("runs/delete_predictions", run=name)
        writer.run("runs/delete", name=name)
        shutil.rmtree(workspace.runs / name, ignore_errors=True)
