"""Training a model on a stored dataset."""

import dataclasses
import datetime
import hashlib
import itertools
import json
import os
import random
import shutil
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock, Timeout

from graphkg.datasets import storage
from graphkg.datasets.dataset import TrainingData
from graphkg.datasets.hierarchy import adjacency
from graphkg.errors import GraphkgError
from graphkg.evaluation import calibration, classification
from graphkg.files import write_json
from graphkg.models import model_class
from graphkg.models.base import Model
from graphkg.progress import note
from graphkg.runs import records
from graphkg.runs.evaluating import evaluate, one_pass
from graphkg.runs.records import Run
from graphkg.runs.trained import Trained, best_columns, with_first_stage
from graphkg.workspace import Workspace, checked_name

_LIBRARIES = ("graphkg", "numpy", "scikit-learn", "torch", "torch-geometric", "transformers")
_COMMON_SAMPLE, _COMMON_TOP, _COMMON_SHARE = 64, 20, 0.4


def train(
    workspace: Workspace,
    dataset: str,
    name: str,
    model: str | None = None,
    settings: Mapping[str, Any] | None = None,
    *,
    search: int = 0,
    shortlist_run: str | None = None,
    shortlist: int = 100,
    replace: bool = False,
) -> Run:
    """Train, then choose the threshold and calibrate on validation data.

    `search` tries that many settings and keeps the best on validation data. A language model
    ranks by re-scoring the top `shortlist` of `shortlist_run`, or all candidates if that is 0.
    """
    _check_free(workspace, name, replace)
    stored = storage.read(workspace.store, dataset)
    about, data = stored.about, stored.training()
    model = model or records.DEFAULT_MODELS[about.kind]
    kind = model_class(model)
    trials = [kind.settings_class.parse(given) for given in _trials(kind, settings or {}, search)]
    run = Run(name, model, dataset, stored.hash, about.kind, about.protocol, about.target, asdict(trials[0]))
    if kind.reranks and about.target and shortlist:
        run.shortlist, run.shortlist_run = shortlist, _first_stage(workspace, run, shortlist_run)
    with _Unfinished(workspace, run, replace) as unfinished:
        fitted, tried = [], []
        for settings_tried in trials:
            candidate = kind(data, settings_tried)
            candidate.fit(unfinished.checkpoints(asdict(settings_tried)))
            if len(trials) > 1:
                figure = candidate.validate()
                tried.append(asdict(settings_tried) | figure)
                note(f"Trial {len(tried)} of {len(trials)}: {figure}")
            fitted.append((max(figure.values()) if tried else 0.0, candidate))
            fitted = [max(fitted, key=lambda pair: pair[0])]
        best = fitted[0][1]
        if not _is_main_process():
            return run
        run.details = {"search": tried} if tried else {}
        trained = with_first_stage(workspace, run, stored, best)
        return unfinished.finish(trained, calibrate(trained))


def refit(workspace: Workspace, run: str, name: str, *, replace: bool = False) -> Run:
    """Train `run`'s settings on all of its dataset. The new run shows `run`'s held-out figures."""
    if name == run:
        raise GraphkgError("A refit needs a name of its own.")
    _check_free(workspace, name, replace)
    if not records.get(workspace, run).metrics:
        evaluate(workspace, run)
    earlier = records.get(workspace, run)
    stored = storage.read(workspace.store, earlier.dataset)
    epochs = {"epochs": best} if (best := earlier.details.get("best_epoch")) else {}
    new = dataclasses.replace(
        earlier,
        name=name,
        refit_of=run,
        settings=earlier.settings | epochs,
        details={},
        scored_all=False,
        of_experiment=False,
    )
    kind = model_class(new.model)
    with _Unfinished(workspace, new, replace) as unfinished:
        model = kind(stored.everything(), kind.settings_class(**new.settings))
        model.refit(records.folder_of(workspace, earlier), unfinished.checkpoints(new.settings))
        valid_scores = pd.read_parquet(workspace.runs / run / records.VALID_SCORES)
        return unfinished.finish(with_first_stage(workspace, new, stored, model), valid_scores)


def _is_main_process() -> bool:
    """Under torchrun or accelerate, only this one writes."""
    return os.environ.get("RANK", "0") == "0"


def _check_free(workspace: Workspace, name: str, replace: bool) -> None:
    checked_name(name, "run")
    taken = {run.name.casefold(): run.name for run in records.all_runs(workspace)}.get(name.casefold())
    # A folder without a node is another server's run.
    if (taken or (workspace.runs / name).exists()) and not (replace and taken in (name, None)):
        raise GraphkgError(
            f"A run is already called {taken or name!r}. Choose another name, or add --replace."
        )
    records.check_unused(workspace, name)


def _trials(kind: type[Model[Any]], given: Mapping[str, Any], count: int) -> list[Mapping[str, Any]]:
    """The given settings, then seeded draws from the model's grid for those not given."""
    space = {key: values for key, values in kind.search_space.items() if key not in given}
    if count > 1 and not space:
        raise GraphkgError("This model has no settings left to search.")
    grid = [dict(zip(space, values, strict=True)) for values in itertools.product(*space.values())]
    random.Random(0).shuffle(grid)
    first = asdict(kind.settings_class.parse(given))
    others = [{**given, **point} for point in grid if first | point != first]
    return [given, *others][: max(count, 1)]


