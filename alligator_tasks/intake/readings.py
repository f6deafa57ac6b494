"""Settles how each table is read, so that an output's columns do not depend on the batch. Part of the onboard stage.

A reading is kept by a SQL output, and by a pipeline for each header. It fixes each column's class and role. What the
column's entities are likely to be is still learnt from each batch, and a column that was read from few cells is read
again when it has more.
"""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from alligator_tasks.candidates.hints import sample_columns
from alligator_tasks.candidates.probing import read_tables
from alligator_tasks.candidates.terms import property_of
from alligator_tasks.errors import InputError, SettingsError
from alligator_tasks.intake.slices import Arrival, rows_to_read
from alligator_tasks.linking.corrections import condition_names
from alligator_tasks.linking.reading.sample import ENOUGH, Sample, outgrown
from alligator_tasks.linking.reading.wording import as_target_columns
from alligator_tasks.linking.table import Table
from alligator_tasks.output.check import sql_output
from alligator_tasks.output.columns import earlier_results
from alligator_tasks.running.run import Run
from alligator_tasks.settings import convert
from alligator_tasks.settings.wording import option
from alligator_tasks.store.outputs import KeptReading, Readings
from alligator_tasks.store.packing import digest
from alligator_tasks.store.tables import StoredTable

log = logging.getLogger(__name__)


class _Made(NamedTuple):
    reading: KeptReading
    header: Sequence[str]  # Of the table that it was made for.


def _for_header(made: _Made, header: Sequence[str]) -> dict[str, Any] | None:
    """Columns are found again by name, and new ones serve as evidence. None unless every linked one is still there."""
    places = {name: str(at) for at, name in enumerate(condition_names(header))}
    now = {str(at): places[name] for at, name in enumerate(condition_names(made.header)) if name in places}
    targets = made.reading.targets
    if not targets["NE"] or not now.keys() >= targets["NE"].keys():
        return None
    roles = {
        now[at]: role | ({"of": int(now[str(role["of"])])} if "of" in role else {})
        for at, role in targets["roles"].items()
        if at in now and str(role.get("of", at)) in now
    }
    classes = {kind: {now[at]: label for at, label in targets[kind].items() if at in now} for kind in ("NE", "LIT")}
    # Without hints, a column was ignored for being empty in that batch.
    ignored = {now[at] for at in targets["IGNORED"] if at in now and made.reading.hints}
    ignored |= set(map(str, earlier_results(header))).difference(classes["NE"], classes["LIT"])
    return classes | {"IGNORED": sorted(ignored), "roles": roles}


def _filled_then(made: _Made, arrival: Arrival) -> list[int]:
    """How many cells each of the arrival's columns was read from. A new column is read now."""
    reading = made.reading
    counts = reading.filled or [
        0 if str(at) in reading.targets["IGNORED"] else ENOUGH for at in range(len(made.header))
    ]
    by_name = dict(zip(condition_names(made.header), counts, strict=True))
    return list(map(by_name.get, condition_names(arrival.header), arrival.filled))


def _groups(targets: Mapping[str, Any], width: int) -> list[int]:
    """For each column, the one that it belongs to, or itself."""
    return [targets["roles"].get(str(at), {}).get("of", at) for at in range(width)]


def _reading_of(table: Table, hints: str, filled: list[int]) -> _Made:
    return _Made(KeptReading(as_target_columns(table), hints, filled), table.header)


