import numpy as np

import graphkg
import samples
from conftest import load_sample, rows
from graphkg.models.views import Views


def test_the_ranker_uses_any_relation_and_names_it_in_its_reasons(workspace, tmp_path):
    random = np.random.default_rng(0)
    pairs = [(c, d) for d in range(120) for c in random.choice(300, 2, replace=False)]
    text = "".join(f"C:{c}\ttreats\tD:{d}\nC:{c}\tzaps\tX:{d}\nD:{d}\tneeds\tX:{d}\n" for c, d in pairs)
    entities = samples.write(
        tmp_path / "e.tsv",
        "id\ttype\trare\n" + "".join(f"D:{d}\tDisease\t1\nX:{d}\tWidget\t0\n" for d in range(120)),
    )
    graphkg.load_triples(workspace, samples.write(tmp_path / "t.tsv", text), entities)
    graphkg.dataset_rare(workspace, "d", split="cold")
    graphkg.train(workspace, "d", "r")
    metrics = graphkg.evaluate(workspace, "r")
    assert metrics["ranking"]["mrr"] > 0.9 > 0.2 > metrics["baselines"]["degree"]["ranking"]["mrr"]
    ((disease,),) = rows(workspace, "MATCH ()-[:EXAMPLE {split: 'test', label: 1}]->(d) RETURN d.id LIMIT 1")
    assert graphkg.score(workspace, "r", [disease])["reason"][0].startswith(f"Acts on X:{disease[2:]}")


def test_a_tangled_hierarchy_gives_each_disease_a_bounded_ancestry(workspace, tmp_path):
    ends = np.random.default_rng(0).integers(1000, size=(5000, 2))
    text = "".join(f"D:{a}\tis a\tD:{b}\n" for a, b in ends if a != b)
    treats = [f"C:{n % 50}\ttreats\tD:{n}\n" for n in range(1000)]
    parts = {
        "train": text + "".join(treats[20:]),
        "valid": "".join(treats[:10]),
        "test": "".join(treats[10:20]),
    }
    graphkg.dataset_import(
        workspace, "d", *(samples.write(tmp_path / f"{k}.tsv", v) for k, v in parts.items()), "treats"
    )
    ancestors = Views(graphkg.read_dataset(workspace, "d").training()).kin["ancestor"]
    assert 100 < ancestors.count_nonzero(axis=1).max() <= 200


def test_later_loads_do_not_change_a_run(workspace, tmp_path):
    load_sample(workspace)
    graphkg.dataset_rare(workspace, "d")
    graphkg.train(workspace, "d", "r")
    before = graphkg.score(workspace, "r")
    for name in samples.ALL_FILES:
        graphkg.load(workspace, name, samples.folder(tmp_path, name))
    graphkg.train(workspace, "d", "again")
    assert graphkg.score(workspace, "r").equals(before)
    assert graphkg.score(workspace, "again").equals(before)
    alone = graphkg.score(workspace, "r", ["ORPHA:586"], top=15)
    assert alone["head"].tolist() == before.query("tail == 'MESH:D003550'")["head"].head(15).tolist()
    assert rows(workspace, "MATCH ()-[p:PREDICTED {run: 'r'}]->({id: 'MESH:D003550'}) RETURN count(p)") == [
        (15,)
    ]
