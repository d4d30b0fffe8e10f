"""Finding entities by name, synonym or identifier."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace

from graphkg.db import identity
from graphkg.db.connection import Connection
from graphkg.errors import AmbiguousNameError, NotFoundError
from graphkg_loaders.ids import as_curie

_SHOWN = 8
_LONGEST = 4000
_TYPED = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2011\u2013\u2014", "''\"\"----")


@dataclass(frozen=True)
class Entity:
    """A SAME_AS group, under its preferred identifier."""

    id: str
    name: str
    type: str | None
    ids: tuple[str, ...]  # of every member
    chebi: str | None = None  # the member that is a current ChEBI term

    def __str__(self) -> str:
        return f"{self.name} ({self.id})"


def _identifiers(text: str) -> list[str]:
    bare = f"MESH:{text}" if re.fullmatch(r"[CDcd]\d{6}(\d{3})?", text) else text
    return list(dict.fromkeys([text, as_curie(re.sub(r"^(\w+):\s+", r"\1:", bare)) or text]))


def matches(
    connection: Connection, texts: Iterable[str], label: str | None = None
) -> dict[str, list[Entity]]:
    """The entities that each text means. An id beats a name, and a name beats a synonym."""
    found: dict[str, list[Entity]] = {text: [] for text in texts}
    asked = [
        {
            "key": text,
            "text": (plain := " ".join(text.split())),
            "ids": (ids := _identifiers(plain)),
            "phrases": " ".join('"' + re.sub(r'["\\]', " ", form) + '"' for form in ids),
        }
        for text in found
        if len(text) <= _LONGEST
    ]
    for row in connection.read("lookup/exact", asked=asked, label=label):
        found[row["key"]].append(Entity(row["id"], row["name"], row["type"], tuple(row["ids"]), row["chebi"]))
    found |= _as_one(connection, {text: entities for text, entities in found.items() if len(entities) > 1})
    # A word processor changes quotes and dashes, and some systems take accents apart.
    retyped = {
        text: unicodedata.normalize("NFC", text).translate(_TYPED) for text in found if not found[text]
    }
    if retyped := {text: plain for text, plain in retyped.items() if plain != text}:
        again = matches(connection, retyped.values(), label)
        found |= {text: again[plain] for text, plain in retyped.items()}
    return found


def _as_one(connection: Connection, several: dict[str, list[Entity]]) -> dict[str, list[Entity]]:
    """Where a group was too wide to collapse, its namesakes may still be one entity by SAME_AS."""
    groups = [[entity.id for entity in entities] for entities in several.values()]
    texts, settled = list(several), {}
    for row in connection.read("lookup/identities", groups=groups) if groups else []:
        text, group = texts[row["group"]], groups[row["group"]]
        canonical = identity.resolve(row["same"], row["different"], {}).canonical
        if len(preferred := {canonical.get(entity, entity) for entity in group}) == 1:
            settled[text] = [entity for entity in several[text] if entity.id in preferred]
    return settled


def preferring_chebi(found: list[Entity]) -> list[Entity]:
    """The ChEBI terms among the matches, under their ChEBI ids; all the matches if there is none."""
    terms = [replace(entity, id=entity.chebi) for entity in found if entity.chebi]
    return terms or found


def suggestions(connection: Connection, text: str, label: str | None = None) -> list[str]:
    from rapidfuzz import fuzz, utils

    words = re.findall(r"[^\W_]+", text.lower())[:12]
    if not words:
        return []
    search = " ".join(f"{w}^2 {w}~ {w}*" if 3 < len(w) < 50 else w[:50] for w in words)
    scored = []
    for row in connection.read("lookup/near", search=search, label=label):
        ratios = [fuzz.token_sort_ratio(text, n, processor=utils.default_process) for n in row["names"]]
        partial = fuzz.partial_ratio(text.lower(), row["name"].lower()) * 0.75
        scored.append((-max(*ratios, partial), len(row["name"]), f"{row['name']} ({row['id']})"))
    return list(dict.fromkeys(shown for score, _, shown in sorted(scored) if score <= -60))[:5]


def only(connection: Connection, text: str, found: list[Entity], label: str | None = None) -> Entity:
    """The one match, or an error with the choices or the near misses."""
    if len(found) == 1:
        return found[0]
    if found:
        counts = connection.read("lookup/evidence_counts", ids=[entity.id for entity in found])
        edges = {row["id"]: row["edges"] for row in counts}
        ordered = sorted(found, key=lambda entity: -edges.get(entity.id, 0))[:_SHOWN]
        choices = "; ".join(f"{e.name} ({e.id}, {edges.get(e.id, 0):,} edges)" for e in ordered)
        choices += "; ..." * (len(found) > _SHOWN)
        raise AmbiguousNameError(f"{text!r} could be: {choices}. Give the identifier.")
    near = suggestions(connection, text, label)
    hint = f" Did you mean: {'; '.join(near)}?" if near else ""
    raise NotFoundError(f"No {(label or 'entity').lower()} is called {text[:200]!r}.{hint}")


def resolve(connection: Connection, text: str, label: str | None = None) -> Entity:
    """An entity that nothing gave a type is accepted under any `label`."""
    return only(connection, text, matches(connection, [text], label)[text], label)
