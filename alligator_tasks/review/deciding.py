"""Where decisions are made, changed and withdrawn. One that rests on what is no longer so is refused.

A request whose reply was lost is sent again, and finds its own work done. It succeeds, and stores nothing more.
"""

import functools
import threading
import uuid
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from alligator_tasks.corrections import changes
from alligator_tasks.errors import ConflictError, InputError
from alligator_tasks.linking.corrections import Correction, plain
from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.grid import cell_text
from alligator_tasks.linking.links import ALL
from alligator_tasks.review.decisions import corrections_for, corrections_without, equal_rows, value_of, with_whole_name
from alligator_tasks.review.mention_index import DecidedEntity, Filter, is_open_link
from alligator_tasks.review.queue import Value
from alligator_tasks.review.snapshot import Snapshot
from alligator_tasks.review.table_review import TableReview
from alligator_tasks.settings.wording import called
from alligator_tasks.store.corrections import Kept, cells_of
from alligator_tasks.store.packing import digest


class Mentions(NamedTuple):
    """Equal cells of a column, or one member of their lists."""

    column: int
    rows: Sequence[int]
    text: str | None = None  # As the queue gives it.


class Seen(NamedTuple):
    """The decision that somebody last saw on some mentions: an id, empty for "none", or None for no decision."""

    id: str | None


class Change(NamedTuple):
    added: list[Correction]
    removed: list[Correction]


class Batch(NamedTuple):
    time: datetime
    accepted: bool
    corrections: list[Correction]


@functools.cache
def _turn(dataset: str, table: str) -> threading.Lock:
    """One for all versions of a table, since they share its corrections."""
    return threading.Lock()


def _stale(text: str, now: str | None, snapshot: Snapshot) -> ConflictError:
    if now is None:
        return ConflictError(f'The decision on "{text}" has been withdrawn since you saw it')
    answer = f"{snapshot.answer(now).name} ({now})".strip() if now else "none"
    return ConflictError(f'"{text}" has been decided as {answer} since you saw it')


def _conflict(change: Change, expected: Sequence[Correction], snapshot: Snapshot) -> ConflictError | None:
    """None if the cells that it names have the expected corrections, and no others."""
    now, wanted = ({cells_of(each): each.id for each in own} for own in (snapshot.corrections, expected))
    for each in (*change.removed, *change.added):
        if now.get(cells := cells_of(each)) != wanted.get(cells):
            return _stale(each.value, now.get(cells), snapshot)
    return None


