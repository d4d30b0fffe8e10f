import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from graphkg.evaluation import classification, ranking
from graphkg.evaluation.calibration import Calibration, reliability
from graphkg.runs.trained import best_columns

SEEDS = st.integers(0, 10_000)


@given(SEEDS)
def test_ranking_agrees_with_pykeen(seed):
    from pykeen.evaluation import RankBasedEvaluator

    random = np.random.default_rng(seed)
    scores = random.integers(6, size=(4, 30)).astype(np.float32)
    true = pd.DataFrame(np.argwhere(random.random(scores.shape) < 0.2), columns=["tail", "head"]).assign(
        relation=0
    )
    asked = true.iloc[::2]
    ours = ranking.metrics(ranking.ranks(lambda queries: scores[queries], asked, true, np.arange(30)), true)

    filtered = scores.copy()
    filtered[true["tail"], true["head"]] = np.nan
    rows, own = filtered[asked["tail"]], scores[asked["tail"], asked["head"]]
    rows[np.arange(len(asked)), asked["head"]] = own
    evaluator = RankBasedEvaluator()
    batch = torch.tensor(asked[["head", "relation", "tail"]].to_numpy())
    evaluator.process_scores_(batch, "head", torch.tensor(rows), torch.tensor(own)[:, None])
    theirs = evaluator.finalize()
    for name, key in (
        ("mrr", "inverse_harmonic_mean_rank"),
        ("hits_at_1", "hits_at_1"),
        ("hits_at_10", "hits_at_10"),
    ):
        assert ours[name] == pytest.approx(theirs.get_metric(f"head.realistic.{key}"), abs=1e-6)
    assert ours["intervals"]["mrr"][0] <= ours["mrr"] <= ours["intervals"]["mrr"][1]


def test_unscorable_rows_count_as_misses_and_recall_reads_the_list():
    scores = np.array([[*range(20, 0, -1), np.nan]], float)
    asked = pd.DataFrame({"head": [0, 10, 20, 99], "tail": 0})
    ranked = ranking.ranks(lambda queries: scores, asked, asked, np.arange(21))
    figures = ranking.metrics(ranked, asked.iloc[:0])
    assert ranked["rank"].tolist() == [1, 10, np.inf, np.inf]
    assert (figures["unscorable"], figures["hits_at_10"], figures["recall_at_10"]) == (2, 0.5, 0.25)


@given(SEEDS)
def test_classification_agrees_with_scikit_learn(seed):
    random = np.random.default_rng(seed)
    labels = np.r_[0, 1, random.integers(2, size=40)]
    scores = np.round(labels + random.normal(size=42), 1)
    threshold = classification.best_threshold(scores, labels)
    ours, said = classification.metrics(scores, labels, threshold), scores >= threshold
    assert ours["accuracy"] == max(reference.accuracy_score(labels, scores >= level) for level in scores)
    assert ours["f1"] == pytest.approx(reference.f1_score(labels, said))
    assert ours["auroc"] == pytest.approx(reference.roc_auc_score(labels, scores))
    assert ours["auprc"] == pytest.approx(reference.average_precision_score(labels, scores))
    assert [ours["confusion"][key] for key in ("tn", "fp", "fn", "tp")] == reference.confusion_matrix(
        labels, said
    ).ravel().tolist()
    sure = scores >= classification.threshold_for_precision(scores, labels, 0.8)
    assert not sure.any() or labels[sure].mean() >= 0.8


def test_an_unclassified_answer_counts_against_accuracy_only():
    figures = classification.metrics(np.array([1, 0, np.nan, np.nan]), np.array([1, 0, 1, 0]), 0.5)
    assert (figures["accuracy"], figures["f1"], figures["unscorable"]) == (0.5, 1.0, 2)


def test_calibration_recovers_a_low_base_rate_from_a_weighted_sample():
    random = np.random.default_rng(0)
    scores = random.normal(size=200_000)
    labels = random.random(len(scores)) < 1 / (1 + np.exp(7 - 2 * scores))
    kept = labels | (random.random(len(scores)) < 0.05)
    sample = pd.DataFrame(
        {"score": scores, "study": 0.0, "label": labels, "weight": np.where(labels, 1, 20)}
    )[kept]
    fitted = Calibration.fit(sample)
    assert (fitted.score, fitted.intercept) == pytest.approx((2, -7), abs=0.2)
    assert reliability(fitted, sample)["mean_probability"] == pytest.approx(labels.mean(), rel=0.1)


@given(SEEDS, st.integers(1, 40))
def test_a_short_list_starts_a_long_one(seed, top):
    scores = np.random.default_rng(seed).integers(4, size=(3, 50)).astype(float)
    scores[:, ::7] = np.nan
    assert (best_columns(scores, top) == best_columns(scores, 50_000)[:, :top]).all()
