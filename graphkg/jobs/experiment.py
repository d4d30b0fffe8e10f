"""What both papers' experiments share: steps that are done once, and the page of results."""

import hashlib
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from graphkg.datasets import storage
from graphkg.datasets.dataset import Dataset
from graphkg.errors import GraphkgError
from graphkg.files import write_json, write_table
from graphkg.progress import note
from graphkg.reports.pages import render
from graphkg.runs import records, training
from graphkg.runs.evaluating import evaluate
from graphkg.runs.records import Run
from graphkg.workspace import PathLike, Workspace

FIGURES = ("accuracy", "precision", "recall", "f1")


@dataclass(frozen=True)
class Results:
    tables: dict[str, pd.DataFrame]
    notes: list[str]
    page: Path


def _digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:8]


def figures_of(run: Run) -> dict[str, Any]:
    assert run.metrics
    return run.metrics["classification"]


class Experiment:
    """Datasets and runs are named by their content, so a repeated command finds what is done."""

    def __init__(
        self,
        workspace: Workspace,
        name: str,
        out: PathLike | None,
        parts: Sequence[str],
        offered: Sequence[str],
    ) -> None:
        if unknown := set(parts) - set(offered):
            raise GraphkgError(f"No part is called {', '.join(unknown)}. Parts: {', '.join(offered)}.")
        self.workspace, self.parts = workspace, parts or offered
        self.folder = Path(out) if out else workspace.path / "experiments" / name
        self.rows: dict[str, list[dict[str, Any]]] = {}
        self.plots: list[str] = []
        self.notes: list[str] = []

    def dataset(self, stem: str, build: Callable[[], Dataset]) -> str:
        with self.workspace.store.writing():
            built = build()
            name = f"{stem}-{built.hash[:8]}"
            storage.save(
                self.workspace.store, Dataset(replace(built.about, name=name), built.entities, built.triples)
            )
        return name

    def run(self, dataset: str, model: str, **settings: Any) -> Run:
        name = f"{dataset}-{model}-{_digest(settings)}"
        if name not in [run.name for run in records.all_runs(self.workspace)]:
            note(f"Training {model} {settings or ''} on {dataset}")
            training.train(self.workspace, dataset, name, model, settings, replace=True)
        if not (run := records.get(self.workspace, name)).metrics:
            records.publish(self.workspace, replace(run, of_experiment=True))
            evaluate(self.workspace, name)
        return records.get(self.workspace, name)

    def once(self, key: object, compute: Callable[[], Any]) -> Any:
        """For a step that makes no run."""
        path = self.folder / "steps" / f"{_digest(key)}.json"
        if not path.exists():
            write_json(path, compute())
        return json.loads(path.read_text())

    def add(self, table: str, row: dict[str, Any]) -> None:
        self.rows.setdefault(table, []).append(row)

    def finish(self, title: str) -> Results:
        tables = {name: pd.DataFrame(rows) for name, rows in self.rows.items()}
        for name, table in tables.items():
            write_table(table, self.folder / (re.sub(r"\W+", "-", name.lower()) + ".tsv"))
        page = render(
            "experiment.html",
            self.folder / "results.html",
            title=title,
            tables=tables,
            notes=self.notes,
            plots=self.plots,
        )
        return Results(tables, self.notes, page)
