"""Synthetic files in the publishers' formats, at any size, with realistic skew."""

import gzip
import re
from pathlib import Path

import numpy as np
import pandas as pd

from graphkg_loaders.gnbr_themes import THEMES

# Each pair type's share of the rows, and how many entities of each type there are.
PAIR_SHARES = {"chemical-disease": 0.3, "chemical-gene": 0.15, "gene-disease": 0.2, "gene-gene": 0.35}
ENTITY_COUNTS = {"Chemical": 40_000, "Disease": 8_000, "Gene": 60_000}


def skewed(random, size, count, power=0.9):
    """Zipf-like draws from range(size)."""
    weights = np.cumsum(1 / (np.arange(size) + 3.0) ** power)
    return np.searchsorted(weights, random.random(count) * weights[-1])


def words(random, count):
    syllables = np.array([c + v for c in "bcdfglmnprstvx" for v in "aeiou"])
    return np.array(["".join(random.choice(syllables, random.integers(1, 5))) for _ in range(count)], object)


def _identifiers(random, kind, count, data):
    """Cells in every spelling that GNBR has; DRKG's real identifiers if `data` is given."""
    known = []
    if data:
        prefix = {
            "Chemical": r"Compound::((?:MESH|CHEBI):\S+)",
            "Disease": r"Disease::((?:MESH|OMIM):\S+)",
            "Gene": r"Gene::([\d;]+)\s",
        }
        with gzip.open(data / "gnbr" / "drkg_entities.tsv.gz", "rt") as listing:
            known = list(random.permutation(re.findall(prefix[kind], listing.read())))
    made = {"Chemical": "MESH:C8{:05}", "Disease": "MESH:D9{:05}", "Gene": "9{:07}"}[kind]
    cells = np.array([*known, *map(made.format, range(count))][:count], object)
    for at, draw in enumerate(random.random(count)):
        if draw < 0.2 and kind == "Gene":
            cells[at] += "(Tax:10090)"
        elif draw < 0.1:
            cells[at] = re.sub("^(MESH|OMIM):", "", cells[at])
        elif draw > 0.98:
            cells[at] += (";" if kind == "Gene" else "|") + cells[at - 1]
    return cells


def _part_i(random, pair, count, data, path):
    flagship = []
    if data:
        lines = (data / "gnbr" / "flagship" / f"{pair}-flagship-paths.txt").read_text().splitlines()
        flagship = list(dict.fromkeys(line.split("\t")[0] for line in lines if line))
    made = [f"w{n}|nsubj|start_entity w{n}|nmod|end_entity" for n in range(count)]
    paths = np.array([*flagship, *made][:count], object)
    themes = THEMES[pair]
    shares = random.dirichlet(2 / np.arange(2, len(themes) + 2), count)
    scores = np.round(shares * (20_000 / (np.arange(count) + 5) ** 0.6)[:, None])
    table = {"path": paths}
    for number, theme in enumerate(themes):
        table[theme.code] = scores[:, number]
        table[f"{theme.code}.ind"] = (
            (np.arange(count) < len(flagship)) & (shares.argmax(1) == number)
        ).astype(int)
    pd.DataFrame(table).to_csv(path, sep="\t", index=False, float_format="%.6f")
    return np.array(
        [p.replace("start_entity", "START_ENTITY").replace("end_entity", "END_ENTITY") for p in paths], object
    )


