"""What can be told without looking at the entities themselves."""

import numpy as np
import pandas as pd

from graphkg.datasets.dataset import TrainingData


def type_only(data: TrainingData, examples: pd.DataFrame) -> np.ndarray:
    """The share of true training examples among those of the same relation and types."""
    types = pd.factorize(data.entities["type"])[0]

    def shape(triples: pd.DataFrame) -> pd.MultiIndex:
        return pd.MultiIndex.from_arrays(
            [types[triples["head"]], triples["relation"], types[triples["tail"]]]
        )

    shares = pd.Series(data.train["label"].to_numpy(), shape(data.train)).groupby(level=[0, 1, 2]).mean()
    return shares.reindex(shape(examples), fill_value=0.0).to_numpy()
