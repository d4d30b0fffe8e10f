"""A run's figures on its test split, beside the baselines."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from graphkg.datasets.dataset import Dataset
from graphkg.evaluation import baselines, calibration, classification, ranking
from graphkg.models.degree import Degree
from graphkg.runs import records
from graphkg.runs.trained import Trained, open_run
from graphkg.workspace import Workspace

RANKS_FILE = "test_ranks.parquet"
_EXAMPLE_BINS = [n / 10 for n in range(11)]
PAPER_WARNING = (
    "Paper protocol: its negatives are easy and its splits leak, so these figures flatter. "
    "Trust the strict ones."
)


def held_out_ranks(scorer: ranking.Scorer, dataset: Dataset, split: str = "test") -> pd.DataFrame:
    data, facts = dataset.training(), dataset.facts()
    return ranking.ranks(
        scorer, dataset.facts(split), facts[facts["relation"] == data.target], data.candidates
    )


def one_pass(
    trained: Trained, examples: pd.DataFrame, split: str
) -> tuple[np.ndarray, pd.DataFrame, pd.DataFrame | None]:
    """The examples' scores, a sample for calibration, and the true ones' ranks; each list is scored once."""
    dataset, data, model = trained.dataset, trained.data, trained.model
    if not (trained.run.target and model.ranks_unasked):
        scores = model.score(examples)
        sample = {"score": scores, "study": 0.0, "label": examples["label"].to_numpy(), "weight": 1.0}
        return scores, pd.DataFrame(sample), None
    held, facts, ranked = dataset.facts(split), dataset.facts(), []
    true = facts[(facts["relation"] == data.target) & facts["tail"].isin(held["tail"])]
    # A model that re-scores a shortlist has its own score for no other pair.
    listed = (
        (examples["relation"] == data.target) & examples["head"].isin(data.candidates) & (not model.reranks)
    )
    scores = np.full(len(examples), np.nan, np.float32)

    def scorer(queries: np.ndarray) -> np.ndarray:
        found = trained.score_candidates(queries)
        ranked.append(ranking.ranks(lambda _: found, held[held["tail"].isin(queries)], true, data.candidates))
        rows = (listed & examples["tail"].isin(queries)).to_numpy()
        scores[rows] = found[ranking.cells(examples[rows], queries, data.candidates)]
        return found

    population = calibration.population(scorer, dataset, split)
    if (rest := np.isnan(scores)).any():
        scores[rest] = model.score(examples[rest])
    return scores, population, pd.concat(ranked).loc[held.index]


def _baseline(
    score: Callable[[pd.DataFrame], np.ndarray], dataset: Dataset, test: pd.DataFrame
) -> dict[str, Any]:
    valid = dataset.part("valid")
    threshold = classification.best_threshold(score(valid), valid["label"].to_numpy())
    return classification.metrics(score(test), test["label"].to_numpy(), threshold)


def figures(trained: Trained) -> tuple[dict[str, Any], pd.DataFrame]:
    """The result of `evaluate`, and each test triple's rank and score."""
    run, dataset, data, model = trained.run, trained.dataset, trained.data, trained.model
    test, degree = model.to_judge(dataset.part("test")), Degree(data, Degree.settings_class())
    (scores, sample, ranked), labels = one_pass(trained, test, "test"), test["label"].to_numpy()
    result: dict[str, Any] = {
        "run": run.name,
        "model": run.model,
        "dataset": run.dataset,
        "dataset_hash": run.dataset_hash,
        "protocol": run.protocol,
        "ranking": None,
        "classification": classification.report(scores, test, data.relations, run.threshold),
        "baselines": {"degree": {"classification": _baseline(degree.score, dataset, test)}},
        **model.judgement(test),
    }
    if run.protocol == "paper":
        result["baselines"]["type_only"] = {
            "classification": _baseline(partial(baselines.type_only, data), dataset, test)
        }
    rows = test.assign(correct=np.where(labels == 1, scores >= run.threshold, scores < run.threshold))
    fitted = calibration.Calibration(**run.calibration)
    if ranked is not None:
        rows["rank"] = ranked["rank"]
        result["ranking"] = ranking.metrics(ranked, data.known) | {"candidates": len(data.candidates)}
        by_degree = held_out_ranks(degree.score_candidates, dataset)
        result["baselines"]["degree"]["ranking"] = ranking.metrics(by_degree, data.known)
        result["calibration"] = calibration.reliability(fitted, sample)
    else:
        result["calibration"] = calibration.reliability(fitted, sample, _EXAMPLE_BINS)
    result["warnings"] = _warnings(result)
    return result, dataset.with_ids(rows).drop(columns=["support", "papers", "split", "unit"])


def _warnings(result: dict[str, Any]) -> list[str]:
    warnings = [PAPER_WARNING] if result["protocol"] == "paper" else []
    for name, baseline in result["baselines"].items():
        for part, key in (("ranking", "mrr"), ("classification", "accuracy")):
            if part in baseline and name != result["model"] and result[part][key] <= baseline[part][key]:
                warnings.append(
                    f"This model does not beat the {name.replace('_', '-')} baseline at {part}: "
                    f"{key} {result[part][key]:.3f} against {baseline[part][key]:.3f}."
                )
    return warnings


def evaluate(workspace: Workspace, run: str) -> dict[str, Any]:
    """Ranking, classification and calibration on the test split, stored with the run."""
    record = records.get(workspace, run)
    if record.refit_of:
        assert record.metrics
        # A refit has learnt the test split, so the figures are those of its held-out twin.
        return record.metrics | {"run": run, "figures_from": record.refit_of}
    record.metrics, rows = figures(open_run(workspace, record))
    rows.to_parquet(workspace.runs / run / RANKS_FILE)
    records.publish(workspace, record)
    return record.metrics
