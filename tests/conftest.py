"""One real Neo4j serves most tests, and is emptied between them."""

import json
import os
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from hypothesis import settings

import graphkg
import samples
from graphkg import cli as command_line
from graphkg.db.connection import Address
from graphkg.jobs.starters import SAMPLE

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

# The tests empty their database, so they must never inherit the user's.
for variable in (
    "NEO4J_URI",
    "NEO4J_USERNAME",
    "NEO4J_PASSWORD",
    "NEO4J_DATABASE",
    "GRAPHKG_WORKSPACE",
    "OPENAI_API_KEY",
):
    os.environ.pop(variable, None)


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """GRAPHKG_TEST_NEO4J_URI and _PASSWORD name a disposable server to use in place of the local one."""
    opened = graphkg.Workspace(tmp_path_factory.mktemp("shared") / "a work space")
    if uri := os.environ.get("GRAPHKG_TEST_NEO4J_URI"):
        opened.remote = Address(uri, "neo4j", os.environ["GRAPHKG_TEST_NEO4J_PASSWORD"])
    graphkg.db_start(opened)
    yield opened
    graphkg.db_stop(opened)


def emptied(opened):
    with opened.store.session() as session:
        session.run("MATCH ()-[r]->() CALL (r) { DELETE r } IN TRANSACTIONS OF 50000 ROWS").consume()
        session.run("MATCH (n) CALL (n) { DELETE n } IN TRANSACTIONS OF 20000 ROWS").consume()
    opened.close()
    shutil.rmtree(opened.runs, ignore_errors=True)
    return opened


@pytest.fixture
def workspace(shared):
    return emptied(shared)


@pytest.fixture(scope="module")
def module_workspace(shared):
    return emptied(shared)


@pytest.fixture
def own_workspace(tmp_path):
    """For tests that stop or kill their server."""
    opened = graphkg.Workspace(tmp_path / "own")
    yield opened
    graphkg.db_stop(opened)


def load_sample(opened):
    graphkg.load_triples(opened, SAMPLE / "triples.tsv", SAMPLE / "entities.tsv", "sample")


@pytest.fixture(scope="module")
def sample(module_workspace):
    """The demo's graph, with the dataset `rare` and the scored run `ranker`."""
    load_sample(module_workspace)
    graphkg.dataset_rare(module_workspace, "rare")
    graphkg.train(module_workspace, "rare", "ranker")
    graphkg.evaluate(module_workspace, "ranker")
    graphkg.score(module_workspace, "ranker")
    return module_workspace


@pytest.fixture(scope="module")
def ontology(module_workspace, tmp_path_factory):
    """A made-up ChEBI, with the dataset `siblings` and the run `curator`."""
    path = samples.write(tmp_path_factory.mktemp("chebi") / "chebi.obo", samples.ontology())
    graphkg.load(module_workspace, "chebi", path)
    graphkg.dataset_chebi(module_workspace, "siblings", 3)
    graphkg.train(module_workspace, "siblings", "curator", settings={"trees": 60})
    return module_workspace


def environment_of(opened):
    """What makes a command use this workspace and its server."""
    remote = (
        {"NEO4J_URI": opened.remote.uri, "NEO4J_PASSWORD": opened.remote.password} if opened.remote else {}
    )
    return {"GRAPHKG_WORKSPACE": str(opened.path), **remote}


class Command:
    """The command line, run in this process."""

    def __init__(self, monkeypatch, capsys):
        self._monkeypatch, self._capsys = monkeypatch, capsys

    def _run(self, arguments):
        self._capsys.readouterr()
        self._monkeypatch.setattr(sys, "argv", ["graphkg", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            command_line.main()
        return stopped.value.code, self._capsys.readouterr()

    def __call__(self, *arguments):
        code, printed = self._run(arguments)
        assert not code, f"{code}\n{printed.err}"
        return printed.out

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json"))

    def error(self, *arguments):
        code, printed = self._run(arguments)
        assert code
        assert not printed.out
        return code if isinstance(code, str) else printed.err


@pytest.fixture
def cli(shared, monkeypatch, capsys, tmp_path):
    for name, value in environment_of(shared).items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    return Command(monkeypatch, capsys)


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("GRAPHKG_TEST_DATA"):
        pytest.skip("GRAPHKG_TEST_DATA is not set")
    return Path(os.environ["GRAPHKG_TEST_DATA"]).resolve()


@pytest.fixture
def web_server():
    """Start a loopback server from a function of the request giving (status, headers, body)."""
    servers = []

    def serve(answer):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, headers, body = answer(self)
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever, args=[0.05], daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}"

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()


def rows(opened, cypher, **parameters):
    return [tuple(row) for row in graphkg.query(opened, cypher, parameters).to_numpy().tolist()]


def graph_of(opened):
    """Every entity and evidence edge, in a form that can be compared."""
    nodes = rows(opened, "MATCH (n:GraphKG) RETURN labels(n), properties(n)")
    edges = rows(opened, "MATCH (a:GraphKG)-[r]->(b) RETURN a.id, type(r), b.id, properties(r)")
    return sorted(json.dumps(row, sort_keys=True) for row in [*((sorted(n[0]), n[1]) for n in nodes), *edges])
