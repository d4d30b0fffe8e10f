import json
import os
import subprocess
import sys

import pandas as pd
import pytest

import graphkg
import samples
from conftest import environment_of, load_sample, rows
from graphkg.db import guide

VASCULITIS = "Microscopic Polyangiitis"
METHOTREXATE, MPA = "MESH:D008727", "MESH:D055953"


@pytest.fixture
def extra(sample, tmp_path):
    """Load a few more statements for one test."""

    def load(text, entities=None):
        described = samples.write(tmp_path / "entities.tsv", entities) if entities else None
        graphkg.load_triples(sample, samples.write(tmp_path / "extra.tsv", text), described, "extra")

    yield load
    graphkg.unload(sample, "extra")


def test_candidates_keep_known_treatments_apart(sample, cli):
    found = cli.json("candidates", VASCULITIS.lower(), "--top", "5")
    assert (found["run"], found["held_out"]["mrr"]) == (
        "ranker",
        graphkg.evaluate(sample, "ranker")["ranking"]["mrr"],
    )
    assert {row["name"] for row in found["known"]} == {
        "Azathioprine",
        "Cyclophosphamide",
        "Prednisone",
        "Rituximab",
    }
    assert [row["status"] for row in found["candidates"]] == ["new"] * 5
    assert "Methotrexate" in [row["name"] for row in found["candidates"]]
    assert all(row["reason"] and 0 < row["probability"] < 1 for row in found["candidates"])
    assert "hypotheses for research" in cli("candidates", VASCULITIS)
    assert len(cli.json("candidates", "Tay-Sachs Disease")["candidates"]) == 20
    assert VASCULITIS in [row["name"] for row in cli.json("candidates", "methotrexate")["candidates"]]


def test_a_twin_that_was_kept_apart_points_to_the_known_treatments(sample, extra, cli, tmp_path):
    extra(f"ORPHA:1\tsame as\t{MPA}\nORPHA:2\tsame as\t{MPA}\n", "id\tname\ttype\nORPHA:1\tMPA\tDisease\n")
    assert cli.json("candidates", "ORPHA:1")["kept_apart"] == [{"id": MPA, "name": VASCULITIS, "known": 4}]
    pointer = f"{VASCULITIS} ({MPA}, 4 known)"
    assert pointer in " ".join(cli("candidates", "ORPHA:1").split())
    assert pointer in graphkg.report(sample, "ORPHA:1", out=tmp_path / "twin.html").read_text()
    assert not graphkg.candidates(sample, MPA).kept_apart


def test_a_disease_with_nothing_to_go_on(sample, extra, cli):
    extra("a\tb\tc\n", "id\tname\trare\nORPHA:1\tLonely syndrome\t1\n")
    assert "Too little data" in cli("candidates", "lonely syndrome")
    graphkg.dataset_rare(sample, "lonely")
    graphkg.train(sample, "lonely", "lonely", "degree")
    found = graphkg.candidates(sample, "lonely syndrome", "lonely")
    assert found.too_little_data
    assert found.candidates.empty
    graphkg.delete_dataset(sample, "lonely", runs=True)


def test_a_contested_treatment_shows_the_papers_on_both_sides(sample, extra):
    extra(f"head,relation,tail,pmids\nkainic acid,treats,{MPA},1\nkainic acid,causes or marks,{MPA},2|3|4\n")
    known = graphkg.candidates(sample, VASCULITIS).known.set_index("name")
    assert known.loc["kainic acid", ["papers", "against"]].tolist() == [1, "causes or marks it (3 papers)"]


def test_roles_and_filters(sample, extra, tmp_path):
    first, second, third = graphkg.candidates(sample, VASCULITIS, top=3).candidates["id"]
    extra(
        f"{first}\tsame as\tCHEBI:1\nCHEBI:1\tis a\tCHEBI:2\nCHEBI:2\thas role\tCHEBI:3\nCHEBI:3\tis a\tCHEBI:27026\n"
        f"{second}\thas role\tCHEBI:27026\n{second}\thas role\tCHEBI:23888\n{third}\tcauses or marks\t{MPA}\n{third}\talleviates\t{MPA}\n",
        "id\tname\ttype\nCHEBI:23888\tdrug\tRole\n",
    )
    found = graphkg.candidates(sample, VASCULITIS, top=3)
    assert list(found.left_out.values()) == ["toxin"]
    assert found.candidates["id"].tolist()[:2] == [second, third]
    assert found.candidates.loc[1, ["status", "against"]].tolist() == ["reported", "causes or marks it"]
    assert [edge["relation"] for edge in graphkg.explain(sample, third, VASCULITIS).against] == [
        "CAUSES_OR_MARKS"
    ]

    def listed(**filters):
        return set(graphkg.candidates(sample, VASCULITIS, top=3, **filters).candidates["id"])

    assert listed(everything=True) == {first, second, third}
    assert listed(roles=["drug"]) == {second}
    assert listed(only=samples.write(tmp_path / "mine.txt", "ivacaftor\nPrednisone\n")) == {"MESH:C545203"}
    assert "MESH:C545203" in listed(genes=["CFTR"])


