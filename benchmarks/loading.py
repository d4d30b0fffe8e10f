"""Loading at real size: python benchmarks/loading.py writer|gnbr|mesh|quickstart"""

import os
import sys
import time
from dataclasses import replace
from pathlib import Path

import generate
import graphkg
from common import data_folder, metered, scratch_workspace, show, timed
from graphkg.db import guide
from graphkg_loaders import triples as triple_files
from graphkg_loaders.tables import Tables

EDGES = 2_000_000


def write_graph(workspace, entities, triples):
    files = workspace.path / "edges.tsv", workspace.path / "entities.tsv"
    for table, file in zip((triples, entities), files, strict=True):
        table.to_csv(file, sep="\t", index=False)
    return files


def usual_recipe(workspace, entities, triples):
    """Batched UNWIND and MERGE, through the same driver; gives the seconds of the edges."""
    with workspace.store.session() as session:
        session.run("CREATE CONSTRAINT FOR (n:Node) REQUIRE n.id IS UNIQUE").consume()

        def batched(query, table):
            for start in range(0, len(table), 10_000):
                rows = table.iloc[start : start + 10_000].to_dict("records")
                session.execute_write(lambda tx, rows=rows: tx.run(query, rows=rows).consume())

        batched("UNWIND $rows AS row MERGE (n:Node {id: row.id}) SET n += row", entities)
        started = time.perf_counter()
        for relation, rows in triples.groupby("relation"):
            batched(
                "UNWIND $rows AS row MATCH (h:Node {id: row.head}), (t:Node {id: row.tail}) "
                f"MERGE (h)-[r:{relation} {{source: 'edges'}}]->(t) "
                "SET r.support = row.support, r.pmids = [row.pmids]",
                rows,
            )
        return time.perf_counter() - started


def our_writer(workspace, files):
    """The edges alone, from memory, with the entities already there: as the recipe is timed."""
    (source,) = triple_files.sources(files[:1], files[1], None)
    tables = source.read()
    only_nodes = Tables(tables.nodes, tables.edges.slice(0, 0))
    workspace.store.load([replace(source, checksum="nodes", read=lambda: only_nodes)])
    return timed(workspace.store.load, [replace(source, read=lambda: tables)])[0]


def writer():
    entities, triples = generate.graph(EDGES)
    entities.loc[entities["rare"].idxmax(), "name"] = "cystic fibrosis"
    entities.loc[len(entities)] = {"id": "CHEBI:27732", "type": "Chemical", "name": "caffeine", "rare": False}
    triples.iloc[0, :3] = "CHEBI:27732", "IS_A", "DX:0"
    with scratch_workspace() as workspace:
        whole, recipe = timed(usual_recipe, workspace, entities, triples)
    show("UNWIND and MERGE", seconds=recipe, with_entities=whole, edges=len(triples))
    with scratch_workspace() as workspace:
        files = write_graph(workspace, entities, triples)
        whole, seconds = timed(our_writer, workspace, files)
        show("graphkg", seconds=seconds, times_faster=recipe / seconds, with_file_and_entities=whole)
        seconds, _ = timed(graphkg.load_triples, workspace, *files)
        show("unchanged file", seconds=seconds, times_faster=recipe / seconds)
        seconds, summary = timed(graphkg.dataset_rare, workspace, "paper", protocol="paper")
        show("paper dataset", seconds=seconds, **summary["counts"])
        seconds, dataset = timed(graphkg.read_dataset, workspace, "paper")
        show("reading it", seconds=seconds, examples=len(dataset.triples))
        graphkg.train(workspace, "paper", "degree", "degree")
        graphkg.score(workspace, "degree")
        for title, _, text in guide.queries():
            seconds, rows = timed(graphkg.query, workspace, text)
            show(f"Browser: {title}", seconds=seconds, rows=len(rows))


def gnbr():
    data = Path(os.environ["GRAPHKG_TEST_DATA"]) if "GRAPHKG_TEST_DATA" in os.environ else None
    for rows in (1_000_000, 10_000_000):
        with scratch_workspace() as workspace:
            generate.gnbr(workspace.path / "gnbr", rows, data)
            figures = metered(workspace, "load", "gnbr", workspace.path / "gnbr")
            edges = sum(source["edges"] for source in graphkg.db_status(workspace)["sources"])
            show("GNBR", rows=rows, edges=edges, **figures)


def mesh():
    with scratch_workspace() as workspace:
        generate.mesh_supplementary(file := workspace.path / "supp.xml", 350_000)
        show("MeSH", file_mb=file.stat().st_size >> 20, **metered(workspace, "load", "mesh", file))


def quickstart():
    with scratch_workspace() as workspace:
        graphkg.db_stop(workspace)
        show("quickstart", **metered(workspace, "quickstart", "--from", data_folder()))
        asked = {
            "candidates": ["cystic fibrosis"],
            "explain": ["Gentamicins", "cystic fibrosis"],
            "--help": [],
        }
        for command, arguments in asked.items():
            show(
                command,
                seconds=[round(metered(workspace, command, *arguments)["seconds"], 2) for _ in range(5)],
            )
        for function in (graphkg.candidates, graphkg.explain):
            times = [round(timed(function, workspace, *asked[function.__name__])[0], 3) for _ in range(5)]
            show(f"{function.__name__} from Python", seconds=times)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        {"writer": writer, "gnbr": gnbr, "mesh": mesh, "quickstart": quickstart}[name]()
