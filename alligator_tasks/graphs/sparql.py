"""Standard SPARQL 1.1 over HTTP: text as literals, and replies that are whole or else an error."""

import re
from collections.abc import Mapping
from math import ceil
from urllib.parse import urlencode, urlsplit

import msgspec

from alligator_tasks import __version__
from alligator_tasks.errors import GraphError, SettingsError
from alligator_tasks.plumbing.http import BrokenOffError, HttpClient, PassingFaultError, Reply, retry_after
from alligator_tasks.settings import Settings
from alligator_tasks.settings.wording import called

HEADERS = {"Accept": "application/sparql-results+json", "Content-Type": "application/x-www-form-urlencoded"}
# Virtuoso answers 200 with part of the rows when it meets its limit of rows or of time, and says so only here.
_PARTIAL = ("X-SPARQL-MaxRows", "X-SQL-State", "X-SPARQL-Anytime")
_TOO_MUCH = (206, 413, 414, 504)
_GAVE_UP = re.compile(rb"time.?out|timed out|exceeds the limit|too many|too long|tried to allocate", re.IGNORECASE)
_QLEVER_TIMED_OUT = re.compile(rb'"exception":\s*"[^"]*timed out')  # It says so with a 429, like a throttle.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"})
_PARTS = 4  # A failure costs far more than an answer, so a batch is divided by more than two.
_FIRST_WAIT = 16  # Answers.


class Term(msgspec.Struct, frozen=True, order=True, gc=False):
    type: str  # "uri", "bnode", or some word for a literal.
    value: str
    datatype: str = ""
    language: str = msgspec.field(name="xml:lang", default="")


Row = dict[str, Term]  # Without the variables that are unbound.


class _Results(msgspec.Struct):
    bindings: list[Row]


class _QueryResults(msgspec.Struct):
    results: _Results


_decode = msgspec.json.Decoder(_QueryResults).decode


class TooMuchError(GraphError):
    """The query timed out, or its answer was cut short. A smaller one may do."""


def literal(text: str, language: str = "") -> str:
    # Some engines replace \uXXXX before they parse, even behind an escaped backslash.
    escaped = re.sub(r"(?<=\\)[uU]", lambda found: f"\\u{ord(found[0]):04X}", text.translate(_ESCAPES))
    return f'"{escaped}"@{language}' if language else f'"{escaped}"'


def plain_url(url: str, setting: str) -> str:
    """Returns its host and port."""
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.query or "@" in parts.netloc:
        raise SettingsError(f"{called(setting)} must be a plain http or https URL, with no query or password")
    return parts.netloc


def body_of(query: str) -> bytes:
    return urlencode({"query": query}).encode()


def gave_up(reply: Reply) -> bool:
    """Whether the query was too much for the service."""
    status, headers, body = reply
    if status == 429:
        return "Retry-After" not in headers and bool(_QLEVER_TIMED_OUT.search(body))
    is_partial = any(each in headers for each in _PARTIAL)
    return is_partial or status in _TOO_MUCH or (status in (400, 500) and bool(_GAVE_UP.search(body)))


def rows_of(reply: Reply, service: str) -> list[Row]:
    status, headers, body = reply
    if gave_up(reply):
        raise TooMuchError(f"{service} gave up on a query, or cut its answer short")
    if status in (408, 429) or status >= 500:
        raise PassingFaultError(f"HTTP {status}", retry_after(headers))
    if status != 200:
        raise GraphError(f"{service} answered HTTP {status}; is that the URL of a SPARQL endpoint?")
    try:
        return _decode(body).results.bindings
    except msgspec.DecodeError as error:
        if body.lstrip().startswith(b"{") and not isinstance(error, msgspec.ValidationError):
            raise TooMuchError(f"An answer of {service} broke off") from None
        raise


class Endpoint:
    """Any server that needs no login. Passing faults are retried."""

    def __init__(self, url: str, settings: Settings) -> None:
        self._url, self.name = url, f"The SPARQL endpoint at {plain_url(url, 'The endpoint')}"
        self._headers: Mapping[str, str] = HEADERS | {"User-Agent": f"alligator-tasks/{__version__}"}
        self._http = HttpClient(self.name, settings)

    async def _ask(self, query: str) -> list[Row]:
        try:
            return rows_of(await self._http.send(self._url, body_of(query), self._headers), self.name)
        except BrokenOffError as error:
            raise TooMuchError(f"{self.name} did not finish a query: {error}") from None

    def select(self, query: str) -> list[Row]:
        """Raises TooMuchError if it should be asked in smaller parts."""
        return self._http.each([query], self._ask)[0]

    def close(self) -> None:
        self._http.close()


def smaller(size: int) -> int:
    return ceil(size / _PARTS)


class BatchSize:
    """It doubles with each answer until a batch fails. It then stays small, for twice as long after each failure."""

    def __init__(self, first: int, most: int) -> None:
        self.now, self._most = first, most
        self._wait = self._answers = self._largest_answered = 0

    def failed(self, size: int) -> None:
        borne, self._largest_answered = self._largest_answered, 0
        if 2 * size <= borne:  # The service has just borne far more, so the size was not to blame.
            return
        if self._answers >= self._wait:  # Further failures on the way down belong to the first.
            self._wait = 2 * self._wait or _FIRST_WAIT
        self.now, self._answers = min(self.now, smaller(size)), 0

    def answered(self, size: int) -> None:
        self._largest_answered = max(self._largest_answered, size)
        if size >= self.now:
            self._answers += 1
            self.now = min(2 * self.now, self._most) if self._answers > self._wait else self.now
