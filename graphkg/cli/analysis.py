"""The analyst's commands."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import graphkg
from graphkg.cli.command import Out, RunOption, Top, Workspace, command, group, settings_from

app = group("")
review = group("Record and list verdicts.")
app.add_typer(review, name="review")

By = Annotated[str | None, Option(help="The reviewer. Default: your user name.")]


@command(app, "candidates", "candidates")
def candidates(
    workspace: Workspace,
    disease: Annotated[str, Argument(help="A name, synonym or identifier. A chemical lists diseases.")],
    run: RunOption = None,
    top: Top = 20,
    role: Annotated[list[str] | None, Option(help="Only chemicals with this ChEBI or MeSH role.")] = None,
    gene: Annotated[list[str] | None, Option(help="Only chemicals linked to this gene.")] = None,
    only: Annotated[Path | None, Option(help="Only the chemicals listed in this file.")] = None,
    everything: Annotated[bool, Option("--all", help="Keep toxins, pollutants and reagents.")] = False,
    out: Out = None,
) -> object:
    """Rank chemicals for a disease, or diseases for a chemical."""
    found = graphkg.candidates(
        workspace, disease, run, top, roles=role or (), genes=gene or (), only=only, everything=everything
    )
    if out:
        found.export(out)
    return found


@command(app, "explain", "explanation")
def explain(workspace: Workspace, chemical: str, disease: str, run: RunOption = None) -> object:
    """Show the paths behind a score, and the evidence for and against."""
    return graphkg.explain(workspace, chemical, disease, run)


def _add_verdict(verdict: str) -> None:
    def run(
        workspace: Workspace,
        head: str,
        tail: str,
        note: Annotated[str, Option(help="The reason.")] = "",
        relation: str = "TREATS",
        by: By = None,
    ) -> object:
        return graphkg.review(workspace, verdict, head, tail, note, relation, by)

    run.__doc__ = f"{verdict.title()} one statement."
    command(review, verdict)(run)


_add_verdict("accept")
_add_verdict("reject")


@command(review, "import")
def import_(workspace: Workspace, file: Path, by: By = None) -> object:
    """Record a spreadsheet of chemical, disease, verdict, note."""
    return graphkg.review_file(workspace, file, by)


@command(review, "list")
def list_(workspace: Workspace, out: Out = None) -> object:
    """List every verdict."""
    return graphkg.reviews(workspace, out)


@command(app, "compare", "comparison")
def compare(workspace: Workspace, first: str, second: str, top: Top = 20) -> object:
    """Compare two runs' metrics and candidates."""
    return graphkg.compare(workspace, first, second, top)


@command(app, "report")
def report(
    workspace: Workspace,
    disease: Annotated[str | None, Argument(help="Without one, the report is on the run.")] = None,
    run: RunOption = None,
    top: Top = 20,
    out: Annotated[Path | None, Option(help="Default: named after the disease or run.")] = None,
) -> object:
    """Write a self-contained HTML page for a disease or a run."""
    return {"report": graphkg.report(workspace, disease, run, top, out)}


@command(app, "query", "rows")
def query(
    workspace: Workspace,
    cypher: str,
    param: Annotated[list[str] | None, Option(metavar="KEY=TEXT", help="A text parameter.")] = None,
) -> object:
    """Run a Cypher query."""
    return graphkg.query(workspace, cypher, settings_from(param))


@command(app, "browser", "browser")
def browser(workspace: Workspace, show: Annotated[bool, Option("--open/--no-open")] = True) -> object:
    """Open Neo4j Browser, with graphkg's style and guide."""
    return graphkg.browser(workspace, show)
