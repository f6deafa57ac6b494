"""Links that move with their rows, from some slices into others."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np

from alligator_tasks.linking.arrays import Array
from alligator_tasks.linking.decision import Link, Links

NOWHERE = -1


def pair_equal(old: Array, new: Array) -> Array:
    """For each of `new`, the place of its equal in `old`, or NOWHERE. Each of `old` serves once, the first first."""
    old_order, new_order = np.argsort(old, kind="stable"), np.argsort(new, kind="stable")
    old, new = old[old_order], new[new_order]
    place = np.searchsorted(old, new) + np.arange(len(new)) - np.searchsorted(new, new)
    found = place < np.searchsorted(old, new, side="right")
    paired = np.full(len(new), NOWHERE)
    paired[new_order[found]] = old_order[place[found]]
    return paired


def _part(cells: list[Link], whole: Links) -> Links:
    """With only the entities and terms that these cells need."""
    places: dict[int, int] = {}
    terms = set()
    for link in cells:
        for choice in link.choices:
            choice.entity = places.setdefault(choice.entity, len(places))
            for each in choice.evidence:
                terms.add(each.property)
    entities = [whole.entities[at] for at in places]
    terms.update(*(each.types for each in entities))
    return Links(cells, entities, {key: whole.ids[key] for key in terms}, {key: whole.labels[key] for key in terms})


def moved(links: Links, new_rows: Callable[[Array], Array], starts: Array) -> dict[int, Links]:
    """By the number of their new slice. Rows that go NOWHERE are dropped. This uses up `links`."""
    rows = new_rows(np.array([link.row for link in links.cells], np.int64))
    slices = np.searchsorted(starts, rows, side="right") - 1
    cells = defaultdict(list)
    for link, row, number in zip(links.cells, rows.tolist(), slices.tolist(), strict=True):
        if row != NOWHERE:
            link.row = row
            cells[number].append(link)
    return {number: _part(own, links) for number, own in cells.items()}


def joined(parts: Iterable[Links]) -> Links:
    """Of parts that share no row. This uses them up."""
    whole = Links()
    for part in parts:
        if offset := len(whole.entities):
            for choice in (choice for link in part.cells for choice in link.choices):
                choice.entity += offset
        whole.cells += part.cells
        whole.entities += part.entities
        whole.ids |= part.ids
        whole.labels |= part.labels
    whole.cells.sort(key=lambda link: link.row)
    return whole
