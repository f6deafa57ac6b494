"""A run's output table in a database: whether it may be replaced, and writing it in one transaction.

Beside it lies `<table>_annotations`, with one row: the annotations, and a receipt of what the table holds. Each of
the two is marked by a constraint whose name is made from its own, so a copy or a namesake never passes for ours.

The table is never dropped, since its privileges, policies, indexes and triggers would go with it.
"""

import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import msgspec

from alligator_tasks.errors import InputError
from alligator_tasks.linking.reading.wording import as_target_columns
from alligator_tasks.linking.table import Table
from alligator_tasks.output.added import AddedColumns
from alligator_tasks.output.extras import EXTRAS
from alligator_tasks.output.ownership import EDITED, OF_ANOTHER, EarlierResult, Ownership
from alligator_tasks.output.sql_rows import Patch, column_names, columns_of, rows_of
from alligator_tasks.output.table import LinkedTable, linked_tables
from alligator_tasks.running.run import Run
from alligator_tasks.settings.wording import option
from alligator_tasks.store.outputs import KeptReading, Outputs
from alligator_tasks.store.packing import digest
from alligator_tasks.tables.options import TableRows
from alligator_tasks.tables.sources import Source
from alligator_tasks.tables.sql.address import SQLITE, Address
from alligator_tasks.tables.sql.session import NO_ROWS, Columns, Name, Session, session
from alligator_tasks.tables.sql.values import NULL, TEXT, Row

log = logging.getLogger(__name__)
_ANNOTATIONS = "_annotations"
_ABOUT = ("annotations", "receipt")


class Receipt(msgspec.Struct):
    source: str  # A digest of where the input came from.
    header: list[str]  # The input's.
    reading: KeptReading
    version: str  # Of the stored table whose rows it has,
    added: str  # and a digest of its added columns.
    columns: Columns
    options: str = ""  # A digest of those that the input was read with.
    checksum: str = ""  # Of its rows. Release 0.2.0 kept none.

    @property
    def names(self) -> list[str]:
        return [name for name, _ in self.columns]


def _mark(name: Name) -> str:
    return f"made_by_alligator_{digest(name.table.casefold())[:16]}"


def _beside(name: Name) -> Name:
    return name._replace(table=name.table + _ANNOTATIONS)


def _all_rows(table: LinkedTable) -> Iterator[Row]:
    return (row for _, row in rows_of(table, table.whole_slices()))


