"""Checking that this machine's GPU trains every torch model, with no database."""

import os
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphkg.datasets.dataset import Dataset
from graphkg.errors import GraphkgError, needs_extra
from graphkg.models import model_class

_EXAMPLES, _COMPARED = 20_000, 200
_AGREEMENT = 0.99  # bfloat16 on the GPU keeps scores from being equal


def check_device(
    dataset: str | os.PathLike[str], encoder: str = "bert-tiny", llm: str | None = None
) -> pd.DataFrame:
    """Train briefly on an exported dataset, reload each model on the CPU, and compare the scores."""
    with needs_extra("check-device"):
        from graphkg.models.neural import best_device, on_device

    data, device = Dataset.from_export(Path(dataset)).training(), str(best_device())
    data = replace(data, valid=data.valid.sample(min(_COMPARED, len(data.valid)), random_state=0))
    brief = {"epochs": 2, "max_examples": _EXAMPLES, "encoder": encoder}
    checks: list[tuple[str, dict[str, Any]]] = [
        *((name, {"epochs": 2}) for name in ("transe", "distmult", "complex")),
        *((name, brief) for name in ("lmke", "finetune", "lstm")),
        ("lstm", brief | {"embedding": "transformer", "max_examples": 2000}),
        *([("llm", {"encoder": llm, "repeats": 1})] if llm else []),
    ]
    rows = []
    for name, settings in checks:
        kind = model_class(name)
        with tempfile.TemporaryDirectory() as checkpoints, tempfile.TemporaryDirectory() as folder:
            model, started = kind(data, kind.settings_class.parse(settings)), time.perf_counter()
            model.fit(Path(checkpoints))
            scores, seconds = model.score(data.valid), time.perf_counter() - started
            model.save(Path(folder))
            with on_device("cpu"):
                reloaded = kind(data, model.settings)
                reloaded.load(Path(folder))
                again = reloaded.score(data.valid)
        equal = np.allclose(scores, again, atol=1e-4, equal_nan=True)
        agreement = 1.0 if equal else float(np.corrcoef(scores, again)[0, 1])
        if not agreement >= _AGREEMENT:
            raise GraphkgError(
                f"{name}: scores on {device} and on the CPU correlate only at {agreement:.4f}."
            )
        rows.append(
            {
                "model": name,
                "embedding": settings.get("embedding"),
                "device": device,
                "seconds": seconds,
                "agreement_with_cpu": agreement,
            }
        )
    return pd.DataFrame(rows)
