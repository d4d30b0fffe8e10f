"""TransE or DistMult beside PyKEEN and torch-geometric's stock loop, at one dimension and batch size.

python benchmarks/embeddings.py transe|distmult [SECONDS_FOR_EACH_PEER_SETTING] [larger]

Every curve is measured by graphkg's evaluator, whose time counts for nobody.
"""

import logging
import sys
import time
from dataclasses import replace

import numpy as np
import torch
from pykeen import models as pykeen_models
from pykeen.evaluation import RankBasedEvaluator
from pykeen.training import SLCWATrainingLoop, TrainingCallback
from pykeen.triples import CoreTriplesFactory

from common import import_benchmark, scratch_workspace, show, timed
from graphkg.datasets.dataset import TRIPLE
from graphkg.models import model_class
from graphkg.models.embedding import kge
from graphkg.runs.evaluating import held_out_ranks

PATIENCE = 6
PYKEEN_SETTINGS = {
    "distmult": [
        {
            "loss": "crossentropy",
            "negatives": 8,
            "sampler": "basic",
            "rate": 0.01,
            "model": {"regularizer": None, "entity_constrainer": None},
        },
        {
            "loss": "crossentropy",
            "negatives": 8,
            "sampler": "basic",
            "rate": 0.003,
            "model": {"regularizer": None, "entity_constrainer": None},
        },
        {
            "loss": "marginranking",
            "negatives": 1,
            "sampler": "basic",
            "rate": 0.01,
            "model": {"regularizer": None},
        },
    ],
    "transe": [
        {
            "loss": "crossentropy",
            "negatives": 8,
            "sampler": "basic",
            "rate": 0.003,
            "model": {"scoring_fct_norm": 1},
        },
        {"loss": "nssa", "negatives": 8, "sampler": "basic", "rate": 0.003, "model": {"scoring_fct_norm": 1}},
        {
            "loss": "marginranking",
            "negatives": 1,
            "sampler": "basic",
            "rate": 0.01,
            "model": {"scoring_fct_norm": 2},
        },
    ],
}
PYG_SETTINGS = {
    "distmult": [{"rate": rate, "model": {"margin": margin}} for rate in (0.003, 0.01) for margin in (1, 4)],
    "transe": [
        {"rate": rate, "model": {"p_norm": norm, "margin": margin}}
        for rate, norm, margin in (
            (0.003, 1, 1),
            (0.001, 1, 0.25),
            (0.003, 2, 1),
            (0.003, 2, 0.5),
            (0.01, 2, 0.25),
        )
    ],
}


class Enough(Exception):
    pass


class Curve:
    """Validation MRR against seconds of training."""

    def __init__(self, dataset, scorer, limit):
        self.dataset, self.scorer, self.limit = dataset, torch.no_grad()(scorer), limit
        self.points, self.spent, self.started = [], 0.0, time.perf_counter()

    def mrr(self, split):
        return float((1 / held_out_ranks(self.scorer, self.dataset, split)["rank"]).mean())

    def measure(self):
        self.spent += time.perf_counter() - self.started
        self.points.append((self.mrr("valid"), self.spent))
        best = int(np.argmax([mrr for mrr, _ in self.points]))
        if best == len(self.points) - 1:
            self.best, self.test = self.points[best], self.mrr("test")
        self.started = time.perf_counter()
        if self.spent > self.limit or len(self.points) - best > PATIENCE:
            raise Enough

    def follow(self, train):
        try:
            train()
        except Enough:
            return self


def triples_of(facts):
    return torch.tensor(facts[TRIPLE].to_numpy(), dtype=torch.long)


def every_epoch(curve, train_epoch):
    for epoch in range(1, 1000):
        train_epoch(epoch)
        curve.measure()


