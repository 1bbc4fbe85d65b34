"""Removes what a rewrite left unused, and renumbers the rest."""

from dataclasses import replace

import numpy as np

from ..support.arrays import Array, ints, mask
from .document import Document
from .references import Finder, paths_to, pointed_at, renumber
from .schema import Json, copied


def referenced(json: Json, collection: str, find: Finder | None = None) -> Array:
    """Whether anything points at each member of a collection."""
    find = find or Finder(json)
    indices = [index for path in paths_to(collection) for index in find(path)] + pointed_at(find, collection)
    return mask(len(json.get(collection, ())), ints(indices))


class Pruner:
    """Call `remove` in the order that references flow, nodes first. Indices stay the old ones until `finish`."""

    def __init__(self, draft: Document) -> None:
        self._draft = draft
        self._new_indices: dict[str, list[int]] = {}

    def remove(self, collection: str, spared: Array | None = None) -> None:
        """Removes the members that nothing references. `spared` masks the start of the collection."""
        keep = referenced(self._draft.json, collection)
        if spared is not None:
            keep[: len(spared)] |= spared
        if not keep.all():
            items = self._draft.items(collection)
            self._draft.json[collection] = [items[index] for index in np.flatnonzero(keep).tolist()]
            self._new_indices[collection] = (np.cumsum(keep) - 1).tolist()

    def finish(self) -> Document:
        """A document that shares no object with the draft."""
        json = copied(self._draft.json)
        for collection, new_index in self._new_indices.items():
            renumber(json, collection, new_index)
        return replace(self._draft, json=json)
