"""Which identifiers stand for one entity."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from graphkg_loaders.ids import prefix_of

_PREFERENCE = ["MESH", "NCBIGene", "ORPHA", "CHEBI", "MONDO", "OMIM", "HGNC"]

Pair = tuple[str, str]


@dataclass(frozen=True)
class Identity:
    canonical: dict[str, str]  # for every member of a collapsed group
    conflicts: list[list[str]]  # groups that were left apart
    links: list[Pair]  # the SAME_AS pairs that no source has negated


def _preference(entity: str) -> tuple[int, str]:
    prefix = prefix_of(entity)
    return _PREFERENCE.index(prefix) if prefix in _PREFERENCE else len(_PREFERENCE), entity


def components(pairs: Iterable[Pair]) -> list[list[str]]:
    from scipy.cluster.hierarchy import DisjointSet

    sets = DisjointSet()
    for one, other in pairs:
        sets.add(one)
        sets.add(other)
        sets.merge(one, other)
    return sorted(sorted(members) for members in sets.subsets())


def resolve(same: Iterable[Pair], different: Iterable[Pair], primary: Mapping[str, str]) -> Identity:
    """Group identifiers. `primary` maps a merged identifier to the one that replaced it."""

    def current(pair: Pair) -> Pair:
        return primary.get(pair[0], pair[0]), primary.get(pair[1], pair[1])

    negated = {frozenset(current(pair)) for pair in different}
    links = [pair for pair in map(current, same) if frozenset(pair) not in negated]
    apart = defaultdict(set)
    for pair in negated:
        apart[min(pair)].add(max(pair))
    canonical, conflicts = {}, []
    for members in components(links):
        crowded = max(Counter(map(prefix_of, members)).values()) > 1
        if crowded or any(apart[member].intersection(members) for member in members):
            conflicts.append(members)
        else:
            canonical.update(dict.fromkeys(members, min(members, key=_preference)))
    canonical.update({old: canonical.get(new, new) for old, new in primary.items()})
    return Identity(canonical, conflicts, links)


def join_by_symbol(symbols: Iterable[Pair]) -> list[Pair]:
    """Pair each other gene with the one NCBI gene of its symbol, given (id, symbol)."""
    ncbi: dict[str, set[str]] = defaultdict(set)
    others: dict[str, set[str]] = defaultdict(set)
    for entity, symbol in symbols:
        (ncbi if prefix_of(entity) == "NCBIGene" else others)[symbol].add(entity)
    return sorted(
        (gene, next(iter(ncbi[symbol])))
        for symbol, genes in others.items()
        if len(ncbi[symbol]) == 1
        for gene in genes
    )
