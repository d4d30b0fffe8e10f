"""Scratch workspaces, clocks and memory meters for the benchmarks."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

import graphkg


def data_folder():
    if "GRAPHKG_TEST_DATA" not in os.environ:
        sys.exit("Set GRAPHKG_TEST_DATA to the folder of real data; see docs/benchmarks.md.")
    return Path(os.environ["GRAPHKG_TEST_DATA"])


@contextmanager
def scratch_workspace():
    with tempfile.TemporaryDirectory() as folder, graphkg.Workspace(Path(folder, "w")) as workspace:
        try:
            graphkg.db_start(workspace)
            yield workspace
        finally:
            graphkg.db_stop(workspace)


def timed(function, *arguments, **keywords):
    started = time.perf_counter()
    result = function(*arguments, **keywords)
    return time.perf_counter() - started, result


def show(what, **figures):
    rounded = {k: round(v, 4) if isinstance(v, float) else v for k, v in figures.items()}
    print(what, json.dumps(rounded, default=str), flush=True)


def metered(workspace, *arguments):
    """Run a command; give its seconds, and the peak megabytes of it alone and with the server."""
    command = [sys.executable, "-m", "graphkg", "--workspace", workspace.path, *arguments]
    started, client_peak, both_peak, server = time.perf_counter(), 0, 0, None
    client = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    while client.poll() is None:
        with suppress(psutil.Error):
            server = server if server and psutil.pid_exists(server) else workspace.server.status().pid
            own = client.memory_info().rss
            client_peak = max(client_peak, own)
            both_peak = max(both_peak, own + (psutil.Process(server).memory_info().rss if server else 0))
        time.sleep(0.02)
    if client.returncode:
        sys.exit(f"failed: {arguments}")
    seconds = time.perf_counter() - started
    return {"seconds": seconds, "client_mb": client_peak >> 20, "with_server_mb": both_peak >> 20}


def import_benchmark(workspace, split):
    folder = data_folder() / "bench" / "rare"
    train = [folder / "background.tsv.gz", folder / split / "train.tsv.gz"]
    held_out = (folder / split / f"{name}.tsv.gz" for name in ("valid", "test"))
    graphkg.dataset_import(workspace, split, train, *held_out, "treats", folder / "entities.tsv.gz")
    return graphkg.read_dataset(workspace, split)
