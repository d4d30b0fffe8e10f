"""GNBR: sentences (part ii) joined to their paths' themes (part i), one edge per pair and theme.

A path's share of a theme is its score over (the path's total + PRIOR). A paper counts once, with
its best sentence, and support = 1 - prod(1 - share) over papers.
"""

import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .errors import InputError
from .files import File, Loader, delimited, head_of
from .gnbr_themes import THEMES, Theme
from .tables import Authority, Tables, grouped, node_table

LICENCE = "GNBR (Percha and Altman 2018); see the Zenodo record for its terms"
PRIOR = 5.0  # so that a path seen once or twice is not certain of anything
MIN_SHARE = 0.3
BEST_SENTENCES = 3

_SENTENCE_COLUMNS = (
    "pmid number joined1 span1 joined2 span2 mention1 mention2 ids1 ids2 type1 type2 path sentence"
).split()
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "\0": ""}


def parse_ids(cell: str, kind: str) -> list[str]:
    """The CURIEs in one of GNBR's identifier cells. Bare digits depend on the column's type."""
    found = []
    for item in re.split(r"[;|,]", re.sub(r"\(Tax:\d+\)|[\s\0]", "", cell).upper()):
        if re.fullmatch(r"(MESH:)?[CD]\d+", item):
            found.append("MESH:" + item.removeprefix("MESH:"))
        elif re.fullmatch(r"(CHEBI|OMIM):\d+", item):
            found.append(item)
        elif re.fullmatch(r"\d+", item) and kind != "Chemical":
            found.append(f"{'NCBIGene' if kind == 'Gene' else 'OMIM'}:{item}")
    return list(dict.fromkeys(found))


