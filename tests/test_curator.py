import pandas as pd

import graphkg
import samples
from conftest import rows
from graphkg.runs import records

STATEMENTS = [
    ("2-methylbenzamide", "is_a", "benzamides", "accept", "already stated"),
    ("CHEBI:1000", "is a", "chemical entity", "accept", "entailed"),
    ("CHEBI:1000", "RO:0000087", "role", "accept", "entailed"),
    ("benzamides", "is_a", "CHEBI:1000", "reject", "reversed"),
    ("agent of kind 0", "has_role", "CHEBI:1000", "reject", "reversed"),
    ("chemical entity", "is_a", "CHEBI:1000", "reject", "would make a cycle"),
    ("CHEBI:1000", "is_a", "CHEBI:99", "reject", "obsolete term: CHEBI:99; use CHEBI:10"),
    ("CHEBI:1000", "is_a", "unobtainium", "reject", "unknown term"),
    ("CHEBI:1000", "is_a", "pyridines", "reject", "curator: likely false"),
    ("CHEBI:1000", "has_part", "pyridines", "review", "curator cannot score"),
]


def test_check_puts_exact_answers_before_the_model(ontology, cli):
    pd.DataFrame([row[:3] for row in STATEMENTS]).to_csv("new.csv", index=False, header=False)
    answers = cli.json("curate", "check", "new.csv", "--precision", "0.8")
    assert [
        (a["verdict"], a["reason"][: len(row[4])]) for a, row in zip(answers, STATEMENTS, strict=True)
    ] == [row[3:] for row in STATEMENTS]
    assert cli.json("curate", "check", "new.csv", "--precision", "0.9999")[8]["verdict"] == "review"
    assert "3 accept" in cli("curate", "check", "new.csv")


def test_uncertain_statements_go_to_an_llm_within_the_budget(ontology, web_server, tmp_path):
    asked = []
    url = web_server(lambda request: asked.append(request.body) or samples.chat_reply("False"))
    graphkg.train(
        ontology, "siblings", "llm", "llm", {"endpoint": url, "encoder": "stub", "repeats": 2, "queries": 2}
    )
    asked.clear()
    path = samples.write(
        tmp_path / "new.tsv", "".join(f"CHEBI:1000\tis_a\tCHEBI:{n}\n" for n in range(11, 16))
    )
    answers = graphkg.curate_check(ontology, path, precision=0.9999, llm="llm", budget=7)
    assert (len(asked), answers["verdict"].value_counts().to_dict()) == (6, {"reject": 3, "review": 2})


def test_suggest_places_new_names_and_never_what_is_entailed(ontology, cli, tmp_path):
    samples.write(tmp_path / "names.txt", "7-nitroindole\n8,9-dichlorofuran\n")
    cli("curate", "suggest", "--names", "names.txt", "--relation", "is_a", "--top", "2", "--out", "x.tsv")
    table = pd.read_csv("x.tsv", sep="\t")
    assert table.columns.tolist() == ["name", "relation", "tail", "score", "rank"]
    assert table.groupby("name")["tail"].agg(set).to_dict() == {
        "7-nitroindole": {"CHEBI:14", "CHEBI:22"},
        "8,9-dichlorofuran": {"CHEBI:13", "CHEBI:20"},
    }
    assert graphkg.curate_suggest(ontology, ["7-nitrofuran"], relation="has_role")["tail"][0] == "CHEBI:33"
    existing = set(graphkg.curate_suggest(ontology, ["CHEBI:1000"], top=50)["tail"])
    assert existing
    assert not existing & {"CHEBI:1", "CHEBI:10", "CHEBI:18", "CHEBI:30", "CHEBI:50906", "CHEBI:1000"}