def test_explain_shows_paths_with_their_sources_and_papers(sample, extra, cli):
    graphkg.train(sample, "rare", "popular", "degree", replace=True)
    graphkg.score(sample, "popular")
    found = graphkg.explain(sample, "methotrexate", VASCULITIS)
    assert (found.run, [row["run"] for row in found.other_runs]) == ("ranker", ["popular"])
    assert 0 < sum(path.share for path in found.paths) <= 1.02
    path = found.paths[0]
    assert (path.from_chemical.edges[0]["relation"], path.from_chemical.edges[0]["source"]) == (
        "TREATS",
        "sample",
    )
    assert "Vasculitis" in [row["name"] for row in path.to_disease.shared]
    extra(f"head\trelation\ttail\tpmids\n{METHOTREXATE}\ttreats\t{path.via['id']}\t123|456\n")
    assert "https://pubmed.ncbi.nlm.nih.gov/123/" in cli("explain", METHOTREXATE, MPA)

    graphkg.score(sample, "ranker", ["cystic fibrosis"], top=1)
    unlisted = cli.json("explain", "Methotrexate", "cystic fibrosis")["prediction"]
    listed = graphkg.score(sample, "ranker", ["cystic fibrosis"]).set_index("head").loc[METHOTREXATE]
    assert (unlisted["rank"], unlisted["reason"]) == (listed["rank"], listed["reason"])


def test_verdicts_go_through_a_spreadsheet_and_survive(sample, cli, tmp_path):
    cli("candidates", VASCULITIS, "--out", "list.xlsx")
    table = pd.read_excel("list.xlsx", dtype=str)
    table.loc[0, ["verdict", "note"]] = "Yes", "worth a look"
    table.to_excel("list.xlsx", index=False)
    assert len(cli.json("review", "import", "list.xlsx", "--by", "Ada")) == 1
    cli("review", "reject", table["chemical"][1], VASCULITIS, "--note", 'it\'s "no"')
    wrong = samples.write(
        tmp_path / "wrong.csv", f"drug,disease,verdict\nBiotin,{MPA},accept\nBiotyn,{MPA},reject\n"
    )
    assert "wrong.csv, line 3: No chemical is called 'Biotyn'. Did you mean: Biotin" in cli.error(
        "review", "import", wrong
    )
    graphkg.unload(sample, "sample")
    load_sample(sample)
    graphkg.score(sample, "ranker")
    assert graphkg.candidates(sample, VASCULITIS).candidates["verdict"].tolist()[:2] == ["accept", "reject"]
    assert [row["note"] for row in cli.json("review", "list")] == ["worth a look", 'it\'s "no"']


def test_compare(sample, extra, cli):
    graphkg.train(sample, "rare", "popular", "degree", replace=True)
    graphkg.score(sample, "popular")
    extra(f"{METHOTREXATE}\ttreats\t{MPA}\n")
    found = graphkg.compare(sample, "ranker", "popular")
    mrr = found.metrics.set_index("metric").loc["mrr"]
    assert mrr["low"] < mrr["difference"] < mrr["high"] < 0
    assert mrr["first"] == pytest.approx(graphkg.evaluate(sample, "ranker")["ranking"]["mrr"])
    assert found.confirmed[["head", "tail"]].to_numpy().tolist() == [[METHOTREXATE, MPA]]
    assert (found.rose["second_rank"] < found.rose["first_rank"].fillna(99)).all()
    assert "Fell" in cli("compare", "ranker", "popular")


def test_a_model_that_loses_to_the_baseline_is_told_so(sample):
    graphkg.train(sample, "rare", "untrained", "distmult", {"epochs": 1, "learning_rate": 1e-9})
    assert "does not beat the degree baseline" in " ".join(graphkg.evaluate(sample, "untrained")["warnings"])


def test_reports_keep_names_as_text(sample, extra, cli, tmp_path):
    extra(f"<script>alert(1)</script>\ttreats\t{MPA}\n")
    page = graphkg.report(sample, VASCULITIS, out=tmp_path / "page.html").read_text()
    assert "&lt;script&gt;alert(1)" in page
    assert page.count("<script>") == 1
    assert graphkg.show_dataset(sample, "rare")["hash"] in page
    assert cli.json("report") == {"report": "ranker.html"}


def test_every_browser_query_finds_something(sample, extra):
    extra("CHEBI:27732\tis a\tCHEBI:1\nCHEBI:2\tis a\tCHEBI:1\n")
    assert {title: bool(rows(sample, text)) for title, _, text in guide.queries()} == {
        title: True for title, *_ in guide.queries()
    }


