"""A decided cell keeps the candidates that it had, through any number of relinks, so that it can be decided anew."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Sequence

from msgspec.structs import replace

from alligator_tasks.linking.links import ALL, Choice, Link, Links, Spot, adopted, spot_of
from alligator_tasks.linking.table import Rows
from alligator_tasks.review.queue import applied_in
from alligator_tasks.store.catalog import Catalog
from alligator_tasks.store.corrections import Undecided
from alligator_tasks.store.packing import T, digest
from alligator_tasks.store.store import Store
from alligator_tasks.store.tables import StoredTable, slices_per_query


def _adopted(links: Links, link: Link, source: Links) -> Link:
    """A link of `source`, with its entities and terms added to `links`."""
    return replace(link, choices=[adopted(links, each, source) for each in link.choices])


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


def never_seen(spots: Iterable[Spot], undecided: Links) -> set[Spot]:
    """Those of the decided spots of which no link is kept."""
    return set(spots).difference(map(spot_of, undecided.cells))


def one_cell(links: Links, cell: tuple[int, int]) -> Links:
    return _copy(links, links.by_cell().get(cell, []))


def with_candidates(links: Links, source: Links, spots: Container[Spot]) -> Links:
    """These spots have, after their answers, the candidates that they have in `source`."""
    result, others = _copy(links, []), {spot_of(each): each for each in source.cells}
    for link in links.cells:
        if (spot := spot_of(link)) in spots and spot in others:
            choices: dict[str, Choice] = {}
            for each in (*link.choices * link.decided, *_adopted(result, others[spot], source).choices, *link.choices):
                choices.setdefault(result.entities[each.entity].id, each)
            link = replace(link, choices=list(choices.values()))
        result.cells.append(link)
    return result


def stored_slices(
    store: Store, stored: StoredTable, ids: Sequence[str], shape: type[T]
) -> Iterator[tuple[Rows, T, Links]]:
    """Each with what is kept of its decided cells."""
    slices = store.tables.linked_rows_as(shape, ids, slices_per_query([stored]))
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
    for rows, links, undecided in stored_slices(store, earlier, earlier.slice_ids, Links):
        applied, contents = applied_in(rows, links), list(map(digest, rows.cells))
        before, unseen = reopened(links, undecided, applied), never_seen(applied, undecided)
        for (row, column), own in before.by_cell().items():
            for key, new_row in wanted.pop((contents[row - rows.first], column), ()):
                seen = (each for each in own if spot_of(each) not in unseen)
                kept[key].cells += [replace(_adopted(kept[key], each, before), row=new_row) for each in seen]
    Undecided(store.db).keep(kept.items())


def keep_candidates(store: Store, tables: Iterable[StoredTable]) -> None:
    """For tables that have just been linked with corrections, from their last version on the same graph."""
    corrected = [each for each in tables if each.applied]
    last = {
        (dataset, each.table_name): each
        for dataset in {each.dataset_name for each in corrected}
        for each in Catalog(store).versions(dataset, [each.table_name for each in corrected])
        if each.status == "DONE"
    }
    for stored in corrected:
        earlier = last.get((stored.dataset_name, stored.table_name))
        if earlier and earlier.produced_by["graph"] == stored.produced_by["graph"]:
            _carry(store, earlier, stored)
