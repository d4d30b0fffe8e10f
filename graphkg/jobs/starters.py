"""The whole job in one go: on the bundled sample, or on CTD and Orphanet."""

import itertools
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from graphkg.analysis.lists import Candidates, candidates
from graphkg.datasets import rare, storage
from graphkg.errors import GraphkgError
from graphkg.jobs import loading
from graphkg.progress import note
from graphkg.runs import records, scoring, training
from graphkg.runs.evaluating import evaluate
from graphkg.workspace import PathLike, Workspace
from graphkg_loaders import triples

SAMPLE = Path(__file__).parent / "sample"
SAMPLE_SOURCE = "sample"
SAMPLE_NOTICE = "The sample is a model-written illustration from textbook facts, not data for research."
_DEMO_DISEASE = "MESH:D055953"  # microscopic polyangiitis
_QUICKSTART_TOP = 40


@dataclass(frozen=True)
class Started:
    dataset: str
    run: str  # refitted on all the evidence; `candidates` uses it
    held_out_run: str
    metrics: dict[str, Any]
    example: Candidates | None = None


def _whole_job(workspace: Workspace, stem: str, top: int) -> Started:
    """Steps already done on the same data are not repeated."""
    store = workspace.store
    note("Building the dataset...")
    with store.writing():
        dataset = rare.build(store, stem, rare.RareSettings())
        stored, runs = (storage.listing(store), {run.name: run for run in records.all_runs(workspace)})
        for name in itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(2))):
            hashes = [stored[name]["hash"]] if name in stored else []
            hashes += [runs[run].dataset_hash for run in (name, f"{name}-held-out") if run in runs]
            if set(hashes) <= {dataset.hash}:
                break
        storage.save(store, replace(dataset, about=replace(dataset.about, name=name)))
    held_out = f"{name}-held-out"
    if held_out not in runs:
        note("Training the ranker...")
        training.train(workspace, name, held_out, replace=True)
    if name not in runs:
        note("Evaluating it, then refitting on all the evidence...")
        training.refit(workspace, held_out, name, replace=True)
    note("Scoring the rare diseases...")
    scoring.score(workspace, name, top=top)
    return Started(name, name, held_out, evaluate(workspace, name))


def quickstart(workspace: Workspace, folder: PathLike | None = None) -> Started:
    """Load CTD and Orphanet from a folder, or download them; then build, train, evaluate and score."""
    publishers = ["ctd", "orphanet"]
    paths = [Path(folder)] if folder else loading.download(workspace, publishers)
    note("Loading CTD and Orphanet...")
    report = loading.load(workspace, publishers, paths)
    edges = sum(source.edges for source in report.sources)
    note(f"{len(report.sources)} sources, {edges:,} edges; {len(report.skipped)} other files skipped.")
    if (
        SAMPLE_SOURCE in (sources := workspace.store.sources())
        and sources[SAMPLE_SOURCE]["licence"] == SAMPLE_NOTICE
    ):
        note("Removing the demo's sample, which is not evidence.")
        workspace.store.unload(SAMPLE_SOURCE)
    return _whole_job(workspace, "quickstart", _QUICKSTART_TOP)


def demo(workspace: Workspace) -> Started:
    """The whole job on the bundled sample."""
    note(SAMPLE_NOTICE)
    if any(
        source["edges"] and source["licence"] != SAMPLE_NOTICE
        for source in workspace.store.sources().values()
    ):
        raise GraphkgError(
            "This graph holds real data, which the sample must not be mixed with. "
            "Run the demo elsewhere: graphkg --workspace demo-workspace demo"
        )
    (source,) = triples.sources([SAMPLE / "triples.tsv"], SAMPLE / "entities.tsv", SAMPLE_SOURCE)
    workspace.store.load([replace(source, licence=SAMPLE_NOTICE)])
    started = _whole_job(workspace, "demo", scoring.DEFAULT_TOP)
    return replace(started, example=candidates(workspace, _DEMO_DISEASE, started.run, top=8))
