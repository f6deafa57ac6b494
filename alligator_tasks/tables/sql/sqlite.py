"""SQLite, where any column may hold any kind of value."""

import re
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import sqlalchemy as sa

from alligator_tasks.errors import InputError
from alligator_tasks.tables.cells import cell_text
from alligator_tasks.tables.locations import identity
from alligator_tasks.tables.sql.address import POSTGRESQL, SQLITE, Database
from alligator_tasks.tables.sql.session import Columns, Name, Selection, Session, in_use, listed, quoted
from alligator_tasks.tables.sql.values import BINARY, INTEGER, NULL, REAL, RESTORED, TEXT, ColumnType, Row, binary_text

_PATIENCE_SECONDS = 30
_PASSING = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL)
_CLASSES = {type(None): NULL, str: TEXT, int: INTEGER, float: REAL, bytes: BINARY}
_TEXTS: dict[type, Callable[[Any], str]] = {
    type(None): cell_text,
    str: str,
    int: str,
    float: cell_text,
    bytes: binary_text,
}
_VIEW = "alligator_query"
_PLACEHOLDER, _DROPPED = "alligator_placeholder", "alligator_dropped"
_USERS = """
    SELECT group_concat(type || ' ' || name, ', ') FROM sqlite_master WHERE instr(sql, ?) AND name != ? COLLATE NOCASE
"""
_PLAIN_TYPE = re.compile(r"[A-Za-z_][\w ]*(?:\( *\d+ *(?:, *\d+ *)?\))?", re.ASCII)
_AFFINITIES = {"INT": INTEGER, "CHAR|CLOB|TEXT": TEXT, "BLOB": BINARY, "REAL|FLOA|DOUB|NUM|DEC": REAL}
# The first that has room for all of a column's classes. Otherwise it is text.
_IN_POSTGRESQL = {INTEGER: "bigint", REAL: "double precision", INTEGER + REAL: "numeric", BINARY: "bytea"}


def _affinity(declared: str) -> str:
    """What SQLite makes of a column's values, by the rule of its manual. Nothing else of a declared type counts."""
    rules = ("INT", "CHAR|CLOB|TEXT", "BLOB|^$", "REAL|FLOA|DOUB", "")
    return next(each for each in rules if re.search(each, declared.upper()))


def _column_type(declared: str, classes: set[str]) -> ColumnType:
    """The declared type speaks too, so that the same column has the same type whichever rows there are."""
    affinity = next((each for words, each in _AFFINITIES.items() if re.search(words, declared.upper())), NULL)
    held = {*classes, affinity} - {NULL}
    there = next((name for room, name in _IN_POSTGRESQL.items() if held and held <= set(room)), "text")
    # Outside a strict table, ANY would turn the text 007 into a number.
    return {SQLITE: "" if declared.upper() == "ANY" else declared, POSTGRESQL: there}


