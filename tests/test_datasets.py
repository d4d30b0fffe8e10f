import itertools
import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import chisquare

import generate
import graphkg
import samples
from conftest import emptied, environment_of, load_sample, rows
from graphkg import GraphkgError
from graphkg.datasets import audit, extract, hierarchy, negatives
from graphkg.datasets.dataset import TRIPLE, Dataset
from graphkg.datasets.splits import Splitter

RELATIONS = ["ALLEVIATES", "IS_A", "SAME_AS", "TREATS"]
CHEMICALS, DISEASES = st.integers(0, 7), st.integers(8, 21)
GRAPHS = st.tuples(
    st.sets(st.tuples(CHEMICALS, st.just(3), DISEASES), min_size=14),
    st.sets(st.tuples(CHEMICALS, st.just(0), DISEASES) | st.tuples(DISEASES, st.just(0), CHEMICALS)),
    st.sets(
        st.tuples(DISEASES, st.sampled_from([1, 1, 2]), DISEASES)
        | st.tuples(CHEMICALS, st.just(1), CHEMICALS),
        max_size=6,
    ),
).map(lambda parts: sorted(set().union(*parts)))


def reachable(start, steps):
    found = {start}
    while more := {b for a, b in steps if a in found} - found:
        found |= more
    return found


def leaks_by_brute_force(train, held):
    same = [pair for h, r, t in train if r == 2 for pair in ((h, t), (t, h))] + [(8, 9), (9, 8)]
    up = [(h, t) for h, r, t in train if r == 1]
    return {
        ((h, r, t), (a, q, b))
        for (h, r, t), (a, q, b) in itertools.product(held, train)
        if any(x in reachable(h, same) and y in reachable(t, same) for x, y in ((a, b), (b, a)))
        or (q == r and a in reachable(h, up) and t in reachable(b, up))
    }


def as_tables(graph):
    names = [f"entity {n}" for n in range(22)]
    names[9] = "Entity_8"
    entities = pd.DataFrame(
        {"name": names, "type": ["Chemical"] * 8 + ["Disease"] * 14, "rare": np.arange(22) >= 8}
    )
    return entities, pd.DataFrame(graph, columns=TRIPLE).assign(support=1.0, reviewed=False)


@given(GRAPHS, st.sampled_from(["pairs", "cold", "family"]), st.integers(0, 99))
def test_strict_splits_never_leak(graph, how, seed):
    entities, triples = as_tables(graph)
    try:
        split = Splitter(entities, triples, RELATIONS, "TREATS", seed).strict(how)
    except GraphkgError:
        assume(False)
    train = [t for t, s in zip(graph, split, strict=True) if s in ("graph", "train")]
    held = [t for t, s in zip(graph, split, strict=True) if s in ("valid", "test")]
    assert {"train", "valid", "test"} <= set(split)
    assert not leaks_by_brute_force(train, held)
    hidden = {t for _, _, t in held}
    up = [(h, t) for h, r, t in graph if r == 1]
    for head, _, tail in train:
        if how != "pairs" and min(head, tail) < 8 <= max(head, tail):
            assert not hidden & (reachable(max(head, tail), up) if how == "family" else {max(head, tail)})


@given(GRAPHS)
def test_the_audit_finds_what_brute_force_finds(graph):
    entities, triples = as_tables(graph)
    held = triples[triples["relation"] == 3].iloc[::3]
    train = triples.drop(held.index)
    found = audit.leaks(entities, RELATIONS, train, held)
    expected = leaks_by_brute_force([graph[n] for n in train.index], [graph[n] for n in held.index])
    assert {
        (graph[row], graph[fact]) for row, fact in zip(found["row"], found["fact"], strict=True)
    } == expected


@pytest.mark.parametrize("protocol", ["strict", "paper"])
def test_one_seed_gives_one_hash_in_any_process_and_order(shared, tmp_path, protocol):
    entities, triples = generate.graph(4000, nodes=600, rare=25)
    entities.to_csv(tmp_path / "entities.csv", index=False)
    hashes = []
    for number, order in enumerate((1, -1)):
        workspace = emptied(shared)
        for name, part in list(triples.groupby("relation"))[::order]:
            part.iloc[::order].to_csv(tmp_path / f"{name}.csv", index=False)
            graphkg.load_triples(workspace, tmp_path / f"{name}.csv", tmp_path / "entities.csv")
        command = [
            sys.executable,
            "-m",
            "graphkg",
            "dataset",
            "rare",
            "d",
            "--protocol",
            protocol,
            "--cap",
            "15",
            "--json",
        ]
        environment = os.environ | environment_of(workspace) | {"PYTHONHASHSEED": str(number)}
        hashes.append(json.loads(subprocess.check_output(command, env=environment))["hash"])
    assert (
        hashes[0]
        == hashes[1]
        != graphkg.dataset_rare(workspace, "other", protocol=protocol, cap=15, seed=1)["hash"]
    )


