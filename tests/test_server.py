"""The local server's life, and loads that are cut off. Only processes started here are killed."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest
from neo4j.exceptions import Neo4jError

import generate
import graphkg
import samples
from conftest import environment_of, graph_of, load_sample, rows
from graphkg import GraphkgError
from graphkg.db import jars, writer
from graphkg.db.store import Store
from graphkg.db.writer import Writer

EDGES = "MATCH (:GraphKG)-[r {source: 'big'}]->() RETURN count(r), sum(r.digest % 1000003)"
KEPT = "MATCH ()-[r:REVIEWED|PREDICTED|EXAMPLE]->() RETURN type(r), count(r) ORDER BY type(r)"
INTERRUPTED = "Interrupted. Nothing stored is lost; run the command again to finish.\n"


def start(workspace, *arguments, prelude="", **variables):
    # A shell's background job, such as this suite, hands down an ignored SIGINT.
    program = (
        "import signal, graphkg.cli; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"{prelude}\ngraphkg.cli.main()"
    )
    command = [sys.executable, "-c", program, *map(str, arguments)]
    environment = os.environ | environment_of(workspace) | variables
    return subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def with_results(workspace):
    load_sample(workspace)
    graphkg.dataset_rare(workspace, "d")
    graphkg.train(workspace, "d", "r", "degree")
    graphkg.score(workspace, "r", top=3)
    graphkg.review(workspace, "reject", "Prednisone", "cystic fibrosis", "a note")


def two_releases(workspace, folder, edges):
    """Their files, and what the graph holds under each."""
    triples = generate.graph(edges, nodes=edges // 20, rare=1)[1]
    files, states = [folder / "old.tsv", folder / "new.tsv"], []
    for file, part in zip(files, (triples.iloc[: edges * 3 // 4], triples.iloc[edges // 4 :]), strict=True):
        part.to_csv(file, sep="\t", index=False)
        graphkg.load_triples(workspace, file, source="big")
        states.append(rows(workspace, EDGES))
    return files, states


def wait_for_pending(store, process):
    while not store.one("store/state")["pending"]:
        assert process.poll() is None
        time.sleep(0.005)


def test_the_life_of_a_local_server(own_workspace, shared, tmp_path):
    workspace = own_workspace
    assert not graphkg.db_status(workspace)["running"]
    both = [start(workspace, "db", "start", "--json") for _ in range(2)]
    outputs = [process.communicate() for process in both]
    assert [process.returncode for process in both] == [0, 0], outputs
    status = workspace.server.status()
    assert [json.loads(out)["pid"] for out, _ in outputs] == [status.pid] * 2
    assert sum("stays up between commands" in err for _, err in outputs) == 1
    assert status.uri != graphkg.db_status(shared)["uri"]

    server, password = psutil.Process(status.pid), workspace.server.password_file.read_text()
    listening = [c.laddr.ip.removeprefix("::ffff:") for c in server.net_connections() if c.status == "LISTEN"]
    assert listening == ["127.0.0.1"] * 2
    assert workspace.server.password_file.stat().st_mode & 0o077 == 0
    assert password not in " ".join(server.cmdline()) + str(outputs)
    assert rows(workspace, "SHOW SETTINGS 'dbms.usage_report.enabled' YIELD value") == [("false",)]

    with_results(workspace)
    elsewhere = graphkg.Workspace(tmp_path / "elsewhere")
    out, _ = start(elsewhere, "runs", "--json", NEO4J_URI=status.uri, NEO4J_PASSWORD=password).communicate()
    assert [run["name"] for run in json.loads(out)] == ["r"]
    assert not elsewhere.server.home.exists()
    _, err = start(elsewhere, "runs", NEO4J_URI=status.uri, NEO4J_PASSWORD="mistaken").communicate()
    assert "refused the user" in err
    assert "mistaken" not in err

    files, states = two_releases(workspace, tmp_path, 60_000)
    kept = rows(workspace, KEPT)
    for number, delay in enumerate((0.0, 0.5)):
        store, loading = (
            workspace.store,
            start(workspace, "load", "triples", files[number], "--source", "big"),
        )
        wait_for_pending(store, loading)
        time.sleep(delay)
        psutil.Process(workspace.server.status().pid).kill()
        assert not re.search("Traceback|<CONNECTION>", loading.communicate()[1])
        assert rows(workspace, EDGES) in states
        assert rows(workspace, KEPT) == kept
        graphkg.load_triples(workspace, files[number], source="big")

    graphkg.unload(workspace, "big")
    before, scores = graph_of(workspace), graphkg.score(workspace, "r", top=3)
    backup = graphkg.db_backup(workspace, tmp_path / "all.backup")
    _, err = start(elsewhere, "runs", NEO4J_URI=status.uri).communicate()
    assert "cannot be reached" in err
    graphkg.delete_dataset(workspace, "d", runs=True)
    with pytest.raises(GraphkgError, match="--replace"):
        graphkg.db_restore(workspace, backup)
    with pytest.raises(GraphkgError, match="not a whole graphkg backup"):
        graphkg.db_restore(workspace, files[0], replace=True)
    graphkg.db_restore(workspace, backup, replace=True)
    assert graph_of(workspace) == before
    assert graphkg.score(workspace, "r", top=3).equals(scores)


def test_first_commands_at_once_make_one_schema(workspace):
    store, listing = workspace.store, "SHOW INDEXES YIELD name WHERE name STARTS WITH 'graphkg_'"
    schema = rows(workspace, listing)
    assert schema
    for _ in range(15):
        with store.session() as session:
            session.run("MATCH (n:GraphKGStore) DELETE n").consume()
            for (name,) in schema:
                session.run(f"DROP CONSTRAINT {name} IF EXISTS").consume()
                session.run(f"DROP INDEX {name} IF EXISTS").consume()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda address: Store(address).close(), [store.address] * 4))
        assert rows(workspace, listing) == schema
        assert rows(workspace, "MATCH (n:GraphKGStore) RETURN n.key ORDER BY n.key") == [
            ("lock",),
            ("state",),
        ]


def test_a_load_cut_off_at_any_transaction_is_old_or_new(workspace, tmp_path, monkeypatch):
    with_results(workspace)
    old = samples.write(
        tmp_path / "old.tsv", "a\tlikes\tb\nb\tlikes\tc\nc\tsees\td\nMESH:D003550\tsame as\tORPHA:586\n"
    )
    new = samples.write(tmp_path / "new.tsv", "a\tlikes\tb\t0.5\nb\tlikes\tc\ne\thears\tf\n")
    states = []
    for file in (new, old):
        graphkg.load_triples(workspace, file, source="big", replace=True)
        states.append(graph_of(workspace))
    commit, outcomes = Writer.commit, []
    for allowed in range(100):
        remaining = iter(range(allowed))

        def failing(self, statements, lane=0, remaining=remaining):
            if next(remaining, None) is None:
                raise KeyboardInterrupt
            return commit(self, statements, lane)

        with monkeypatch.context() as patched:
            patched.setattr(Writer, "commit", failing)
            try:
                graphkg.load_triples(workspace, new, source="big")
                break
            except KeyboardInterrupt:
                pass
        outcomes.append(states.index(graph_of(workspace)))
        graphkg.load_triples(workspace, old, source="big")
    assert len(outcomes) > 8
    assert outcomes == sorted(outcomes, reverse=True)
    assert set(outcomes) == {0, 1}


def test_a_killed_or_interrupted_command_leaves_a_whole_graph(workspace, tmp_path):
    with_results(workspace)
    files, states = two_releases(workspace, tmp_path, 60_000)
    kept = rows(workspace, KEPT)
    for number, delay in enumerate((0.0, 0.1, 0.2, 0.35, 0.5, 0.7)):
        store, loading = (
            workspace.store,
            start(workspace, "load", "triples", files[number % 2], "--source", "big"),
        )
        wait_for_pending(store, loading)
        time.sleep(delay)
        loading.send_signal(signal.SIGINT if number == 1 else signal.SIGKILL)
        assert "Traceback" not in loading.communicate()[1]
        assert rows(workspace, EDGES) == states[number % 2]
        assert rows(workspace, KEPT) == kept
    assert rows(workspace, "MATCH (b:GraphKGBlock) WHERE b.part = 'edges' RETURN b.owner") == []


@contextmanager
def load_kept_waiting(workspace, folder):
    path = samples.write(folder / "e.tsv", "a\tlikes\tb\n")
    with workspace.store.writing():
        waiting = start(workspace, "load", "triples", path)
        deadline = threading.Timer(60, waiting.kill)
        deadline.daemon = True
        deadline.start()
        assert "Waiting for another graphkg command" in waiting.stderr.readline()
        yield waiting
        deadline.cancel()


def test_a_second_writer_waits_and_says_so(workspace, tmp_path):
    with load_kept_waiting(workspace, tmp_path) as waiting:
        assert graph_of(workspace) == []
    assert waiting.wait() == 0
    assert rows(workspace, "MATCH ()-[r:LIKES]->() RETURN count(r)") == [(1,)]


def test_ctrl_c_does_not_wait_for_the_server(workspace, tmp_path):
    with load_kept_waiting(workspace, tmp_path) as waiting:
        waiting.send_signal(signal.SIGINT)
        assert (waiting.stderr.read(), waiting.wait()) == (INTERRUPTED, 130)
    assert graph_of(workspace) == []


def test_ctrl_c_in_a_finalizer_still_stops_the_command(workspace):
    prelude = """