def with_pykeen(name, dataset, ours, setting, limit):
    data = ours.data
    factory = CoreTriplesFactory.create(triples_of(data.graph), len(data.entities), len(data.relations))
    model = pykeen_models.model_resolver.make(
        name,
        triples_factory=factory,
        embedding_dim=ours.settings.dimension,
        loss=setting["loss"],
        random_seed=0,
        **setting["model"],
    )
    heads = torch.tensor(data.candidates)

    def scorer(queries):
        asked = torch.tensor([[data.target, query] for query in queries.tolist()])
        return torch.cat([model.predict_h(part, heads=heads) for part in asked.split(4)]).numpy()

    curve = Curve(dataset, scorer, limit)

    class Measure(TrainingCallback):
        def post_epoch(self, *_, **__):
            curve.measure()

    loop = SLCWATrainingLoop(
        model=model,
        triples_factory=factory,
        optimizer="adam",
        optimizer_kwargs={"lr": setting["rate"], "fused": True},
        negative_sampler=setting["sampler"],
        negative_sampler_kwargs={"num_negs_per_pos": setting["negatives"]},
        automatic_memory_optimization=False,
    )
    curve.model = model
    return curve.follow(
        lambda: loop.train(
            factory, 1000, ours.settings.batch_size, use_tqdm=False, pin_memory=False, callbacks=Measure()
        )
    )


def with_pyg(name, dataset, ours, setting, limit):
    """The loop of torch-geometric's kge_fb15k_237 example."""
    data = ours.data
    torch.manual_seed(0)
    model = {"transe": kge.TransE, "distmult": kge.DistMult}[name](
        len(data.entities), len(data.relations), ours.settings.dimension, **setting["model"]
    )
    loader = model.loader(
        *triples_of(data.graph).T.contiguous(), batch_size=ours.settings.batch_size, shuffle=True
    )
    optimiser, heads = torch.optim.Adam(model.parameters(), setting["rate"]), torch.tensor(data.candidates)

    def train_epoch(_):
        for batch in loader:
            optimiser.zero_grad()
            model.loss(*batch).backward()
            optimiser.step()

    def scorer(queries):
        return torch.stack(
            [model(heads, torch.tensor([data.target]), torch.tensor([q])) for q in queries.tolist()]
        ).numpy()

    curve = Curve(dataset, scorer, limit)
    return curve.follow(lambda: every_epoch(curve, train_epoch))


def with_larger_validation(dataset):
    """Add a third of the treatments of 150 diseases: on 198 triples a lucky epoch can be the best."""
    known = dataset.training().known
    sizes = known["tail"].value_counts().sort_index()
    chosen = sizes[sizes.between(6, 40)].sample(150, random_state=0).index
    moved = known[known["tail"].isin(chosen)].sample(frac=1 / 3, random_state=0).index
    triples = dataset.triples.copy()
    triples.loc[moved, "split"] = "valid"
    return replace(dataset, triples=triples)


def main(name, limit=300, validation="given"):
    logging.disable(logging.WARNING)
    with scratch_workspace() as workspace:
        dataset = import_benchmark(workspace, "pairs")
    if validation == "larger":
        dataset = with_larger_validation(dataset)
    kind = model_class(name)
    ours = kind(dataset.training(), kind.settings_class())
    curve = Curve(dataset, ours.score_candidates, int(limit))
    ours.start_training()
    curve.follow(lambda: every_epoch(curve, ours.train_epoch))
    show(
        "graphkg",
        valid_mrr=curve.best[0],
        seconds=curve.best[1],
        test_mrr=curve.test,
        threads=torch.get_num_threads(),
    )
    for peer, train, settings in (
        ("PyKEEN", with_pykeen, PYKEEN_SETTINGS[name]),
        ("PyG", with_pyg, PYG_SETTINGS[name]),
    ):
        tried = []
        for setting in settings:
            tried.append(train(name, dataset, ours, setting, int(limit)))
            show(
                f"  {peer}",
                setting=setting,
                valid_mrr=tried[-1].best[0],
                seconds=tried[-1].best[1],
                epochs=len(tried[-1].points),
            )
        best = max(tried, key=lambda other: other.best[0])
        reached = next((seconds for mrr, seconds in curve.points if mrr >= best.best[0]), np.inf)
        show(
            peer,
            valid_mrr=best.best[0],
            test_mrr=best.test,
            seconds=best.best[1],
            ours_there=reached,
            times_sooner=best.best[1] / reached,
        )
        if peer == "PyKEEN":
            test, known = triples_of(dataset.facts("test")), triples_of(dataset.facts())
            options = {"targets": ["head"], "batch_size": 8, "use_tqdm": False}
            theirs, _ = timed(
                RankBasedEvaluator().evaluate, best.model, test, additional_filter_triples=[known], **options
            )
            mine, _ = timed(held_out_ranks, ours.score_candidates, dataset)
            show(
                "filtered ranking, ms a triple",
                pykeen=1000 * theirs / len(test),
                graphkg=1000 * mine / len(test),
                times_faster=theirs / mine,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
