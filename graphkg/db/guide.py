"""The guide and style that Neo4j Browser loads after login."""

import html
from importlib import resources
from pathlib import Path

_OPENING = """<slide><h3>graphkg</h3>
<p>Each page holds a ready query. Click it, change the name in quotes, and run it.</p>
<p>Orange edges are <code>PREDICTED</code>: hypotheses for research, never evidence.
Every other edge names its <code>source</code>.</p><ol>{}</ol></slide>"""


def queries() -> list[tuple[str, str, str]]:
    """The title, explanation and text of each file in `cypher/browser/`."""
    folder = resources.files("graphkg_cypher") / "browser"
    found = []
    for file in sorted(folder.iterdir(), key=lambda file: file.name):
        if file.name.endswith(".cypher"):
            lines = file.read_text().splitlines()
            comments = [line[3:] for line in lines if line.startswith("// ")]
            found.append((comments[0], " ".join(comments[1:]), "\n".join(lines[len(comments) :])))
    return found


def write(folder: Path) -> None:
    escaped = [[html.escape(part, quote=False) for part in query] for query in queries()]
    slides = [_OPENING.format("".join(f"<li>{title}</li>" for title, *_ in escaped))] + [
        f'<slide><h3>{title}</h3><p>{about}</p><pre class="pre-scrollable code runnable">{text}</pre></slide>'
        for title, about, text in escaped
    ]
    folder.mkdir(parents=True, exist_ok=True)
    page = f'<article class="guide"><carousel>{"".join(slides)}</carousel></article>'
    (folder / "guide.html").write_text(page, encoding="utf-8")
    style = resources.files("graphkg_cypher") / "browser" / "style.grass"
    (folder / "style.grass").write_bytes(style.read_bytes())
