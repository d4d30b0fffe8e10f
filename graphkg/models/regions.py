"""Whether two entities lie in one region of an ontology, judged also by entities with names like theirs.

A term with no edge, or a class with no member, borrows its place from those neighbours.
"""

import numpy as np

from graphkg.datasets.dataset import shuffled
from graphkg.models.matrices import Matrix, unit_rows
from graphkg.models.ngrams import Names

_WIDTH = 96


def _signs(count: int) -> np.ndarray:
    """A row of 1 and -1 for each entity, the same in every version of numpy."""
    bits = np.unpackbits(shuffled(np.arange(2 * count), 0).astype("<u8").view(np.uint8)).reshape(count, -1)
    return 2 * bits[:, :_WIDTH].astype(np.float32) - 1


class Regions:
    """A place is a random projection of a set of ancestors, the narrow ones weighing most."""

    def __init__(self, edges: Matrix, parents: Matrix, ancestors: Matrix, names: Names) -> None:
        self._names, self._parents = names, parents
        narrowness = np.log((names.count + 1) / ancestors.sum(axis=0), dtype=np.float32)
        self._place = unit_rows(ancestors @ (_signs(len(narrowness)) * narrowness[:, None]))
        self._place_of_tails = unit_rows(edges @ self._place)
        self._name = unit_rows(names.sketch.reshape(len(narrowness), -1, _WIDTH).sum(axis=1))
        self._names_of_tails = unit_rows(edges @ self._name)
        self._names_of_heads = unit_rows(edges.T @ self._name)
        self._names_two_below = unit_rows(parents.T @ self._names_of_heads)

    def of(
        self, head: np.ndarray, tail: np.ndarray, members: Matrix, of_class: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Cosines between each view of the head and of the tail. `members[of_class]` are its class's."""
        tails, of_tail = np.unique(tail, return_inverse=True)
        near_head, near_tail = (self._names.neighbours(rows).power(3) for rows in (head, tails))
        places = {"own": self._place_of_tails[head], "borrowed": unit_rows(near_head @ self._place_of_tails)}
        wanted = {
            "tail": self._place[tail],
            "near_tail": unit_rows(near_tail @ self._place)[of_tail],
            "above_tail": self._place_of_tails[tail],
            "members": unit_rows(members @ self._place_of_tails)[of_class],
        }
        name = self._name[head]
        pairs = {f"{a}_place_and_{b}": (places[a], wanted[b]) for a in places for b in wanted} | {
            "own_and_borrowed_place": (places["own"], places["borrowed"]),
            "borrowed_class_names": (unit_rows(near_head @ self._names_of_tails), self._name[tail]),
            "borrowed_member_names": (name, unit_rows(near_tail @ self._names_of_heads)[of_tail]),
            "cousin_names": (name, unit_rows(self._parents[tails] @ self._names_two_below)[of_tail]),
        }
        return {key: np.einsum("ij,ij->i", *pair) for key, pair in pairs.items()}