class Decider:
    def __init__(self, review: TableReview) -> None:
        self._review, self._version, self._table = review, review.version, review.stored.table
        self._names = review.stored.dataset_name, review.stored.table_name

    def _has(self, rows: Sequence[int], value: Value) -> bool:
        return {row for row, _, _ in self._version.index.spots_of(value)}.issuperset(rows)

    def _value_meant(self, mentions: Mentions, entity_id: str = "") -> Value:
        """Without a text: the one member that has the entity for a candidate, the whole cell, or the shared member."""
        column, targets, text = mentions
        self._version.check_cell(targets[0], column)
        row = self._version.index.row(targets[0])
        whole = Value(column, plain(row[column]))
        if text is not None:
            return whole if plain(text) == cell_text(self._table, column, row) else Value(column, plain(text))
        links = self._review.offered(targets[0], column)
        members = {Value(column, plain(link.text)): link.choices for link in links.cells if link.text}
        offering = [each for each in members if entity_id in (links.entities[c.entity].id for c in members[each])]
        shared = [each for each in members if self._has(targets, each)]
        return next(
            (each[0] for each in (offering, [whole] * self._has(targets, whole), shared) if len(each) == 1), whole
        )

    def standing(self, mentions: Mentions, by_row: bool) -> Iterator[tuple[list[int], DecidedEntity | None]]:
        """The rows, in parts that share a decision. `by_row` cuts finer: into rows that are equal throughout."""
        value, snapshot = self._value_meant(mentions), self._review.snapshot()
        parts = list(snapshot.by_answer(value, mentions.rows).values())
        if by_row:
            equal = {row: own for own in equal_rows(self._version.rows_with(value)) for row in own}
            parts = list({equal.get(row, [row])[0]: equal.get(row, [row]) for row in mentions.rows}.values())
        for rows in parts:
            entity_id = snapshot.decision(value, rows[0])
            yield rows, None if entity_id is None else snapshot.answer(entity_id)

    def _check(self, mentions: Mentions, value: Value, equal: Mapping[int, list[str]], snapshot: Snapshot) -> None:
        (column, targets, text), wanted = mentions, set(mentions.rows)
        if stray := [row for row in targets if row not in equal]:
            raise InputError(f'Row {stray[0]} has no linkable cell or member "{value.text}" in column {column}')
        if fixed := [row for row in targets if (row, column) in self._version.fixed]:
            raise ConflictError(
                f"Row {fixed[0]} of column {column} is set by {called('correct_qids')}, which outranks corrections"
            )
        lists = (row for row, _, member in self._version.index.spots_of(value) if member and row in wanted)
        if whole := [row for row in lists if (row, column, ALL) in snapshot.decisions]:
            raise ConflictError(
                f"Row {whole[0]} of column {column} is decided as one name; remove that correction first"
            )
        named = targets if text is not None and self._table.belonging_to(column, "part") else ()
        if other := [row for row in named if cell_text(self._table, column, equal[row]) != plain(text or "")]:
            raise InputError(f'Row {other[0]} does not have the name "{text}" in column {column}')

    def decide(self, mentions: Mentions, entity_id: str | None, seen: Seen | None = None) -> Change:
        """An empty id says "none". None withdraws the decision."""
        value = self._value_meant(mentions, entity_id or "")
        equal = self._version.rows_with(value)
        with _turn(*self._names):
            snapshot = self._review.snapshot()
            self._check(mentions, value, equal, snapshot)
            answers = snapshot.by_answer(value, mentions.rows).keys()
            if seen and (others := answers - {seen.id}):
                if answers != {entity_id}:
                    raise _stale(mentions.text or value.text, others.pop(), snapshot)
                self._finish()
                return Change([], [])
            earlier = snapshot.by_value.get(value, [])
            if entity_id is None:
                change = Change(*corrections_without(self._table, value, equal, mentions.rows, earlier))
            else:
                change = Change(*corrections_for(self._table, value, equal, mentions.rows, entity_id, earlier))
            self._store(change, snapshot)
        return change

    def _targets(self, wanted: Filter, accept: bool, snapshot: Snapshot) -> dict[tuple[Value, str], list[int]]:
        """The rows of the filter's undecided mentions, by value and answer. Only a link can be accepted."""
        index, standings, found = self._version.index, snapshot.standings, defaultdict(list)
        _, places = index.find(wanted, standings)
        own = standings.mentions[places]
        for place in places[is_open_link(own) if accept else ~own["decided"]].tolist():
            row, column, member = index.spot(place)
            entity_id = standings.entities[standings.mentions["entity"][place]].id if accept else ""
            found[Value(column, member or plain(index.row(row)[column])), entity_id].append(row)
        return found

    def decide_all(self, wanted: Filter, accept: bool, revision: str | None) -> tuple[int, Change]:
        """Accepts the link of each undecided mention that fits the filter, or says "none". Also counts them."""
        request = "" if revision is None else digest(self._review.stored.version, revision, wanted, accept)
        with _turn(*self._names):
            snapshot = self._review.snapshot()
            if request and any(each.request == request for each in snapshot.kept):
                self._finish()
                return self._made_by(request, snapshot)
            if revision not in (None, snapshot.revision):
                raise ConflictError("Decisions have changed since you saw these cells; look at them again")
            targets = self._targets(wanted, accept, snapshot)
            self._store(change := self._corrections(targets, snapshot), snapshot, request or uuid.uuid4().hex)
        return sum(map(len, targets.values())), change

    def _corrections(self, targets: Mapping[tuple[Value, str], list[int]], snapshot: Snapshot) -> Change:
        """That give those rows of each value that answer."""
        earlier: dict[Value, list[Correction]] = defaultdict(list, snapshot.by_value)
        rows_with, change = functools.lru_cache(1)(self._version.rows_with), Change([], [])
        for (value, entity_id), rows in sorted(targets.items()):
            added, replaced = corrections_for(self._table, value, rows_with(value), rows, entity_id, earlier[value])
            earlier[value] = [each for each in earlier[value] if each not in replaced] + added
            change.added.extend(added)
            change.removed.extend(replaced)
        return change

    def decide_together(self, parts: Sequence[Mentions], entity_id: str) -> Change:
        targets: dict[tuple[Value, str], list[int]] = defaultdict(list)
        for each in parts:
            targets[self._value_meant(each), entity_id].extend(each.rows)
        with _turn(*self._names):
            snapshot = self._review.snapshot()
            for (value, _), rows in targets.items():
                self._check(Mentions(value.column, rows), value, self._version.rows_with(value), snapshot)
            self._store(change := self._corrections(targets, snapshot), snapshot)
        return change

    def batches(self) -> list[Batch]:
        """What is left of each decision on all that a filter showed, the latest first."""
        found = defaultdict(list)
        for each in (each for each in self._review.snapshot().holding if each.request):
            found[each.request].append(each)
        batches = (
            Batch(own[0].time, bool(own[0].correction.id), [e.correction for e in own]) for own in found.values()
        )
        return sorted(batches, key=lambda each: each.time, reverse=True)

    def _made_by(self, request: str, snapshot: Snapshot) -> tuple[int, Change]:
        others = [each for each in snapshot.kept if each.request != request]
        before = Snapshot(self._version, "", others, self._review.validity.holding, {})
        added = [each.correction for each in snapshot.kept if each.request == request]
        return len(snapshot.decisions) - len(before.decisions), Change(added, [])

    def _finish(self) -> None:
        """For a request that was sent before, to a server that may have died just short of this last step."""
        self._review.store.corrections.mark_changed(*self._names)

    def change(self, change: Change, unless_changed: bool = False) -> None:
        with _turn(*self._names):
            snapshot = self._review.snapshot()
            if not (conflict := unless_changed and _conflict(change, change.removed, snapshot)):
                self._store(change, snapshot)
            elif _conflict(change, change.added, snapshot):
                raise conflict
            else:
                self._finish()

    def _candidates(self, corrections: Sequence[Correction]) -> list[Entity]:
        """Of the cells and members that have these texts."""
        values = filter(None, {value_of(self._table.header, each) for each in corrections})
        cells = {spot[:2] for value in values for spot in self._version.index.spots_of(value)}
        return [
            links.entities[choice.entity]
            for own in self._version.slices_with(row for row, _ in cells)
            for links in (own.undecided, own.links)
            for link in links.cells
            if (link.row, link.column) in cells
            for choice in link.choices
        ]

    def _store(self, change: Change, snapshot: Snapshot, request: str = "") -> None:
        """What was decided of the same cells for another graph stays, unless it is named exactly."""
        named = [with_whole_name(self._table, each) for each in change.added]
        meanings = self._review.validity.meanings(named, lambda: self._candidates(change.added))
        added = [Kept(*each, request=request) for each in zip(change.added, meanings, strict=True)]
        after = changes.with_decisions(snapshot.kept, snapshot.holding, change.removed, added)
        self._review.store.corrections.change(*self._names, snapshot.kept, after)
