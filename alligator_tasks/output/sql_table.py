"""A run's output table in a database: whether it may be replaced, and writing it in one transaction.

Beside it lies `<table>_annotations`, with one row: the annotations, and a receipt of what the table holds. Each of
the two is marked by a constraint whose name is made from its own, so a copy or a namesake never passes for ours.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import msgspec

from alligator_tasks.errors import InputError
from alligator_tasks.linking.reading.wording import as_target_columns
from alligator_tasks.output.sql_columns import columns_of, rows_of
from alligator_tasks.output.sql_patch import Patch
from alligator_tasks.results.table import LinkedTable
from alligator_tasks.running.run import Run
from alligator_tasks.store.outputs import Outputs
from alligator_tasks.store.packing import digest
from alligator_tasks.store.readings import KeptReading
from alligator_tasks.tables.sources import Source
from alligator_tasks.tables.sql.address import SQLITE, Address
from alligator_tasks.tables.sql.session import Name, Session, session
from alligator_tasks.tables.sql.values import TEXT, Row

log = logging.getLogger(__name__)
_ANNOTATIONS = "_annotations"
_ABOUT = ("annotations", "receipt")
Columns = list[tuple[str, str]]  # The name and type of each.


class Receipt(msgspec.Struct):
    source: str  # A digest of where the input came from.
    header: list[str]  # The input's.
    reading: KeptReading
    version: str  # Of the stored table whose rows it has,
    added: str  # and a digest of its added columns.
    columns: Columns


def _mark(name: Name) -> str:
    return f"made_by_alligator_{digest(name.table.casefold())[:16]}"


def _beside(name: Name) -> Name:
    return name._replace(table=name.table + _ANNOTATIONS)


class SqlTable:
    def __init__(self, run: Run, address: Address) -> None:
        self._run, self.address = run, address
        self._database = run.pipeline.get_database(address)

    def _open(self, writing: bool) -> AbstractContextManager[Session]:
        return session(self._database, str(self.address), writing)

    @property
    def _is_absent(self) -> bool:
        return self._database.kind == SQLITE and not Path(self._database.name).exists()

    def _exists(self, opened: Session, name: Name) -> bool:
        """Raises if it is not ours."""
        if len(name.table.encode()) > opened.longest_name:
            longest = opened.longest_name - len(_ANNOTATIONS)
            raise InputError(f"The name of the output table may have at most {longest} bytes")
        if (constraints := opened.constraints(name)) is not None and _mark(name) not in constraints:
            raise InputError(
                f'"{name.table}" in {self.address.database} was not made by Alligator, and is never replaced; '
                "choose another output table, or drop that one"
            )
        return constraints is not None

    def _receipt(self, opened: Session, name: Name) -> Receipt | None:
        if not (self._exists(opened, name) & self._exists(opened, _beside(name))):
            return None
        try:
            return msgspec.json.decode(
                opened.run(f"SELECT receipt FROM {_beside(name).quoted}").scalar() or "", type=Receipt
            )
        except msgspec.DecodeError:
            return None

    def _replaceable(self, opened: Session, name: Name, origin: str, header: Sequence[str]) -> Receipt | None:
        """Raises unless the table is missing, or may be replaced. Another input of the same columns is a next batch."""
        receipt = self._receipt(opened, name)
        if origin == str(self.address):
            raise InputError(f"Writing {self.address} would replace an input; choose another output table")
        if not self._exists(opened, name):
            return None
        if not receipt:
            why = "has lost its annotations"
        elif opened.columns_of(name) != [column for column, _ in receipt.columns]:
            why, receipt = (
                "has been given other columns since it was written",
                msgspec.structs.replace(receipt, columns=[]),
            )
        elif receipt.source != digest(origin) and receipt.header != header:
            why = "is the result of another table"
        else:
            return receipt
        if self._run.settings.overwrite:
            return receipt
        raise InputError(
            f"{self.address} {why}, and is kept; choose another output table, or replace it with --overwrite"
        )

    def check(self, source: Source) -> None:
        """Before linking: raises if the table is in the way, or cannot be made."""
        header = source.read()[0]
        if not self._is_absent:
            with self._open(writing=True) as opened:
                opened.lock(name := opened.name_of(self.address))
                self._replaceable(opened, name, source.origin, header)
                if not self._exists(opened, name):
                    opened.create(name, [("trial", opened.type_name({}))], _mark(name))
                opened.connection.rollback()

    def receipt(self) -> Receipt | None:
        if self._is_absent:
            return None
        with self._open(writing=False) as opened:
            return self._receipt(opened, opened.name_of(self.address))

    def _give_way(self, edition: str) -> None:
        record, place = Outputs(self._run.store.db), digest(str(self.address))
        if record.overtaken(record.turn_of(self._run.id), {place: edition}).get(place, edition) != edition:
            raise InputError(f"A later run writes {self.address}; to replace it, run again from the onboard stage")

    def _make(self, opened: Session, name: Name, columns: Columns) -> None:
        if self._exists(opened, name):
            opened.run(f"DROP TABLE {name.quoted}")
        opened.create(name, columns, _mark(name))

    def _all_rows(self, table: LinkedTable) -> Iterator[Row]:
        return (row for _, row in rows_of(table, table.whole_slices()))

    def _replace(self, opened: Session, name: Name, table: LinkedTable, old: Receipt | None, new: Receipt) -> bool:
        """Returns whether anything has changed. A table that keeps its columns keeps its indexes and grants too."""
        stored, increment = table.stored, table.stored.increment
        if not (old and old.columns == new.columns):
            if old:
                log.warning("%s is made anew, without its indexes and grants, as its columns change", self.address)
            self._make(opened, name, new.columns)
        else:
            opened.hold(name)
            current = old.added == new.added and old.version == new.version
            if current and opened.count(name) == stored.table.total_rows:
                return False
            if old.added == new.added and increment and old.version == increment.earlier:
                Patch(self._run, opened, name, table, [each for each, _ in new.columns]).apply()
                return True
            opened.empty(name)
        opened.insert(name, self._all_rows(table), len(new.columns))
        return True

    def _annotate(self, opened: Session, name: Name, table: LinkedTable, receipt: Receipt) -> None:
        if self._exists(opened, name):
            opened.empty(name)
        else:
            opened.create(name, [(each, opened.type_name({})) for each in _ABOUT], _mark(name))
        cells = [msgspec.json.encode(each).decode() for each in (table.annotations(), receipt)]
        opened.insert(name, [(cells, TEXT * len(cells))], len(cells))

    def write(self, table: LinkedTable) -> bool:
        """Returns whether it had to."""
        stored, added = table.stored, digest(table.additions.columns if table.additions else [])
        with self._open(writing=True) as opened:
            opened.lock(name := opened.name_of(self.address))
            old = self._replaceable(opened, name, stored.origin, stored.table.header)
            self._give_way(digest(stored.version, added))
            reading, columns = KeptReading(as_target_columns(stored.table), stored.hints), columns_of(table, opened)
            new = Receipt(digest(stored.origin), stored.table.header, reading, stored.version, added, columns)
            if (changed := self._replace(opened, name, table, old, new)) or old != new:
                self._annotate(opened, _beside(name), table, new)
            return changed
