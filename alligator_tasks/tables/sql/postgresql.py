"""PostgreSQL. Values are read and written in the server's own text form, which loses nothing of any type."""

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

import psycopg
import sqlalchemy as sa
from psycopg.types.string import TextLoader

from alligator_tasks.errors import InputError
from alligator_tasks.tables.sql.address import POSTGRESQL, SQLITE, Database
from alligator_tasks.tables.sql.session import FETCH_ROWS, Columns, Name, Selection, Session, in_use, listed, quoted
from alligator_tasks.tables.sql.values import BINARY, BOOLEAN, INTEGER, NULL, REAL, TEXT, ColumnType, Row

_DEFAULTS = {"connect_timeout": "30", "application_name": "alligator"}
# A pool in transaction mode, such as PgBouncer, passes a connection on with its prepared statements.
_ALWAYS = {"client_encoding": "utf8", "prepare_threshold": None}
_CURSOR = "alligator_query"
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
_IDENTITY = "concat_ws(' ', pg_postmaster_start_time(), current_database(), {})"
_READ = f"SELECT {_IDENTITY.format('relation')} FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'relation'"
_COLUMNS = """
    SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute
    WHERE attrelid = to_regclass(%s) AND attnum > 0 AND NOT attisdropped ORDER BY attnum
"""
# All that is attached to a column. PostgreSQL would drop most of it with the column, and say nothing.
_ATTACHED = """
    SELECT concat_ws(', ',
        (SELECT string_agg(DISTINCT pg_describe_object(classid, objid, objsubid), ', ') FROM pg_depend
            WHERE (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, attrelid, attnum)),
        (SELECT min('a security label') FROM pg_seclabel
            WHERE (classoid, objoid, objsubid) = ('pg_class'::regclass, attrelid, attnum)),
        CASE WHEN cardinality(attacl) > 0 THEN 'a privilege' END,
        CASE WHEN col_description(attrelid, attnum) <> '' THEN 'a comment' END)
    FROM pg_attribute WHERE attrelid = to_regclass(%s) AND attname = %s
"""
_CHILD = "SELECT inhrelid::regclass::text FROM pg_inherits WHERE inhparent = to_regclass(%s)"


def _in_sqlite(name: str) -> tuple[str, str]:
    return next((each for names, each in _IN_SQLITE.items() if re.fullmatch(names, name)), (TEXT, "TEXT"))


def _fetched(cursor: Any) -> Generator[tuple[str | None, ...], None, None]:
    """One row at a time, since a thousand long ones would fill the memory before any limit could refuse them."""
    for each in psycopg.postgres.types:
        for oid in filter(None, [each.oid, each.array_oid]):
            cursor.adapters.register_loader(oid, TextLoader)
    count = FETCH_ROWS
    while count == FETCH_ROWS:
        count = 0
        with closing(cursor.stream(f"FETCH {FETCH_ROWS} FROM {_CURSOR}")) as rows:
            for row in rows:
                count += 1
                yield row


def _as_row(values: tuple[str | None, ...], classes: str, booleans: Sequence[int]) -> Row:
    cells = [text or "" for text in values]
    if None in values:
        classes = "".join([NULL if text is None else each for text, each in zip(values, classes, strict=True)])
    for at in booleans:
        cells[at] = _TRUTH.get(cells[at], "")
    return cells, classes


