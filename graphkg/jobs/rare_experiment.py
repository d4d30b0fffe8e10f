"""Patil and Wang's experiment, with the type-only baseline and the strict protocol beside it."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from graphkg.datasets import rare, storage
from graphkg.jobs.experiment import FIGURES, Experiment, Results, figures_of
from graphkg.reports import plots
from graphkg.workspace import PathLike, Workspace

PARTS = ("baselines", "encoders", "ablations", "strict")
_ENCODERS = ("bert-tiny", "biobert-tiny", "tinybiobert", "biobert")
_PUBLISHED = {
    "distmult": 0.915,
    "transe": 0.921,
    "bert-tiny": 0.937,
    "biobert-tiny": 0.938,
    "tinybiobert": 0.940,
    "biobert": 0.947,
}


def experiment_rare(
    workspace: Workspace,
    encoders: Sequence[str] = (),
    epochs: int = 3,
    max_examples: int = 0,
    relation: str = "TREATS",
    preset: str | None = None,
    parts: Sequence[str] = (),
    out: PathLike | None = None,
) -> Results:
    """The paper's Table 2, ablations, confusion matrices and convergence curves, on this graph."""
    experiment, store = Experiment(workspace, "rare", out, parts, PARTS), workspace.store
    experiment.notes.append(
        "The authors' dataset is not public: these figures are on this graph, so the data differ from theirs."
    )
    if not encoders:
        encoders = [name for name in _ENCODERS if name != "biobert-tiny" or Path(name).is_dir()]
    if max_examples:
        experiment.notes.append(f"lmke trained on a sample of {max_examples:,} examples.")

    @cache
    def dataset(protocol: str) -> str:
        settings = rare.RareSettings(protocol, relation=relation)
        return experiment.dataset(f"rare-{protocol}", lambda: rare.build(store, "", settings))

    histories = {}

    def measure(table: str, label: str, model: str, **settings: Any) -> None:
        run = experiment.run(dataset("paper"), model, **settings)
        assert run.metrics
        figures = figures_of(run)
        row = {"model": label, **{key: figures[key] for key in FIGURES}}
        row["type_only_accuracy"] = run.metrics["baselines"]["type_only"]["classification"]["accuracy"]
        if table == "Table 2":
            row["published_accuracy"] = _PUBLISHED.get(settings.get("encoder", model))
            histories[label] = run.history
            experiment.add("Confusion matrices", {"model": label, **figures["confusion"]})
        if "strict" in experiment.parts:
            strict = experiment.run(dataset("strict"), model, **settings)
            row |= {
                "strict_accuracy": figures_of(strict)["accuracy"],
                "strict_mrr": strict.headlines()["mrr"],
            }
        experiment.add(table, row)

    if "baselines" in experiment.parts:
        for model in ("degree", "ranker", "curator", "distmult", "transe"):
            measure("Table 2", model, model, **({"preset": preset} if preset and model in _PUBLISHED else {}))
    lmke = {"epochs": epochs, "max_examples": max_examples}
    for encoder in encoders if "encoders" in experiment.parts else ():
        measure("Table 2", f"lmke, {Path(encoder).name}", "lmke", encoder=encoder, **lmke)
    if "ablations" in experiment.parts:
        changes: list[dict[str, Any]] = [
            {},
            {"layout": "raw"},
            {"layout": "clean"},
            {"batch_size": 16},
            {"batch_size": 32},
        ]
        if (
            storage.read(store, dataset("paper")).facts("train")["support"].between(0.51, 0.99)
        ).mean() > 0.05:
            changes.append({"support_labels": True})
        else:
            experiment.notes.append(
                "The support ablation was not run: this graph's edges have next to no support scores."
            )
        for change in changes:
            label = (
                ", ".join(f"{key}={value}" for key, value in change.items()) or "layout=both, batch_size=64"
            )
            measure("Ablations", label, "lmke", encoder=encoders[0], **lmke, **change)
    experiment.plots += plots.convergence(histories)
    return experiment.finish("Rare-disease repurposing, under the paper protocol")