def test_audit_and_export(ontology, cli, tmp_path):
    terms = {
        60: ("one", "is_a: CHEBI:61"),
        61: ("two", "is_a: CHEBI:60"),
        62: ("stray", "is_a: CHEBI:99\nis_a: CHEBI:123456"),
        63: ("left", "relationship: is_enantiomer_of CHEBI:62"),
        64: (
            "acid",
            'is_a: CHEBI:1000\nproperty_value: chemrof:charge "-1" xsd:integer\nrelationship: is_conjugate_acid_of CHEBI:65',
        ),
        65: (
            "base",
            'property_value: chemrof:charge "0" xsd:integer\nrelationship: is_conjugate_base_of CHEBI:64',
        ),
        66: ("7-methylfuran", "is_a: CHEBI:16\nis_a: CHEBI:18\nrelationship: has_role CHEBI:33"),
    }
    extra = "\n\n".join(f"[Term]\nid: CHEBI:{n}\nname: {name}\n{lines}" for n, (name, lines) in terms.items())
    graphkg.load(ontology, "chebi", samples.write(tmp_path / "faulty.obo", samples.ontology(extra)))
    audit = graphkg.curate_audit(ontology, "curator", top=10, out=tmp_path / "audit.xlsx")
    assert {
        (kind, head[6:], tail[6:]) for kind, head, tail in audit.faults[["kind", "head", "tail"]].to_numpy()
    } == {
        ("cycle", "60", "61"),
        ("cycle", "61", "60"),
        ("dangling id", "62", "99"),
        ("dangling id", "62", "123456"),
        ("missing mirror", "62", "63"),
        ("charges point the wrong way", "65", "64"),
        ("parent missing on the base side", "65", "2000"),
    }
    assert ["7-methylfuran", "thiazoles"] in audit.suspects[["head_name", "tail_name"]].to_numpy().tolist()
    assert "dangling id: 2" in cli("curate", "audit", "--top", "0")

    cli("review", "reject", "7-methylfuran", "thiazoles", "--relation", "is_a")
    cli("review", "accept", "7-methylfuran", "furans", "--relation", "is_a")
    cli("review", "accept", "7-methylfuran", "agent of kind 3", "--relation", "has_role")
    cli("review", "accept", "stray", "left", "--relation", "is_enantiomer_of")
    cli("curate", "export", "edits.kgcl")
    cli("curate", "export", "edits.tsv")
    assert (tmp_path / "edits.kgcl").read_text().splitlines() == [
        "delete edge CHEBI:66 rdfs:subClassOf CHEBI:16",
        "create edge CHEBI:66 rdfs:subClassOf CHEBI:13",
        "create edge CHEBI:62 RO:0018039 CHEBI:63",
    ]
    assert (tmp_path / "edits.tsv").read_text().splitlines()[1:] == [
        "ID\tSC %\tSC RO:0018039 some %",
        "CHEBI:66\tCHEBI:13\t",
        "CHEBI:62\t\tCHEBI:63",
    ]
    assert rows(ontology, "MATCH ({id: 'CHEBI:66'})-[:IS_A]->(p) RETURN count(p)") == [(2,)]


def test_the_experiment_resumes(ontology, cli, web_server, tmp_path):
    asked = []
    url = web_server(lambda request: asked.append(1) or samples.chat_reply("True"))
    vectors = samples.write(tmp_path / "vectors.txt", "methyl 1 0\nrole 0 1\n")
    options = [
        "experiment",
        "chebi",
        "--task",
        2,
        "--trees",
        3,
        "--repeats",
        1,
        "--max-examples",
        200,
        "--embedding",
        vectors,
    ]
    options += ["--encoder", samples.ENCODER, "--llm", "stub", "--endpoint", url]
    usual = records.choose(ontology, None, chebi=True).name
    first = cli.json(*options)
    assert records.choose(ontology, None, chebi=True).name == usual
    assert len(first["tables"]["Supervised learning"]) == 10
    assert len(first["tables"]["Scarcity"]) == 5
    assert [row["model"] for row in first["tables"]["Head to head"]] == [
        "forest",
        "finetune",
        "curator",
        "llm",
    ]
    assert "Stand-in" in first["notes"][0]
    runs, asked[:] = graphkg.list_runs(ontology), []
    assert cli.json(*options) == first
    assert (asked, graphkg.list_runs(ontology).equals(runs)) == ([], True)