class PostgresSession(Session):
    kind, longest_name, reserved_columns = POSTGRESQL, 63, ("ctid", "tableoid", "xmin", "xmax", "cmin", "cmax")

    @classmethod
    def engine(cls, database: Database, writing: bool) -> sa.Engine:
        account = (database.user or None, database.password or None)
        url = sa.URL.create("postgresql+psycopg", *account, database.host or None, database.port, database.name or None)
        options = _DEFAULTS | database.options | _ALWAYS
        return sa.create_engine(url, connect_args=options, poolclass=sa.NullPool, use_native_hstore=False)

    @classmethod
    def may_pass(cls, error: BaseException) -> bool | None:
        if not isinstance(error, psycopg.Error):
            return None
        if error.sqlstate:
            return error.sqlstate.startswith(_PASSING_STATES)
        return isinstance(error, psycopg.OperationalError) and not _REFUSED.search(str(error))

    def begin(self, writing: bool) -> None:
        # Without row security, a statement fails where it would have passed over rows that this role cannot see.
        self.run(f"{'SET LOCAL row_security = off' if writing else 'SET TRANSACTION READ ONLY'}; {_SESSION}")

    def _value(self, query: str, *values: object) -> Any:
        return next((row[0] for row in self.driver.execute(query, values)), None)

    def _rows(self, classes: str, tables: set[str]) -> Generator[Row, None, None]:
        booleans = [at for at, each in enumerate(classes) if each == BOOLEAN]
        with self.driver.cursor() as cursor, closing(_fetched(cursor)) as fetched:
            yield from (_as_row(values, classes, booleans) for values in fetched)
        tables.update(each for (each,) in self.driver.execute(_READ))

    @contextmanager
    def select(self, query: str) -> Iterator[Selection]:
        """Through a cursor on the server, which can hold nothing but one SELECT, and gives its rows in parts."""
        with self.driver.cursor(name=_CURSOR) as cursor:
            try:
                cursor.execute(query)
            except psycopg.errors.SyntaxError as error:
                cause = error.diag.message_primary
                raise psycopg.ProgrammingError(f"{cause} (the query must be one SELECT)") from None
            result, columns, tables = cursor.pgresult, cursor.description or [], set[str]()
            names = [self._value(_TYPE, result.fmod(at), result.ftype(at)) for at in range(len(columns))]
            types = [{POSTGRESQL: name, SQLITE: _in_sqlite(name)[1]} for name in names]
            with closing(self._rows("".join(_in_sqlite(name)[0] for name in names), tables)) as rows:
                yield Selection([each.name for each in columns], rows, types, tables)

    def whole_table(self, name: Name, key_column: str | None) -> str:
        """Left to itself, the server gives an updated row at another place."""
        primary = sa.inspect(self.connection).get_pk_constraint(name.table, name.schema or None)
        order = primary["constrained_columns"] or [each for each, _ in self.columns_of(name) if each == key_column]
        return f"SELECT * FROM {name.quoted}" + f" ORDER BY {listed(order)}" * bool(order)

    def constraints(self, name: Name) -> str | None:
        found: str | None = self._value(_CONSTRAINTS, name.quoted)
        return found

    def identity(self, name: Name) -> str:
        return str(self._value(f"SELECT {_IDENTITY.format('to_regclass(%s)::oid')}", name.quoted))

    def only(self, name: Name) -> str:
        return f"ONLY {name.quoted}"

    def columns_of(self, name: Name) -> Columns:
        found: Columns = self.driver.execute(_COLUMNS, [name.quoted]).fetchall()
        return found

    def checksum(self, name: Name, columns: Sequence[str]) -> str:
        """Tables are partitioned by this hash, so it stays the same from one version of the server to the next."""
        total = f"""coalesce(sum(hashtextextended(ROW({listed(columns)})::text COLLATE "C", 0)), 0)"""
        return str(self.run(f"SELECT concat(count(*), ' ', {total}) FROM {self.only(name)}").scalar_one())

    def alter(self, name: Name, dropped: Sequence[str], retyped: Columns, added: Columns) -> None:
        statement = f"ALTER TABLE {name.quoted}"
        for column in (*dropped, *dict(retyped)):
            if child := self._value(_CHILD, name.quoted):
                raise in_use(name, column, f"{child} inherits it")
        for column in dropped:
            if attached := self._value(_ATTACHED, name.quoted, column):
                raise in_use(name, column, attached)
            self.run(f"{statement} DROP COLUMN {quoted(column)}")
        for column, kind in retyped:
            try:
                self.driver.execute(f"{statement} ALTER COLUMN {quoted(column)} TYPE {kind} USING NULL")
            except psycopg.errors.FeatureNotSupported as error:
                raise in_use(name, column, error.diag.message_detail or error.diag.message_primary) from None
        for column, kind in added:
            self.run(f"{statement} ADD COLUMN {quoted(column)} {kind}")

    def lock(self, name: Name) -> None:
        self._value("SELECT pg_advisory_xact_lock(hashtext(%s))", f"alligator {name.table}")

    def hold(self, name: Name) -> None:
        self.run(f"LOCK TABLE {self.only(name)} IN EXCLUSIVE MODE")  # It can still be read.
        self.run(f"SELECT FROM {self.only(name)} LIMIT 0")  # Fails if row security applies to this role.
        if other := self._value(_CASCADING, name.quoted):
            raise InputError(f"Replacing the rows of {name.table} would change {other}, through its foreign key")

    def type_name(self, column: ColumnType) -> str:
        """A type of another database's own, such as an enum, may be unknown here."""
        name = column.get(POSTGRESQL, "text")
        return name if self._value("SELECT to_regtype(%s)", name) else "text"

    def insert(self, name: Name, columns: Sequence[str], rows: Iterable[Row]) -> None:
        with self.driver.cursor() as cursor, cursor.copy(f"COPY {name.quoted} ({listed(columns)}) FROM STDIN") as copy:
            for cells, classes in rows:
                copy.write_row([None if each == NULL else text for text, each in zip(cells, classes, strict=True)])

    def delete(self, name: Name, row_ids: Sequence[str]) -> None:
        self.driver.execute(f"DELETE FROM {self.only(name).replace('%', '%%')} WHERE ctid = ANY(%s::tid[])", [row_ids])
