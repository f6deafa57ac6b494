"""What a cell may mean as a number, date or place. An ambiguous cell has several readings."""

import re
from functools import lru_cache
from typing import NamedTuple

from alligator_tasks.linking.folding import fold
from alligator_tasks.linking.units import MULTIPLIERS, SIZE_BY_SYMBOL, USUAL_SIZE

_MONTH_NAMES = (
    "january february march april may june july august september october november december",
    "januar februar marz april mai juni juli august september oktober november dezember",
    "janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "janeiro fevereiro marco abril maio junho julho agosto setembro outubro novembro dezembro",
    "januari februari maart april mei juni juli augustus september oktober november december",
)
_MONTHS = {name[:n]: i for names in _MONTH_NAMES for i, name in enumerate(names.split(), 1) for n in (3, 4, len(name))}
del _MONTHS["jui"]  # June or July.
_MONTH = f"({'|'.join(sorted(_MONTHS, key=len, reverse=True))})"
_DAY = r"(\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(1\d{3}|2[01]\d\d)"
_YEAR_FIRST = re.compile(r"(?<![\d.,])(\d{4})([-/.])(\d{1,2})\2(\d{1,2})(?!\d)")
_YEAR_LAST = re.compile(r"(?<![\d.,])(\d{1,2})([-/.])(\d{1,2})\2(\d{4}|\d\d)(?![\d.,])")
_DAY_MONTH = re.compile(rf"\b{_DAY}[ .-]*(?:of |de )?{_MONTH}\b[ .,-]*(?:de )?(\d{{2,4}})\b")
_MONTH_DAY = re.compile(rf"\b{_MONTH}[ .]+{_DAY} ?[ ,]+(\d{{3,4}})\b")
_MONTH_YEAR = re.compile(rf"\b{_MONTH}[ .,-]+{_YEAR}\b")
_ISO_MONTH = re.compile(rf"{_YEAR}-(0[1-9]|1[0-2])")
_YEARS = re.compile(rf"(?:c\.? ?)?{_YEAR}(?:\.0)?(?: ?[-\u2013\u2014/] ?(?:{_YEAR}|\d\d|present)?)?")
_YEARLESS = re.compile(rf"(?:(?:{_DAY}[ .-]*{_MONTH}\.?|{_MONTH}[ .]+{_DAY})(?: ?[-\u2013] ?)?){{1,2}}")
_NUMBER = re.compile(
    r"(?:[~<>≈#$€£¥]|us\$|usd|eur|gbp)? ?([-+]?)[$€£¥]?(\d+(?:[.,']\d+| \d{3}(?!\d))*|[.,]\d+)"
    r"(?:e([-+]?\d{1,2}))?\.? ?([^\d(]{0,12}[23]?) ?(?:\(.*\))?"
)
_GROUPED = {mark: re.compile(rf"[1-9]\d{{0,2}}(?:[{mark}]\d{{2,3}})*[{mark}]\d{{3}}|\d*") for mark in ".,"}
_SUFFIXES = {"", "st", "nd", "rd", "th", "usd", "eur", "gbp", "c", "f", "kmh", "mph"}
_ANGLE = r"(-?\d{1,3}(?:\.\d+)?)°? ?(?:(\d+(?:\.\d+)?)['\u2032] ?)?(?:(\d+(?:\.\d+)?)[\"\u2033] ?)?"
_POINT = re.compile(rf"{_ANGLE}([ns])?(?:[,;] ?| ){_ANGLE}([ew])?")
_FOOTNOTE = re.compile(r"\[[^\[\]]{0,24}\]|[†‡]|\*+$")
_MARKS = str.maketrans("\u2212\u2019äéûç", "-'aeuc")
_CJK_DATE = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]")
_PACKED_DATE = re.compile(rf"{_YEAR}(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])")
_DIGIT = re.compile(r"\d")


class Values(NamedTuple):
    numbers: tuple[tuple[float, float], ...] = ()  # Each with the size of its last digit.
    dates: tuple[int, ...] = ()  # As in statements.
    point: tuple[float, float] | None = None
    is_date: bool = False  # Whether the cell is a date and little else.
    is_year: bool = False


NO_VALUES = Values()


def without_footnotes(text: str) -> str:
    return _FOOTNOTE.sub(" ", text)