class SqlTable:
    def __init__(self, run: Run, address: Address) -> None:
        self._run, self.address = run, address
        self._database = run.pipeline.get_database(address)
        self._ownership, self._record = Ownership(run), Outputs(run.store.db)

    def _open(self, writing: bool) -> AbstractContextManager[Session]:
        return session(self._database, str(self.address), writing)

    @contextmanager
    def _locked(self) -> Iterator[tuple[Session, Name]]:
        with self._open(writing=True) as opened:
            opened.lock(name := opened.name_of(self.address))
            if self._exists(opened, name):
                opened.hold(name)
            yield opened, name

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
        text = opened.run(f"SELECT receipt FROM {opened.only(_beside(name))}").scalar()
        try:
            return msgspec.json.decode(text or "", type=Receipt)
        except msgspec.DecodeError:
            return None

    def receipt(self) -> Receipt | None:
        if self._is_absent:
            return None
        with self._open(writing=False) as opened:
            return self._receipt(opened, opened.name_of(self.address))

    def _refuse(self, why: str) -> None:
        if not self._run.settings.overwrite:
            raise InputError(
                f"{self.address} {why}, and is kept; choose another output table, "
                f"or replace it with {option('overwrite')}"
            )

    def _differs_from_the_store(self, opened: Session, name: Name, receipt: Receipt) -> bool:
        """For a table without a checksum. Its stored rows are written beside it, so that the two can be compared."""
        if self._run.settings.overwrite or not (found := self._run.store.tables.find({"_id": receipt.version})):
            return False
        table, types = next(linked_tables(self._run.store, [("", found[0])])), dict(opened.columns_of(name))
        names, copy = receipt.names[: len(table.header)], name._replace(table=_mark(name))
        opened.create(copy, [(each, types[each]) for each in names], _mark(copy))
        opened.insert(copy, names, _all_rows(table))
        expected = opened.checksum(copy, names)
        opened.run(f"DROP TABLE {copy.quoted}")
        return opened.checksum(name, names) != expected

    def _is_as_written(self, opened: Session, name: Name, receipt: Receipt | None) -> bool:
        """Raises if somebody has put anything into the table, unless `overwrite` is set."""
        if not receipt:
            self._refuse("has lost its annotations")
        elif {column for column, _ in opened.columns_of(name)} != set(receipt.names):
            self._refuse("has been given other columns since it was written")
        elif (checksum := opened.checksum(name, receipt.names)) == receipt.checksum:
            return True
        elif checksum != NO_ROWS and (receipt.checksum or self._differs_from_the_store(opened, name, receipt)):
            self._refuse(EDITED)
        return False

    def _is_own(self, opened: Session, name: Name, receipt: Receipt, source: Source) -> bool:
        def rows() -> TableRows:
            return receipt.header, opened.texts(name, receipt.names[: len(receipt.header)])

        if receipt.source == digest(source.origin) and "/" not in source.origin:
            return receipt.header == source.read()[0]  # Release 0.2.0 knew rows from memory by nothing else.
        return self._ownership.is_own(source, EarlierResult(receipt.source, receipt.options, receipt.header, rows))

    def check(self, source: Source) -> None:
        """Before linking: raises if the table is in the way, or cannot be made."""
        read = source.reads()
        if self._is_absent:
            return
        with self._locked() as (opened, name):
            receipt = self._receipt(opened, name)
            if not self._exists(opened, name):
                opened.create(name, [("trial", opened.type_name({}))], _mark(name))
            elif source.origin == str(self.address) or opened.identity(name) in read:
                raise InputError(f"Writing {self.address} would replace an input; choose another output table")
            elif not self._run.settings.overwrite:
                self._is_as_written(opened, name, receipt)
                if receipt and not self._is_own(opened, name, receipt, source):
                    self._refuse(OF_ANOTHER)
            opened.connection.rollback()
        if receipt and not self._run.settings.overwrite:  # For the output stage, which cannot read the input.
            self._record.remember([(self._ownership.owner(source.name, source.origin, source.query), digest(receipt))])

    def check_columns(self, source: Source, table: Table) -> None:
        """Before linking, once the table is read: raises if the output cannot be given the result's columns."""
        additions = AddedColumns(self._run).of(source.name, table)
        if self._is_absent:
            return
        with self._locked() as (opened, name):
            if self._exists(opened, name):
                wanted = columns_of(table, additions, source.notes(), opened)
                self._reshape(opened, name, self._receipt(opened, name), wanted)
            opened.connection.rollback()

    def _reshape(self, opened: Session, name: Name, old: Receipt | None, wanted: Columns) -> bool:
        """Returns whether it had to, which leaves the table empty. A type that the user has chosen stays for as long
        as ours for that column does."""
        ours, types = dict(old.columns if old else []), dict(wanted)
        there = {column: ours.get(column, kind) for column, kind in opened.columns_of(name)}
        if there == types:
            return False
        opened.empty(name)
        opened.alter(
            name,
            dropped=[column for column in there if column not in types],
            retyped=[(column, kind) for column, kind in wanted if there.get(column, kind) != kind],
            added=[(column, kind) for column, kind in wanted if column not in there],
        )
        return True

    def _give_way(self, edition: str) -> None:
        place = digest(str(self.address))
        if self._record.overtaken(self._record.turn_of(self._run.id), {place: edition}).get(place, edition) != edition:
            raise InputError(f"A later run writes {self.address}; to replace it, run again from the onboard stage")

    def _replace(self, opened: Session, name: Name, table: LinkedTable, old: Receipt | None, new: Receipt) -> bool:
        """Returns whether anything has changed."""
        as_written, increment = self._is_as_written(opened, name, old), table.stored.increment
        if old and old.source != new.source and not self._record.known([(new.source, digest(old))]):
            self._refuse(OF_ANOTHER)
        if self._reshape(opened, name, old, new.columns):
            log.info("%s has other columns now", self.address)
        elif old and as_written and (old.added, old.version) == (new.added, new.version):
            return False
        elif (
            old
            and as_written
            and increment
            and not table.outcome.new_ids
            and (old.added, old.version) == (new.added, increment.earlier)
        ):
            Patch(self._run, opened, name, table, new.names).apply()
            return True
        opened.empty(name)
        opened.insert(name, new.names, _all_rows(table))
        return True

    def _annotate(self, opened: Session, name: Name, table: LinkedTable, receipt: Receipt) -> None:
        if self._exists(opened, name):
            opened.empty(name)
        else:
            opened.create(name, [(each, opened.type_name({})) for each in _ABOUT], _mark(name))
        cells = [msgspec.json.encode(each).decode() for each in (table.annotations(), receipt)]
        opened.insert(name, _ABOUT, [(cells, TEXT * len(cells))])

    def _write_extra(self, opened: Session, name: Name, table: LinkedTable, format: str) -> None:
        """Into `<table>_changes` or `<table>_new_entities`. One that is no longer due is left empty."""
        beside = name._replace(table=f"{name.table}_{format.removesuffix('.csv').replace('-', '_')}")
        constraints, is_due = opened.constraints(beside), format in table.extras
        if len(beside.table.encode()) > opened.longest_name or not (
            constraints is None or _mark(beside) in constraints
        ):
            if is_due:
                log.warning('"%s" is not written: its name is too long, or another table has it', beside.table)
            return
        if constraints is not None:
            opened.empty(beside)
        if is_due:
            rows = EXTRAS[format](next(linked_tables(self._run.store, [(table.name, table.stored)])))
            names = column_names(next(rows), opened.longest_name, opened.reserved_columns)
            columns = [(each, opened.type_name({})) for each in names]
            if constraints is None:
                opened.create(beside, columns, _mark(beside))
            else:
                there = dict(opened.columns_of(beside))
                opened.alter(beside, dropped=[], retyped=[], added=[each for each in columns if each[0] not in there])
            opened.insert(beside, names, ((list(row), "".join(TEXT if e else NULL for e in row)) for row in rows))

    def _receipt_for(self, table: LinkedTable, opened: Session) -> Receipt:
        stored = table.stored
        return Receipt(
            source=self._ownership.owner(table.name, stored.origin, stored.query),
            header=stored.table.header,
            reading=KeptReading(as_target_columns(stored.table), stored.hints, stored.filled),
            version=stored.version,
            added=digest(table.additions.columns if table.additions else []),
            columns=columns_of(stored.table, table.additions, stored.produced_by.get("read_as", {}), opened),
            options=self._ownership.options,
        )

    def write(self, table: LinkedTable) -> bool:
        """Returns whether it had to."""
        with self._locked() as (opened, name):
            old, new, changed = self._receipt(opened, name), self._receipt_for(table, opened), True
            self._give_way(digest(new.version, new.added))
            if self._exists(opened, name):
                changed = self._replace(opened, name, table, old, new)
            else:
                opened.create(name, new.columns, _mark(name))
                opened.insert(name, new.names, _all_rows(table))
            new.checksum = old.checksum if old and not changed else opened.checksum(name, new.names)
            if changed or old != new:
                self._annotate(opened, _beside(name), table, new)
                for format in EXTRAS:
                    self._write_extra(opened, name, table, format)
            return changed
