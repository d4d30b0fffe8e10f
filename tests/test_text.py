"""Encoders, pretraining and word vectors."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import torch

import generate
import graphkg
import samples
from conftest import environment_of
from graphkg import GraphkgError
from graphkg.models import encoders, model_class, pretraining, words
from graphkg_loaders.abstracts import documents
from graphkg_loaders.vectors import read_vectors


def built(workspace, model, dataset="rare", **settings):
    kind = model_class(model)
    return kind(graphkg.read_dataset(workspace, dataset).training(), kind.settings_class.parse(settings))


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    random = np.random.default_rng(0)
    vocabulary = generate.words(random, 60)
    lines = [" ".join(vocabulary[generate.skewed(random, 30, 12) + 30 * (n % 2)]) for n in range(500)]
    return samples.write(tmp_path_factory.mktemp("corpus") / "corpus.txt", "\n".join(lines))


def test_the_fast_forward_pass_is_berts():
    encoder, tokenizer = encoders.load_encoder("bert-tiny"), encoders.load_tokenizer("bert-tiny")
    batch = tokenizer(["aspirin treats pain", "a"], padding=True, return_tensors="pt")
    ours = encoders.first_token(
        encoder, encoder.get_input_embeddings()(batch["input_ids"]), batch["attention_mask"].bool()
    )
    assert encoders.runs_fast(encoder)
    torch.testing.assert_close(ours, encoder(**batch).last_hidden_state[:, 0], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("cased", [False, True])
def test_old_checkpoint_layouts_load(tmp_path, cased):
    """No model_type, only vocab.txt, only pytorch_model.bin."""
    encoder, vocabulary = (
        encoders.load_encoder("bert-tiny"),
        encoders.load_tokenizer("bert-tiny").get_vocab(),
    )
    tokens = sorted(vocabulary, key=vocabulary.get)
    if cased:
        tokens[-1000:] = [token.title() for token in ["pain", *tokens[5000:5999]]]
    (tmp_path / "vocab.txt").write_text("\n".join(tokens) + "\n")
    config = {
        key: value
        for key, value in encoder.config.to_dict().items()
        if key not in ("model_type", "architectures")
    }
    (tmp_path / "config.json").write_text(json.dumps(config))
    torch.save(
        {f"bert.{name}": value for name, value in encoder.state_dict().items()},
        tmp_path / "pytorch_model.bin",
    )
    assert (
        encoders.load_encoder(str(tmp_path))
        .encoder.layer[1]
        .output.dense.weight.equal(encoder.encoder.layer[1].output.dense.weight)
    )
    assert encoders.load_tokenizer(str(tmp_path)).tokenize("Pain") == ["Pain" if cased else "pain"]


@pytest.mark.parametrize(
    ("model", "settings", "text"),
    [
        ("lmke", {"layout": "raw"}, "folic _ acid causal _ mutation cystic _ fibrosis"),
        ("lmke", {"layout": "clean"}, "folic acid causal mutation cystic fibrosis"),
        (
            "lmke",
            {},
            "folic _ acid folic acid causal _ mutation causal mutation cystic _ fibrosis cystic fibrosis",
        ),
        ("lmke", {"layout": "definitions"}, "folic acid a vitamin causal mutation cystic fibrosis"),
        ("finetune", {}, "folic acid [SEP] causal mutation [SEP] cystic fibrosis"),
    ],
)
def test_layouts(sample, model, settings, text):
    fitted = built(sample, model, encoder=samples.ENCODER, **settings)
    entities = fitted.data.entities
    head, tail = (entities.index[entities["name"] == name][0] for name in ("Folic Acid", "Cystic Fibrosis"))
    entities.loc[head, "definition"] = "A vitamin"
    triple = fitted.data.train.head(1).assign(
        head=head, relation=fitted.data.relations.index("CAUSAL_MUTATION"), tail=tail
    )
    assert fitted.tokenizer.decode(fitted.sequences(triple).tokens(np.array([0]))[0]) == f"[CLS] {text} [SEP]"


def test_another_architecture_trains(sample, tmp_path):
    import transformers

    config = transformers.DistilBertConfig(dim=32, n_layers=1, n_heads=2, hidden_dim=32)
    transformers.DistilBertModel(config).save_pretrained(tmp_path / "other")
    encoders.load_tokenizer("bert-tiny").save_pretrained(tmp_path / "other")
    model = built(
        sample, "lmke", encoder=tmp_path / "other", epochs=12, patience=12, batch_size=8, learning_rate=0.003
    )
    model.fit(tmp_path)
    assert model.history[-1]["loss"] < 0.9 * model.history[0]["loss"]


def test_two_processes_train_as_one_does(sample):
    options = ["train", "rare", "--model", "lmke", "--encoder", samples.ENCODER, "--epochs", "2"]
    launcher = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node",
        "2",
        "--rdzv-backend",
        "c10d",
    ]
    launcher += ["--rdzv-endpoint", "127.0.0.1:0", "--local-addr", "127.0.0.1", "-m", "graphkg"]
    environment = (
        os.environ
        | environment_of(sample)
        | {"GRAPHKG_DEVICE": "cpu", "GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0"}
    )
    printed = subprocess.check_output(
        [*launcher, *options, "--name", "two", "--json"], env=environment, timeout=300
    )
    one = graphkg.train(sample, "rare", "one", "lmke", {"encoder": samples.ENCODER, "epochs": 2})
    assert [e["loss"] for e in json.loads(printed)["history"]] == pytest.approx(
        [e["loss"] for e in one.history], abs=1e-3
    )
    assert len(graphkg.score(sample, "two", ["cystic fibrosis"], top=5)) == 5


def test_the_device_check_needs_no_database(sample, tmp_path):
    table = graphkg.check_device(graphkg.export_dataset(sample, "rare", tmp_path / "export"))
    assert set(table["model"]) == {"transe", "distmult", "complex", "lmke", "finetune", "lstm"}


def test_corpus_formats(tmp_path):
    cited = "<MedlineCitation><Article><ArticleTitle>One <i>title</i></ArticleTitle>{}</Article></MedlineCitation>"
    abstract = cited.format(
        "<Abstract><AbstractText>H<sub>2</sub>O.</AbstractText><AbstractText>More.</AbstractText></Abstract>"
    )
    samples.write(
        tmp_path / "a.xml.gz",
        f"<PubmedArticleSet><PubmedArticle>{abstract}</PubmedArticle><PubmedArticle>{cited.format('')}</PubmedArticle></PubmedArticleSet>",
    )
    samples.write(tmp_path / "b.xml", f"<MedlineCitationSet>{abstract}</MedlineCitationSet>")
    samples.write(tmp_path / "c.txt", "1|t|One title\n1|a|H2O. More.\n1\t0\t3\tOne\tChemical\tD1\n\n")
    samples.write(tmp_path / "d.txt", "\nOne title H2O. More.\n")
    assert list(documents([tmp_path])) == ["One title H2O. More."] * 4


def test_pretraining_resumes_learns_and_feeds_lmke(sample, corpus, tmp_path, monkeypatch, capsys):
    settings, write = ({"vocabulary": 300, "epochs": 3, "checkpoint_steps": 20}, pretraining.write_checkpoint)

    def write_then_stop(path, state, progress):
        write(path, state, progress)
        if progress["step"] == 20:
            raise KeyboardInterrupt

    monkeypatch.setattr(pretraining, "write_checkpoint", write_then_stop)
    with pytest.raises(KeyboardInterrupt):
        graphkg.pretrain(corpus, tmp_path / "tiny", settings)
    result = graphkg.pretrain(corpus, tmp_path / "tiny", settings)
    assert "Resuming at step 20" in capsys.readouterr().err
    assert result["held_out_loss"] < result["history"][0]["loss"] - 1
    assert graphkg.train(sample, "rare", "own", "lmke", {"encoder": tmp_path / "tiny", "epochs": 1}).history
    with pytest.raises(GraphkgError, match="not empty"):
        graphkg.pretrain(corpus, tmp_path / "tiny", settings)


@pytest.mark.parametrize("method", ["word2vec", "glove"])
def test_trained_vectors_find_the_corpus_topics(corpus, tmp_path, method):
    start = samples.write(tmp_path / "start.txt", "elsewhere" + " 0.5" * 8 + "\n")
    settings = {"method": method, "dimension": 8, "epochs": 60} | (
        {"start_from": start} if method == "glove" else {}
    )
    graphkg.embeddings(corpus, tmp_path / "v.bin", settings)
    vectors, dimension = read_vectors(tmp_path / "v.bin")
    topics = [set(" ".join(corpus.read_text().splitlines()[n::2]).split()) for n in (0, 1)]
    one, other = (np.stack([vectors[w] for w in sorted(a - b)]) for a, b in (topics, topics[::-1]))
    assert (dimension, "elsewhere" in vectors) == (8, method == "glove")
    assert (one @ one.T).mean() > (one @ other.T).mean()


@pytest.mark.parametrize("text", ["a 1 2\n. . . 0 0\nb 3 4\n", "2 2\na 1 2 \nb 3 4 \n"])
def test_only_wanted_vectors_are_kept(tmp_path, text):
    vectors, dimension = read_vectors(samples.write(tmp_path / "v.txt.gz", text), {"b", "."})
    assert (list(vectors), vectors["b"].tolist(), dimension) == (["b"], [3, 4], 2)


def test_task_oriented_selection_drops_a_cluster_that_pulls_entities_together():
    random = np.random.default_rng(0)
    table = random.normal(size=(400, 20)).astype(np.float32)
    table[:10] = table[0] + 0.01 * table[:10]
    names = [[*random.integers(10, size=3), random.integers(10, 400)] for _ in range(2000)]
    assert words.stop_words(names, np.bincount(np.ravel(names), minlength=400), table, 0) == set(range(10))


def test_the_stored_forest_votes_as_scikit_learn_does(sample, tmp_path):
    from sklearn.ensemble import RandomForestClassifier

    model = built(sample, "forest", trees=7, dimension=5, grid=True)
    model.fit(tmp_path)
    best = max(model.details["grid"], key=lambda point: point["f1"])
    assert (model.settings.max_depth, model.settings.min_leaf) == (best["max_depth"], best["min_leaf"])
    embedded = words.Words(model.data, model.settings)
    train, valid = (
        means[at].reshape(len(at), -1)
        for means, at in map(embedded.means, (model.data.train, model.data.valid))
    )
    theirs = RandomForestClassifier(
        7, max_depth=best["max_depth"] or None, min_samples_leaf=best["min_leaf"], random_state=0
    )
    np.testing.assert_allclose(
        model.score(model.data.valid),
        theirs.fit(train, model.data.train["label"]).predict_proba(valid)[:, 1],
        atol=1e-6,
    )
    assert embedded.selected("2-amino-1H-indole") == ["amino", "indole"]


def test_the_rare_experiment_with_support_scores(sample, cli, tmp_path):
    generate.gnbr(tmp_path / "gnbr", 4000)
    graphkg.load(sample, "gnbr", tmp_path / "gnbr")
    diseases = graphkg.query(
        sample, "MATCH (d:Disease) WHERE d.id STARTS WITH 'MESH:D9' RETURN d.id AS id, 1 AS rare"
    )
    diseases.to_csv("rare.csv", index=False)
    graphkg.load_triples(sample, samples.write(tmp_path / "one.tsv", "a\tb\tc\n"), "rare.csv")
    options = ["--encoder", samples.ENCODER, "--epochs", 1, "--max-examples", 200]
    tables = cli.json("experiment", "rare", *options, "--part", "ablations")["tables"]
    assert [row["model"] for row in tables["Ablations"]][1:] == [
        "layout=raw",
        "layout=clean",
        "batch_size=16",
        "batch_size=32",
        "support_labels=True",
    ]
    (row,) = cli.json("experiment", "rare", *options, "--part", "encoders", "--part", "strict")["tables"][
        "Table 2"
    ]
    assert row["accuracy"] == tables["Ablations"][0]["accuracy"]
    assert {"type_only_accuracy", "strict_accuracy", "strict_mrr"} < set(row)
    model = built(
        sample,
        "lmke",
        graphkg.list_datasets(sample).query("protocol == 'paper'")["name"].iloc[0],
        support_labels=True,
    )
    np.testing.assert_array_equal(model.targets(model.data.train), model.data.train["support"])
