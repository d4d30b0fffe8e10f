"""Train and evaluate on an exported dataset, for a GPU machine that has no database.

python benchmarks/exported.py EXPORTED_DATASET MODEL[,KEY=VALUE...]...

On a dataset that is not under the paper protocol, classifiers re-score the ranker's top 100.
"""

import sys
import tempfile
from pathlib import Path

from common import show, timed
from graphkg.datasets.dataset import Dataset
from graphkg.models import model_class
from graphkg.runs.evaluating import figures
from graphkg.runs.records import Run
from graphkg.runs.trained import Trained
from graphkg.runs.training import calibrate


def fitted(data, name, **settings):
    kind = model_class(name)
    model = kind(data, kind.settings_class.parse(settings))
    with tempfile.TemporaryDirectory() as checkpoints:
        return timed(model.fit, Path(checkpoints))[0], model


def main(folder, *specifications):
    dataset = Dataset.from_export(Path(folder))
    about, data = dataset.about, dataset.training()
    first = about.target and fitted(data, "degree" if about.protocol == "paper" else "ranker")[1]
    for specification in specifications:
        name, *settings = specification.split(",")
        seconds, model = fitted(data, name, **dict(pair.split("=") for pair in settings))
        run = Run(
            "", name, about.name, dataset.hash, about.kind, about.protocol, about.target, {}, shortlist=100
        )
        trained = Trained(run, dataset, model, first.score_candidates if first and model.reranks else None)
        calibrate(trained)
        result = figures(trained)[0]
        shown = {key: result["classification"][key] for key in ("accuracy", "precision", "recall", "f1")}
        if about.protocol == "paper":
            shown["type_only"] = result["baselines"]["type_only"]["classification"]["accuracy"]
        elif ranking := result["ranking"]:
            shown |= {key: ranking[key] for key in ("mrr", "hits_at_10")}
            shown["interval"] = [round(end, 3) for end in ranking["intervals"]["mrr"]]
        show(f"{Path(folder).name} {specification}", **shown, seconds=seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
