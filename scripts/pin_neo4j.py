"""Print the jars of a Neo4j release with their SHA-256 sums. Needs Maven.

python scripts/pin_neo4j.py 5.26.30 5.24.0 > graphkg/db/jars.tsv
"""

import hashlib
import re
import subprocess
import sys
import tempfile
from pathlib import Path

POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>pin</groupId><artifactId>pin</artifactId><version>1</version><dependencies>
<dependency><groupId>org.neo4j</groupId><artifactId>neo4j</artifactId>
  <version>{}</version></dependency>
<dependency><groupId>org.neo4j.client</groupId><artifactId>neo4j-browser</artifactId>
  <version>{}</version></dependency>
</dependencies></project>"""
ARTIFACT = re.compile(r"\s+([^:]+):([^:]+):jar:(?:([^:]+):)?([^:]+):(?:compile|runtime):(\S+)")


def main(server: str, browser: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "pom.xml").write_text(POM.format(server, browser))
        options = "-DincludeScope=runtime -DoutputAbsoluteArtifactFilename -DoutputFile=list.txt"
        command = ["mvn", "-q", "-B", "dependency:list", *options.split()]
        subprocess.run(command, cwd=folder, check=True, stdout=sys.stderr)
        listed = Path(folder, "list.txt").read_text().splitlines()
    for found in filter(None, map(ARTIFACT.match, sorted(listed))):
        group, name, classifier, version, path = found.groups("")
        digest = hashlib.sha256(Path(path).read_bytes()).hexdigest()
        print(group, name, version, classifier, digest, sep="\t")


if __name__ == "__main__":
    main(*sys.argv[1:])
