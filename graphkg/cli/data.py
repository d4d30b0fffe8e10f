"""Commands for the server, sources and datasets."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import graphkg
from graphkg.cli.command import Protocol, Seed, Workspace, command, group

app = group("")
db = group("The local Neo4j server, and backups.")
load = group("Load files, or folders of them, into the graph.")
dataset = group("Build and manage frozen datasets.")
for name, commands in (("db", db), ("load", load), ("dataset", dataset)):
    app.add_typer(commands, name=name)

Replace = Annotated[
    bool, Option("--replace", help="Load even if unchanged, or if over half of a source's edges would go.")
]
Entities = Annotated[Path | None, Option(help="A table of id, name, type, rare, synonyms, definition.")]


@command(app, "demo", "started")
def demo(workspace: Workspace) -> object:
    """Run the whole job on a small bundled sample."""
    return graphkg.demo(workspace)


@command(app, "quickstart", "started")
def quickstart(
    workspace: Workspace,
    folder: Annotated[
        Path | None, Option("--from", help="Find the files here instead of downloading.")
    ] = None,
) -> object:
    """Run the whole job on CTD and Orphanet."""
    return graphkg.quickstart(workspace, folder)


@command(db, "start", "status")
def start(workspace: Workspace) -> object:
    """Start the server; any command that needs it does too."""
    return graphkg.db_start(workspace)


@command(db, "stop")
def stop(workspace: Workspace) -> object:
    """Stop the server."""
    return {"stopped": graphkg.db_stop(workspace)}


@command(db, "status", "status")
def status(workspace: Workspace) -> object:
    """Show whether the server runs, and what is loaded."""
    return graphkg.db_status(workspace)


@command(db, "backup")
def backup(workspace: Workspace, file: Path) -> object:
    """Write the graph and the runs to one file."""
    return {"backup": graphkg.db_backup(workspace, file)}


@command(db, "restore", "status")
def restore(
    workspace: Workspace,
    file: Path,
    replace: Annotated[bool, Option("--replace", help="Overwrite existing data.")] = False,
) -> object:
    """Restore a backup into this workspace."""
    return graphkg.db_restore(workspace, file, replace)


@command(app, "download")
def download(
    workspace: Workspace,
    sources: Annotated[list[str], Argument(help="ctd, orphanet, gnbr, mesh, chebi")],
    to: Annotated[Path | None, Option(help="Default: the workspace's downloads folder.")] = None,
    refresh: Annotated[bool, Option("--refresh", help="Fetch files that are already there.")] = False,
) -> object:
    """Fetch publishers' files, resuming where it stopped."""
    return graphkg.download(workspace, sources, to, refresh)


def _add_loader(publisher: str, about: str) -> None:
    def run(workspace: Workspace, paths: list[Path], replace: Replace = False) -> object:
        return graphkg.load(workspace, publisher, paths, replace)

    run.__doc__ = about
    command(load, publisher, "loaded")(run)


_add_loader("ctd", "CTD's vocabularies and associations.")
_add_loader("orphanet", "Orphadata's product1, product6 and classifications, and ORDO as OBO.")
_add_loader("gnbr", "GNBR's parts i and ii, given together.")
_add_loader("mesh", "MeSH descriptors and supplementary records, as XML.")
_add_loader("chebi", "ChEBI as OBO.")
_add_loader("sssom", "SSSOM mapping sets.")


@command(load, "triples", "loaded")
def triples(
    workspace: Workspace,
    files: list[Path],
    entities: Entities = None,
    source: Annotated[str | None, Option(help="Default: each file's name.")] = None,
    replace: Replace = False,
) -> object:
    """Your own head, relation, tail tables: TSV, CSV, Excel or Parquet."""
    return graphkg.load_triples(workspace, files, entities, source, replace)


@command(app, "unload")
def unload(workspace: Workspace, source: str) -> object:
    """Remove one source from the graph."""
    graphkg.unload(workspace, source)
    return {"unloaded": source}


@command(dataset, "rare", "dataset")
def rare(
    workspace: Workspace,
    name: str,
    protocol: Protocol = "strict",
    split: Annotated[str, Option(help="pairs, cold, family, source or release.")] = "pairs",
    seed: Seed = 0,
    depth: Annotated[int | None, Option(min=1, help="Steps of search. Default: 4; paper 2.")] = None,
    cap: Annotated[
        int | None, Option(min=0, help="Most neighbours followed. Default: 0, all; paper 120.")
    ] = None,
    relation: Annotated[str, Option(help="The relation to predict.")] = "TREATS",
    test_source: Annotated[str | None, Option(help="Test on what only this source says.")] = None,
    since: Annotated[str | None, Option(help="Test on what the graph has gained since this dataset.")] = None,
    verdicts: Annotated[bool, Option("--verdicts", help="Train on reviewers' verdicts too.")] = False,
) -> object:
    """Extract, split and freeze the subgraph around the rare diseases."""
    return graphkg.dataset_rare(
        workspace,
        name,
        protocol=protocol,
        split=split,
        seed=seed,
        depth=depth,
        cap=cap,
        relation=relation,
        test_source=test_source,
        since=since,
        verdicts=verdicts,
    )


@command(dataset, "chebi", "dataset")
def chebi(
    workspace: Workspace,
    name: str,
    task: Annotated[int, Option(min=1, max=3, help="Negatives: 1 random, 2 flipped, 3 sibling.")],
    protocol: Protocol = "strict",
    seed: Seed = 0,
) -> object:
    """Freeze ChEBI's statements with one false statement each."""
    return graphkg.dataset_chebi(workspace, name, task, protocol, seed)


@command(dataset, "import", "dataset")
def import_(
    workspace: Workspace,
    name: str,
    train: Annotated[list[Path], Option()],
    valid: Annotated[list[Path], Option()],
    test: Annotated[list[Path], Option()],
    target: Annotated[str, Option(help="The relation whose heads are ranked.")],
    entities: Entities = None,
    seed: Seed = 0,
    source: Annotated[str | None, Option(help="Share ids with this source's names.")] = None,
) -> object:
    """Freeze and audit ready-made splits."""
    return graphkg.dataset_import(workspace, name, train, valid, test, target, entities, seed, source)


@command(dataset, "list")
def list_(workspace: Workspace) -> object:
    """List the datasets."""
    return graphkg.list_datasets(workspace)


@command(dataset, "show", "dataset")
def show(workspace: Workspace, name: str) -> object:
    """Show a dataset's hash and counts."""
    return graphkg.show_dataset(workspace, name)


@command(dataset, "audit", "audit")
def audit(workspace: Workspace, name: str) -> object:
    """Find training edges that give held-out ones away."""
    return graphkg.audit_dataset(workspace, name)


@command(dataset, "export")
def export(workspace: Workspace, name: str, folder: Path) -> object:
    """Write a dataset to a folder, as TSV and Parquet."""
    return {"exported": graphkg.export_dataset(workspace, name, folder)}


@command(dataset, "delete")
def delete(
    workspace: Workspace,
    name: str,
    runs: Annotated[bool, Option("--runs", help="Delete its runs too.")] = False,
) -> object:
    """Delete a dataset."""
    graphkg.delete_dataset(workspace, name, runs)
    return {"deleted": name}
