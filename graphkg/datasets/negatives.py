"""False examples, drawn in Cypher from a seed."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from graphkg.datasets.dataset import shuffled, triple_keys
from graphkg.db.connection import Connection

ROUNDS = 12

# Given positives and a salt, the rows for which a negative was found, with their new ends.
Draw = Callable[[pd.DataFrame, int], pd.DataFrame]


def draw_negatives(
    positives: pd.DataFrame,
    draw: Draw,
    is_true: Callable[[pd.DataFrame], np.ndarray],
    seed: int,
    rounds: int = ROUNDS,
) -> pd.DataFrame:
    """At most one negative for each positive, none twice; failed draws are made again."""
    found = [positives.iloc[:0]]
    taken = np.empty(0, np.int64)
    for salt in shuffled(np.arange(rounds), seed) >> np.uint64(34):
        if positives.empty:
            break
        drawn = draw(positives, int(salt))
        keys = pd.Series(triple_keys(drawn))
        fresh = ~(keys.duplicated() | keys.isin(taken)).to_numpy()
        drawn = drawn[fresh & (drawn["head"] != drawn["tail"]).to_numpy() & ~is_true(drawn)]
        found.append(drawn)
        taken = np.concatenate([taken, triple_keys(drawn)])
        positives = positives.drop(drawn.index)
    return pd.concat(found).assign(label=0, support=0.0, papers=0)


def among(facts: pd.DataFrame) -> Callable[[pd.DataFrame], np.ndarray]:
    keys = pd.Index(triple_keys(facts)).unique()
    return lambda triples: keys.get_indexer(triple_keys(triples)) >= 0


def corrupting(
    connection: Connection, entities: pd.DataFrame, pool: np.ndarray, end: str, check_graph: bool
) -> Draw:
    """Replace the `head`, the `tail`, `either` or `both` by entities of the pool."""
    ids = entities["id"].tolist() if check_graph else []

    def draw(positives: pd.DataFrame, salt: int) -> pd.DataFrame:
        found = connection.one(
            "datasets/corrupt",
            ids=ids,
            pool=pool.tolist(),
            end=end,
            salt=salt,
            heads=positives["head"].tolist(),
            tails=positives["tail"].tolist(),
        )
        return positives.iloc[found["rows"]].assign(
            head=np.array(found["heads"], int), tail=np.array(found["tails"], int)
        )

    return draw
