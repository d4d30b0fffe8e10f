import re
from importlib import resources

import pytest

import graphkg
import samples
from conftest import graph_of, load_sample, rows
from graphkg import GraphkgError
from graphkg.db import identity, lookup
from graphkg.db.connection import cypher
from graphkg.errors import AmbiguousNameError, NotFoundError


def load_all(workspace, parent, order=tuple(samples.ALL_FILES)):
    return [graphkg.load(workspace, name, samples.folder(parent, name)) for name in order]


def edges_file(path, count, start=0):
    return samples.write(path, "".join(f"a{n}\tlikes\tb{n}\n" for n in range(start, count)))


def test_neither_order_nor_repetition_changes_the_graph(workspace, tmp_path):
    load_all(workspace, tmp_path)
    first = graph_of(workspace)
    assert {s.status for report in load_all(workspace, tmp_path) for s in report.sources} == {"unchanged"}
    for name in samples.ALL_FILES:
        assert (
            sum(
                s.added + s.removed
                for s in graphkg.load(workspace, name, tmp_path / name, replace=True).sources
            )
            == 0
        )
    assert graph_of(workspace) == first
    for name in list(workspace.store.sources()):
        graphkg.unload(workspace, name)
    assert graph_of(workspace) == []
    load_all(workspace, tmp_path, reversed(samples.ALL_FILES))
    assert graph_of(workspace) == first


def test_sources_meet_through_identity(workspace, tmp_path):
    report = load_all(workspace, tmp_path)[-1]
    canonical = dict(rows(workspace, "MATCH (n:Entity) RETURN n.id, n.canonical"))
    assert [canonical[i] for i in ("ORPHA:586", "HGNC:1884", "CHEBI:15365")] == [
        "MESH:D003550",
        "NCBIGene:1080",
        "MESH:D001241",
    ]
    assert report.conflicts == [["MESH:C000001", "MESH:C000002", "ORPHA:6"]]
    assert canonical["ORPHA:6"] == "ORPHA:6"
    assert rows(workspace, "MATCH (n:RareDisease {id: 'MESH:C999999'}) RETURN n.name") == [
        ("Retired in MeSH",)
    ]
    assert rows(workspace, "MATCH (n:Entity) WHERE n.name IS NULL RETURN n.id") == []

    graphkg.load(
        workspace,
        "sssom",
        samples.write(
            tmp_path / "no.tsv", samples.sssom("chebi:15365;skos:exactMatch;Not;mesh:D001241", name="no")
        ),
    )
    assert lookup.resolve(workspace.store, "CHEBI:2890").id == "CHEBI:15365"


def test_a_negation_holds_across_a_chain():
    found = identity.resolve([("MESH:1", "MONDO:1"), ("MONDO:1", "ORPHA:1")], [("ORPHA:1", "MESH:1")], {})
    assert (found.canonical, found.conflicts) == ({}, [["MESH:1", "MONDO:1", "ORPHA:1"]])


def test_lookup(workspace, tmp_path):
    load_all(workspace, tmp_path)
    store = workspace.store
    for text in (
        "cystic  FIBROSIS",
        "Mucoviscidosis",
        "mesh:d003550",
        "D003550",
        "Orphanet:586",
        "UMLS:C0010674",
        "DOID:1485",
    ):
        assert lookup.resolve(store, text, "Disease").id == "MESH:D003550"
    assert (
        lookup.resolve(store, "CAS:50-78-2").id
        == lookup.resolve(store, 'the "old" quotes').id
        == "MESH:D001241"
    )
    with pytest.raises(
        AmbiguousNameError, match=r"Cystic Fibrosis \(MESH:D003550, \d+ edges\); Lung Diseases"
    ):
        lookup.resolve(store, "CF")
    with pytest.raises(NotFoundError, match="Did you mean: Cystic Fibrosis"):
        lookup.resolve(store, "cistic fibrosys", "Disease")
    for text in ('"', "\\", "a AND (", "", "x" * 9000, "'}) DETACH DELETE n //"):
        with pytest.raises(NotFoundError):
            lookup.resolve(store, text)


def test_namesakes_in_a_group_too_wide_to_collapse_are_one(workspace, tmp_path):
    names = "id,name\nMESH:D1,Marfan\nORPHA:1,Marfan\nORPHA:2,Marfan type 1\nMESH:D3,Dent\nORPHA:3,Dent\n"
    links = "ORPHA:1,same as,MESH:D1\nORPHA:2,same as,MESH:D1\nORPHA:3,is a,MESH:D3\n"
    files = samples.write(tmp_path / "l.csv", links), samples.write(tmp_path / "n.csv", names)
    assert len(graphkg.load_triples(workspace, *files).conflicts) == 1
    assert len(lookup.resolve(workspace.store, "marfan").ids) == 1
    assert lookup.resolve(workspace.store, "marfan").id.startswith("MESH:")
    with pytest.raises(AmbiguousNameError):
        lookup.resolve(workspace.store, "dent")


def test_a_lookup_reads_indexes_and_not_every_entity(workspace, tmp_path):
    path = samples.write(tmp_path / "many.tsv", "".join(f"a{n}\tlikes\tb{n}\n" for n in range(1000)))
    graphkg.load_triples(workspace, path)
    asked = [{"key": "a7", "text": "a7", "ids": ["a7"], "phrases": '"a7"'}]
    with workspace.store.session() as session:
        steps = [session.run("PROFILE " + cypher("lookup/exact"), asked=asked, label=None).consume().profile]
    for step in steps:
        steps += step.get("children", [])
    assert 0 < sum(step.get("dbHits", 0) for step in steps) < 200


