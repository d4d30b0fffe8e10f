"""Groves et al.'s experiment: three tasks, three paradigms."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from graphkg.datasets import chebi, storage
from graphkg.datasets.dataset import Dataset
from graphkg.evaluation import classification
from graphkg.jobs.experiment import FIGURES, Experiment, Results, figures_of
from graphkg.models import model_class
from graphkg.reports import plots
from graphkg.runs.records import Run
from graphkg.runs.trained import open_run
from graphkg.workspace import PathLike, Workspace

PARTS = ("forest", "lstm", "finetune", "prompts", "curator", "head-to-head", "scarcity")
# Training examples for each test example, and true examples for each false one.
SCENARIOS = [(9, 1), (7, 0.75), (4, 0.5), (1, 0.25), (0.5, 0.125)]


def scarce(dataset: Dataset, model: str, settings: dict[str, Any], size: float, balance: float) -> float:
    """F1 on a fixed test set of 1% of the data, so that the largest scenario uses 10%."""
    test = dataset.part("test").sample(frac=1, random_state=0).head(max(len(dataset.triples) // 100, 20))
    pool, count = dataset.part("train").sample(frac=1, random_state=0), size * len(test)
    true = pool[pool["label"] == 1].head(max(1, round(count * balance / (1 + balance))))
    train = pd.concat([true, pool[pool["label"] == 0].head(max(1, round(count / (1 + balance))))])
    kind = model_class(model)
    fitted = kind(
        replace(dataset.training(), graph=true, train=train, valid=train.iloc[:0]),
        kind.settings_class.parse(settings),
    )
    with tempfile.TemporaryDirectory() as checkpoints:
        fitted.fit(Path(checkpoints))
    return classification.metrics(
        fitted.score(test), test["label"].to_numpy(), fitted.fixed_threshold() or 0.0
    )["f1"]


@dataclass
class _Task:
    experiment: Experiment
    task: int
    settings: dict[str, dict[str, Any]]  # of each model

    def __post_init__(self) -> None:
        self.dataset = self._built("paper")

    def _built(self, protocol: str) -> str:
        build = partial(chebi.build, self.experiment.workspace.store, "", self.task, protocol, 0)
        return self.experiment.dataset(f"chebi{self.task}-{protocol}", build)

    def run(self, model: str, **changes: Any) -> Run:
        return self.experiment.run(self.dataset, model, **self.settings[model] | changes)

    def record(self, table: str, run: Run, **labels: Any) -> None:
        assert run.metrics
        figures, row = figures_of(run), {"task": self.task, "model": run.model, **labels}
        baseline = run.metrics["baselines"]["degree"]["classification"]["f1"]
        self.experiment.add(
            table,
            row
            | {key: figures[key] for key in FIGURES}
            | {"degree_f1": baseline, "seconds": round(run.seconds)},
        )
        self.experiment.add(
            "F1 by relation",
            {"task": self.task, "model": ", ".join([run.model, *labels.values()])}
            | {name.lower(): part["f1"] for name, part in figures["by_relation"].items()},
        )

    def supervised(self, model: str, embeddings: Sequence[str]) -> None:
        for embedding in ("random", *embeddings):
            # A transformer embeds whole names; random vectors have no clusters to select by.
            selections = {"transformer": ["none"], "random": ["none", "naive"]}.get(
                embedding, ["none", "naive", "task"]
            )
            for selection in selections:
                run = self.run(model, embedding=embedding, selection=selection)
                labels = {"embedding": Path(embedding).name, "selection": selection}
                self.record("Supervised learning", run, **labels)
                unknown = {
                    f"unknown_{key}": share for key, share in run.details.get("out_of_vocabulary", {}).items()
                }
                if model == "forest":
                    self.experiment.add(
                        "Importance and vocabulary",
                        {"task": self.task, **labels, **run.details["importance"], **unknown},
                    )
        tokens = self.run(model, embedding="random", selection="none").details["tokens"]
        if model == "forest":
            self.experiment.add(
                "Commonest tokens",
                {"task": self.task} | {end: " ".join(counts) for end, counts in tokens.items()},
            )

    def finetune(self) -> None:
        self.record("Fine-tuning", self.run("finetune"), encoder=self.settings["finetune"]["encoder"])

    def prompts(self) -> None:
        for variant, examples in ((1, "random"), (2, "random"), (3, "random"), (3, "nearest")):
            metrics = self.run("llm", variant=variant, examples=examples).metrics
            assert metrics
            repeats = metrics["repeats"]
            row = {
                f"{key}{suffix}": repeats[key][part]
                for key in FIGURES
                for suffix, part in (("", "mean"), ("_sd", "sd"))
            }
            agreement = {key: repeats[key] for key in ("unclassified", "fleiss_kappa")}
            self.experiment.add(
                "In-context learning",
                {"task": self.task, "variant": variant, "examples": examples} | row | agreement,
            )

    def curator(self) -> None:
        self.record("Curator", self.run("curator"), protocol="paper")
        self.record(
            "Curator",
            self.experiment.run(self._built("strict"), "curator", **self.settings["curator"]),
            protocol="strict",
        )

    def head_to_head(self) -> None:
        workspace, llm = self.experiment.workspace, self.run("llm", relation="any")
        judge = open_run(workspace, llm)
        test = judge.model.to_judge(judge.dataset.part("test"))

        def measured(run: Run) -> dict[str, Any]:
            return classification.metrics(
                open_run(workspace, run).model.score(test), test["label"].to_numpy(), run.threshold
            )

        forest = self.run("forest", embedding="random", selection="naive")
        for run in (forest, self.run("finetune"), self.run("curator"), llm):
            figures = self.experiment.once([llm.name, run.name], partial(measured, run))
            self.experiment.add(
                "Head to head",
                {"task": self.task, "model": run.model} | {key: figures[key] for key in FIGURES},
            )

    def scarcity(self) -> None:
        dataset = storage.read(self.experiment.workspace.store, self.dataset)
        lines = {"llm": [figures_of(self.run("llm", relation="any"))["f1"]] * len(SCENARIOS)}
        for model in ("forest", "finetune"):
            steps = [(model, self.settings[model], *scenario) for scenario in SCENARIOS]
            lines[model] = [
                self.experiment.once([self.dataset, step], partial(scarce, dataset, *step)) for step in steps
            ]
        labels = [f"{size:g}:1\n{balance:g}:1" for size, balance in SCENARIOS]
        for number, (size, balance) in enumerate(SCENARIOS):
            row = {"task": self.task, "train_to_test": f"{size:g}:1", "true_to_false": f"{balance:g}:1"}
            self.experiment.add(
                "Scarcity", row | {f"{model}_f1": values[number] for model, values in lines.items()}
            )
        drawn = {model: (labels, values) for model, values in lines.items()}
        self.experiment.plots.append(
            plots.curves(f"Task {self.task}", "train:test and true:false", "F1", drawn)
        )


def experiment_chebi(
    workspace: Workspace,
    *,
    embeddings: Sequence[str] = (),
    encoder: str = "pubmedbert",
    llm: str = "biogpt",
    endpoint: str = "",
    tasks: Sequence[int] = (1, 2, 3),
    trees: int = 100,
    repeats: int = 5,
    max_examples: int = 0,
    parts: Sequence[str] = (),
    out: PathLike | None = None,
) -> Results:
    """The paper's tables and scarcity curves on the loaded ChEBI, with `curator` beside them."""
    experiment = Experiment(workspace, "chebi", out, parts, PARTS)
    sample = {"max_examples": max_examples}
    settings: dict[str, dict[str, Any]] = {
        "forest": {"trees": trees, "encoder": encoder, **sample},
        "lstm": {"encoder": encoder, **sample},
        "finetune": {"encoder": encoder, **sample},
        "curator": sample,
        "llm": {"encoder": llm, "endpoint": endpoint, "repeats": repeats},
    }
    for stand_in, usual in ((encoder, "pubmedbert"), (llm, "biogpt")):
        if stand_in != usual:
            experiment.notes.append(f"Stand-in: {stand_in} takes the place of {usual}.")
    if max_examples:
        experiment.notes.append(f"Models trained on a sample of {max_examples:,} examples.")
    for number in tasks:
        task = _Task(experiment, number, settings)
        steps: dict[str, Callable[[], None]] = {
            "forest": partial(task.supervised, "forest", embeddings),
            "lstm": partial(task.supervised, "lstm", embeddings),
            "finetune": task.finetune,
            "prompts": task.prompts,
            "curator": task.curator,
            "head-to-head": task.head_to_head,
            "scarcity": task.scarcity,
        }
        for part in experiment.parts:
            steps[part]()
    return experiment.finish("ChEBI curation, under the paper protocol")
