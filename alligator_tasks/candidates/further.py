"""What else is asked about a cell, on a graph that has been asked for exact names only. Searches come last."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

import numpy as np

from alligator_tasks.candidates.exact_first import is_missing
from alligator_tasks.candidates.lacking import is_lacking
from alligator_tasks.candidates.lookup import Lookup
from alligator_tasks.candidates.nearby import Nearby, Sought
from alligator_tasks.candidates.searches import Request
from alligator_tasks.linking.compare.findings import CellHits
from alligator_tasks.linking.compare.shortlist import Fit, Shortlist, is_of
from alligator_tasks.linking.grid import Grid
from alligator_tasks.linking.profile import Profile
from alligator_tasks.linking.table import Column

Above = Mapping[int, Iterable[int]]  # The superclasses of types.
_NAMESAKES = 3  # Of another cell, whose neighbours are listed.
_HUB = 0.5  # An entity of this popularity, such as a country, has too many.


def _needs_longer_names(found: Shortlist, column: Column, profile: Profile, above: Above) -> bool:
    """Whether the names that were found may not be what its column holds."""
    fitting, expected = [hit for hit in found.hits if hit.fit < Fit.LOOSE], found.expected
    if column.is_searched and found.namesakes:
        return True
    if column.types:
        return not any(is_of(hit.entity, set(expected.types), above) for hit in fitting)
    if column.label == "PERS" and " " not in found.mention.text:  # A surname.
        return all(set(profile.people).isdisjoint(hit.entity.types) for hit in fitting)
    return bool(expected.words) and not any(expected.words_fit(hit) or expected.type_fit(hit) for hit in fitting)


def _row_entities(grid: Grid, found: CellHits, cells: Iterable[int]) -> list[tuple[int, ...]]:
    """For each of the cells, what the other columns of its row name."""
    rows = defaultdict[int, list[tuple[int, int]]](list)
    row, column = grid.cells.row.tolist(), grid.cells.column.tolist()
    for cell in np.flatnonzero(found.cell_shortlist >= 0).tolist():
        named = found.of(cell).namesakes[:_NAMESAKES]
        rows[row[cell]] += [(column[cell], each.key) for each in named if each.popularity < _HUB]
    return [tuple(key for at, key in rows[row[cell]] if at != column[cell]) for cell in cells]


def _replace(found: CellHits, shortlists: Mapping[int, Shortlist]) -> None:
    """By cell. Those that no cell has any longer are dropped."""
    cells = np.flatnonzero(found.cell_shortlist >= 0).tolist()
    own = [shortlists.get(cell) or found.of(cell) for cell in cells]
    found.shortlists = list({id(each): each for each in own}.values())
    places = {id(each): at for at, each in enumerate(found.shortlists)}
    found.cell_shortlist[cells] = [places[id(each)] for each in own]


class Further:
    def __init__(self, lookup: Lookup, nearby: Nearby, profile: Profile, above: Callable[[set[int]], Above]) -> None:
        self._lookup, self._nearby, self._profile, self._above = lookup, nearby, profile, above

    def _shortlists(self, requests: Mapping[int, Request]) -> dict[int, Shortlist]:
        return dict(zip(requests, self._lookup.shortlists(list(requests.values())), strict=True))

    def look(self, grid: Grid, found: CellHits, requests: Mapping[int, Request]) -> None:
        """`requests` are those that the cells to be linked were looked up with."""
        columns = {cell: grid.columns[grid.cells.column[cell]] for cell in requests}
        missing = [cell for cell in requests if is_missing(found.of(cell))]
        lacking = {cell for cell in missing if is_lacking(requests[cell].cell, columns[cell].lacking)}
        rows = zip(missing, _row_entities(grid, found, missing), strict=True)
        near = self._nearby.find([Sought(found.of(cell).mention, columns[cell].listing, keys) for cell, keys in rows])
        again = {
            cell: requests[cell]._replace(near=own.names, in_bulk=own.suffices or cell in lacking)
            for cell, own in zip(missing, near, strict=True)
        }
        _replace(found, self._shortlists(again))
        typed = (found.of(cell) for cell in requests if columns[cell].types)
        above = self._above({key for each in typed for hit in each.hits for key in hit.entity.types})
        wide = {
            cell: again.get(cell, request)._replace(wide=True, in_bulk=False)
            for cell, request in requests.items()
            if cell not in lacking and _needs_longer_names(found.of(cell), columns[cell], self._profile, above)
        }
        _replace(found, self._shortlists(wide))
