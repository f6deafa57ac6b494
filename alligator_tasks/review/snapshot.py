"""What a table's corrections say of its mentions, at one moment."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from alligator_tasks.corrections import changes
from alligator_tasks.linking.corrections import Correction, Corrector
from alligator_tasks.linking.grid import cell_text
from alligator_tasks.linking.links import ALL, Spot
from alligator_tasks.review.decisions import decided_rows, value_of
from alligator_tasks.review.linked_version import LinkedVersion
from alligator_tasks.review.mention_index import DecidedEntity, Standings
from alligator_tasks.review.queue import Value
from alligator_tasks.store.corrections import Kept
from alligator_tasks.store.packing import digest

Reach = dict[Value, tuple[list[Correction], dict[int, str]]]  # A value's corrections, and the rows that they decide.


class DecidedGroup(NamedTuple):
    time: datetime
    value: Value  # As it is shown.
    answer: DecidedEntity
    rows: list[int]


class Snapshot:
    def __init__(
        self,
        version: LinkedVersion,
        revision: str,
        kept: list[Kept],
        holding: Callable[[Sequence[Kept]], list[Kept]],
        reach: Reach,
    ) -> None:
        """`reach` is handed from one snapshot to the next, so that only values with new corrections are read again."""
        self._version, self._table, self._reach = version, version.stored.table, reach
        self.revision, self.kept, self.holding = revision, kept, holding(kept)
        self.corrections = changes.in_force(self.holding)

    @cached_property
    def is_as_linked(self) -> bool:
        """Whether its corrections are those that the table was linked with."""
        return list(map(digest, self.corrections)) == self._version.stored.corrections

    @cached_property
    def corrector(self) -> Corrector:
        return Corrector(self._table.header, self.corrections, self._table.entity_columns)

    @cached_property
    def by_value(self) -> dict[Value, list[Correction]]:
        found, header = defaultdict(list), self._table.header
        for each in self.corrections:
            if (value := value_of(header, each)) and self._version.index.spots_of(value):
                found[value].append(each)
        return dict(found)

    @cached_property
    def decisions(self) -> dict[Spot, str]:
        """Without those of cells that `correct_qids` sets."""
        version, found = self._version, dict[Spot, str]()
        if self.is_as_linked:
            return version.index.applied
        for value, own in self.by_value.items():
            known, rows = self._reach.get(value, ([], {}))
            if known != own:
                rows = decided_rows(self._table.header, own, value, version.rows_with(value))
                self._reach[value] = own, rows
            spots = version.index.spots_of(value)
            found |= {spot: rows[spot[0]] for spot in spots if spot[0] in rows and spot[:2] not in version.fixed}
        return {spot: each for spot, each in found.items() if spot[2] == ALL or (*spot[:2], ALL) not in found}

    @cached_property
    def pending(self) -> int:
        """The mentions whose decision has changed since the table was linked."""
        return len({spot for spot, _ in self.decisions.items() ^ self._version.index.applied.items()})

    @cached_property
    def _names(self) -> dict[str, str]:
        return {each.correction.id: each.meaning.name for each in self.holding if each.meaning}

    def answer(self, entity_id: str) -> DecidedEntity:
        """With the name that the entity had when it was chosen."""
        return DecidedEntity(entity_id, self._names.get(entity_id, ""))

    def decision(self, value: Value, row: int) -> str | None:
        """Of a cell with that text, or of its member. A list that is decided as one name answers for its members."""
        whole = self.decisions.get((row, value.column, ALL))
        return self.decisions.get((row, *value)) if whole is None else whole

    def by_answer(self, value: Value, rows: Iterable[int]) -> dict[str | None, list[int]]:
        found = defaultdict(list)
        for row in rows:
            found[self.decision(value, row)].append(row)
        return found

    @cached_property
    def standings(self) -> Standings:
        return self._version.index.standings(self.decisions, self.answer)

    @cached_property
    def groups(self) -> list[DecidedGroup]:
        """Equal mentions with the same answer, the latest first."""
        header = self._table.header
        times = {(value_of(header, each.correction), each.correction.id): each.time for each in self.holding}
        found: dict[tuple[Value, str], DecidedGroup] = {}
        for value in self.by_value:
            for spot in (each for each in self._version.index.spots_of(value) if each in self.decisions):
                (row, column, member), entity_id = spot, self.decisions[spot]
                shown = Value(column, member or cell_text(self._table, column, self._version.index.row(row)))
                group = DecidedGroup(times[value, entity_id], shown, self.answer(entity_id), [])
                found.setdefault((shown, entity_id), group).rows.append(row)
        return sorted(found.values(), reverse=True)
