"""A linked table under review: its stored links together with the corrections made since."""

import bisect
import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property

import msgspec

from alligator_tasks.errors import ConflictError, InputError, NotFoundError
from alligator_tasks.linking.corrections import Correction, Corrector, plain
from alligator_tasks.linking.decision import Link, Links
from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.table import Rows
from alligator_tasks.plumbing.memo import Memo
from alligator_tasks.retrieval.hints import given_cells
from alligator_tasks.review import changes
from alligator_tasks.review.decisions import corrections_for, decided_rows, value_of, with_decisions, with_whole_name
from alligator_tasks.review.entity_search import EntitySearch
from alligator_tasks.review.meaning import IdCheck, as_shown
from alligator_tasks.review.queue import ALL, Queue, Spot, Value, applied_in, cell_text, spot_of
from alligator_tasks.review.validity import Validity
from alligator_tasks.settings import Ids
from alligator_tasks.store.corrections import Kept
from alligator_tasks.store.store import Store
from alligator_tasks.store.tables import StoredTable, slices_per_query

Slice = tuple[Rows, Links]
_MOST_CELLS = 50  # Of one text, whose candidates are looked through.


class TableReview:
    """For one version, whose rows and links never change. Corrections are read afresh, since anyone may add some."""

    def __init__(self, stored: StoredTable, store: Store, search: EntitySearch) -> None:
        self.stored, self._store = stored, store
        self._validity = Validity(stored, search, lambda: self._slices([0])[0][1].entities)
        self._header, self._names = stored.table.header, (stored.dataset_name, stored.table_name)
        self._slices: Memo[int, Slice] = Memo(lambda numbers: list(self._read(numbers)), 8)
        self._reach: dict[Value, tuple[list[Correction], dict[int, str]]] = {}
        self._deciding = threading.Lock()
        given = stored.produced_by["settings"].get("correct_qids", {})
        self._fixed = given_cells(stored.table_name, self._header, given).keys()  # They outrank corrections.

    def _read(self, numbers: Iterable[int]) -> Iterator[Slice]:
        ids, step = self.stored.slice_ids, slices_per_query([self.stored])
        wanted = [ids[number] for number in numbers]
        if self.stored.status == "DONE":
            return self._store.tables.linked_rows(wanted, step)
        return ((rows, Links()) for rows in self._store.tables.rows(wanted, step))

    def all_slices(self) -> Iterator[Slice]:
        return self._read(range(len(self.stored.slice_starts)))

    def slices_with(self, rows: Iterable[int]) -> Iterator[Slice]:
        for number in sorted({bisect.bisect(self.stored.slice_starts, row) - 1 for row in rows}):
            yield self._slices([number])[number]

    def slice_with(self, row: int, column: int) -> Slice:
        if row >= self.stored.table.total_rows or column not in self.stored.table.entity_columns:
            raise NotFoundError(f'"{self.stored.table_name}" has no entity cell in row {row}, column {column}')
        return next(self.slices_with([row]))

    @cached_property
    def queue(self) -> Queue:
        return Queue(self.stored.table, self.all_slices())

    def _holding(self) -> list[Kept]:
        return self._validity.holding(self._store.corrections.of_table(*self._names))

    def corrections(self) -> list[Correction]:
        """Those that hold in the table's graph."""
        return changes.in_force(self._holding())

    def _by_value(self) -> dict[Value, list[Correction]]:
        found = defaultdict(list)
        for each in self.corrections():
            if (value := value_of(self._header, each)) and value in self.queue.spots_of:
                found[value].append(each)
        return found

    def _rows_with(self, value: Value) -> dict[int, list[str]]:
        numbers = {row for row, _, _ in self.queue.spots_of.get(value, ())}
        found = (enumerate(rows.cells, rows.first) for rows, _ in self.slices_with(numbers))
        return {number: row for rows in found for number, row in rows if number in numbers}

    def decisions(self) -> dict[Spot, str]:
        """What the corrections say now, for the whole table. Only values with new corrections are read again."""
        found: dict[Spot, str] = {}
        for value, own in self._by_value().items():
            if self._reach.get(value, ([], {}))[0] != own:
                self._reach[value] = own, decided_rows(self._header, own, value, self._rows_with(value))
            reach = self._reach[value][1]
            found |= {spot: reach[spot[0]] for spot in self.queue.spots_of[value] if spot[0] in reach}
        found |= {spot: each for spot, each in self.queue.applied.items() if spot[:2] in self._fixed}
        return {spot: each for spot, each in found.items() if spot[2] == ALL or (*spot[:2], ALL) not in found}

    def next_member(self, own: Sequence[Link]) -> Link | None:
        """Of a list's members, the one that the queue asks about first."""
        row, members = own[0].row, {Value(each.column, plain(each.text)): each for each in own if each.text}
        groups = (group for _, group in self.queue.open_groups(self.decisions())) if members else ()
        return next((members[each.value] for each in groups if each.value in members and row in each.rows), None)

    def corrected(self, slices: Iterable[Slice]) -> Iterator[Slice]:
        """With the decisions that the table has not been linked with yet."""
        kept = self._holding()
        corrector = Corrector(self._header, changes.in_force(kept), self.stored.table.entity_columns)
        for rows, links in slices:
            now = {(*cell, ALL): each for cell, each in corrector.decisions(rows.first, rows.cells).items()}
            for row, column, member in (spot_of(link) for link in links.cells if link.text):
                if (each := corrector.decision(column, member, rows.cells[row - rows.first])) is not None:
                    now[row, column, member] = each
            applied = applied_in(rows, links)
            new = {
                spot: each for spot, each in now.items() if spot[:2] not in self._fixed and applied.get(spot) != each
            }
            yield rows, self._decided(links, new, kept) if new else links

    def _decided(self, links: Links, decisions: dict[Spot, str], kept: Sequence[Kept]) -> Links:
        # A candidate has its description at hand, unless its label was never fetched.
        entities = {each.id: each for each in links.entities if each.label}
        found = self._validity.entities(set(decisions.values()) - entities.keys(), kept)
        entities |= {name: each.entity for name, each in found.items()}
        types = {key: names for each in found.values() for key, names in each.types.items()}
        return msgspec.structs.replace(
            with_decisions(links, {spot: entities.get(each) for spot, each in decisions.items()}),
            ids=links.ids | {key: each for key, (each, _) in types.items()},
            labels=links.labels | {key: label for key, (_, label) in types.items()},
        )

    def _has(self, targets: Collection[int], value: Value) -> bool:
        return {row for row, _, _ in self.queue.spots_of.get(value, ())}.issuperset(targets)

    def _value_meant(self, column: int, targets: Sequence[int], entity_id: str, text: str | None) -> Value:
        """Without a text: the one member that has the entity for a candidate, the whole cell, or the shared member."""
        rows, links = self.slice_with(targets[0], column)
        row, own = rows.cells[targets[0] - rows.first], links.by_cell().get((targets[0], column), [])
        whole = Value(column, plain(row[column]))
        if text is not None:
            is_whole = plain(text) == cell_text(self.stored.table, column, row)
            return whole if is_whole else Value(column, plain(text))
        members = {Value(column, plain(link.text)): link.choices for link in own if link.text}
        offering = [each for each in members if entity_id in (links.entities[c.entity].id for c in members[each])]
        shared = [each for each in members if self._has(targets, each)]
        return next(
            (each[0] for each in (offering, [whole] * self._has(targets, whole), shared) if len(each) == 1), whole
        )

    def _check(self, value: Value, targets: Collection[int], equal: Mapping[int, list[str]]) -> None:
        column, text = value
        if stray := [row for row in targets if row not in equal]:
            raise InputError(f'Row {stray[0]} has no linkable cell or member "{text}" in column {column}')
        if fixed := [row for row in targets if (row, column) in self._fixed]:
            raise ConflictError(f"Row {fixed[0]} of column {column} is set by correct_qids, which outranks corrections")
        lists = [row for row, _, member in self.queue.spots_of[value] if member and row in targets]
        decided = self.decisions() if lists else {}
        if whole := [row for row in lists if (row, column, ALL) in decided]:
            raise ConflictError(
                f"Row {whole[0]} of column {column} is decided as one name; remove that correction first"
            )

    def decide(
        self, column: int, targets: Sequence[int], entity_id: str, text: str | None = None
    ) -> tuple[list[Correction], list[Correction]]:
        """Stores the decision. Returns the corrections that it added, and those that they replaced."""
        table, value = self.stored.table, self._value_meant(column, targets, entity_id, text)
        equal = self._rows_with(value)
        self._check(value, dict.fromkeys(targets), equal)
        named = targets if text is not None and table.belonging_to(column, "part") else ()
        if other := [row for row in named if cell_text(table, column, equal[row]) != plain(text or "")]:
            raise InputError(f'Row {other[0]} does not have the name "{text}" in column {column}')
        with self._deciding:
            earlier = self._by_value().get(value, [])
            added, replaced = corrections_for(table, value, equal, targets, entity_id, earlier)
            self.change(replaced, added)
        return added, replaced

    def _candidates(self, corrections: Sequence[Correction]) -> list[Entity]:
        """Of the cells and members that have these texts."""
        values = filter(None, {value_of(self._header, each) for each in corrections})
        spots = {spot for value in values for spot in self.queue.spots_of.get(value, ())[:_MOST_CELLS]}
        return [
            links.entities[choice.entity]
            for _, links in self.slices_with(row for row, _, _ in spots)
            for link in links.cells
            if not spots.isdisjoint([spot_of(link), (link.row, link.column, ALL)])
            for choice in link.choices
        ]

    def change(self, remove: Sequence[Correction], add: Sequence[Correction]) -> None:
        """What was decided of the same cells for another graph stays, unless it is named exactly."""
        named = [with_whole_name(self.stored.table, each) for each in add]
        meanings = self._validity.meanings(named, self._candidates(add))
        kept = self._store.corrections.of_table(*self._names)
        after = changes.with_decisions(kept, self._validity.holding(kept), remove, list(map(Kept, add, meanings)))
        self._store.corrections.change(*self._names, kept, after)

    def answers_that_hold(self, correct_qids: Mapping[str, Ids], id_check: IdCheck) -> dict[str, Ids]:
        """Those of the table's known answers that mean in the checked graph what they meant in its own."""
        graph, held = self.stored.produced_by["graph"], {}
        for key, given in correct_qids.items():
            (((row, column), ids),) = given_cells(self.stored.table_name, self._header, {key: given}).items()
            rows, links = self.slice_with(row, column)
            answer = Correction(self._header[column], rows.cells[row - rows.first][column], ids[0] if ids else "")
            entity = next((each for each in links.entities if each.id == answer.id), None)
            if id_check.objections([Kept(answer, as_shown(graph, entity, links.entities))]) == [None]:
                held[key] = given
        return held