def _first_stage(workspace: Workspace, run: Run, named: str | None) -> str | None:
    """The named run, or the newest ranker on the same data, or None for the degree baseline."""
    suitable = [
        other
        for other in records.all_runs(workspace)
        if other.dataset_hash == run.dataset_hash and not other.refit_of and other.name != run.name
    ]
    if named and named not in [other.name for other in suitable]:
        raise GraphkgError(f"--shortlist-run must be a held-out run on the dataset {run.dataset!r}.")
    return named or next((other.name for other in suitable if other.model == "ranker"), None)


def calibrate(trained: Trained) -> pd.DataFrame:
    """Set the run's threshold and calibration; return the validation scores and labels."""
    run, model = trained.run, trained.model
    valid = model.to_judge(model.data.valid)
    (scores, sample, _), labels = one_pass(trained, valid, "valid"), valid["label"].to_numpy()
    fixed = model.fixed_threshold()
    run.threshold = classification.best_threshold(scores, labels) if fixed is None else fixed
    run.calibration = asdict(calibration.Calibration.fit(sample))
    return pd.DataFrame({"score": scores, "label": labels})


def _common(trained: Trained) -> list[str]:
    data = trained.data
    queries = np.random.default_rng(0).permutation(data.queries)[:_COMMON_SAMPLE]
    top = min(_COMMON_TOP, max(1, len(data.candidates) // 20))
    counts = np.bincount(best_columns(trained.unknown_only(queries), top).ravel())
    often = np.flatnonzero(counts >= max(_COMMON_SHARE * len(queries), 3))
    return data.entities["id"].iloc[data.candidates[often]].tolist()


def _informed(data: TrainingData) -> np.ndarray:
    """Whether a disease, or one within two steps of it, has an edge to anything but a disease."""
    types = pd.factorize(data.entities["type"])[0]
    among_kin = data.graph[types[data.graph["head"]] == types[data.graph["tail"]]]
    kin = adjacency(among_kin["head"], among_kin["tail"], len(types))
    informed = calibration.study_of(data) > 0
    if types[data.known["head"].iloc[0]] == types[data.known["tail"].iloc[0]]:
        return (kin + kin.T).sum(axis=1) > 0
    for _ in range(2):
        informed |= (kin + kin.T) @ informed > 0
    return informed


class _Unfinished:
    """The folder that a run is built in. It keeps its checkpoints until the run is published."""

    def __init__(self, workspace: Workspace, run: Run, replace: bool) -> None:
        self.workspace, self.run, self._replace = workspace, run, replace
        self.folder = workspace.runs / ".unfinished" / run.name
        self.folder.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(self.folder.with_name(f"{run.name}.lock"), timeout=0)
        self._started = time.perf_counter()

    def __enter__(self) -> "_Unfinished":
        try:
            if _is_main_process():
                self._lock.acquire()
        except Timeout:
            raise GraphkgError(f"Another command is training {self.run.name!r}.") from None
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def checkpoints(self, settings: Mapping[str, Any]) -> Path:
        """A folder that only the same model, data and settings resume from."""
        key = json.dumps([self.run.model, self.run.dataset_hash, self.run.refit_of, settings])
        folder = self.folder / hashlib.sha256(key.encode()).hexdigest()[:16]
        folder.mkdir(exist_ok=True)
        return folder

    def finish(self, trained: Trained, valid_scores: pd.DataFrame) -> Run:
        run, model, data = self.run, trained.model, trained.data
        files = self.folder / "files"
        shutil.rmtree(files, ignore_errors=True)
        files.mkdir()
        model.save(files)
        valid_scores.to_parquet(files / records.VALID_SCORES)
        ids = data.entities[["id", "name", "type"]]
        if run.target:
            ids = ids.assign(informed=_informed(data))
            run.common = _common(trained) if model.ranks_unasked else []
        ids.to_parquet(files / "entities.parquet", compression="zstd")
        write_json(files / "relations.json", data.relations)
        run.settings, run.history = asdict(model.settings), model.history
        run.details |= model.details
        run.seconds = round(time.perf_counter() - self._started, 2)
        run.created = datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")
        run.versions = {}
        for library in _LIBRARIES:
            with suppress(metadata.PackageNotFoundError):
                run.versions[library] = metadata.version(library)
        with self.workspace.store.writing() as writer:
            # Another command may have taken the name, or built on it, since training began.
            _check_free(self.workspace, run.name, self._replace)
            # Predictions of an earlier run of this name are not this one's.
            writer.drain("runs/delete_predictions", run=run.name)
            writer.run("runs/delete", name=run.name)
            shutil.rmtree(self.workspace.runs / run.name, ignore_errors=True)
            files.rename(self.workspace.runs / run.name)
            records.publish(self.workspace, run)
        shutil.rmtree(self.folder)
        return run