def test_search_obeys_depth_and_cap_and_draws_evenly(workspace, tmp_path):
    lines = [f"X:hub\tlinks\tX:{n}\nX:{n}\tlinks\tY:{n}\nY:{n}\tlinks\tZ:{n}\n" for n in range(40)]
    graphkg.load_triples(workspace, samples.write(tmp_path / "star.tsv", "".join(lines)))
    store = workspace.store
    assert [len(extract.breadth_first(store, ["X:hub"], depth, None, 0)) for depth in (1, 2, 3)] == [
        40,
        80,
        120,
    ]
    drawn = pd.concat(extract.breadth_first(store, ["X:hub"], 1, 10, seed) for seed in range(100))
    assert (len(drawn), drawn["tail"].nunique()) == (1000, 40)
    assert chisquare(drawn["tail"].value_counts()).pvalue > 0.001

    positives = pd.DataFrame({"head": [0] * 20_000, "relation": 0, "tail": 1})
    corrupted = negatives.corrupting(store, pd.DataFrame(), np.arange(50), "both", check_graph=False)(
        positives, 12345
    )
    assert chisquare(np.bincount(corrupted["head"] * 50 + corrupted["tail"], minlength=2500)).pvalue > 0.001


def test_a_strict_dataset_is_typed_frozen_and_stored(workspace, tmp_path):
    load_sample(workspace)
    summary = graphkg.dataset_rare(workspace, "d")
    dataset = graphkg.read_dataset(workspace, "d")
    false = dataset.triples[dataset.triples["label"] == 0]
    assert set(dataset.entities["type"].iloc[false["head"]]) == {"Chemical"}
    assert len(false) == len(dataset.facts("train", "valid", "test"))
    report = graphkg.audit_dataset(workspace, "d")
    assert (report["leaked"], report["true_negatives"]) == (0, 0)
    stored = dict(
        rows(
            workspace, "MATCH ()-[e:EXAMPLE {dataset: 'd', relation: 'TREATS'}]->() RETURN e.split, count(*)"
        )
    )
    assert stored == {split: summary["counts"][split] for split in ("valid", "test")}

    assert graphkg.dataset_rare(workspace, "d") == summary
    with pytest.raises(GraphkgError, match="already called"):
        graphkg.dataset_rare(workspace, "d", seed=1)
    graphkg.unload(workspace, "sample")
    assert graphkg.read_dataset(workspace, "d").hash == summary["hash"]
    assert (
        Dataset.from_export(graphkg.export_dataset(workspace, "d", tmp_path / "out")).hash == summary["hash"]
    )
    graphkg.train(workspace, "d", "r", "degree")
    assert (
        len(graphkg.score(workspace, "r", top=69))
        == rows(workspace, "MATCH ()-[p:PREDICTED]->() RETURN count(p)")[0][0]
    )
    with pytest.raises(GraphkgError, match="--runs"):
        graphkg.delete_dataset(workspace, "d")


def test_the_paper_protocol_holds_out_confident_edges_of_matched_diseases(workspace, tmp_path):
    generate.gnbr(tmp_path / "gnbr", 20_000)
    graphkg.load(workspace, "gnbr", tmp_path / "gnbr")
    diseases = graphkg.query(
        workspace, "MATCH (d:Disease) RETURN d.id AS id, d.name AS name ORDER BY id LIMIT 60"
    )
    diseases.loc[0, "name"] = "QQQQQQQQQQQQQQ"
    diseases.assign(rare=1).to_csv(tmp_path / "rare.csv", index=False)
    graphkg.load_triples(workspace, samples.write(tmp_path / "one.tsv", "a\tb\tc\n"), tmp_path / "rare.csv")
    graphkg.dataset_rare(workspace, "d", protocol="paper")
    dataset = graphkg.read_dataset(workspace, "d")
    held, train = dataset.facts("valid", "test"), dataset.facts("train")
    assert set(dataset.entities["id"][dataset.entities["rare"]]) == set(diseases["id"][1:])
    assert held["support"].min() > 0.95 > train["support"].min()
    assert np.isin(held[["head", "tail"]], train[["head", "tail"]]).all()
    assert len(dataset.triples) == 2 * len(dataset.facts())


def test_splits_by_source_and_by_release_test_on_what_was_added(workspace, tmp_path):
    load_sample(workspace)
    graphkg.dataset_rare(workspace, "before")
    added = "MESH:D011241\ttreats\tMESH:D003550\nMESH:C545203\ttreats\tMESH:D003550\n"
    graphkg.load_triples(workspace, samples.write(tmp_path / "later.tsv", added))
    for name, setting in (("source", {"test_source": "later.tsv"}), ("release", {"since": "before"})):
        graphkg.dataset_rare(workspace, name, **setting)
        dataset = graphkg.read_dataset(workspace, name)
        assert dataset.with_ids(dataset.facts("test"))[TRIPLE].to_numpy().tolist() == [
            ["MESH:D011241", "TREATS", "MESH:D003550"]
        ]