class Reader:
    """Gives each arrival its columns."""

    def __init__(self, run: Run) -> None:
        self._run, self._store, self._output = run, Readings(run.store.db), sql_output(run)
        self._by_header = run.pipeline.keeps_reading and not self._output
        self._kept: dict[str, KeptReading] = {}
        self._settled: set[str] = set()  # The headers that have had their turn in this run.

    def _key(self, arrival: Arrival) -> str:
        return digest(self._run.pipeline.pipeline_name, self._run.dataset, arrival.header)

    def _is_shared(self, arrival: Arrival) -> bool:
        """What a pipeline's `classification` says of one table is about that table alone."""
        return self._by_header and (arrival.told or not arrival.is_classified)

    @cached_property
    def _of_output(self) -> _Made | None:
        receipt = self._output and self._output.receipt()
        return _Made(receipt.reading, receipt.header) if receipt else None

    def _made(self, arrival: Arrival) -> _Made | None:
        key, earlier = self._key(arrival), arrival.earlier
        if arrival.is_classified or (self._run.settings.reread and key not in self._settled):
            return None
        if not self._by_header:
            return self._of_output
        if key in self._kept:
            return _Made(self._kept[key], arrival.header)
        is_own = earlier and earlier.produced_by["pipeline"] == self._run.pipeline.pipeline_name
        return _reading_of(earlier.table, earlier.hints, earlier.filled) if earlier and is_own else None

    def _has(self, prop: str) -> bool:
        with suppress(SettingsError):
            return bool(property_of(self._run.retriever.graph, prop))
        return False

    def _following(self, arrival: Arrival, targets: dict[str, Any]) -> list[Sample]:
        """A role is read afresh if it no longer fits: this may be another graph, or a longitude may be gone."""
        (head, rows), types = rows_to_read(arrival.source), self._run.settings.column_types
        roles = {
            at: each for at, each in targets["roles"].items() if "property" not in each or self._has(each["property"])
        }
        for each in (roles, {}):
            with suppress(InputError):
                given = convert("target_columns", targets | {"roles": each})
                return sample_columns(head.name, head.header, rows, given, types)
        return arrival.samples

    def _stored(self, arrival: Arrival, known: StoredTable | None) -> list[StoredTable]:
        """The versions whose columns it may take over."""
        return [] if self._run.settings.reread else [each for each in (known, arrival.base) if each]

    def _follow(self, arrival: Arrival, known: StoredTable | None, made: _Made, targets: dict[str, Any]) -> bool:
        """Returns whether the reading stays as it was kept."""
        then = _filled_then(made, arrival)
        grown = outgrown(then, arrival.filled, _groups(targets, len(then)))
        # What the user once chose stays. Only what its entities are likely to be is learnt again.
        reopened = grown if arrival.hints == made.reading.hints else set()
        arrival.hints = made.reading.hints
        arrival.filled = [arrival.filled[at] if at in grown else count for at, count in enumerate(then)]
        for stored in () if grown else self._stored(arrival, known):
            if set(map(str, stored.table.entity_columns)) == targets["NE"].keys():
                arrival.columns = list(stored.table.columns)
                return True
        kept = self._following(arrival, targets)
        arrival.samples = [arrival.samples[at] if at in reopened else each for at, each in enumerate(kept)]
        if not (self._settled or reopened):
            log.info(f"%s: the columns are read as before; {option('reread')} reads them afresh", arrival.source.name)
        return not grown

    def _prepare(self, arrival: Arrival, known: StoredTable | None) -> bool:
        """Returns whether a kept reading applies as it is. The arrival has its columns if no probing is needed."""
        made = self._made(arrival)
        if made and arrival.hints in ("", made.reading.hints) and (targets := _for_header(made, arrival.header)):
            return self._follow(arrival, known, made, targets)
        for stored in self._stored(arrival, known):
            if not outgrown(stored.filled, arrival.filled, range(len(arrival.header))):
                arrival.columns, arrival.filled = list(stored.table.columns), stored.filled
                break
        return False

    def _read(self, arrivals: Sequence[Arrival], known: Mapping[str, StoredTable]) -> None:
        follows = [self._prepare(each, known.get(each.fingerprint)) for each in arrivals]
        new = [each for each in arrivals if not each.columns]
        for each, columns in zip(new, read_tables([each.samples for each in new], self._run.retriever), strict=True):
            each.columns = columns
        first = {}
        for each, followed in zip(arrivals, follows, strict=True):
            if self._is_shared(each) and (table := Table("", tuple(each.columns), 0)).entity_columns:
                self._settled.add(key := self._key(each))
                if not (followed and key in self._kept):
                    first[key] = _reading_of(table, each.hints, each.filled).reading
        self._kept |= first
        if not self._run.scratch:
            self._store.keep(first)

    def read(self, arrivals: Sequence[Arrival], known: Mapping[str, StoredTable]) -> None:
        """Of tables with one header, the longest is read first, and the others follow it."""
        shared = {self._key(each) for each in arrivals if self._is_shared(each)}
        self._kept |= self._store.find(shared - self._kept.keys())
        waiting = sorted(arrivals, key=lambda each: -each.head_rows)
        while waiting:
            leaders, now, later = set[str](), list[Arrival](), list[Arrival]()
            for each in waiting:
                leads = self._is_shared(each) and (key := self._key(each)) not in self._settled
                (later if leads and key in leaders else now).append(each)
                leaders.update([key] if leads else [])
            self._read(now, known)
            waiting = later
