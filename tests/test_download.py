import gzip

import pytest

import graphkg
import samples
from conftest import rows
from graphkg import GraphkgError
from graphkg_loaders.download import MIRROR_VARIABLE

CHEBI = (samples.CHEBI + "\n" * 200_000).encode()


def test_a_broken_transfer_resumes(tmp_path, monkeypatch, web_server, capsys):
    ranges = []

    def answer(request):
        ranges.append((request.headers["Range"], request.headers["If-Range"]))
        if request.headers["Range"]:
            return 206, {}, CHEBI[int(request.headers["Range"][6:-1]) :]
        return 200, {"Content-Length": len(CHEBI), "ETag": '"v1"'}, CHEBI[:100_000]

    monkeypatch.setenv(MIRROR_VARIABLE, web_server(answer))
    workspace = graphkg.Workspace(tmp_path)
    (path,) = graphkg.download(workspace, "chebi")
    assert path.read_bytes() == CHEBI
    assert "CC BY 4.0" in capsys.readouterr().err
    assert graphkg.download(workspace, "chebi") == [path]
    assert ranges == [(None, None), ("bytes=65536-", '"v1"')]


@pytest.mark.parametrize(
    ("status", "body", "message"),
    [
        (200, b"<html><body>Moved</body></html>", "HTML page"),
        (404, b"", "HTTP 404"),
        (200, gzip.compress(CHEBI)[:-9], "truncated"),
    ],
)
def test_what_is_not_the_data_is_refused(tmp_path, monkeypatch, web_server, status, body, message):
    monkeypatch.setenv(MIRROR_VARIABLE, web_server(lambda request: (status, {}, body)))
    with pytest.raises(GraphkgError, match=message):
        graphkg.download(graphkg.Workspace(tmp_path), "chebi")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_quickstart_downloads_and_replaces_the_demo(workspace, cli, monkeypatch, web_server):
    treatments = [
        f"drug {c};C{c:06};disease {d};MESH:D{d:06};therapeutic;1" for d in range(12) for c in range(d, d + 4)
    ]
    served = {
        "CTD_curated_chemicals_diseases.tsv.gz": samples.ctd(samples.CHEMICAL_DISEASE, *treatments),
        "en_product1.xml": samples.product1(
            *(samples.disorder(d, f"disease {d}", references=[("MeSH", f"D{d:06}", "E")]) for d in range(12))
        ),
        "en_product6.xml": samples.ORPHANET_FILES["genes.xml"],
    }
    monkeypatch.setenv(
        MIRROR_VARIABLE,
        web_server(
            lambda request: (
                200,
                {},
                served.get(request.path[1:], samples.CTD_FILES["diseases.tsv"]).encode(),
            )
        ),
    )
    assert "graphkg browser" in cli("demo")
    first = cli.json("quickstart")
    assert cli.json("quickstart") == first
    assert "sample" not in workspace.store.sources()
    found = cli.json("candidates", "disease 5")
    assert (found["run"], found["held_out"]["run"]) == ("quickstart", "quickstart-held-out")
    assert found["candidates"][0]["name"] in ("drug 4", "drug 9")
    assert rows(workspace, "MATCH (c)-[:PREDICTED {run: 'quickstart'}]->(d)<-[:TREATS]-(c) RETURN c") == []
    assert "real data" in cli.error("demo")
