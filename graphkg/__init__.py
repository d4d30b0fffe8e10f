"""graphkg's Python API: every command has a function here that takes a `Workspace`."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from graphkg.analysis.auditing import curate_audit
    from graphkg.analysis.checking import curate_check
    from graphkg.analysis.comparison import compare
    from graphkg.analysis.edits import curate_export
    from graphkg.analysis.explanation import explain
    from graphkg.analysis.lists import candidates
    from graphkg.analysis.suggesting import curate_suggest
    from graphkg.analysis.verdicts import review, review_file, reviews
    from graphkg.errors import GraphkgError
    from graphkg.jobs.chebi_experiment import experiment_chebi
    from graphkg.jobs.corpora import embeddings, pretrain
    from graphkg.jobs.database import browser, db_backup, db_restore, db_start, db_status, db_stop, query
    from graphkg.jobs.datasets import (
        audit_dataset,
        dataset_chebi,
        dataset_import,
        dataset_rare,
        delete_dataset,
        export_dataset,
        list_datasets,
        read_dataset,
        show_dataset,
    )
    from graphkg.jobs.hardware import check_device
    from graphkg.jobs.loading import download, load, load_triples, unload
    from graphkg.jobs.rare_experiment import experiment_rare
    from graphkg.jobs.starters import demo, quickstart
    from graphkg.reports.pages import report
    from graphkg.runs.evaluating import evaluate
    from graphkg.runs.records import delete_run, list_runs
    from graphkg.runs.scoring import score
    from graphkg.runs.training import refit, train
    from graphkg.workspace import Workspace

# Imported on first use, so that `graphkg --help` does not wait for pandas or torch.
_NAMES_BY_MODULE = {
    "analysis.auditing": ["curate_audit"],
    "analysis.checking": ["curate_check"],
    "analysis.comparison": ["compare"],
    "analysis.edits": ["curate_export"],
    "analysis.explanation": ["explain"],
    "analysis.lists": ["candidates"],
    "analysis.suggesting": ["curate_suggest"],
    "analysis.verdicts": ["review", "review_file", "reviews"],
    "errors": ["GraphkgError"],
    "jobs.chebi_experiment": ["experiment_chebi"],
    "jobs.corpora": ["embeddings", "pretrain"],
    "jobs.database": ["browser", "db_backup", "db_restore", "db_start", "db_status", "db_stop", "query"],
    "jobs.datasets": [
        "audit_dataset",
        "dataset_chebi",
        "dataset_import",
        "dataset_rare",
        "delete_dataset",
        "export_dataset",
        "list_datasets",
        "read_dataset",
        "show_dataset",
    ],
    "jobs.hardware": ["check_device"],
    "jobs.loading": ["download", "load", "load_triples", "unload"],
    "jobs.rare_experiment": ["experiment_rare"],
    "jobs.starters": ["demo", "quickstart"],
    "reports.pages": ["report"],
    "runs.evaluating": ["evaluate"],
    "runs.records": ["delete_run", "list_runs"],
    "runs.scoring": ["score"],
    "runs.training": ["refit", "train"],
    "workspace": ["Workspace"],
}
__all__ = [
    "GraphkgError",
    "Workspace",
    "audit_dataset",
    "browser",
    "candidates",
    "check_device",
    "compare",
    "curate_audit",
    "curate_check",
    "curate_export",
    "curate_suggest",
    "dataset_chebi",
    "dataset_import",
    "dataset_rare",
    "db_backup",
    "db_restore",
    "db_start",
    "db_status",
    "db_stop",
    "delete_dataset",
    "delete_run",
    "demo",
    "download",
    "embeddings",
    "evaluate",
    "experiment_chebi",
    "experiment_rare",
    "explain",
    "export_dataset",
    "list_datasets",
    "list_runs",
    "load",
    "load_triples",
    "pretrain",
    "query",
    "quickstart",
    "read_dataset",
    "refit",
    "report",
    "review",
    "review_file",
    "reviews",
    "score",
    "show_dataset",
    "train",
    "unload",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                return getattr(importlib.import_module(f"graphkg.{module}"), name)
        raise AttributeError(f"module 'graphkg' has no attribute {name!r}")
