"""A statement's value in Wikibase's RDF, as its JSON would have it."""

import datetime
import re
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from alligator_tasks.linking.entities import is_wikibase_id

if TYPE_CHECKING:
    from alligator_tasks.graphs.sparql import Row

ASPECTS = _UNIT, _PRECISION, _CALENDAR = "quantityUnit", "timePrecision", "timeCalendarModel"
_POINT = re.compile(r"(?:<[^>]*> )?point\((\S+) (\S+)\)", re.IGNORECASE)
_DATE = re.compile(r"(-?\d+)-(\d\d)-(\d\d)")
_COMMONS = re.compile(r"https?://commons\.wikimedia\.org/(?:wiki/Special:FilePath|data/main)/(.*)")
_NO_UNIT, _JULIAN = "/Q199", "/Q1985786"
_DAY = 11  # As a precision.
_CONVERTED_YEARS = range(-4713, 1_465_103)  # Wikibase leaves a Julian date beyond them as it is.
_CYCLE_YEARS, _CYCLE_DAYS = 400, 146_097  # After which the Gregorian calendar repeats.


def _julian(year: int, month: int, day: int) -> tuple[int, int, int]:
    """The RDF has every day in the Gregorian calendar, but a table has it as its sources wrote it."""
    turns, since = divmod(year - 1, _CYCLE_YEARS)  # Python's dates begin with the year 1.
    ordinal = datetime.date(since + 1, month, day).toordinal() + turns * _CYCLE_DAYS
    # Julian years repeat every four. These days count from 1 March of the Julian year 0.
    cycles, days = divmod(ordinal + 307, 1461)
    like = datetime.date(2000, 3, 1) + datetime.timedelta(days)
    return 4 * cycles + like.year - 2000, like.month, like.day


def json_time(text: str, precision: int, calendar: str) -> dict[str, Any] | None:
    if not (parts := _DATE.match(text)):
        return None
    year, month, day = map(int, parts.groups())
    if precision >= _DAY and year in _CONVERTED_YEARS and calendar.endswith(_JULIAN):
        year, month, day = _julian(year, month, day)
    return {"time": f"{year - (year <= 0):+}-{month:02}-{day:02}", "precision": precision}  # JSON has no year 0.


def json_text(iri: str) -> str:
    """A file on Commons goes by its name."""
    return unquote(found[1]) if (found := _COMMONS.fullmatch(iri)) else iri


def json_value(row: "Row", base: str) -> Any:
    """From the `value` and its ASPECTS. None for one that is unknown."""
    kind, text = row["value"].type, row["value"].value
    if kind == "bnode" or (kind == "uri" and "/.well-known/genid/" in text):
        return None
    if kind == "uri" and text.startswith(f"{base}entity/"):
        name = text.rpartition("/")[2]
        return {"id": name, "entity-type": "item" if name[0] == "Q" else "property"} if is_wikibase_id(name) else None
    if kind == "uri":
        return json_text(text)
    if _PRECISION in row:
        return json_time(text, int(row[_PRECISION].value), row[_CALENDAR].value)
    if _UNIT in row:
        return {"amount": text, "unit": "1" if row[_UNIT].value.endswith(_NO_UNIT) else row[_UNIT].value}
    if row["value"].datatype and (point := _POINT.fullmatch(text)):
        return {"longitude": float(point[1]), "latitude": float(point[2])}
    return text
