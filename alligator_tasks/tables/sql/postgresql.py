"""PostgreSQL. Values are read and written in the server's own text form, which loses nothing of any type."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import psycopg
import sqlalchemy as sa
from psycopg.types.string import TextLoader

from alligator_tasks.errors import InputError
from alligator_tasks.tables.sql.address import POSTGRESQL, SQLITE, Database
from alligator_tasks.tables.sql.session import FETCH_ROWS, Name, Selection, Session, quoted
from alligator_tasks.tables.sql.values import BINARY, BOOLEAN, INTEGER, NULL, REAL, TEXT, ColumnType, Row

_DEFAULTS = {"connect_timeout": "30", "application_name": "alligator"}
# The text of a value must not depend on who reads it, nor the order of rows on who else is reading.
_SESSION = """
    SET LOCAL DateStyle = ISO; SET LOCAL TimeZone = UTC; SET LOCAL IntervalStyle = postgres;
    SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex; SET LOCAL synchronize_seqscans = off
"""
# The classes of errors that may pass: the connection, a deadlock, resources, a lock, a shutdown, the system.
_PASSING_STATES = ("08", "40", "53", "55P03", "57", "58")
# A refusal to connect comes without a class.
_REFUSED = re.compile(r"authentication|password|does not exist|pg_hba|permission denied|not permitted|invalid")
_TRUTH = {"t": "true", "f": "false"}
# By the name of a type: the class of its values, and the type in SQLite. All others are text there.
_IN_SQLITE = {
    "smallint|integer|bigint": (INTEGER, "INTEGER"),
    "real|double precision": (REAL, "REAL"),
    r"numeric\((?:\d|1[0-5]),\d+\)": (TEXT, "NUMERIC"),  # SQLite keeps fifteen digits.
    "boolean": (BOOLEAN, "BOOLEAN"),
    "bytea": (BINARY, "BLOB"),
    "date": (TEXT, "DATE"),
    r"timestamp.* zone": (TEXT, "TIMESTAMP"),
}
_TYPE = "SELECT CASE typtype WHEN 'p' THEN 'text' ELSE format_type(oid, %s) END FROM pg_type WHERE oid = %s"
_CONSTRAINTS = """
    SELECT concat((SELECT string_agg(conname, ' ') FROM pg_constraint WHERE conrelid = pg_class.oid))
    FROM pg_class WHERE oid = to_regclass(%s)
"""
_CASCADING = """
    SELECT conrelid::regclass::text FROM pg_constraint
    WHERE confrelid = to_regclass(%s) AND confdeltype NOT IN ('a', 'r')
"""


def _in_sqlite(name: str) -> tuple[str, str]:
    return next((each for names, each in _IN_SQLITE.items() if re.fullmatch(names, name)), (TEXT, "TEXT"))


def _rows(cursor: Any, classes: str) -> Iterator[Row]:
    booleans = [at for at, each in enumerate(classes) if each == BOOLEAN]
    while fetched := cursor.fetchmany(FETCH_ROWS):
        for row in fetched:
            cells, own = list(row), classes
            if None in row:
                own = "".join(NULL if text is None else each for text, each in zip(row, classes, strict=True))
                cells = [text or "" for text in row]
            for at in booleans:
                cells[at] = _TRUTH.get(cells[at], "")
            yield cells, own


class PostgresSession(Session):
    kind, longest_name, reserved_columns = POSTGRESQL, 63, ("ctid", "tableoid", "xmin", "xmax", "cmin", "cmax")

    @classmethod
    def engine(cls, database: Database, writing: bool) -> sa.Engine:
        account = (database.user or None, database.password or None)
        url = sa.URL.create("postgresql+psycopg", *account, database.host or None, database.port, database.name or None)
        options = _DEFAULTS | database.options | {"client_encoding": "utf8"}
        return sa.create_engine(url, connect_args=options, poolclass=sa.NullPool, use_native_hstore=False)

    @classmethod
    def may_pass(cls, error: BaseException) -> bool | None:
        if not isinstance(error, psycopg.Error):
            return None
        if error.sqlstate:
            return error.sqlstate.startswith(_PASSING_STATES)
        return isinstance(error, psycopg.OperationalError) and not _REFUSED.search(str(error))

    def begin(self, writing: bool) -> None:
        self.run(_SESSION if writing else f"SET TRANSACTION READ ONLY; {_SESSION}")

    def _value(self, query: str, *values: object) -> Any:
        return next((row[0] for row in self.driver.execute(query, values)), None)

    @contextmanager
    def select(self, query: str) -> Iterator[Selection]:
        """Through a cursor on the server, which can hold nothing but one SELECT, and gives its rows in parts."""
        with self.driver.cursor(name="alligator_query") as cursor:
            for each in psycopg.postgres.types:
                for oid in filter(None, [each.oid, each.array_oid]):
                    cursor.adapters.register_loader(oid, TextLoader)
            try:
                cursor.execute(query)
            except psycopg.errors.SyntaxError as error:
                cause = error.diag.message_primary
                raise psycopg.ProgrammingError(f"{cause} (the query must be one SELECT)") from None
            result, columns = cursor.pgresult, cursor.description or []
            names = [self._value(_TYPE, result.fmod(at), result.ftype(at)) for at in range(len(columns))]
            types = [{POSTGRESQL: name, SQLITE: _in_sqlite(name)[1]} for name in names]
            classes = "".join(_in_sqlite(name)[0] for name in names)
            yield Selection([each.name for each in columns], _rows(cursor, classes), types)

    def whole_table(self, name: Name, key_column: str | None) -> str:
        """Left to itself, the server gives an updated row at another place."""
        primary = sa.inspect(self.connection).get_pk_constraint(name.table, name.schema or None)
        order = primary["constrained_columns"] or [each for each in self.columns_of(name) if each == key_column]
        return f"SELECT * FROM {name.quoted}" + f" ORDER BY {', '.join(map(quoted, order))}" * bool(order)

    def constraints(self, name: Name) -> str | None:
        found: str | None = self._value(_CONSTRAINTS, name.quoted)
        return found

    def lock(self, name: Name) -> None:
        self._value("SELECT pg_advisory_xact_lock(hashtext(%s))", f"alligator {name.table}")

    def hold(self, name: Name) -> None:
        self.run(f"LOCK TABLE {name.quoted} IN EXCLUSIVE MODE")  # It can still be read.
        if other := self._value(_CASCADING, name.quoted):
            raise InputError(f"Replacing the rows of {name.table} would change {other}, through its foreign key")

    def type_name(self, column: ColumnType) -> str:
        """A type of another database's own, such as an enum, may be unknown here."""
        name = column.get(POSTGRESQL, "text")
        return name if self._value("SELECT to_regtype(%s)", name) else "text"

    def insert(self, name: Name, rows: Iterable[Row], width: int) -> None:
        with self.driver.cursor() as cursor, cursor.copy(f"COPY {name.quoted} FROM STDIN") as copy:
            for cells, classes in rows:
                copy.write_row([None if each == NULL else text for text, each in zip(cells, classes, strict=True)])

    def delete(self, name: Name, row_ids: Sequence[str]) -> None:
        self.driver.execute(f"DELETE FROM {name.quoted.replace('%', '%%')} WHERE ctid = ANY(%s::tid[])", [row_ids])
