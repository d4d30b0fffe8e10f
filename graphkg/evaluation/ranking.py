"""Filtered ranking of held-out heads among all candidates."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

HITS_AT = (1, 3, 10, 100)
RECALL_AT = (10, 20, 50, 100)
DEGREE_BANDS = {"0": (0, 0), "1-4": (1, 4), "5-19": (5, 19), "20+": (20, np.inf)}
RESAMPLES = 1000
QUERIES_AT_ONCE = 64
_CELLS_AT_ONCE = 8_000_000

# One row for each query, one column for each candidate; higher is better.
Scorer = Callable[[np.ndarray], np.ndarray]


def query_batches(queries: np.ndarray, candidates: int) -> list[np.ndarray]:
    size = min(max(1, _CELLS_AT_ONCE // max(candidates, 1)), QUERIES_AT_ONCE)
    return [queries[start : start + size] for start in range(0, len(queries), size)]


def cells(
    triples: pd.DataFrame, queries: np.ndarray, candidates: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where the triples fall in a matrix of scores."""
    row = pd.Index(queries).get_indexer(triples["tail"])
    column = _columns(triples["head"].to_numpy()[row >= 0], candidates)
    return row[row >= 0][column >= 0], column[column >= 0]


def _columns(heads: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """Positions among the sorted candidates, or -1."""
    at = np.searchsorted(candidates, heads) % len(candidates)
    return np.where(candidates[at] == heads, at, -1)


def ranks(scorer: Scorer, asked: pd.DataFrame, true: pd.DataFrame, candidates: np.ndarray) -> pd.DataFrame:
    """Add each asked triple's `rank`, with the other `true` heads left out and ties at their mean.

    `place` leaves in the other asked heads, as a reader of the list would meet them. Both are
    infinite where the head is no candidate or has no score.
    """
    tails = asked["tail"].to_numpy()
    column = _columns(asked["head"].to_numpy(), candidates)
    rank, place = np.full(len(asked), np.inf), np.full(len(asked), np.inf)
    rows_of = pd.Series(tails).groupby(tails).indices
    true = true[true["tail"].isin(tails)]
    for queries in query_batches(np.unique(tails), len(candidates)):
        scores = scorer(queries)
        rivals = scores.copy()
        rivals[cells(true, queries, candidates)] = np.nan
        rivals[cells(asked, queries, candidates)] = np.nan
        for query, own, others in zip(queries, scores, rivals, strict=True):
            rows = rows_of[query][column[rows_of[query]] >= 0]
            rows = rows[~np.isnan(own[column[rows]])]
            score = own[column[rows]]
            rank[rows] = 1 + _ahead(others, score)
            place[rows] = rank[rows] + _ahead(score, score) - 0.5
    return asked.assign(rank=rank, place=place)


def _ahead(rivals: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """How many rivals beat each score, counting a tie as half."""
    counts = [np.count_nonzero(rivals > s) + np.count_nonzero(rivals >= s) for s in scores]
    return np.array(counts) / 2


def interval(values: pd.Series, groups: pd.Series) -> list[float]:
    """A 95% bootstrap interval of the mean, resampling whole groups: their rows are correlated."""
    totals = values.groupby(groups.to_numpy()).agg(["sum", "size"]).to_numpy(float)
    draws = np.random.default_rng(0).integers(len(totals), size=(RESAMPLES, len(totals)))
    means = totals[draws, 0].sum(axis=1) / totals[draws, 1].sum(axis=1)
    return np.percentile(means, [2.5, 97.5]).tolist()


def per_triple(ranked: pd.DataFrame) -> dict[str, pd.Series]:
    return {"mrr": 1 / ranked["rank"]} | {f"hits_at_{k}": ranked["rank"] <= k for k in HITS_AT}


def metrics(ranked: pd.DataFrame, known: pd.DataFrame) -> dict[str, Any]:
    """`known` holds the training triples of the target relation, for the degree bands."""
    values = per_triple(ranked)
    recalls = {f"recall_at_{k}": (ranked["place"] <= k).groupby(ranked["tail"]).mean() for k in RECALL_AT}
    intervals = {name: interval(value, ranked["tail"]) for name, value in values.items()} | {
        name: interval(value, value.index.to_series()) for name, value in recalls.items()
    }

    def bands(end: str) -> dict[str, Any]:
        degree = ranked[end].map(known[end].value_counts()).fillna(0)
        inside = {name: degree.between(*limits) for name, limits in DEGREE_BANDS.items()}
        return {
            name: {"triples": int(rows.sum())}
            | {key: float(values[key][rows].mean()) for key in ("mrr", "hits_at_10")}
            for name, rows in inside.items()
            if rows.any()
        }

    return {
        **{name: float(value.mean()) for name, value in (values | recalls).items()},
        "triples": len(ranked),
        "queries": int(ranked["tail"].nunique()),
        "unscorable": int(np.isinf(ranked["rank"]).sum()),
        "intervals": intervals,
        "by_chemical_degree": bands("head"),
        "by_disease_degree": bands("tail"),
    }
