"""One transaction in a database. What differs between SQLite and PostgreSQL is in a subclass for each."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, ClassVar, NamedTuple

import sqlalchemy as sa
from sqlalchemy.types import UserDefinedType

from alligator_tasks.errors import AlligatorError, InputError, OutputError, StorageUnavailableError
from alligator_tasks.settings.kinds import HIDDEN
from alligator_tasks.tables.sql.address import POSTGRESQL, SQLITE, Address, Database
from alligator_tasks.tables.sql.values import ColumnType, Row

FETCH_ROWS = 1000
NO_ROWS = "0 0"  # The checksum of an empty table.
Columns = list[tuple[str, str]]  # The name and type of each.


class Name(NamedTuple):
    table: str
    schema: str = ""

    @property
    def quoted(self) -> str:
        return ".".join(map(quoted, filter(None, [self.schema, self.table])))


class Selection(NamedTuple):
    header: list[str]
    rows: Iterator[Row]
    types: list[ColumnType]  # Complete once the rows have been read,
    tables: set[str]  # as is this: the `identity` of each table that they came from, also through a view.


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def listed(names: Iterable[str]) -> str:
    return ", ".join(map(quoted, names))


def in_use(name: Name, column: str, cause: object) -> InputError:
    return InputError(
        f'The column "{column}" of the output table "{name.table}" has to be dropped or get another type, but '
        f"something depends on it ({cause}). The table is kept; remove that first, or choose another output table"
    )


class _Declared(UserDefinedType[Any]):
    """A type under the database's own name for it."""

    cache_ok = True

    def __init__(self, name: str) -> None:
        self.name = name

    def get_col_spec(self, **_: Any) -> str:
        return self.name


class Session(ABC):
    kind: ClassVar[str]
    longest_name: ClassVar[int]  # In bytes.
    reserved_columns: ClassVar[tuple[str, ...]]  # The first identifies a row for as long as we hold the table.

    def __init__(self, connection: sa.Connection) -> None:
        self.connection = connection
        self.driver: Any = connection.connection.driver_connection

    @classmethod
    @abstractmethod
    def engine(cls, database: Database, writing: bool) -> sa.Engine: ...

    @classmethod
    @abstractmethod
    def may_pass(cls, error: BaseException) -> bool | None:
        """Whether trying again can help. None if the error is not the driver's."""

    @abstractmethod
    def begin(self, writing: bool) -> None: ...

    @abstractmethod
    def select(self, query: str) -> AbstractContextManager[Selection]: ...

    @abstractmethod
    def whole_table(self, name: Name, key_column: str | None) -> str:
        """The query for its rows, in an order that stays the same from run to run."""

    @abstractmethod
    def constraints(self, name: Name) -> str | None:
        """A text that has the names of its constraints in it. None if nothing has that name."""

    @abstractmethod
    def identity(self, name: Name) -> str:
        """The same for a table by whichever URL and name it is reached."""

    @abstractmethod
    def columns_of(self, name: Name) -> Columns: ...

    @abstractmethod
    def checksum(self, name: Name, columns: Sequence[str]) -> str:
        """The number of its rows and the sum of their hashes, so that their order does not count."""

    @abstractmethod
    def alter(self, name: Name, dropped: Sequence[str], retyped: Columns, added: Columns) -> None:
        """Of an empty table. Raises if an index, a view or anything else would be lost with a column."""

    @abstractmethod
    def lock(self, name: Name) -> None:
        """Keeps our other runs out until the transaction ends, also if the table is not there yet."""

    @abstractmethod
    def hold(self, name: Name) -> None:
        """Keeps every other writer from a table of ours. Raises unless we can delete its rows, and no others."""

    @abstractmethod
    def type_name(self, column: ColumnType) -> str:
        """One that this database has, and that is safe to put in a statement."""

    @abstractmethod
    def insert(self, name: Name, columns: Sequence[str], rows: Iterable[Row]) -> None: ...

    @abstractmethod
    def delete(self, name: Name, row_ids: Sequence[str]) -> None: ...

    def run(self, statement: str) -> sa.CursorResult[Any]:
        return self.connection.exec_driver_sql(statement, execution_options={"no_parameters": True})

    def name_of(self, address: Address) -> Name:
        """In "sales.orders" the first part is a schema, if the database has one of that name."""
        schema, dot, table = address.table.partition(".")
        if dot and not address.schema and schema in sa.inspect(self.connection).get_schema_names():
            return Name(table, schema)
        return Name(address.table, address.schema)

    def tables_in(self, schema: str) -> list[str]:
        inspector = sa.inspect(self.connection)
        return sorted([*inspector.get_table_names(schema or None), *inspector.get_view_names(schema or None)])

    def only(self, name: Name) -> str:
        """For a statement about the table's own rows, and not those of tables that inherit from it."""
        return name.quoted

    def texts(self, name: Name, columns: Sequence[str]) -> Iterator[list[str]]:
        with self.select(f"SELECT {listed(columns)} FROM {self.only(name)}") as selection:
            yield from (cells for cells, _ in selection.rows)

    def create(self, name: Name, columns: Columns, constraint: str) -> None:
        """The constraint, which always holds, only marks the table."""
        declared = [sa.Column[Any](column, _Declared(kind), quote=True) for column, kind in columns]
        mark, schema = sa.CheckConstraint("1 = 1", name=constraint), name.schema or None
        table = sa.Table(name.table, sa.MetaData(), *declared, mark, schema=schema, quote=True, quote_schema=True)
        table.create(self.connection)

    def empty(self, name: Name) -> None:
        self.run(f"DELETE FROM {self.only(name)}")


def _session_class(kind: str) -> type[Session]:
    if kind == SQLITE:
        from alligator_tasks.tables.sql.sqlite import SqliteSession

        return SqliteSession
    try:
        from alligator_tasks.tables.sql.postgresql import PostgresSession
    except ImportError:
        raise AlligatorError('PostgreSQL needs its driver: pip install "alligator-tasks[postgres]"') from None
    return PostgresSession


def driver_options() -> list[str]:
    """The names of all that PostgreSQL's driver takes to connect."""
    _session_class(POSTGRESQL)
    from psycopg.pq import Conninfo

    return [each.keyword.decode() for each in Conninfo.get_defaults()]


def _cause(error: BaseException, database: Database) -> str:
    """The driver's first line: the others may quote rows."""
    cause = " ".join(str(error).partition("\n")[0].split())
    for secret in filter(None, [database.password, database.options.get("sslpassword")]):
        cause = cause.replace(secret, HIDDEN)
    return cause


@contextmanager
def session(database: Database, place: str, writing: bool = False) -> Iterator[Session]:
    """Commits only if `writing`, and if nothing is raised. `place` names the table in messages."""
    kind = _session_class(database.kind)
    try:
        with kind.engine(database, writing).connect() as connection:
            (opened := kind(connection)).begin(writing)
            yield opened
            if writing:
                connection.commit()
    except Exception as error:
        original = getattr(error, "orig", None) or error
        if (passing := kind.may_pass(original)) is None:
            raise
        failure = (OutputError if writing else StorageUnavailableError) if passing else InputError
        raise failure(f"Cannot {'write' if writing else 'read'} {place}: {_cause(original, database)}") from None
