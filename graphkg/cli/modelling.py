"""Commands that train, evaluate and score."""

from pathlib import Path
from typing import Annotated

from typer import Option

import graphkg
from graphkg.cli.command import Out, Top, Workspace, command, group, settings_from
from graphkg.models import MODELS

app = group("")

Name = Annotated[str, Option(help="The new run's name.")]
Replace = Annotated[bool, Option("--replace", help="Overwrite a run of that name.")]
Settings = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any other setting.")]


@command(app, "train", "trained")
def train(
    workspace: Workspace,
    dataset: str,
    name: Name,
    model: Annotated[
        str | None, Option(help=f"{', '.join(MODELS)}. Default: ranker; for ChEBI, curator.")
    ] = None,
    encoder: Annotated[str | None, Option(help="A Hugging Face name, a folder or a preset.")] = None,
    epochs: Annotated[int | None, Option(min=1)] = None,
    seed: Annotated[int | None, Option(min=0)] = None,
    preset: Annotated[str | None, Option(help="`paper` for the published settings.")] = None,
    settings: Settings = None,
    search: Annotated[int, Option(min=0, help="Try this many settings on validation data.")] = 0,
    shortlist_run: Annotated[
        str | None, Option(help="The run whose shortlist a language model re-scores.")
    ] = None,
    shortlist: Annotated[int, Option(min=0, help="That shortlist's length; 0 scores all candidates.")] = 100,
    replace: Replace = False,
) -> object:
    """Train a model on a dataset. An interrupted run resumes."""
    named = {"encoder": encoder, "epochs": epochs, "seed": seed, "preset": preset}
    given = {key: value for key, value in named.items() if value is not None} | settings_from(settings)
    return graphkg.train(
        workspace,
        dataset,
        name,
        model,
        given,
        search=search,
        shortlist_run=shortlist_run,
        shortlist=shortlist,
        replace=replace,
    )


@command(app, "refit", "trained")
def refit(workspace: Workspace, run: str, name: Name, replace: Replace = False) -> object:
    """Fit a run's settings on all the evidence, held-out splits included."""
    return graphkg.refit(workspace, run, name, replace=replace)


@command(app, "evaluate", "evaluation")
def evaluate(workspace: Workspace, run: str) -> object:
    """Measure a run on its test split, beside the baselines."""
    return graphkg.evaluate(workspace, run)


@command(app, "score", "scored")
def score(
    workspace: Workspace,
    run: str,
    disease: Annotated[list[str] | None, Option(help="Default: all rare diseases.")] = None,
    triples: Annotated[Path | None, Option(help="Score this table's triples instead.")] = None,
    top: Top = 100,
    out: Out = None,
) -> object:
    """Write a run's scores to the graph as PREDICTED edges."""
    return graphkg.score(workspace, run, disease or (), triples, top, out)


@command(app, "runs")
def runs(
    workspace: Workspace,
    delete: Annotated[str | None, Option(help="Delete this run and its predictions.")] = None,
) -> object:
    """List the runs, newest first."""
    if delete:
        graphkg.delete_run(workspace, delete)
    return graphkg.list_runs(workspace)
