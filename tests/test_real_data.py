"""The publishers' own files, found through GRAPHKG_TEST_DATA."""

import gzip
import json

import pytest

import graphkg
from common import import_benchmark
from graphkg.datasets.extract import closest_mention
from graphkg_loaders.abstracts import documents
from graphkg_loaders.files import find
from graphkg_loaders.registry import LOADERS
from graphkg_loaders.vectors import read_vectors

PUBLISHED = {
    "ctd": ["ctd/*"],
    "orphanet": ["orphanet/**/*.*"],
    "mesh": ["mesh/**/*.xml*"],
    "chebi": ["chebi/*"],
    "sssom": ["mappings/*.sssom.*"],
}


@pytest.mark.parametrize("publisher", PUBLISHED)
def test_every_publishers_file_reads_on_its_own(real_data, publisher):
    paths = [path for pattern in PUBLISHED[publisher] for path in real_data.glob(pattern)]
    assert len(paths) >= 4
    for path in paths:
        (source,) = find([LOADERS[publisher]], [path]).sources
        tables = source.read()
        ids = set(tables.nodes["id"].to_pylist())
        assert ids or tables.left_out, path
        assert {*tables.edges["head"].to_pylist(), *tables.edges["tail"].to_pylist()} <= ids, path


def test_gnbr_corpora_and_vectors(workspace, real_data):
    report = graphkg.load(workspace, "gnbr", real_data / "gnbr")
    assert [source.edges for source in report.sources] == [7, 5, 2, 3]
    assert sum(1 for _ in documents([real_data / "pubmed" / "medline16n0902.xml.gz"])) == 605 - 79
    for path in (real_data / "vectors").iterdir():
        vectors, dimension = read_vectors(path)
        assert f"_{dimension}d_" in path.name
        assert len(vectors) >= 20


def test_matching_agrees_with_the_authors(real_data):
    folder = real_data / "gnbr" / "paper"
    mentions = json.loads(gzip.decompress((folder / "rare_disease_mentions.json.gz").read_bytes()))
    names, theirs = (
        [line.split("\t") for line in (folder / name).read_text().splitlines()]
        for name in ("rare_ctd_names.tsv", "fuzzy_matches.tsv")
    )
    ours = {
        (
            " ".join(name.lower().split(", ")[1::-1]),
            closest_mention(name, [m for _, m in mentions.get(ui, []) if isinstance(m, str)]),
        )
        for ui, name in names
    }
    assert (len(theirs), len(ours & set(map(tuple, theirs)))) == (1279, 1278)


def test_the_ranker_on_the_benchmark_is_untouched_by_loading_ctd(workspace, real_data, monkeypatch):
    monkeypatch.setenv("GRAPHKG_TEST_DATA", str(real_data))
    for split, floor in (("pairs", 0.16), ("cold", 0.14)):
        import_benchmark(workspace, split)
        graphkg.train(workspace, split, split)
        metrics = graphkg.evaluate(workspace, split)
        assert metrics["ranking"]["mrr"] > floor
        assert metrics["baselines"]["degree"]["ranking"]["mrr"] == pytest.approx(0.0415, abs=0.001)
        assert metrics["calibration"]["mean_probability"] == pytest.approx(
            metrics["calibration"]["base_rate"], rel=0.6
        )
    before = graphkg.score(workspace, "cold", ["MESH:D003550", "MESH:D009101"])
    graphkg.load(workspace, ["ctd", "orphanet"], real_data)
    assert graphkg.score(workspace, "cold", ["cystic fibrosis", "multiple myeloma"]).equals(before)
    assert graphkg.evaluate(workspace, "cold") == metrics
