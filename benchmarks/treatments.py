"""Every model on both splits of the rare-disease benchmark: python benchmarks/treatments.py [MODEL...]"""

import sys

import graphkg
from common import import_benchmark, scratch_workspace, show, timed

# The classifiers re-score the ranker's top 100, after one pass over a sample.
TEXT = {"encoder": "bert-tiny", "epochs": 1, "max_examples": 30_000}
MODELS = {
    "degree": {},
    "ranker": {},
    "transe": {},
    "distmult": {},
    "complex": {},
    "curator": {},
    "lmke": TEXT,
    "finetune": TEXT,
    "forest": {"trees": 30, "max_examples": 30_000},
    "lstm": {"epochs": 1, "max_examples": 30_000},
}


def main(*models):
    with scratch_workspace() as workspace:
        for split in ("pairs", "cold"):
            import_benchmark(workspace, split)
            for model in models or MODELS:
                run = graphkg.train(workspace, split, f"{model}-{split}", model, MODELS[model])
                metrics = graphkg.evaluate(workspace, run.name)
                ranking = metrics["ranking"]
                figures = {key: ranking[key] for key in ("mrr", "hits_at_10")}
                show(
                    run.name,
                    **figures,
                    interval=[round(x, 3) for x in ranking["intervals"]["mrr"]],
                    seconds=run.seconds,
                )
                if run.name == "ranker-pairs":
                    seconds, table = timed(graphkg.score, workspace, run.name)
                    show("top 100 of every rare disease", seconds=seconds, edges=len(table))
                    show("calibration", **metrics["calibration"])


if __name__ == "__main__":
    main(*sys.argv[1:])
