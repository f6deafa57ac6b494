"""The URL of a SQL table or query, taken apart. No message of this module quotes it, as it may hold a password."""

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, quote, unquote, unquote_plus, urlencode, urlsplit

from alligator_tasks.errors import SettingsError
from alligator_tasks.settings.kinds import ACCOUNT
from alligator_tasks.settings.wording import called

SQLITE, POSTGRESQL, CONNECTION = "sqlite", "postgresql", "conn"
_ALIASES = {"postgres": POSTGRESQL}
# Also databases that we do not read, and misspelt forms: taken for a path, their password would be printed.
_SCHEME = re.compile(
    r"\s*(?:jdbc:)?(conn|sqlite|postgres(?:ql)?|mysql|mariadb|mssql|oracle|(?<=jdbc:)\w+"
    r"|(?!https?:|file:)\w+(?=[+\w]*://.*[?&](?:table|query)=))(?:\+\w+)?:",
    re.IGNORECASE | re.DOTALL,
)
_QUERY = re.compile(r"[?&]query=")
_FORMS = {
    SQLITE: "sqlite:///relative/file.db?table=NAME, or with four slashes before an absolute path",
    POSTGRESQL: "postgresql://USER:PASSWORD@HOST:5432/DATABASE?table=NAME",
    CONNECTION: "conn://CONN_ID?table=NAME",
}


@dataclass(frozen=True)
class Database:
    kind: str
    name: str  # A file's full path, a server's database, or the id of an Airflow Connection.
    host: str = ""
    port: int | None = None
    user: str = ""
    password: str = field(default="", repr=False)
    options: dict[str, str] = field(default_factory=dict, repr=False)  # For the driver, such as sslmode.

    def __str__(self) -> str:
        """Without the account."""
        if self.kind != POSTGRESQL:
            return f"{self.kind}://{'/' * (self.kind == SQLITE)}{self.name}"
        host, port = self.options.get("host", self.host), self.options.get("port", self.port)
        return f"{self.kind}://{quote(host, safe=':')}{f':{port}' if port else ''}/{self.name}"


@dataclass(frozen=True)
class Address:
    database: Database
    table: str = ""
    schema: str = ""
    query: str = field(default="", repr=False)

    def __str__(self) -> str:
        """Its origin. A query's leaves out the text, so that one that is edited keeps its corrections."""
        names = {name: value for name in ("schema", "table") if (value := getattr(self, name))}
        return f"{self.database}?{urlencode(names, quote_via=quote) or 'query'}"

    @property
    def query_digest(self) -> str:
        """Tells the queries of one database apart, however they are laid out. Empty for a table."""
        return self.query and hashlib.sha256(" ".join(self.query.rstrip("; \t\r\n").split()).encode()).hexdigest()


def is_sql(text: str) -> bool:
    return bool(_SCHEME.match(text))


def is_gone(origin: str) -> bool:
    """Whether no table stands at an origin, as far as can be told without connecting. None does at a query's."""
    database, _, names = origin.rpartition("?")
    file = database.removeprefix(f"{SQLITE}:///")
    return names == "query" or (file != database and not Path(file).exists())


def has_query(text: str) -> bool:
    return is_sql(text) and bool(_QUERY.search(text))


def sqlite_file(path: str) -> Database:
    return Database(SQLITE, str(Path(path).expanduser().resolve()))


def _server(place: str, account: re.Match[str] | None, options: dict[str, str]) -> Database:
    parts = urlsplit(place)
    user, password = account.groups() if account else (parts.username or "", "")
    host, name = unquote(parts.hostname or ""), unquote(parts.path.removeprefix("/"))
    password = options.pop("password", unquote(password))
    return Database(POSTGRESQL, options.pop("dbname", name), host, parts.port, unquote(user), password, options)


def _database(kind: str, place: str, account: re.Match[str] | None, options: dict[str, str]) -> Database:
    """Raises ValueError for a URL of another form."""
    if kind == POSTGRESQL and place.startswith("//"):
        return _server(place, account, options)
    start = "///" if kind == SQLITE else "//"
    if options or account or not place.startswith(start) or not (name := unquote(place.removeprefix(start))):
        raise ValueError
    return sqlite_file(name) if kind == SQLITE else Database(CONNECTION, name.removesuffix("/"))


def _without_query(text: str) -> tuple[str, str]:
    """A query with white space in it was typed as it is, so its +, & and % are its own."""
    start, *rest = _QUERY.split(text, 1)
    query = "".join(rest)
    if re.search(r"\s", query):
        return start, query
    query, more, options = query.partition("&")
    return start + (("&" if "?" in start else "?") + options) * bool(more), unquote_plus(query)


def address_of(text: str, setting: str) -> Address:
    """`setting` is "input" or "output"."""
    scheme = _SCHEME.match(text)
    assert scheme
    kind = _ALIASES.get(scheme[1].lower(), scheme[1].lower())
    if kind not in _FORMS:
        raise SettingsError(f"{called(setting)} cannot be in {kind}; the databases are SQLite and PostgreSQL")
    start, query = _without_query(text.strip())
    if account := ACCOUNT.search(start):
        start = start.replace(account[0], "", 1)
    place, _, listed = start.removeprefix(scheme[0].strip()).partition("?")
    options = dict(parse_qsl(listed))
    table, schema, query = options.pop("table", ""), options.pop("schema", ""), query.strip()
    try:
        database = _database(kind, place, account, options)
    except ValueError:
        raise SettingsError(f"{called(setting)} must have the form {_FORMS[kind]}") from None
    if bool(table) == bool(query) or (query and setting == "output"):
        wanted = "?table=NAME" if setting == "output" else "either ?table=NAME or ?query=SELECT …"
        raise SettingsError(f"{called(setting)} needs {wanted} after {database}")
    if "\0" in table + schema + query:
        raise SettingsError(f"{called(setting)} cannot hold a NUL character")
    return Address(database, table, schema, query)