@dataclass
class _Ragged:
    """A list of rows for each key, flattened."""

    start: np.ndarray
    size: np.ndarray

    @classmethod
    def of_sizes(cls, size: np.ndarray) -> "_Ragged":
        return cls(np.cumsum(size) - size, size)

    def expand(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For every row of every key: the key's position, and the row."""
        size = self.size[keys]
        position = np.repeat(np.arange(len(keys)), size)
        within = np.arange(len(position)) - (np.cumsum(size) - size)[position]
        return position, self.start[keys][position] + within


class _Paths:
    """Part i: the themes that each dependency path speaks for."""

    def __init__(self, files: list[Path], themes: list[Theme]) -> None:
        table = pa.concat_tables(self._read(path, themes) for path in files)
        paths = pd.Index(table["path"].to_numpy(), dtype=object)
        first = ~paths.duplicated()
        score, flagship = (
            np.column_stack([table[theme.code + suffix].to_numpy()[first] for theme in themes])
            for suffix in ("", ".ind")
        )
        total = score.sum(axis=1, keepdims=True)
        kept = (score >= MIN_SHARE * total) | (score == score.max(axis=1, keepdims=True))
        kept = (kept | (flagship > 0)) & (score > 0)
        self.index = paths[first]
        self.rows = _Ragged.of_sizes(kept.sum(axis=1))
        self.theme = np.nonzero(kept)[1]
        self.share = (score / (total + PRIOR))[kept]

    @staticmethod
    def _read(path: Path, themes: list[Theme]) -> pa.Table:
        header = head_of(path).partition("\n")[0].strip().split("\t")
        wanted = [theme.code + suffix for theme in themes for suffix in ("", ".ind")]
        parts = []
        for batch in delimited(path, header, skip=1):
            try:
                columns = {name: batch[name].cast(pa.float32()) for name in wanted}
            except (pa.ArrowInvalid, KeyError) as error:
                raise InputError(path, f"a theme's score is missing or no number ({error})") from error
            if not all(pc.all(pc.is_finite(column)).as_py() for column in columns.values()):
                raise InputError(path, "a theme's score is not a finite number")
            parts.append(pa.table({"path": _path_key(batch["path"]), **columns}))
        return pa.concat_tables(parts)

    def find(self, paths: pa.Array) -> np.ndarray:
        encoded = paths.dictionary_encode()
        keys = pd.Index(_path_key(encoded.dictionary).to_numpy(zero_copy_only=False), dtype=object)
        return np.asarray(self.index.get_indexer(keys)[encoded.indices.to_numpy()])


def _path_key(paths: pa.Array) -> pa.Array:
    return pc.utf8_lower(pc.replace_substring(paths, "\0", ""))


class _Entities:
    """Numbers each identifier, and counts the mentions under it."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self.kinds: list[str] = []
        self._cells: dict[tuple[str, str], list[int]] = {}
        self._mentions: list[pa.Table] = []

    def _parse(self, cell: str, kind: str) -> list[int]:
        if (cell, kind) not in self._cells:
            ids = parse_ids(cell, kind)
            for new in (entity for entity in ids if entity not in self.numbers):
                self.numbers[new] = len(self.kinds)
                self.kinds.append(kind)
            self._cells[cell, kind] = [self.numbers[entity] for entity in ids]
        return self._cells[cell, kind]

    def of_rows(self, cells: pa.Array, mentions: pa.Array, kind: str) -> tuple[_Ragged, np.ndarray]:
        """Each row's entities, as a ragged index into the returned numbers."""
        encoded = cells.dictionary_encode()
        parsed = [self._parse(cell, kind) for cell in encoded.dictionary.to_pylist()]
        by_cell = _Ragged.of_sizes(np.array([len(ids) for ids in parsed], np.int64))
        numbers = np.array([number for ids in parsed for number in ids], np.int64)
        cell = encoded.indices.to_numpy()
        row, entry = by_cell.expand(cell)
        count = np.ones(len(row), np.int64)
        self._mentions.append(
            pa.table({"entity": numbers[entry], "text": mentions.take(row), "count": count})
        )
        if len(self._mentions) > 64:
            self._mentions = [self._counted()]
        return _Ragged(by_cell.start[cell], by_cell.size[cell]), numbers

    def _counted(self) -> pa.Table:
        summed = pa.concat_tables(self._mentions).group_by(["entity", "text"])
        return summed.aggregate([("count", "sum")]).rename_columns({"count_sum": "count"})

    def nodes(self, used: np.ndarray) -> pa.Table:
        order = [("entity", "ascending"), ("count", "descending"), ("text", "ascending")]
        counted = self._counted().sort_by(order)
        texts = pc.replace_substring(counted["text"], "\0", "").combine_chunks()
        mentions = grouped(texts, counted["entity"].to_numpy(), len(self.kinds))
        columns = {
            "id": list(self.numbers),
            "type": self.kinds,
            "name": pc.list_element(mentions, 0),
            "synonyms": mentions,
        }
        return node_table(columns, Authority.MENTION).take(used)


def _edge_key(first: np.ndarray, second: np.ndarray, theme: np.ndarray) -> np.ndarray:
    return np.asarray(first << 34 | second << 4 | theme)


def _statements(
    files: list[Path], pair: str, paths: _Paths, entities: _Entities, left_out: Counter[str]
) -> Iterator[tuple[dict[str, np.ndarray], pa.Array]]:
    """For each batch of part ii, its statements and the sentences that `row` points into."""
    kinds = [kind.title() for kind in pair.split("-")]
    for file in files:
        for batch in delimited(file, _SENTENCE_COLUMNS):
            try:
                pmid = pc.replace_substring(batch["pmid"], "\0", "").cast(pa.int32()).to_numpy()
            except pa.ArrowInvalid as error:
                raise InputError(file, f"a PMID is no number ({error})") from error
            firsts, first_numbers = entities.of_rows(batch["ids1"], batch["mention1"], kinds[0])
            seconds, second_numbers = entities.of_rows(batch["ids2"], batch["mention2"], kinds[1])
            path = paths.find(batch["path"])
            identified = (firsts.size > 0) & (seconds.size > 0)
            left_out["rows without an identifier"] += int((~identified).sum())
            left_out["rows whose path has no theme"] += int((identified & (path < 0)).sum())

            row = np.flatnonzero(identified & (path >= 0))
            at, entry = firsts.expand(row)
            row, first = row[at], first_numbers[entry]
            at, entry = seconds.expand(row)
            row, first, second = row[at], first[at], second_numbers[entry]
            distinct = first != second
            left_out["pairs of an entity with itself"] += int((~distinct).sum())
            row, first, second = row[distinct], first[distinct], second[distinct]
            at, entry = paths.rows.expand(path[row])
            statements = {
                "edge": _edge_key(first[at], second[at], paths.theme[entry]),
                "pmid": pmid[row[at]],
                "share": paths.share[entry],
                "row": row[at],
            }
            yield statements, batch["sentence"]


def _run_starts(*columns: np.ndarray) -> np.ndarray:
    """True where sorted columns change."""
    starts = np.ones(len(columns[0]), bool)
    starts[1:] = np.any([column[1:] != column[:-1] for column in columns], axis=0)
    return starts


def _sentences(spool: IO[bytes], rows: np.ndarray) -> pa.Array:
    """The spooled sentences at `rows`, in that order."""
    wanted, position = np.unique(rows, return_inverse=True)
    spool.seek(0)
    picked, offset = [pa.array([], pa.large_string())], 0
    for batch in pa.ipc.open_stream(spool):
        low, high = np.searchsorted(wanted, [offset, offset + len(batch)])
        text = batch[0].take(wanted[low:high] - offset)
        for token, character in _BRACKETS.items():
            text = pc.replace_substring(text, token, character)
        picked.append(text.cast(pa.large_string()))
        offset += len(batch)
    joined = pa.concat_arrays(picked)
    picked.clear()
    return joined.take(position)


def _read(files: list[File]) -> Tables:
    pair = files[0].source.removeprefix("gnbr/")
    themes = THEMES[pair]
    part_i = [file.path for file in files if head_of(file.path).startswith("path\t")]
    part_ii = [file.path for file in files if file.path not in part_i]
    if not part_i or not part_ii:
        missing = "ii (sentences)" if part_i else "i (themes)"
        raise InputError(files[0].path, f"GNBR's {pair} part {missing} must be given with it")
    entities = _Entities()
    left_out: Counter[str] = Counter()
    parts, offset = [], 0
    # Sentences are most of the bytes and few are kept, so they wait on disk.
    with tempfile.TemporaryFile() as spool:
        schema, options = (pa.schema({"text": pa.string()}), pa.ipc.IpcWriteOptions(compression="lz4"))
        with pa.ipc.new_stream(spool, schema, options=options) as writer:
            for part, text in _statements(part_ii, pair, _Paths(part_i, themes), entities, left_out):
                parts.append(part | {"row": part["row"] + offset})
                writer.write_batch(pa.record_batch([text], schema))
                offset += len(text)
        key, pmid, share, row = (
            np.concatenate([part.pop(name) for part in parts]) for name in ("edge", "pmid", "share", "row")
        )
        best = np.lexsort((-share, pmid, key))
        best = best[_run_starts(key[best], pmid[best])]
        best = best[np.lexsort((-share[best], key[best]))]
        key, pmid, share, row = key[best], pmid[best], share[best], row[best]
        starts = _run_starts(key)
        edge, keys = np.cumsum(starts) - 1, key[starts]
        shown = np.arange(len(edge)) - np.flatnonzero(starts)[edge] < BEST_SENTENCES
        sentences = grouped(_sentences(spool, row[shown]), edge[shown], len(keys))

    first, second, theme = keys >> 34, (keys >> 4) & (2**30 - 1), keys & 15
    backwards = np.array([t.backwards for t in themes])[theme]
    ids = pa.array(list(entities.numbers), pa.string())
    doubt = np.bincount(edge, np.log1p(-np.minimum(share.astype(float), 1 - 1e-9)), len(keys))
    edges = {
        "head": ids.take(np.where(backwards, second, first)),
        "type": pa.array([t.relation for t in themes]).take(theme),
        "tail": ids.take(np.where(backwards, first, second)),
        "theme": pa.array([t.code for t in themes]).take(theme),
        "meaning": pa.array([t.text for t in themes]).take(theme),
        "support": np.round(-np.expm1(doubt), 6),
        "papers": np.bincount(edge, minlength=len(keys)),
        "pmids": grouped(pa.array(pmid), edge, len(keys)),
        "sentences": sentences,
    }
    return Tables(entities.nodes(np.union1d(first, second)), pa.table(edges), dict(+left_out))


def _recognise(path: Path, head: str) -> File | None:
    cells = head.partition("\n")[0].rstrip("\r").split("\t")
    for pair, themes in THEMES.items():
        part_i = cells[0] == "path" and {theme.code for theme in themes} <= set(cells)
        part_ii = len(cells) == len(_SENTENCE_COLUMNS) and "-".join(cells[10:12]).lower() == pair
        if part_i or part_ii:
            return File(path, f"gnbr/{pair}", licence=LICENCE)
    return None


LOADER = Loader("GNBR", _recognise, _read, r"part-ii?-.*\.txt(\.gz|\.zip)?$")
