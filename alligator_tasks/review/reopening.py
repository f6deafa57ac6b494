"""A decided cell keeps the candidates that it had, through any number of relinks, so that it can be decided anew."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from msgspec.structs import replace

from alligator_tasks.linking.decision import Link, Links
from alligator_tasks.linking.table import Rows
from alligator_tasks.review.queue import ALL, Spot, applied_in, spot_of
from alligator_tasks.store.catalog import Catalog
from alligator_tasks.store.packing import digest
from alligator_tasks.store.store import Store
from alligator_tasks.store.tables import StoredTable, slices_per_query
from alligator_tasks.store.undecided import Undecided


def _adopted(links: Links, link: Link, source: Links) -> Link:
    """A link of `source`, with its entities and terms added to `links`."""
    choices = []
    for choice in link.choices:
        choices.append(replace(choice, entity=len(links.entities)))
        links.entities.append(entity := source.entities[choice.entity])
        for key in (*entity.types, *(each.property for each in choice.evidence)):
            links.ids[key], links.labels[key] = source.ids[key], source.labels[key]
    return replace(link, choices=choices)


def _copy(links: Links, cells: list[Link]) -> Links:
    return Links(cells, list(links.entities), dict(links.ids), dict(links.labels))


def reopened(links: Links, undecided: Links, spots: Collection[Spot]) -> Links:
    """With these spots as they were before their decisions. One that the linker never saw is left without a link."""
    if not spots:
        return links
    result, earlier = _copy(links, []), undecided.by_cell()
    for link in links.cells:
        if (spot := spot_of(link)) not in spots:
            result.cells.append(link)
        elif own := [each for each in earlier.get(spot[:2], ()) if spot[2] == ALL or spot_of(each) == spot]:
            own = own if spot[2] == ALL else [replace(own[0], member=link.member)]
            result.cells += [_adopted(result, each, undecided) for each in own]
        else:
            unscored = [replace(each, score=0.0) for each in link.choices]
            result.cells.append(replace(link, linked=False, match=False, decided=False, choices=unscored))
    return result


def with_earlier_candidates(links: Links, undecided: Links, cell: tuple[int, int]) -> Links:
    """Only that cell's links. A decided one has, after its answer, the other candidates that it had."""
    result, earlier = _copy(links, []), {spot_of(each): each for each in undecided.by_cell().get(cell, ())}
    for link in links.by_cell().get(cell, ()):
        if link.decided and (before := earlier.get(spot_of(link))):
            chosen = {links.entities[each.entity].id for each in link.choices}
            offered = _adopted(result, before, undecided).choices
            others = [each for each in offered if result.entities[each.entity].id not in chosen]
            link = replace(link, choices=link.choices + others)
        result.cells.append(link)
    return result


def stored_slices(store: Store, stored: StoredTable, ids: Sequence[str]) -> Iterator[tuple[Rows, Links, Links]]:
    """Each with what is kept of its decided cells."""
    slices = store.tables.linked_rows(ids, slices_per_query([stored]))
    for key, (rows, links) in zip(ids, slices, strict=True):
        found = Undecided(store.db).find([key]) if rows.decided or rows.decided_members else {}
        yield rows, links, found.get(key) or Links()


def _carry(store: Store, earlier: StoredTable, stored: StoredTable) -> None:
    """Rows are paired by their content, since they may have moved."""
    wanted: dict[tuple[str, int], list[tuple[str, int]]] = defaultdict(list)
    for key, rows in zip(
        stored.slice_ids, store.tables.rows(stored.slice_ids, slices_per_query([stored])), strict=True
    ):
        for row, column in {*rows.decided, *rows.decided_members}:
            wanted[digest(rows.cells[row - rows.first]), column].append((key, row))
    kept: dict[str, Links] = defaultdict(Links)
    for rows, links, undecided in stored_slices(store, earlier, earlier.slice_ids):
        before, contents = reopened(links, undecided, applied_in(rows, links)), list(map(digest, rows.cells))
        for (row, column), own in before.by_cell().items():
            for key, new_row in wanted.pop((contents[row - rows.first], column), ()):
                kept[key].cells += [replace(_adopted(kept[key], each, before), row=new_row) for each in own]
    Undecided(store.db).keep(kept.items())


def keep_candidates(store: Store, tables: Iterable[StoredTable]) -> None:
    """For tables that have just been linked with corrections, from their last version on the same graph."""
    for stored in (each for each in tables if each.applied):
        versions = Catalog(store).versions(stored.dataset_name, [stored.table_name])
        earlier = next((each for each in reversed(versions) if each.status == "DONE"), None)
        if earlier and earlier.produced_by["graph"] == stored.produced_by["graph"]:
            _carry(store, earlier, stored)