def test_verdicts_train_only_when_asked(workspace):
    load_sample(workspace)
    before = graphkg.dataset_rare(workspace, "before")["hash"]
    graphkg.review(workspace, "accept", "Prednisone", "cystic fibrosis")
    graphkg.review(workspace, "reject", "ivacaftor", "cystic fibrosis")
    assert graphkg.dataset_rare(workspace, "after")["hash"] == before
    graphkg.dataset_rare(workspace, "asked", verdicts=True)
    dataset = graphkg.read_dataset(workspace, "asked")
    facts = dataset.with_ids(dataset.facts()).query("tail == 'MESH:D003550'").set_index("head")
    assert tuple(facts.loc["MESH:D011241", ["relation", "split"]]) == ("TREATS", "train")
    assert facts.loc["MESH:C545203", "relation"] == "REJECTED_TREATS"


def test_edges_that_are_no_hierarchy_are_refused(monkeypatch):
    monkeypatch.setattr(hierarchy, "MAX_ANCESTOR_PAIRS", 1000)
    assert hierarchy.closure(hierarchy.adjacency(range(1, 100), [0] * 99, 100)).nnz == 199
    with pytest.raises(GraphkgError, match="Do they form a hierarchy"):
        hierarchy.closure(hierarchy.adjacency(range(100), [*range(1, 100), 0], 100))


def test_a_graph_too_small_to_split_says_why(workspace, tmp_path):
    with pytest.raises(GraphkgError, match="no rare disease"):
        graphkg.dataset_rare(workspace, "d")
    for name in ("ctd", "orphanet"):
        graphkg.load(workspace, name, samples.folder(tmp_path, name))
    with pytest.raises(GraphkgError, match="Only 1 treatments of rare diseases to split"):
        graphkg.dataset_rare(workspace, "d")


def test_an_import_is_audited_and_is_not_evidence(workspace, cli):
    files = {
        "train": "a\ttreats\tx\nb\ttreats\ty\nc\talleviates\tx\ny\tinduced by\td\nsub\tis a\tz\ne\ttreats\tsub\nf\ttreats\tBig_One\n",
        "valid": "b\ttreats\tx\n",
        "test": "c\ttreats\tx\nd\ttreats\ty\ne\ttreats\tz\nf\ttreats\tbig one\n",
    }
    options = [
        part
        for name, text in files.items()
        for part in (f"--{name}", samples.write(workspace.path / f"{name}.tsv", text))
    ]
    summary = cli.json("dataset", "import", "mine", *options, "--target", "treats")
    assert summary["audit"]["leaks"] == {"parallel": 1, "inverse": 1, "synonymous": 1, "entailed": 1}
    assert rows(workspace, "MATCH ()-[r]->() RETURN DISTINCT type(r)") == [("EXAMPLE",)]
    assert "no CURES triple" in cli.error("dataset", "import", "other", *options, "--target", "cures")
    cli("dataset", "delete", "mine")
    assert rows(workspace, "MATCH (n:Entity) RETURN n") == []


@pytest.mark.parametrize("protocol", ["strict", "paper"])
def test_chebi_tasks(workspace, tmp_path, protocol):
    twins = "[Term]\nid: CHEBI:70\nname: left\nis_a: CHEBI:10\nis_a: CHEBI:1\nrelationship: is_enantiomer_of CHEBI:71\n\n[Term]\nid: CHEBI:71\nname: right\nrelationship: is_enantiomer_of CHEBI:70\n"
    graphkg.load(workspace, "chebi", samples.write(tmp_path / "c.obo", samples.ontology(twins)))
    for task in (1, 2, 3):
        graphkg.dataset_chebi(workspace, f"t{task}", task, protocol)
        dataset = graphkg.read_dataset(workspace, f"t{task}")
        triples = dataset.with_ids(dataset.triples)
        true, false = (
            {tuple(row) for row in triples[triples["label"] == label][TRIPLE].to_numpy()} for label in (1, 0)
        )
        assert not true & false
        assert len(false) > 0.85 * len(true)
        assert "IS_CONJUGATE_ACID_OF" not in dataset.about.relations
        assert ("IS_ENANTIOMER_OF" in dataset.about.relations) == (task != 2)
        assert len(dataset.part("test")) / len(triples) == pytest.approx(0.1, abs=0.015)
        if task == 2:
            assert false == {(t, r, h) for h, r, t in true}
        if task == 3:
            parents = {h: {t for a, r, t in true if (a, r) == (h, "IS_A")} for h in dataset.entities["id"]}
            assert all(
                any(parents[t] & parents[b] for a, q, b in true if (a, q) == (h, r)) for h, r, t in false
            )
        if protocol == "strict":
            report = graphkg.audit_dataset(workspace, f"t{task}")
            assert (report["leaked"], report["true_negatives"]) == (0, 0)
