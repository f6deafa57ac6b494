"""RDF's values as an index's statements."""

import math
import re
from contextlib import suppress

from alligator_tasks.graphs.building.list_records import as_written
from alligator_tasks.graphs.building.rdf.vocabulary import XSD
from alligator_tasks.linking.entities import Literals, Statements, written_number

DATES = {XSD + each for each in ("date", "dateTime", "dateTimeStamp", "gYear", "gYearMonth")}
NUMBERS = {XSD + each for each in ("decimal", "double", "float", "integer", "int", "long")}
WKT = "http://www.opengis.net/ont/geosparql#wktLiteral"
Date = tuple[int, int, int]  # With zeros beyond its precision.
_DATE = re.compile(r"([+-]?\d{4,12})(?:-(\d\d)(?:-(\d\d))?)?(?:[TZ].*|[+-]\d\d:\d\d)?")
# Other reference systems have other axes, or are not in degrees.
_POINT = re.compile(r"(?:<[^>]*(?:CRS84|/entity/Q\d+)>)?\s*point\s*\(\s*(\S+)\s+([^\s)]+)\s*\)", re.IGNORECASE)


def read_date(text: str) -> Date:
    """Here and below, a text that is not what its datatype says raises ValueError."""
    if not (found := _DATE.fullmatch(text.strip())):
        raise ValueError(text)
    year, month, day = (int(each or 0) for each in found.groups())
    return year, month, day


def read_number(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def read_point(text: str) -> tuple[float, float]:
    """The latitude and the longitude."""
    if not (found := _POINT.fullmatch(text.strip())) or not (abs(float(found[2])) <= 90 >= abs(float(found[1])) / 4):
        raise ValueError(text)
    return float(found[2]), float(found[1])


def literal_statements(prop: int, text: str, tag: str) -> Statements:
    """Read as an entity list's cell is, since much RDF has its dates and numbers in plain strings."""
    literals = Literals()
    with suppress(ValueError):
        if tag == WKT:
            literals.coordinates(prop, *read_point(text))
        elif tag == XSD + "boolean":
            literals.text(prop, "true" if text in ("true", "1") else "false")
        elif tag in DATES:
            date = read_date(text)
            literals.text(prop, text.partition("T00:00:00")[0])
            literals.date(prop, *date)
        elif tag in NUMBERS and not text.lstrip("+-").isdecimal():
            number = read_number(text)  # 1.234 is not in the thousands.
            return written_number(prop, text, number)
    return literals.packed() if literals.records or tag == WKT else as_written(prop, text)
