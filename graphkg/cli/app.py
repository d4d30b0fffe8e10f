"""The command tree."""

from graphkg.cli import analysis, curation, data, modelling, research
from graphkg.cli.command import WorkspaceOption, group

app = group("Rare-disease drug repurposing and ChEBI curation on a Neo4j knowledge graph.")


@app.callback()
def options(workspace: WorkspaceOption = None) -> None:
    """Commands read this option from their context."""


for module in (data, modelling, analysis, curation, research):
    app.add_typer(module.app)
