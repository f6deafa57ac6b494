"""A user's SQL database, as a client other than ours sees it."""

import sqlite3
import uuid
from contextlib import closing
from urllib.parse import quote

import psycopg

from tests.support.files import EXAMPLES, read_rows

PASSWORD = "s3cr@t/p?ss:w0rd"


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


class Database:
    def url(self, table=None, query=None):
        return f"{self.base}?table={quote(table)}" if table else f"{self.base}?query={query}"

    def __call__(self, statement, rows=None):
        """Runs it, once for each of the `rows` if there are any, and returns what it selects."""
        with closing(self.connect()) as connection:
            cursor = connection.cursor()
            cursor.executemany(statement.replace("?", self.placeholder), rows) if rows else cursor.execute(statement)
            found = cursor.fetchall() if cursor.description else None
            self.header = [each[0] for each in cursor.description or ()]
            connection.commit()
            return found

    def records(self, table, order="1"):
        rows = self(f"SELECT * FROM {quoted(table)} ORDER BY {order}")
        return [dict(zip(self.header, row, strict=True)) for row in rows]

    def columns(self, table):
        self(f"SELECT * FROM {quoted(table)} LIMIT 0")
        return self.header

    def with_films(self, copies=1):
        """The example films, in the table `films`, with ids from 0."""
        self("CREATE TABLE films (id integer, title text, year integer, director text)")
        films = [
            (title, int(year), director) for title, year, director, *_ in read_rows(EXAMPLES / "tables/films.csv")[1:]
        ]
        self("INSERT INTO films VALUES (?, ?, ?, ?)", [(at, *film) for at, film in enumerate(films * copies)])
        return self


class Sqlite(Database):
    placeholder = "?"

    def __init__(self, path):
        self.path, self.base = path, f"sqlite:///{path}"

    def connect(self):
        return sqlite3.connect(self.path)

    def tables(self):
        return {name for (name,) in self("SELECT name FROM sqlite_master WHERE type = 'table'")}


class Postgres(Database):
    """A new database, whose owner has a password."""

    placeholder = "%s"

    def __init__(self, port):
        self.port, self.name = port, f"test_{uuid.uuid4().hex}"
        self.base = f"postgresql://{self.name}:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/{self.name}"
        with psycopg.connect(f"postgresql://airflow@127.0.0.1:{port}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE USER {self.name} PASSWORD '{PASSWORD}'")
            connection.execute(f"CREATE DATABASE {self.name} OWNER {self.name}")

    def connect(self):
        return psycopg.connect(self.base)

    def tables(self):
        return {name for (name,) in self("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")}
