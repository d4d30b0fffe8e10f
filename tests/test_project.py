"""The project's own shape: its layers, its Docker files and its tutorials."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import graphkg
import samples
from conftest import environment_of

ROOT = Path(__file__).parents[1]
LAYERS = [
    "errors",
    "progress",
    "files",
    "db",
    "workspace",
    "datasets",
    "evaluation",
    "models",
    "runs",
    "analysis",
    "reports",
    "jobs",
    "cli",
    "__main__",
]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_a_layer_imports_only_layers_to_its_left():
    for path in (ROOT / "loaders").rglob("*.py"):
        assert not {name.split(".")[0] for name in imports(path)} & {"graphkg", "neo4j", "torch"}, path
    for path in set((ROOT / "graphkg").rglob("*.py")) - {ROOT / "graphkg" / "__init__.py"}:
        layer = path.relative_to(ROOT).with_suffix("").parts[1]
        used = {name.split(".")[1] for name in imports(path) if name.startswith("graphkg.")}
        assert used <= set(LAYERS[: LAYERS.index(layer) + 1]), path
        assert layer not in ("models", "evaluation") or not used & {"db", "workspace"}, path


def test_help_imports_nothing_heavy_and_the_api_is_whole():
    program = "import sys, graphkg.cli.app; print({'pandas', 'neo4j', 'numpy', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
    documented = (ROOT / "docs" / "python.md").read_text()
    assert [
        name for name in graphkg.__all__ if not getattr(graphkg, name).__doc__ or f"`{name}" not in documented
    ] == []


def test_the_docker_files_fit_the_project():
    services = yaml.safe_load((ROOT / "docker" / "compose.yaml").read_text())["services"]
    pinned = re.search(r"^org.neo4j\tneo4j\t(\S+)", (ROOT / "graphkg" / "db" / "jars.tsv").read_text(), re.M)[
        1
    ]
    assert services["neo4j"]["image"] == f"neo4j:{pinned}-community"
    assert all(port.startswith("127.0.0.1:") for port in services["neo4j"]["ports"])
    copied = re.findall(r"^COPY (.*) \S+$", (ROOT / "docker" / "Dockerfile").read_text(), re.M)
    assert copied
    assert all((ROOT / name).exists() for line in copied for name in line.split())


@pytest.mark.parametrize("tutorial", ["analyst", "curator"])
def test_a_tutorials_commands_run(workspace, tmp_path, tutorial):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / f"tutorial-{tutorial}.md").read_text(), re.S)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | environment_of(workspace) | {"PATH": path, "BROWSER": "true"}
    if tutorial == "curator":
        samples.write(tmp_path / "chebi.obo.gz", samples.ontology(samples.TUTORIAL_TERMS))
    assert len(blocks) > 3
    subprocess.run(["sh", "-e", "-c", "".join(blocks)], cwd=tmp_path, env=environment, check=True)
    assert len(graphkg.reviews(workspace)) > 0
