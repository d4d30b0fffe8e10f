"""One contract for every model, on every kind of dataset."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import graphkg
import samples
from conftest import load_sample, rows
from graphkg import GraphkgError
from graphkg.datasets import storage
from graphkg.datasets.dataset import TRIPLE
from graphkg.models import MODELS, model_class
from graphkg.runs import records
from graphkg.runs.trained import open_run

TEXT = {"encoder": samples.ENCODER, "epochs": 1}
SETTINGS = {
    "ranker": {"folds": 5},
    "degree": {},
    **{name: {"epochs": 2, "dimension": 16} for name in ("transe", "distmult", "complex")},
    "lmke": TEXT,
    "finetune": TEXT,
    "forest": {"trees": 12, "dimension": 16},
    "lstm": {"epochs": 2, "dimension": 16, "hidden": 16},
    "llm": {"encoder": samples.CHAT_MODEL, "queries": 4, "repeats": 1, "temperature": 0},
    "curator": {"trees": 10, "folds": 3},
}
SAFE_FILES = {".json", ".safetensors", ".parquet", ".txt", ".sqlite"}


@pytest.fixture(scope="module")
def datasets(module_workspace, tmp_path_factory):
    workspace, folder = module_workspace, tmp_path_factory.mktemp("models")
    load_sample(workspace)
    graphkg.dataset_rare(workspace, "strict")
    graphkg.dataset_rare(workspace, "paper", protocol="paper")
    graphkg.export_dataset(workspace, "strict", folder)
    graphkg.dataset_import(
        workspace,
        "imported",
        *(folder / f"{s}.tsv" for s in ("train", "valid", "test")),
        "treats",
        folder / "entities.tsv",
    )
    graphkg.load(workspace, "chebi", samples.write(folder / "c.obo", samples.ontology()))
    graphkg.dataset_chebi(workspace, "chebi", 3)
    return workspace


def built(workspace, dataset, model, **settings):
    kind = model_class(model)
    return kind(
        graphkg.read_dataset(workspace, dataset).training(),
        kind.settings_class.parse(SETTINGS[model] | settings),
    )


def test_no_model_escapes_the_contract():
    assert set(SETTINGS) == set(MODELS)


@pytest.mark.parametrize("dataset", ["strict", "paper", "imported", "chebi"])
@pytest.mark.parametrize("model", SETTINGS)
def test_contract(datasets, model, dataset, tmp_path):
    workspace, name = datasets, f"{model} on {dataset}"
    if (model, dataset) == ("ranker", "chebi"):
        with pytest.raises(GraphkgError, match="use curator"):
            graphkg.train(workspace, dataset, name, model)
        return
    run = graphkg.train(workspace, dataset, name, model, SETTINGS[model], shortlist=3)
    assert {file.suffix for file in (workspace.runs / name).rglob("*") if file.is_file()} <= SAFE_FILES

    trained = open_run(workspace, run)
    valid = trained.model.to_judge(trained.data.valid)
    before_saving = pd.read_parquet(workspace.runs / name / records.VALID_SCORES)["score"].to_numpy()
    np.testing.assert_allclose(trained.model.score(valid), before_saving, atol=1e-5)

    metrics = graphkg.evaluate(workspace, name)
    assert 0 <= metrics["classification"]["accuracy"] <= 1
    assert ("type_only" in metrics["baselines"]) == (dataset == "paper")
    assert bool(metrics["ranking"]) == (dataset != "chebi" and model != "llm")

    scored = graphkg.score(workspace, name, [] if dataset == "chebi" else ["cystic fibrosis"], top=3)
    stored = rows(
        workspace,
        "MATCH (h)-[p:PREDICTED {run: $run}]->(t) RETURN h.id, p.relation, t.id, p.score, p.probability, p.rank",
        run=name,
    )
    assert stored
    assert sorted(stored) == sorted(map(tuple, scored.dropna(subset="score").iloc[:, :6].to_numpy()))
    assert scored["probability"].dropna().between(0, 1).all()

    asked = trained.dataset.with_ids(valid.iloc[::-1].head(4))[TRIPLE]
    asked.to_csv(tmp_path / "asked.csv", index=False)
    np.testing.assert_allclose(
        graphkg.score(workspace, name, triples=tmp_path / "asked.csv")["score"],
        before_saving[::-1][:4],
        atol=1e-4,
    )

    asked.assign(head="something never seen").head(1).to_csv(tmp_path / "new.csv", index=False)
    if trained.model.reads_names:
        assert graphkg.score(workspace, name, triples=tmp_path / "new.csv")["head_name"].tolist() == [
            "something never seen"
        ]
    else:
        with pytest.raises(
            GraphkgError, match=r"new\.csv, line 2: No entity is called 'something never seen'"
        ):
            graphkg.score(workspace, name, triples=tmp_path / "new.csv")


@pytest.mark.parametrize("model", ["transe", "distmult", "complex"])
def test_fast_scores_are_torch_geometrics(datasets, model, tmp_path):
    import torch

    fitted = built(datasets, "strict", model)
    fitted.fit(tmp_path)
    data = fitted.data
    heads, tail = torch.tensor(data.candidates), data.queries[:1]
    target, tails = (torch.full_like(heads, int(value)) for value in (data.target, tail[0]))
    theirs = fitted.network.cpu()(heads, target, tails).detach().numpy()
    np.testing.assert_allclose(fitted.score_candidates(tail)[0], theirs, atol=1e-4)
    query = fitted.query(fitted.prepared(fitted.entities[heads]), fitted.relations[target], for_head=False)
    towards_tail = fitted.similarity(query @ fitted.prepared(fitted.entities[tail]).T, query)
    np.testing.assert_allclose(towards_tail[:, 0].cpu(), theirs, atol=1e-4)


def test_support_weighs_an_edge(datasets, tmp_path):
    model = built(datasets, "strict", "distmult", regularisation=0)
    model.data = replace(model.data, graph=model.data.graph.assign(support=np.float32(0)))
    before = model.entities.clone()
    model.fit(tmp_path)
    assert model.entities.equal(before)


def test_treatments_teach_nothing_against_a_disease_that_has_none(datasets, tmp_path):
    model = built(datasets, "strict", "distmult")
    known = model.data.known
    model.data = replace(model.data, graph=known)
    untreated = np.setdiff1d(model.data.queries, known["tail"])
    before = model.entities.clone()
    model.fit(tmp_path)
    moved = (model.entities != before).any(1).cpu().numpy()
    assert len(untreated)
    assert not moved[untreated].any()
    assert moved[known["tail"]].all()


@pytest.mark.parametrize("model", ["distmult", "lmke", "lstm"])
def test_an_interrupted_run_resumes_to_the_same_weights(datasets, model, monkeypatch):
    kind, settings = model_class(model), SETTINGS[model] | {"epochs": 3}
    whole = graphkg.train(datasets, "strict", "whole", model, settings, replace=True)
    train_epoch, epochs = kind.train_epoch, []

    def interrupted_once(self, epoch):
        epochs.append(epoch)
        if epochs == [1, 2]:
            raise KeyboardInterrupt
        return train_epoch(self, epoch)

    monkeypatch.setattr(kind, "train_epoch", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        graphkg.train(datasets, "strict", f"resumed {model}", model, settings)
    resumed = graphkg.train(datasets, "strict", f"resumed {model}", model, settings)
    assert epochs == [1, 2, 2, 3]
    assert [e["loss"] for e in resumed.history] == pytest.approx([e["loss"] for e in whole.history], rel=1e-4)
    figures = [e.get("valid_mrr", e.get("valid_accuracy")) for e in resumed.history]
    assert max(open_run(datasets, resumed).model.validate().values()) == pytest.approx(max(figures))


def test_a_run_published_meanwhile_is_not_overwritten(datasets, monkeypatch):
    read = storage.read

    def overtaken(*arguments):
        monkeypatch.undo()
        graphkg.train(datasets, "strict", "contested", "degree")
        return read(*arguments)

    monkeypatch.setattr(storage, "read", overtaken)
    with pytest.raises(GraphkgError, match="already called"):
        graphkg.train(datasets, "strict", "contested", "distmult", SETTINGS["distmult"])
    assert records.get(datasets, "contested").model == "degree"


def test_search_keeps_the_best_on_validation_data(datasets):
    run = graphkg.train(datasets, "strict", "searched", "distmult", {"epochs": 3, "dimension": 16}, search=4)
    best = max(run.details["search"], key=lambda trial: trial["valid_mrr"])
    assert len({json.dumps(trial) for trial in run.details["search"]}) == 4
    assert run.settings == {key: best[key] for key in run.settings}