def test_names_stay_text(workspace, tmp_path):
    names = ["nan", "NA", "na", "null", "007", "1e5", "Crohn's", 'say "hi"', "`}) DETACH DELETE n //", "-"]
    path = samples.write(tmp_path / "odd.tsv", "".join(f"{name}\tx`y) z\tmesh:D000001\n" for name in names))
    graphkg.load_triples(workspace, path)
    assert sorted(
        rows(workspace, "MATCH (n)-[:X_Y_Z {source: 'odd.tsv'}]->({id: 'MESH:D000001'}) RETURN n.name")
    ) == sorted((n,) for n in names)
    assert [lookup.resolve(workspace.store, name).name for name in names] == names
    assert lookup.resolve(workspace.store, "Crohn\u2019s").name == "Crohn's"


def test_a_new_release_drops_only_what_it_dropped(workspace, tmp_path):
    graphkg.load_triples(workspace, edges_file(tmp_path / "other.tsv", 3))
    graphkg.load_triples(workspace, edges_file(tmp_path / "v1.tsv", 10), source="mine")
    graphkg.review(workspace, "accept", "mine:a0", "mine:b0", relation="likes")
    (loaded,) = graphkg.load_triples(
        workspace, edges_file(tmp_path / "v2.tsv", 11, start=2), source="mine"
    ).sources
    assert (loaded.added, loaded.removed) == (1, 2)
    assert dict(rows(workspace, "MATCH ()-[r:LIKES]->() RETURN r.source, count(*)")) == {
        "mine": 9,
        "other.tsv": 3,
    }
    assert rows(
        workspace, "MATCH (n:Entity) WHERE n.id IN ['mine:a0', 'mine:a1'] RETURN n.id, n.retired"
    ) == [("mine:a0", True)]
    assert len(graphkg.reviews(workspace)) == 1
    graphkg.load_triples(workspace, tmp_path / "v1.tsv", source="mine")
    assert rows(workspace, "MATCH (n {retired: true}) RETURN n.id") == []


def test_dropping_over_half_needs_replace_but_changing_properties_does_not(workspace, tmp_path):
    path = edges_file(tmp_path / "e.tsv", 10)
    graphkg.load_triples(workspace, path)
    graphkg.load_triples(workspace, samples.write(path, path.read_text().replace("\n", "\t0.5\n")))
    before = graph_of(workspace)
    with pytest.raises(GraphkgError, match=r"drop 6 of the 10 edges.*--replace"):
        graphkg.load_triples(workspace, edges_file(path, 4))
    assert graph_of(workspace) == before
    graphkg.load_triples(workspace, path, replace=True)
    assert rows(workspace, "MATCH ()-[r:LIKES]->() RETURN count(r), min(r.support)") == [(4, 1.0)]


def test_one_broken_file_loads_none_of_the_folder(workspace, tmp_path):
    folder = samples.folder(tmp_path, "ctd")
    samples.write(folder / "pathways.tsv", samples.CTD_FILES["pathways.tsv"][:-20])
    with pytest.raises(GraphkgError, match=r"pathways\.tsv, line 6"):
        graphkg.load(workspace, "ctd", folder)
    assert rows(workspace, "MATCH (n) WHERE labels(n) <> ['GraphKGStore'] RETURN n") == []


def test_other_peoples_data_is_left_alone(workspace):
    graphkg.query(
        workspace,
        "CREATE (:Entity:RareDisease:Disease {id: 'MESH:D003550'})<-[:PREDICTED {run: 'r'}]-(a:Entity {id: 'MESH:D003550'}),"
        "(a)-[:TREATS {source: 'sample'}]->(:Source {name: 'sample'}), (a)-[:EXAMPLE {dataset: 'd'}]->(:Run:Dataset {name: 'r'})",
    )
    theirs = "MATCH (n) WHERE NOT n:GraphKG AND NOT n:GraphKGStore AND NOT n:GraphKGBlock RETURN n, [(n)-[r]-() | r]"
    before = rows(workspace, theirs)
    load_sample(workspace)
    graphkg.dataset_rare(workspace, "d")
    graphkg.train(workspace, "d", "r", "degree")
    graphkg.score(workspace, "r")
    graphkg.delete_dataset(workspace, "d", runs=True)
    graphkg.unload(workspace, "sample")
    assert len(before) == 4
    assert rows(workspace, theirs) == before
    assert graph_of(workspace) == []


def test_a_newer_format_is_refused(workspace):
    store = workspace.store
    graphkg.query(workspace, "MATCH (s:GraphKGStore {key: 'state'}) SET s.format = 99")
    try:
        with pytest.raises(GraphkgError, match="format 99, written by a newer graphkg"):
            graphkg.list_runs(workspace)
    finally:
        with store.session() as session:
            session.run("MATCH (s:GraphKGStore {key: 'state'}) SET s.format = 1").consume()


def test_every_query_is_commented_valid_and_used(workspace):
    root = resources.files("graphkg_cypher")
    source = "".join(file.read_text() for file in resources.files("graphkg").rglob("*.py"))
    files = list(root.rglob("*.cypher"))
    assert len(files) > 40
    for file in files:
        name = file.relative_to(root).with_suffix("").as_posix()
        assert file.read_text().startswith("// "), name
        assert name.startswith("browser/") or f'"{name}"' in source, name
        for statement in filter(str.strip, re.split(r";\s*$", cypher(name), flags=re.M)):
            graphkg.query(workspace, f"EXPLAIN {statement}")
