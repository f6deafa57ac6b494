"""A linked table under review: its stored links together with the corrections made since."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from alligator_tasks.candidates.hints import given_cells
from alligator_tasks.corrections.meaning import IdCheck, as_shown
from alligator_tasks.errors import AlligatorError
from alligator_tasks.linking.corrections import Correction, plain
from alligator_tasks.linking.entities import is_new_id
from alligator_tasks.linking.links import ALL, Link, Links, Outcome, Spot, spot_of
from alligator_tasks.linking.table import Rows, Table
from alligator_tasks.output.table import LinkedTable
from alligator_tasks.plumbing.memo import Memo
from alligator_tasks.review import facts
from alligator_tasks.review.decisions import with_decisions, with_whole_name
from alligator_tasks.review.entity_search import EntitySearch
from alligator_tasks.review.linked_version import LinkedVersion, Slice
from alligator_tasks.review.queue import Value
from alligator_tasks.review.reopening import never_seen, one_cell, reopened, with_candidates
from alligator_tasks.review.snapshot import Reach, Snapshot
from alligator_tasks.review.validity import Validity
from alligator_tasks.settings import Ids
from alligator_tasks.store.corrections import Kept
from alligator_tasks.store.store import Store
from alligator_tasks.store.tables import StoredTable

_SECOND_LOOKS = 100


def _alone(rows: Rows, row: int, column: int) -> Rows:
    """The row, with the decisions on its other cells."""
    cells = [(row, at) for at in range(len(rows.cells[row - rows.first])) if at != column]
    return Rows(
        row,
        [rows.cells[row - rows.first]],
        {cell: rows.decided[cell] for cell in cells if cell in rows.decided},
        decided_members={cell: rows.decided_members[cell] for cell in cells if cell in rows.decided_members},
    )


def linked_undecided(search: EntitySearch, table: Table, rows: Rows, spots: Collection[Spot]) -> Links:
    """The row of these spots, which share a cell, as if nobody had decided that cell."""
    (row, column, member), columns = min(spots), list(table.columns)
    if member == ALL and columns[column].role == "list":  # It was decided as one name.
        columns[column] = replace(columns[column], role="name")
    return search.link(replace(table, columns=tuple(columns), total_rows=1, decided_rows=0), _alone(rows, row, column))


class TableReview:
    """For one version. Its corrections are read again whenever they have changed, since anyone may add some."""

    def __init__(self, stored: StoredTable, store: Store, search: EntitySearch) -> None:
        self.stored, self.store, self.search = stored, store, search
        self.version = LinkedVersion(stored, store)
        self.validity = Validity(stored, search, lambda: next(self.version.slices_with([0])).links.entities)
        self._second_looks: Memo[frozenset[Spot], Links] = Memo(
            lambda cells: list(map(self._look_again, cells)), _SECOND_LOOKS
        )
        self._reach: Reach = {}
        self._latest: tuple[Snapshot, str | None] | None = None

    def snapshot(self) -> Snapshot:
        revision, (last, judge) = self.store.corrections.revision(self.stored.version), self._latest or (None, None)
        if last and last.revision == revision and judge in (None, judge and self.search.identity_if_any()):
            return last
        kept = self.store.corrections.of_table(self.stored.dataset_name, self.stored.table_name)
        snapshot = Snapshot(self.version, revision, kept, self.validity.holding, self._reach)
        self._latest = snapshot, self.validity.judge(kept)
        return snapshot

    def corrections(self) -> list[Correction]:
        """Those that hold in the table's graph."""
        return self.snapshot().corrections

    def counts(self) -> dict[Outcome, int]:
        """With every decision so far."""
        snapshot, outcome = self.snapshot(), self.stored.outcome
        if outcome and snapshot.is_as_linked:
            return {"matched": outcome.matched, "suggested": outcome.suggested, "not_found": outcome.not_found}
        return snapshot.standings.counts()

    def all_slices(self) -> Iterator[Slice]:
        return self.version.all_slices()

    def offered(self, row: int, column: int) -> Links:
        """The links of one cell, to choose from."""
        own = self.version.slice_with(row, column)
        links = one_cell(self._without_withdrawn(own, self.snapshot()), (row, column))
        return with_candidates(links, own.undecided, {spot_of(each) for each in links.cells if each.decided})

    def offered_in_full(self, row: int, column: int) -> Links:
        """As `offered`, but what the linker never saw is looked up now, if the graph is at hand and answers."""
        own, links = self.version.slice_with(row, column), self.offered(row, column)
        corrected = self.version.corrected_spots(own).keys() & map(spot_of, links.cells)
        with suppress(AlligatorError):
            if (unseen := frozenset(never_seen(corrected, own.undecided))) and self.validity.is_at_hand():
                return with_candidates(links, self._second_looks([unseen])[unseen], unseen)
        return links

    def _look_again(self, spots: frozenset[Spot]) -> Links:
        rows = self.version.slice_with(*min(spots)[:2]).rows
        return linked_undecided(self.search, self.stored.table, rows, spots)

    def next_member(self, own: Sequence[Link]) -> Link | None:
        """Of a list's members, the one that the queue asks about first."""
        row, members = own[0].row, {Value(each.column, plain(each.text)): each for each in own if each.text}
        groups = (group for _, group in self.version.queue.open_groups(self.snapshot().decisions)) if members else ()
        return next((members[each.value] for each in groups if each.value in members and row in each.rows), None)

    def _without_withdrawn(self, own: Slice, snapshot: Snapshot) -> Links:
        def is_withdrawn(row: int, column: int, member: str) -> bool:
            cells = own.rows.cells[row - own.rows.first]
            return snapshot.corrector.decision(column, member or plain(cells[column]), cells) is None

        withdrawn = {spot for spot in self.version.corrected_spots(own) if is_withdrawn(*spot)}
        return reopened(own.links, own.undecided, withdrawn)

    def corrected(self, slices: Iterable[Slice]) -> Iterator[tuple[Rows, Links]]:
        """With the decisions that have been made, changed or withdrawn since the table was linked."""
        snapshot = self.snapshot()
        for own in slices:
            rows, links, corrector = own.rows, self._without_withdrawn(own, snapshot), snapshot.corrector
            now = {(*cell, ALL): each for cell, each in corrector.decisions(rows.first, rows.cells).items()}
            for row, column, member in (spot_of(link) for link in links.cells if link.text):
                if (each := corrector.decision(column, member, rows.cells[row - rows.first])) is not None:
                    now[row, column, member] = each
            applied, fixed = self.version.corrected_spots(own), self.version.fixed
            new = {spot: each for spot, each in now.items() if spot[:2] not in fixed and applied.get(spot) != each}
            yield rows, self._decided(links, new, snapshot.holding) if new else links

    def _new_name(self, new_id: str, kept: Sequence[Kept]) -> str:
        said = (
            with_whole_name(self.stored.table, each.correction).value for each in kept if each.correction.id == new_id
        )
        return self.version.index.new_names.get(new_id) or next(said, "")

    def _decided(self, links: Links, decisions: dict[Spot, str], kept: Sequence[Kept]) -> Links:
        # A candidate has its description at hand, unless its label was never fetched.
        entities = {each.id: each for each in links.entities if each.label}
        found = self.validity.entities(set(decisions.values()) - entities.keys(), kept)
        entities |= {name: each.entity for name, each in found.items()}
        entities |= {
            e: replace(entities[e], name=self._new_name(e, kept))
            for e in found
            if is_new_id(e) and not entities[e].label
        }
        types = {key: names for each in found.values() for key, names in each.types.items()}
        return msgspec.structs.replace(
            with_decisions(links, {spot: entities.get(each) for spot, each in decisions.items()}),
            ids=links.ids | {key: each for key, (each, _) in types.items()},
            labels=links.labels | {key: label for key, (_, label) in types.items()},
        )

    def facts(self, row: int, column: int, ids: Sequence[str]) -> dict[str, list[facts.Compared]]:
        """Of entities that the cell may be. None if the server has another graph than the table's."""
        ((rows, links),) = self.corrected([self.version.slice_with(row, column)])
        if not (self.stored.outcome and self.validity.is_at_hand()):
            return {}
        own = ((at, each) for (number, at), each in links.by_cell().items() if number == row)
        linked = {at: {links.best(link).id for link in each if link.match} for at, each in own}
        shown = facts.Row(self.stored.table, rows.cells[row - rows.first], linked)
        relations = LinkedTable(self.stored.table_name, self.stored, self.stored.outcome, iter(())).relations
        with self.search.retriever() as retriever:
            return facts.compared(retriever, shown, column, relations, ids)

    def answers_that_hold(self, correct_qids: Mapping[str, Ids], id_check: IdCheck) -> dict[str, Ids]:
        """Those of the table's known answers that mean in the checked graph what they meant in its own."""
        graph, header, held = self.stored.produced_by["graph"], self.stored.table.header, {}
        for key, given in correct_qids.items():
            (((row, column), ids),) = given_cells(self.stored.table_name, header, {key: given}).items()
            rows, links, _ = self.version.slice_with(row, column)
            answer = Correction(header[column], rows.cells[row - rows.first][column], ids[0] if ids else "")
            entity = next((each for each in links.entities if each.id == answer.id), None)
            if id_check.objections([Kept(answer, as_shown(graph, entity, links.entities))]) == [None]:
                held[key] = given
        return held
