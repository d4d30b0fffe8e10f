import gzip
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

import generate
import samples
from graphkg import GraphkgError
from graphkg_loaders import gnbr, obo
from graphkg_loaders.files import find
from graphkg_loaders.gnbr_themes import THEMES
from graphkg_loaders.ids import relation_type
from graphkg_loaders.registry import LOADERS


def read(publisher, *paths):
    """Nodes by id and edges by (head, type, tail), over all the sources found."""
    nodes, edges, left_out = {}, {}, {}
    for source in find([LOADERS[publisher]], paths).sources:
        tables = source.read()
        for row in tables.nodes.to_pylist():
            nodes[row["id"]] = {k: v for k, v in row.items() if v is not None} | nodes.get(row["id"], {})
        edges |= {(e["head"], e["type"], e["tail"]): e for e in tables.edges.to_pylist()}
        left_out |= tables.left_out
    return nodes, edges, left_out


def test_ctd(tmp_path):
    nodes, edges, left_out = read("ctd", samples.folder(tmp_path, "ctd"))
    assert set(edges) == {
        ("MESH:C545203", "TREATS", "MESH:D003550"),
        ("MESH:D007608", "TREATS", "MESH:D012640"),
        ("MESH:D007608", "CAUSES_OR_MARKS", "MESH:D012640"),
        ("NCBIGene:1080", "MARKER_FOR", "MESH:D003550"),
        ("NCBIGene:1080", "TARGET_FOR", "MESH:D003550"),
        ("MESH:D003550", "IS_A", "MESH:D008171"),
        ("MESH:D001241", "IS_A", "MESH:D012459"),
        ("NCBIGene:1080", "IN_PATHWAY", "KEGG:hsa02010"),
        ("MESH:C545203", "INCREASES_ACTIVITY", "NCBIGene:1080"),
        ("MESH:D001241", "INTERACTS_WITH", "NCBIGene:1080"),
    }
    assert edges["MESH:C545203", "INCREASES_ACTIVITY", "NCBIGene:1080"]["pmids"] == [8, 9]
    assert nodes["MESH:D003550"]["definition"] == "See MIM#1 too."
    assert left_out == {"inferred rows": 1}


def test_orphanet(tmp_path):
    nodes, edges, _ = read("orphanet", samples.folder(tmp_path, "orphanet"))
    assert {key for key, node in nodes.items() if node.get("rare")} == {f"ORPHA:{n}" for n in (586, 5, 6, 7)}
    assert {tail for head, kind, tail in edges if (head, kind) == ("ORPHA:586", "SAME_AS")} == {
        "MESH:D003550"
    }
    assert {
        ("ORPHA:586", "IS_A", "ORPHA:2"),
        ("ORPHA:7", "IS_A", "ORPHA:2"),
        ("ORPHA:7", "NARROWER_THAN", "MESH:D008171"),
    } < set(edges)
    assert edges["HGNC:1884", "CAUSAL_MUTATION", "ORPHA:586"]["pmids"] == [11, 12]
    assert edges["hgnc.symbol:ABC1", "CANDIDATE_GENE_TESTED", "ORPHA:7"]["support"] == 0.5


def test_the_newest_release_wins_a_record_whatever_its_encoding(tmp_path):
    old = samples.product1(
        samples.disorder(1, "Old", references=[("MeSH", "D000001", "E")]),
        samples.disorder(2, "Beh\xe7et"),
        year=2020,
        encoding="ISO-8859-1",
    )
    samples.write(tmp_path / "z.xml", old, "latin-1")
    samples.write(tmp_path / "a.xml", samples.product1(samples.disorder(1, "New")))
    nodes, edges, _ = read("orphanet", tmp_path)
    assert ([nodes[f"ORPHA:{n}"]["name"] for n in (1, 2)], edges) == (["New", "Beh\xe7et"], {})


def test_mesh(tmp_path):
    nodes, edges, _ = read("mesh", samples.folder(tmp_path, "mesh"))
    assert set(edges) == {
        ("MESH:D001241", "IS_A", "MESH:D009930"),
        ("MESH:D001241", "HAS_ROLE", "MESH:D000700"),
        ("MESH:C000007", "MAPPED_TO", "MESH:D008171"),
    }
    assert [nodes[f"MESH:{ui}"]["type"] for ui in ("D001241", "D000700", "C000007")] == [
        "Chemical",
        "Role",
        "Disease",
    ]
    assert (nodes["MESH:D001241"]["definition"], nodes["MESH:D001241"]["synonyms"]) == (
        "About Aspirin.",
        ["Aspirin, other name"],
    )


def test_xml_entities_are_never_resolved(tmp_path):
    secret = samples.write(tmp_path / "secret.txt", "hidden")
    record = samples.descriptor("D000001", "&leak;", "C01")
    text = f'<!DOCTYPE DescriptorRecordSet [<!ENTITY leak SYSTEM "{secret.as_uri()}">]><DescriptorRecordSet>{record}</DescriptorRecordSet>'
    with pytest.raises(GraphkgError, match="declares XML entities"):
        read("mesh", samples.write(tmp_path / "desc.xml", text))


