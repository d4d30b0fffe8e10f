"""Build the wheel, install it outside the checkout, and run the demo there."""

import json
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
UV = [sys.executable, "-m", "uv", "--quiet"]

with tempfile.TemporaryDirectory() as scratch:
    subprocess.run([*UV, "build", "--out-dir", scratch, ROOT], check=True)
    (wheel,) = Path(scratch).glob("*.whl")
    tops = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist() if ".dist-info" not in name}
    assert tops == {"graphkg", "graphkg_cypher", "graphkg_loaders"}, tops
    environment = Path(scratch, "an environment")
    subprocess.run([*UV, "venv", "--python", sys.executable, environment], check=True)
    subprocess.run([*UV, "pip", "install", "--compile-bytecode", "--python", environment, wheel], check=True)
    assert not list(environment.glob("lib/*/site-packages/torch")), "the core must not need torch"
    variables = {k: v for k, v in os.environ.items() if not k.startswith(("NEO4J_", "GRAPHKG_WORKSPACE"))}

    def graphkg(*arguments: str) -> bytes:
        return subprocess.check_output(
            [environment / "bin" / "graphkg", *arguments], cwd=scratch, env=variables
        )

    try:
        assert json.loads(graphkg("demo", "--json"))["example"]["candidates"]
        graphkg("report", "cystic fibrosis")
    finally:
        graphkg("db", "stop")
print("The wheel installs and runs the demo.")