def gnbr(folder: Path, rows: int, data: Path | None = None, seed: int = 0):
    """Parts i and ii of all four pair types, with `rows` sentences in all."""
    random = np.random.default_rng(seed)
    folder.mkdir(parents=True, exist_ok=True)
    vocabulary = words(random, 5000)
    clauses = np.array(
        [" ".join(vocabulary[skewed(random, 5000, 7)]) for _ in range(min(rows, 20_000))], object
    )
    counts = {kind: max(20, min(count, rows // 20)) for kind, count in ENTITY_COUNTS.items()}
    cells = {kind: _identifiers(random, kind, count, data) for kind, count in counts.items()}
    names = {kind: words(random, count) + np.arange(count).astype(str) for kind, count in counts.items()}
    for pair, share in PAIR_SHARES.items():
        total, kinds = int(rows * share), [kind.title() for kind in pair.split("-")]
        paths = _part_i(
            random, pair, max(30, total // 8), data, folder / f"part-i-{pair}-path-theme-distributions.txt"
        )
        pairs = [skewed(random, counts[kind], max(total // 3, 1)) for kind in kinds]
        with (folder / f"part-ii-dependency-paths-{pair}-sorted-with-themes.txt").open("w") as out:
            for start in range(0, total, 200_000):
                size = min(200_000, total - start)
                chosen = skewed(random, len(pairs[0]), size, 0.8)
                ends = [(kind, entities[chosen]) for kind, entities in zip(kinds, pairs, strict=True)]
                variants = np.array(["", "", "s", " protein", "-1"], object)
                mentions = [names[kind][at] + random.choice(variants, size) for kind, at in ends]
                ids = [np.where(random.random(size) < 0.04, "null", cells[kind][at]) for kind, at in ends]
                columns = [
                    random.integers(1, 31_000_000, size).tolist(),
                    *mentions,
                    *ids,
                    paths[skewed(random, len(paths), size, 1.0)],
                ]
                out.writelines(
                    f"{pmid}\t1\t{a.replace(' ', '_')}\t0,9\t{b.replace(' ', '_')}\t20,29\t{a}\t{b}\t{i}\t{j}\t"
                    f"{kinds[0]}\t{kinds[1]}\t{path}\t{x} {a} -LRB- {y} -RRB- {b} {z} .\n"
                    for pmid, a, b, i, j, path, x, y, z in zip(
                        *columns, *random.choice(clauses, (3, size)), strict=True
                    )
                )


def mesh_supplementary(path: Path, records: int, seed: int = 0):
    """About 2.4 kB a record, as in the real file."""
    random = np.random.default_rng(seed)
    vocabulary = words(random, 50_000)
    term = (
        '<Term ConceptPreferredTermYN="N" IsPermutedTermYN="N" LexicalTag="NON" RecordPreferredTermYN="N">\n'
        "      <TermUI>T000001</TermUI>\n      <String>{}</String>\n      <DateCreated><Year>2001</Year>"
        "<Month>01</Month><Day>01</Day></DateCreated>\n      <ThesaurusIDlist><ThesaurusID>NLM (2001)"
        "</ThesaurusID></ThesaurusIDlist>\n     </Term>\n"
    )
    heading = (
        "<HeadingMappedTo><DescriptorReferredTo><DescriptorUI>*D{0:06}</DescriptorUI><DescriptorName>"
        "<String>Heading {0}</String></DescriptorName></DescriptorReferredTo></HeadingMappedTo>\n"
    )
    padding = "<Source>J Made Up Chem 2001;12(3):456</Source>\n" * 14
    with path.open("w") as out:
        out.write('<?xml version="1.0"?>\n<SupplementalRecordSet LanguageCode="eng">\n')
        for number in range(records):
            text = vocabulary[random.integers(len(vocabulary), size=30)]
            names = ["-".join(text[n : n + 4]) for n in range(0, 4 * random.integers(1, 5), 4)]
            out.write(
                f'<SupplementalRecord SCRClass="1"><SupplementalRecordUI>C{number:09}</SupplementalRecordUI>\n'
                f"<SupplementalRecordName><String>{names[0]}</String></SupplementalRecordName>\n"
                f"<Note>{' '.join(text[18:])}</Note><HeadingMappedToList>"
                f"{''.join(map(heading.format, random.integers(10_000, size=2)))}</HeadingMappedToList>\n"
                f'<SourceList>{padding}</SourceList><ConceptList><Concept PreferredConceptYN="Y"><TermList>'
                f"{''.join(map(term.format, names))}</TermList></Concept></ConceptList></SupplementalRecord>\n"
            )
        out.write("</SupplementalRecordSet>\n")


def graph(edges: int, nodes: int = 100_000, rare: int = 1279, seed: int = 0):
    """A skewed graph of chemicals, diseases and genes, as entity and triple tables."""
    random = np.random.default_rng(seed)
    sizes = {"Chemical": int(0.4 * nodes), "Disease": int(0.1 * nodes), "Gene": int(0.5 * nodes)}
    entities = pd.concat(
        pd.DataFrame({"id": [f"{kind[0]}X:{n}" for n in range(size)], "type": kind})
        for kind, size in sizes.items()
    ).reset_index(drop=True)
    entities["name"] = words(random, len(entities)) + " " + entities.index.astype(str)
    entities["rare"] = entities.index.isin(
        random.choice(entities.index[entities["type"] == "Disease"], rare, False)
    )
    shapes = [
        ("Chemical", "TREATS", "Disease", 0.15), ("Chemical", "CAUSES_OR_MARKS", "Disease", 0.1),
        ("Chemical", "BINDS", "Gene", 0.2), ("Gene", "CAUSAL_MUTATION", "Disease", 0.2),
        ("Gene", "REGULATES", "Gene", 0.34),
    ]  # fmt: skip
    parts = []
    for head, relation, tail, share in shapes:
        drawn = {
            end: f"{kind[0]}X:"
            + pd.Series(skewed(random, sizes[kind], int(1.3 * share * edges), 0.8)).astype(str)
            for end, kind in (("head", head), ("tail", tail))
        }
        part = pd.DataFrame(drawn).drop_duplicates().query("head != tail").head(round(share * edges))
        parts.append(part.assign(relation=relation))
    # As in a real hierarchy, a disease has few parents and none leads back to it.
    children = random.integers(1, sizes["Disease"], int(0.013 * edges))
    ends = {"head": children, "tail": (children * random.uniform(0.1, 0.2, len(children))).astype(int)}
    hierarchy = ("DX:" + pd.DataFrame(ends).astype(str)).drop_duplicates().head(round(0.01 * edges))
    parts.append(hierarchy.assign(relation="IS_A"))
    triples = pd.concat(parts).sample(frac=1, random_state=seed)[["head", "relation", "tail"]]
    support, pmids = (
        random.beta(3, 0.4, len(triples)).round(3),
        random.integers(1, 31_000_000, len(triples)),
    )
    return entities, triples.assign(support=support, pmids=pmids)