def test_chebi(tmp_path):
    nodes, edges, _ = read("chebi", samples.folder(tmp_path, "chebi"))
    acid = nodes["CHEBI:15365"]
    assert acid["definition"] == 'A made-up (1<->1) "acid".'
    assert acid["synonyms"] == ["Off!", 'the "old" quotes']
    assert (acid["smiles"], acid["charge"], acid["xrefs"]) == ("C/C=C\\C", 0, ["CAS:50-78-2"])
    assert (nodes["CHEBI:13719"]["name"], nodes["CHEBI:13719"]["charge"]) == ("2-{acetyl}salicylate", -1)
    assert (nodes["CHEBI:35480"]["name"], nodes["CHEBI:35480"]["type"]) == ("63442", "Role")
    assert nodes["CHEBI:27189"]["obsolete"]
    assert nodes["CHEBI:999999"]["record_type"] == "undefined"
    assert {kind for _, kind, _ in edges} == {"HAS_ROLE", "IS_CONJUGATE_ACID_OF", "IS_A"}


@given(st.text(st.characters(categories=["L", "N", "P", "S", "Zs"])))
def test_obo_quoting_round_trips(text):
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    assert obo.Term(None, 1, {}).quoted(f'"{escaped}" EXACT []') == (text, " EXACT []")


def test_gnbr(tmp_path):
    nodes, edges, left_out = read("gnbr", samples.folder(tmp_path, "gnbr"))
    assert set(edges) == {
        ("MESH:D001241", "TREATS", "MESH:D008171"),
        ("CHEBI:13719", "TREATS", "MESH:D008171"),
        ("OMIM:219700", "HAS_PROGRESSION_MARKER", "MESH:D001241"),
    }
    treats = edges["MESH:D001241", "TREATS", "MESH:D008171"]
    assert (treats["papers"], treats["pmids"], treats["theme"]) == (2, [1, 2], "T")
    assert treats["support"] == pytest.approx(1 - 0.1**2)
    assert treats["sentences"][0] == 'Said in 1 ( " ) .'
    assert nodes["MESH:D001241"]["synonyms"] == ["aspirin", "ASA"]
    assert "NA" in nodes["MESH:D008171"]["synonyms"]
    assert left_out == {"rows without an identifier": 1, "rows whose path has no theme": 1}


def test_gnbr_keeps_36_themes_apart_in_any_packing(tmp_path):
    generate.gnbr(tmp_path / "plain", 20_000)
    _, edges, _ = read("gnbr", tmp_path / "plain")
    assert len({kind for _, kind, _ in edges}) == sum(map(len, THEMES.values())) == 36
    assert all(0 < e["support"] <= 1 and len(e["sentences"]) == min(e["papers"], 3) for e in edges.values())
    (tmp_path / "zips").mkdir()
    for file in (tmp_path / "plain").iterdir():
        with zipfile.ZipFile(tmp_path / "zips" / f"{file.name}.zip", "w") as archive:
            archive.write(file, file.name)
    assert read("gnbr", tmp_path / "zips")[1] == edges


@pytest.mark.parametrize(
    ("cell", "kind", "ids"),
    [
        ("50689;116590;50689(Tax:10116)", "Gene", ["NCBIGene:50689", "NCBIGene:116590"]),
        ("300082", "Disease", ["OMIM:300082"]),
        ("D002245|CHEBI:7896", "Chemical", ["MESH:D002245", "CHEBI:7896"]),
        ("null", "Gene", []),
    ],
)
def test_gnbr_identifier_spellings(cell, kind, ids):
    assert gnbr.parse_ids(cell, kind) == ids


def test_gnbr_needs_both_parts(tmp_path):
    with pytest.raises(GraphkgError, match="part ii"):
        read("gnbr", samples.folder(tmp_path, "gnbr") / "themes.txt")


def test_relation_names_stay_apart():
    spelt = ["is a", "isA", "E+", "E-", "E", "side-effect", "\uff29s"]
    assert list(map(relation_type, spelt)) == ["IS_A", "IS_A", "E_PLUS", "E_MINUS", "E", "SIDE_EFFECT", "IS"]


@pytest.mark.parametrize(
    ("publisher", "name", "content", "message"),
    [
        (
            "ctd",
            "a.tsv",
            samples.CTD_FILES["diseases.tsv"][:-12].encode(),
            r"a.tsv, line 7: 2 columns instead of 6",
        ),
        (
            "ctd",
            "a.gz",
            gzip.compress(samples.CTD_FILES["diseases.tsv"].encode())[:-15],
            "a.gz: the file is truncated",
        ),
        ("ctd", "CTD_diseases.tsv.gz", b"<!DOCTYPE html><html>Sorry", "HTML page"),
        (
            "orphanet",
            "a.xml",
            samples.ORPHANET_FILES["nomenclature.xml"][:-99].encode(),
            r"a.xml, line \d+: the XML is truncated",
        ),
        ("chebi", "a.obo", samples.CHEBI.partition("Off!")[0].encode(), "a.obo, line 4: unclosed quotes"),
        ("sssom", "a.tsv", samples.sssom("mesh:D1;skos:exa").encode(), "a.tsv, line 3"),
        ("mesh", "desc2026.xml", b"", "empty"),
    ],
)
def test_a_broken_file_is_an_error_even_in_a_folder(tmp_path, publisher, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(GraphkgError, match=message):
        read(publisher, tmp_path)


def test_other_files_are_skipped_in_a_folder_and_refused_by_name(tmp_path):
    other = samples.write(samples.folder(tmp_path, "ctd") / "notes.txt", "my notes")
    assert find([LOADERS["ctd"]], [tmp_path]).skipped == [other]
    with pytest.raises(GraphkgError, match=r"notes\.txt: its content is not that of any CTD file"):
        find([LOADERS["ctd"]], [other])
