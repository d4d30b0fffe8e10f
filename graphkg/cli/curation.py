"""The curator's commands."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import graphkg
from graphkg.cli.command import Out, RunOption, Top, Workspace, command, group

app = group("")
curate = group("Check, place and audit ChEBI statements.")
app.add_typer(curate, name="curate")


@command(curate, "check", "checked")
def check(
    workspace: Workspace,
    file: Annotated[Path, Argument(help="A table of head, relation, tail.")],
    run: RunOption = None,
    precision: Annotated[float, Option(help="Of the model's accepts and rejects.")] = 0.98,
    llm: Annotated[str | None, Option(help="An llm run for the uncertain ones.")] = None,
    budget: Annotated[int, Option(min=0, help="Most requests to send to it.")] = 500,
    out: Out = None,
) -> object:
    """Answer accept, review or reject for each statement."""
    return graphkg.curate_check(workspace, file, run, precision, llm, budget, out)


@command(curate, "suggest", "suggested")
def suggest(
    workspace: Workspace,
    terms: Annotated[list[str] | None, Argument(help="ChEBI terms or new names.")] = None,
    names: Annotated[Path | None, Option(help="A file with one a line.")] = None,
    relation: Annotated[str | None, Option(help="is_a or has_role. Default: both.")] = None,
    top: Top = 5,
    run: RunOption = None,
    out: Out = None,
) -> object:
    """Propose the most specific parents and roles."""
    return graphkg.curate_suggest(workspace, terms or (), names, relation, top, run, out)


@command(curate, "audit", "audited")
def audit(
    workspace: Workspace,
    run: Annotated[str | None, Option(help="A curator run whose settings to use.")] = None,
    top: Annotated[int, Option(min=0, help="Suspicious edges to list; 0 for exact faults only.")] = 100,
    out: Out = None,
) -> object:
    """List exact faults, and existing edges by suspicion."""
    return graphkg.curate_audit(workspace, run, top, out)


@command(curate, "export")
def export(
    workspace: Workspace, file: Annotated[Path, Argument(help=".kgcl, or .tsv for a ROBOT template.")]
) -> object:
    """Write the edits that verdicts call for."""
    return graphkg.curate_export(workspace, file)