def test_a_crowded_parent_does_not_drown_a_close_relative(sample, extra):
    crowd = [f"X:{number}" for number in range(60)]
    extra(
        "MESH:D003550\tis a\tX:crowded\nMESH:D003550\tis a\tX:small\nX:z\tis a\tX:small\nY:close\ttreats\tX:z\n"
        + "".join(f"{disease}\tis a\tX:crowded\nY:common\ttreats\t{disease}\n" for disease in crowd),
        "id\ttype\tname\nY:close\tChemical\tA close drug\nY:common\tChemical\tA common drug\n"
        + "".join(f"{disease}\tDisease\t{disease}\n" for disease in (*crowd, "X:z")),
    )
    (query,) = (text for title, _, text in guide.queries() if "related" in title)
    related = {chemical: count for chemical, count, _ in rows(sample, query)}
    assert related["A close drug"] == 1
    assert 40 < related["A common drug"] < 50


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("load ctd absent.tsv", "absent.tsv: no such file"),
        ("load mesh empty.tsv", "empty.tsv: the file is empty"),
        ("load triples .", "is a directory"),
        ("download elsewhere", "No source is called elsewhere"),
        ("unload nothing", "No source is called"),
        ("dataset rare ../up", "cannot name a dataset"),
        ("dataset rare x --split sideways", "splits are pairs"),
        ("dataset rare x --split release", "needs --since"),
        ("dataset chebi x --task 1", "ChEBI is not loaded"),
        ("dataset show nothing", "No dataset is called"),
        ("train rare --name ranker", "--replace"),
        ("train rare --name x --model magic", "No model is called"),
        ("train rare --name x --set depth=3", "no setting 'depth'"),
        ("train rare --name x --set folds=many", "must be of type int"),
        ("train rare --name x --model lmke --encoder .", "Could not load"),
        ("train rare --name x --model llm --set endpoint=http://me:key@127.0.0.1", "OPENAI_API_KEY"),
        ("evaluate nothing", "No run is called"),
        ("score ranker --disease Prednisone", "No disease is called"),
        ("score ranker --triples empty.tsv", "empty"),
        ("score ranker --out x.doc", "must end in"),
        ("candidates Fibrosys", "Did you mean"),
        ("explain nothing Alkaptonuria", "No chemical is called"),
        ("curate check empty.tsv", "No run scores ChEBI"),
        ("curate suggest x --run ranker", "does not score ChEBI"),
        ("pretrain empty.tsv", "no abstracts"),
        ("embeddings empty.tsv --out v.bin", "too few words"),
        ("query RETURN", "Invalid input"),
        ("score ranker --out empty.tsv/x.tsv", "empty.tsv"),
    ],
)
def test_wrong_input_gets_one_clear_message(sample, cli, tmp_path, arguments, message):
    (tmp_path / "empty.tsv").touch()
    assert message in cli.error(*arguments.split())


def test_a_full_disk_keeps_the_earlier_file(sample, tmp_path):
    earlier = samples.write(tmp_path / "scores.tsv", "earlier")
    program = (
        "import resource, signal, graphkg.cli; signal.signal(signal.SIGXFSZ, signal.SIG_IGN);"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)); graphkg.cli.main()"
    )
    done = subprocess.run(
        # -B: under the limit, Python would leave cut-off bytecode that breaks later imports.
        [sys.executable, "-B", "-c", program, "score", "ranker", "--out", earlier],
        env=os.environ | environment_of(sample),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.strip(), earlier.read_text()) == (
        1,
        "Error: File too large.",
        "earlier",
    )


def test_a_run_that_is_gone_or_newer_is_refused(sample, cli):
    graphkg.train(sample, "rare", "spare", "degree")
    record = sample.runs / "spare" / "run.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"format": 2}))
    assert "newer graphkg" in cli.error("score", "spare")
    record.unlink()
    assert "The files of the run 'spare' are not in" in cli.error("score", "spare")
    assert "spare" not in cli("runs", "--delete", "spare")


def test_the_default_path_needs_no_extra(sample):
    program = """
import sys
sys.modules.update(dict.fromkeys(["transformers", "lightgbm", "openai", "gensim"]))
import graphkg
workspace = graphkg.Workspace()
graphkg.train(workspace, "rare", "light")
graphkg.explain(workspace, "Biotin", "cystic fibrosis")
graphkg.delete_run(workspace, "light")
assert "torch" not in sys.modules
graphkg.train(workspace, "rare", "heavy", "curator")
"""
    done = subprocess.run(
        [sys.executable, "-c", program],
        env=os.environ | environment_of(sample),
        capture_output=True,
        text=True,
    )
    assert "needs lightgbm. Install it with: pip install 'graphkg[curator]'" in done.stderr