class SqliteSession(Session):
    kind, longest_name, reserved_columns = SQLITE, 1000, ("_rowid_",)

    @classmethod
    def engine(cls, database: Database, writing: bool) -> sa.Engine:
        path = Path(database.name)

        def connect() -> sqlite3.Connection:
            if writing:
                path.parent.mkdir(parents=True, exist_ok=True)
            elif not path.exists():
                raise InputError(f"Cannot read {path}: it does not exist")
            uri = f"{path.as_uri()}?mode={'rwc' if writing else 'ro'}"
            connection = sqlite3.connect(uri, _PATIENCE_SECONDS, isolation_level=None, uri=True)
            connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # No statement reaches another file.
            return connection

        return sa.create_engine("sqlite://", creator=connect, poolclass=sa.NullPool)

    @classmethod
    def may_pass(cls, error: BaseException) -> bool | None:
        if isinstance(error, FileExistsError | NotADirectoryError | PermissionError):
            return False
        return getattr(error, "sqlite_errorcode", 0) % 256 in _PASSING if isinstance(error, sqlite3.Error) else None

    def begin(self, writing: bool) -> None:
        self.run("BEGIN IMMEDIATE" if writing else "BEGIN")
        self._file = identity(Path(self.driver.execute("PRAGMA database_list").fetchone()[2]))

    @contextmanager
    def select(self, query: str) -> Iterator[Selection]:
        """Through a view, which can hold nothing but one SELECT, and which knows its columns' declared types."""
        try:
            self.driver.execute(f"CREATE TEMP VIEW {_VIEW} AS {query}")
        except sqlite3.Error as error:
            raise sqlite3.ProgrammingError(f"{error} (the query must be one SELECT)") from None
        columns = self.driver.execute(f"PRAGMA temp.table_info({_VIEW})").fetchall()
        types: list[ColumnType] = []
        tables: set[str] = set()

        def note(action: int, table: str | None, *_: str | None) -> int:
            tables.update([f"{self._file} {table.casefold()}"] if action == sqlite3.SQLITE_READ and table else [])
            return sqlite3.SQLITE_OK

        def rows() -> Iterator[Row]:
            shapes: dict[tuple[type, ...], str] = {}
            self.driver.set_authorizer(note)
            for row in self.driver.execute(f"SELECT * FROM temp.{_VIEW}"):
                if (shape := tuple(map(type, row))) not in shapes:
                    shapes[shape] = "".join(_CLASSES[each] for each in shape)
                yield [_TEXTS[type(value)](value) for value in row], shapes[shape]
            types.extend(_column_type(each[2], {own[at] for own in shapes.values()}) for at, each in enumerate(columns))

        yield Selection([each[1] for each in columns], rows(), types, tables)
        self.driver.set_authorizer(None)
        self.driver.execute(f"DROP VIEW temp.{_VIEW}")

    def whole_table(self, name: Name, key_column: str | None) -> str:
        return f"SELECT * FROM {name.quoted}"

    def constraints(self, name: Name) -> str | None:
        asked = f"SELECT coalesce(sql, '') FROM {quoted(name.schema or 'main')}.sqlite_master"
        found = self.driver.execute(f"{asked} WHERE name = ? COLLATE NOCASE AND type != 'trigger'", [name.table])
        return next((definition for (definition,) in found.fetchall()), None)

    def identity(self, name: Name) -> str:
        return f"{self._file} {name.table.casefold()}"

    def columns_of(self, name: Name) -> Columns:
        found: Columns = self.driver.execute("SELECT name, type FROM pragma_table_xinfo(?)", [name.table]).fetchall()
        return found

    def checksum(self, name: Name, columns: Sequence[str]) -> str:
        rows = self.driver.execute(f"SELECT {listed(columns)} FROM {name.quoted}")
        total = sum(map(zlib.crc32, map(msgspec.msgpack.Encoder().encode, rows)))
        return f"{self.run(f'SELECT count(*) FROM {name.quoted}').scalar_one()} {total}"

    def alter(self, name: Name, dropped: Sequence[str], retyped: Columns, added: Columns) -> None:
        """SQLite cannot change a column's type, nor drop a table's last column."""
        statement, there = f"ALTER TABLE {name.quoted}", dict(self.columns_of(name))
        remade = [(column, kind) for column, kind in retyped if _affinity(kind) != _affinity(there[column])]
        self.run(f"{statement} ADD COLUMN {_PLACEHOLDER}")
        for column in (*dropped, *dict(remade)):
            # Renaming it marks all that uses it. Dropping it would turn its quoted name in a view into a text.
            self.run(f"{statement} RENAME COLUMN {quoted(column)} TO {_DROPPED}")
            if users := self.driver.execute(_USERS, [_DROPPED, name.table]).fetchone()[0]:
                raise in_use(name, column, users)
            self.run(f"{statement} DROP COLUMN {_DROPPED}")
        for column, kind in (*remade, *added):
            self.run(f"{statement} ADD COLUMN {quoted(column)} {kind}")
        self.run(f"{statement} DROP COLUMN {_PLACEHOLDER}")

    def lock(self, name: Name) -> None:
        """The transaction has the whole file."""

    def hold(self, name: Name) -> None:
        """Foreign keys have no effect unless a connection asks for it."""

    def type_name(self, column: ColumnType) -> str:
        declared = column.get(SQLITE, "TEXT")
        return declared if _PLAIN_TYPE.fullmatch(declared) else ""

    def insert(self, name: Name, columns: Sequence[str], rows: Iterable[Row]) -> None:
        values = ([RESTORED[each](text) for text, each in zip(*row, strict=True)] for row in rows)
        marks = ", ".join("?" * len(columns))
        self.driver.executemany(f"INSERT INTO {name.quoted} ({listed(columns)}) VALUES ({marks})", values)

    def delete(self, name: Name, row_ids: Sequence[str]) -> None:
        self.driver.executemany(f"DELETE FROM {name.quoted} WHERE _rowid_ = ?", zip(map(int, row_ids)))
