"""The three ChEBI tasks at full size: python benchmarks/chebi.py MODEL PROTOCOL TASKS [KEY=VALUE...]

For example: python benchmarks/chebi.py forest paper 123 trees=20
"""

import sys

import graphkg
from common import data_folder, scratch_workspace, show, timed


def main(model, protocol, tasks, *settings):
    with scratch_workspace() as workspace:
        graphkg.load(workspace, "chebi", data_folder() / "chebi" / "chebi_2021_lite.obo.gz")
        for task in tasks:
            building, _ = timed(graphkg.dataset_chebi, workspace, task, int(task), protocol)
            run = graphkg.train(workspace, task, task, model, dict(pair.split("=") for pair in settings))
            metrics = graphkg.evaluate(workspace, task)
            degree = metrics["baselines"]["degree"]["classification"]["f1"]
            figures = {"f1": metrics["classification"]["f1"], "degree_f1": degree, "seconds": run.seconds}
            show(f"{model}, {protocol}, task {task}", **figures, building=building)
        if model == "curator":
            dataset = graphkg.read_dataset(workspace, task)
            false = dataset.with_ids(dataset.part("test").query("label == 0").sample(10_000, random_state=0))
            false[["head", "relation", "tail"]].to_csv(file := workspace.path / "statements.csv", index=False)
            seconds, answers = timed(graphkg.curate_check, workspace, file)
            show(
                "curate check of 10,000 false statements",
                seconds=seconds,
                **answers["verdict"].value_counts(),
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
