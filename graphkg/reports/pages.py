"""The report on a disease, and the report on a run."""

import re
import textwrap
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from graphkg.analysis.explanation import evidence_paths
from graphkg.analysis.lists import NOTICE, candidates, held_out_figures
from graphkg.datasets import storage
from graphkg.files import replacing
from graphkg.reports import plots
from graphkg.runs import records
from graphkg.runs.evaluating import evaluate
from graphkg.runs.records import Run
from graphkg.workspace import PathLike, Workspace


def _cell(value: Any) -> str:
    if value is None or value is pd.NA or value is False or value != value:
        return ""
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) >= 0.01 or value == 0 else f"{value:.2g}"
    return "yes" if value is True else str(value)


def render(template: str, path: Path, **context: Any) -> Path:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, undefined=jinja2.StrictUndefined
    )
    pages.filters |= {
        "cell": _cell,
        "lines": lambda text, width: textwrap.wrap(text, width, max_lines=2, placeholder="..."),
    }
    with replacing(path) as pending:
        pending.write_text(pages.get_template(template).render(context), encoding="utf-8")
    return path


def _about(workspace: Workspace, run: Run) -> dict[str, Any]:
    metrics = run.metrics or evaluate(workspace, run.name)
    drawn = [
        plots.against_baseline(metrics),
        plots.calibration(metrics),
        *plots.convergence({run.name: run.history}),
    ]
    return {
        "run": run,
        "metrics": metrics,
        "held_out": held_out_figures(records.get(workspace, run.name)),
        "plots": drawn,
        "dataset": storage.summary(workspace.store, run.dataset),
        "notice": NOTICE,
    }


def report(
    workspace: Workspace,
    disease: str | None = None,
    run: str | None = None,
    top: int = 20,
    out: PathLike | None = None,
) -> Path:
    """Write one HTML page that needs no network: on a disease's candidates, or else on the run."""
    store = workspace.store
    if disease:
        found = candidates(workspace, disease, run, top)
        record, name = records.get(workspace, found.run), found.name
        rows = found.candidates.to_dict("records")
        for row in rows:
            pair = (row["id"], found.id) if found.lists == "chemicals" else (found.id, row["id"])
            row["paths"] = evidence_paths(store, pair[0], pair[1], found.stored[row["id"]])
        context: dict[str, Any] = {"found": found, "rows": rows}
    else:
        only_chebi = all(other.kind == "chebi" for other in records.all_runs(workspace))
        record = records.get(workspace, run) if run else records.choose(workspace, None, chebi=only_chebi)
        name = record.name
        best = pd.DataFrame(store.one("analysis/top_predictions", run=name, top=1), dtype=object)
        context = {
            "best": best.sort_values("probability", ascending=False)
            .head(top)[["head_name", "tail_name", "probability"]]
            .set_axis(["chemical", "disease", "probability"], axis=1)
        }
    path = Path(out or re.sub(r"\W+", "-", name.lower()).strip("-")[:100] + ".html")
    return render("disease.html" if disease else "run.html", path, **context, **_about(workspace, record))
