"""Curation on real ChEBI: python benchmarks/curation.py backtest|planted

`backtest 1` draws other new terms than the reported ones, for choosing settings.
"""

import sys

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

import graphkg
from common import data_folder, scratch_workspace, show, timed
from graphkg_loaders.files import find
from graphkg_loaders.registry import LOADERS

OLD, NEW = "chebi_rel105_2013_full.obo.gz", "chebi_2021_lite.obo.gz"
TERMS, TOP, PLANTED = 2000, 100, 1000


def release(file):
    (source,) = find([LOADERS["chebi"]], [data_folder() / "chebi" / file]).sources
    tables = source.read()
    return tables.nodes.to_pandas().set_index("id")["name"].dropna(), tables.edges.to_pandas()[
        ["head", "type", "tail"]
    ]


def figures(lists, parents):
    """Of each term's best-placed true parent, and of all its parents with the others filtered."""
    first, each = [], []
    for name, true in parents.items():
        places = [n for n, tail in enumerate(lists.get(name, [])[:TOP], 1) if tail in true]
        first.append(places[0] if places else np.inf)
        each += [place - n for n, place in enumerate(places)] + [np.inf] * (len(true) - len(places))
    first, each = np.array(first), np.array(each)
    return {"mrr": (1 / each).mean(), "hits_at_10": (each <= 10).mean(), "mrr_of_first": (1 / first).mean()}


def vote(names, is_a, asked):
    """The parents of the 30 nearest names, weighted by similarity."""
    parents = is_a.groupby("head")["tail"].agg(list)
    parents = parents[parents.index.isin(names.index)]
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True, dtype=np.float32)
    index, lists = vectorizer.fit_transform(names[parents.index]).T.tocsr(), {}
    for name, row in zip(asked, vectorizer.transform(asked), strict=True):
        cosines = (row @ index).toarray()[0]
        votes = [(tail, cosines[n]) for n in np.argpartition(-cosines, 30)[:30] for tail in parents.iat[n]]
        lists[name] = pd.DataFrame(votes).groupby(0)[1].sum().sort_values(ascending=False).index.tolist()
    return lists


def new_terms(draw):
    """Names added since the old release, with those of their parents that it had."""
    (old_names, old_edges), (new_names, new_edges) = release(OLD), release(NEW)
    added = new_edges.query("type == 'IS_A'")
    added = added[~added["head"].isin(old_names.index) & added["tail"].isin(old_names.index)]
    parents = added.groupby(added["head"].map(new_names))["tail"].agg(set)
    parents = parents[~parents.index.isin(old_names)].sample(frac=1, random_state=0)
    return parents.iloc[int(draw) * TERMS :][:TERMS], old_names, old_edges.query("type == 'IS_A'")


def backtest(draw=0):
    parents, old_names, is_a = new_terms(draw)
    show("vote of 30 nearest names", **figures(vote(old_names, is_a, parents.index), parents))
    with scratch_workspace() as workspace:
        graphkg.load(workspace, "chebi", data_folder() / "chebi" / OLD)
        graphkg.dataset_chebi(workspace, "old", 3)
        graphkg.train(workspace, "old", "old")
        seconds, table = timed(
            graphkg.curate_suggest, workspace, list(parents.index), relation="is_a", top=TOP
        )
        show("curate suggest", **figures(table.groupby("name")["tail"].agg(list), parents), seconds=seconds)


def planted():
    """Half of the wrong edges are flipped, and half moved to a sibling of their tail."""
    (names, edges), random = release(NEW), np.random.default_rng(0)
    is_a = edges.query("type == 'IS_A'")
    parents, children = (is_a.groupby(a)[b].agg(list) for a, b in (("head", "tail"), ("tail", "head")))
    stated, wrong = set(map(tuple, edges.to_numpy())), {}
    one_way = edges[~edges["type"].str.contains("TAUTOMER|ENANTIOMER|ACID_OF")]
    for row, head, relation, tail in one_way.sample(frac=1, random_state=0).itertuples():
        siblings = sorted(
            {child for parent in parents.get(tail, []) for child in children[parent]} - {head, tail}
        )
        edge = (
            (tail, relation, head) if len(wrong) % 2 else (head, relation, random.choice(siblings or [tail]))
        )
        if edge not in stated and head in names and tail in names:
            wrong[row] = edge
        if len(wrong) == PLANTED:
            break
    edges.loc[list(wrong)] = list(wrong.values())
    tag = np.where(edges["type"] == "IS_A", "is_a:", "relationship: " + edges["type"].str.lower())
    lines = (tag + " " + edges["tail"] + "\n").groupby(edges["head"]).agg("".join)
    stanzas = [f"[Term]\nid: {term}\nname: {name}\n{lines.get(term, '')}" for term, name in names.items()]
    with scratch_workspace() as workspace:
        (workspace.path / "planted.obo").write_text("\n".join(["format-version: 1.2\n", *stanzas]))
        graphkg.load(workspace, "chebi", workspace.path / "planted.obo")
        seconds, audit = timed(graphkg.curate_audit, workspace, top=PLANTED)
    listed = set(map(tuple, audit.suspects[["head", "relation", "tail"]].to_numpy()))
    moved, flipped = (len(listed.intersection(list(wrong.values())[n::2])) for n in (0, 1))
    show(
        "audit",
        moved=moved,
        flipped=flipped,
        seconds=seconds,
        faults=audit.faults["kind"].value_counts().to_dict(),
    )


if __name__ == "__main__":
    {"backtest": backtest, "planted": planted}[sys.argv[1]](*sys.argv[2:])
