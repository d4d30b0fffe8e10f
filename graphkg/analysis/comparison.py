"""Two runs side by side."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from graphkg.datasets import storage
from graphkg.datasets.dataset import TRIPLE
from graphkg.evaluation import ranking
from graphkg.runs import records
from graphkg.runs.evaluating import RANKS_FILE, evaluate
from graphkg.runs.records import Run
from graphkg.workspace import Workspace

_PAIR = ["head", "head_name", "tail", "tail_name"]
_MOVED = [*_PAIR, "first_rank", "second_rank"]


@dataclass(frozen=True)
class Comparison:
    """A missing rank means that the pair is not in that run's top."""

    first: str
    second: str
    metrics: pd.DataFrame
    rose: pd.DataFrame
    fell: pd.DataFrame
    confirmed: pd.DataFrame  # the first run's candidates that have become known treatments
    notes: list[str]


def _test_rows(workspace: Workspace, run: Run) -> pd.DataFrame | None:
    names = {other.name: other for other in records.all_runs(workspace)}
    held_out = names.get(run.refit_of or run.name)
    if not held_out or held_out.dataset_hash != run.dataset_hash:
        return None
    path = workspace.runs / held_out.name / RANKS_FILE
    if not path.exists():
        evaluate(workspace, held_out.name)
    return pd.read_parquet(path).drop_duplicates([*TRIPLE, "label"]).set_index([*TRIPLE, "label"])


def _per_example(rows: pd.DataFrame) -> dict[str, pd.Series]:
    ranked = ranking.per_triple(rows.dropna(subset="rank")) if "rank" in rows else {}
    return {name: value.astype(float) for name, value in (ranked | {"accuracy": rows["correct"]}).items()}


def _paired(one: pd.DataFrame, other: pd.DataFrame) -> list[dict[str, Any]]:
    shared = one.index.intersection(other.index)
    first, second = _per_example(one.loc[shared]), _per_example(other.loc[shared])
    rows = []
    for name in first:
        if name in second and len(difference := second[name] - first[name]):
            low, high = ranking.interval(difference, difference.index.to_frame()["tail"])
            means = {
                "first": first[name].mean(),
                "second": second[name].mean(),
                "difference": difference.mean(),
            }
            rows.append({"metric": name, **means, "low": low, "high": high, "examples": len(difference)})
    return rows


def compare(workspace: Workspace, first: str, second: str, top: int = 20) -> Comparison:
    """Metrics on the test examples that both runs have, and how their top candidates differ."""
    runs = [records.get(workspace, name) for name in (first, second)]
    one, other = (_test_rows(workspace, run) for run in runs)
    metrics = _paired(one, other) if one is not None and other is not None else []
    notes = []
    if not metrics:
        figures = [records.get(workspace, name).headlines() for name in (first, second)]
        metrics = [{"metric": key, "first": figures[0][key], "second": figures[1][key]} for key in figures[0]]
        notes.append("The runs share no test example, so their figures are not comparable.")
    elif runs[0].dataset_hash != runs[1].dataset_hash:
        notes.append("The datasets differ; the figures are on the test examples that both have.")

    store = workspace.store
    before, after = (
        pd.DataFrame(store.one("analysis/top_predictions", run=run.name, top=top), dtype=object)[
            [*_PAIR, "rank"]
        ].rename(columns={"rank": f"{which}_rank"})
        for run, which in zip(runs, ("first", "second"), strict=True)
    )
    if runs[0].target and (before.empty or after.empty):
        notes.append("Score both runs (`graphkg score RUN`) to see which candidates moved.")
    both = before.merge(after, "outer", _PAIR).astype({"first_rank": "Int64", "second_rank": "Int64"})
    known = pd.DataFrame(store.one("analysis/stated", runs[0].target or "TREATS"))
    is_known = _pairs(both).isin(_pairs(known))
    confirmed = both[is_known & both["first_rank"].notna()]
    if len(confirmed):
        # What the first run's own dataset held out was known all along.
        dataset = storage.read(store, runs[0].dataset)
        facts = dataset.with_ids(dataset.facts())
        confirmed = confirmed[~_pairs(confirmed).isin(_pairs(facts[facts["relation"] == runs[0].target]))]
    moved = both[~is_known & both["tail"].isin(before["tail"]) & both["tail"].isin(after["tail"])]
    gain = moved["first_rank"].fillna(top + 1) - moved["second_rank"].fillna(top + 1)
    return Comparison(
        first,
        second,
        pd.DataFrame(metrics),
        moved.loc[gain[gain > 0].sort_values(ascending=False, kind="stable").index, _MOVED],
        moved.loc[gain[gain < 0].sort_values(kind="stable").index, _MOVED],
        confirmed.sort_values("first_rank")[_MOVED[:-1]],
        notes,
    )


def _pairs(table: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(table[["head", "tail"]].astype(object))