import time, neo4j
class Unlucky:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)
def run(*_):
    Unlucky()
    time.sleep(30)
neo4j.Session.run = run
"""
    stopped = start(workspace, "query", "RETURN 1", prelude=prelude)
    assert (stopped.communicate()[1], stopped.returncode) == (INTERRUPTED, 130)


def test_the_graph_survives_its_disk_filling(own_workspace, tmp_path, monkeypatch):
    workspace = own_workspace
    files, states = two_releases(workspace, tmp_path, 20_000)
    with monkeypatch.context() as patched:
        patched.setattr(writer, "_RESERVE_BYTES", 2 * shutil.disk_usage(tmp_path).total)
        with pytest.raises(GraphkgError, match="free some space"):
            graphkg.load_triples(workspace, files[0], source="big")
    assert rows(workspace, EDGES) == states[1]

    log = workspace.server.home / "data" / "transactions" / "neo4j" / "neostore.transaction.db.0"
    fill = "UNWIND range(1, 50000) AS n CREATE (:Filler {n: n})"
    for by_graphkg in (True, False):
        # To the server, a limit on the size of its files is a full disk.
        server = psutil.Process(workspace.server.status().pid)
        usual, address = server.rlimit(psutil.RLIMIT_FSIZE), workspace.store.address
        server.rlimit(psutil.RLIMIT_FSIZE, (log.stat().st_size + 1_000_000, usual[1]))
        if by_graphkg:
            with pytest.raises(GraphkgError, match="Could not append"):
                graphkg.query(workspace, fill)
            assert not workspace.server.status().running
        else:
            with address.driver() as driver, pytest.raises(Neo4jError, match="Could not append"):
                driver.session().run(fill).consume()
            server.rlimit(psutil.RLIMIT_FSIZE, usual)
            workspace.close()
        assert rows(workspace, EDGES) == states[1]
        assert rows(workspace, "MATCH (f:Filler) RETURN count(f)") == [(0,)]


def test_a_jar_with_another_sum_is_not_kept(tmp_path, monkeypatch, web_server):
    monkeypatch.setenv("GRAPHKG_CACHE", str(tmp_path))
    monkeypatch.setenv("GRAPHKG_MAVEN_MIRROR", web_server(lambda request: (200, {}, b"not the jar")))
    with pytest.raises(GraphkgError, match="pinned SHA-256"):
        jars.class_path()
    assert not list(tmp_path.rglob("*.jar"))