@lru_cache(maxsize=1 << 15)
def read_values(cell: str, header: str = "") -> Values:
    """A unit or multiplier in the header, as in "Area (km2)", applies to a bare number."""
    if len(cell) > 80 or not _DIGIT.search(cell):
        return NO_VALUES
    text = " ".join(without_footnotes(cell).lower().translate(_MARKS).split()).lstrip("'")
    text = _CJK_DATE.sub(r"\1-\2-\3", text)
    if years := _YEARS.fullmatch(text):
        month = _ISO_MONTH.fullmatch(text)
        dates = [int(year) * 10000 + (int(month[2]) * 100 if month else 0) for year in years.groups() if year]
        numbers = _numbers(text, header)
        return Values(numbers, tuple(dates), is_date=True, is_year=bool(numbers))
    if numbers := _numbers(text, header):
        return Values(numbers, (int(text),) if _PACKED_DATE.fullmatch(text) else ())
    if point := _point(text):
        return Values(point=point)
    dates, rest = _dates(text)
    is_date = bool(dates and sum(map(str.isalpha, rest)) <= 9) or bool(_YEARLESS.fullmatch(text))
    return Values(dates=tuple(dates), is_date=is_date)


def _full_years(year: str) -> list[int]:
    return [int(year)] if len(year) > 2 else [1900 + int(year), 2000 + int(year)]


def _dates(text: str) -> tuple[list[int], str]:
    """The dates in a text, and what is left of it."""
    found: list[tuple[int, int, int]] = []
    found += [(int(y), int(m), int(d)) for y, _, m, d in _YEAR_FIRST.findall(text)]
    text = _YEAR_FIRST.sub("", text)
    for a, _, b, year in _YEAR_LAST.findall(text):
        found += [(y, int(m), int(d)) for y in _full_years(year) for d, m in ((a, b), (b, a))]
    found += [(y, _MONTHS[m], int(d)) for d, m, year in _DAY_MONTH.findall(text) for y in _full_years(year)]
    found += [(int(y), _MONTHS[m], int(d)) for m, d, y in _MONTH_DAY.findall(text)]
    text = _MONTH_DAY.sub("", _DAY_MONTH.sub("", _YEAR_LAST.sub("", text)))
    found += [(int(y), _MONTHS[m], 0) for m, y in _MONTH_YEAR.findall(text)]
    dates = {y * 10000 + m * 100 + d for y, m, d in found if m <= 12 and d <= 31}
    return sorted(dates), _MONTH_YEAR.sub("", text)


def _unit_words(text: str) -> list[str]:
    return fold(text).replace("square ", "sq").replace("sq ", "sq").split()


@lru_cache(maxsize=1024)
def _scales(text: str) -> tuple[float, float]:
    """The multiplier and the unit that a text names; 1 for each that it does not."""
    words = _unit_words(text)
    multiplier = next((MULTIPLIERS[word] for word in words if word in MULTIPLIERS), 1.0)
    return multiplier, next((SIZE_BY_SYMBOL[word] for word in words[::-1] if word in SIZE_BY_SYMBOL), 1.0)


def _numbers(text: str, header: str) -> tuple[tuple[float, float], ...]:
    # Accountants put a negative amount in brackets.
    parts = _NUMBER.fullmatch(f"-{text[1:-1]}" if text[:1] + text[-1:] == "()" else text)
    if not parts:
        return ()
    sign, digits, exponent, suffix = parts.groups()
    if suffix and not all(
        word in _SUFFIXES or word in SIZE_BY_SYMBOL or word in MULTIPLIERS for word in _unit_words(suffix)
    ):
        return ()
    multiplier, unit = _scales(suffix or header)
    power = 10.0 ** int(exponent or 0)
    # The graph may hold the amount in the cell's own unit, or in another.
    scales = (1.0, multiplier, multiplier * unit, multiplier * unit / USUAL_SIZE.get(unit, unit))
    readings = set()
    for point, grouping in (".,", ",."):
        whole, _, fraction = digits.replace(" ", grouping).replace("'", grouping).partition(point)
        if _GROUPED[grouping].fullmatch(whole) and (not fraction or fraction.isdigit()):
            fraction = fraction.rstrip("0")
            number = float(f"{sign}{whole.replace(grouping, '') or 0}.{fraction}") * power
            step = power * 10.0 ** -len(fraction)
            readings |= {(number * scale, step * scale) for scale in scales}
    return tuple(sorted(readings))


def _point(text: str) -> tuple[float, float] | None:
    parts = _POINT.fullmatch(text)
    if not parts or not ("°" in text or ("." in parts[1] and "." in parts[5])):
        return None
    latitude, longitude = (
        (float(degrees) + float(minutes or 0) / 60 + float(seconds or 0) / 3600) * (-1 if side in "sw" else 1)
        for degrees, minutes, seconds, side in (parts.groups("0")[:4], parts.groups("0")[4:])
    )
    return (latitude, longitude) if abs(latitude) <= 90 and abs(longitude) <= 180 else None
