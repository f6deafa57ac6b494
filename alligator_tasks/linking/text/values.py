"""What a cell may mean as a number, date or place. An ambiguous cell has several parses."""

import re
from functools import lru_cache
from typing import NamedTuple

from alligator_tasks.linking.text import MONTH_NAMES, WORD_LISTS
from alligator_tasks.linking.text.folding import fold

SIZE_BY_SYMBOL = {symbol: unit["size"] for unit in WORD_LISTS["units"].values() for symbol in unit["symbols"]}
# Some sources drop a statement's unit. It is then most often km for a mile, km2 for a square mile, and so on.
USUAL_SIZE = {
    SIZE_BY_SYMBOL[a]: SIZE_BY_SYMBOL[b] for a, b in (("mi", "km"), ("mi2", "km2"), ("acre", "ha"), ("in", "cm"))
}
MULTIPLIERS: dict[str, float] = WORD_LISTS["multipliers"]
# The patterns know each month by one name, which is put in place of its others.
_MONTHS = {name: number for number, name in enumerate("jan feb mar apr may jun jul aug sep oct nov dec".split(), 1)}  # noqa: SIM905
_SHORT_MONTHS = {name: short for short, number in _MONTHS.items() for name in MONTH_NAMES[str(number)]}
_MONTH = f"({'|'.join(_MONTHS)})"
_LETTERS = re.compile(r"(?:[^\W\d_]\u0307?)+")  # In lower case, the Turkish İ has a mark after it.
_DATE_MARK = re.compile(r"[-/.]\d")
_Date = tuple[int, int, int]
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
_ANGLE = r"(-?\d{1,3}(?:\.\d+)?)°? ?(?:(\d+(?:\.\d+)?)['\u2032] ?)?(?:(\d+(?:\.\d+)?)(?:[\"\u2033]|'') ?)?"
_POINT = re.compile(rf"{_ANGLE}([ns])?(?:[,;] ?| ){_ANGLE}([ew])?")
# A catalogue's name in brackets may begin a name, as in "[TSK2008] 134".
_FOOTNOTE = re.compile(r"\[(?!(?<=^.)[A-Z]\w)[^\[\]]{0,24}\]|†|‡|\*\**$")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_MARKS = str.maketrans("\u2212\u2019\u201dºäéûç", "-'\"°aeuc") | _FULL_WIDTH
_CJK_DATE = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]")
_PACKED_DATE = re.compile(rf"{_YEAR}(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])")
# A whole number that can be neither a year nor a packed date.
_COUNT = re.compile(r"(?!(?:1[0-9]|2[01])[0-9]{2}$)[0-9]{1,7}")
_DECIMAL_DEGREES = re.compile(r"-?[0-9]{1,3}(?:\.[0-9]+)?")
_DIGIT = re.compile(r"\d")
_WKT = re.compile(r"(?:srid=4326;)?point ?z? ?\( ?(-?\d+(?:\.\d+)?) (-?\d+(?:\.\d+)?)(?: -?[\d.]+)? ?\)")
_ONE_ANGLE = re.compile(rf"([nsew])? ?{_ANGLE}([nsewo])?")
_BEFORE_CHRIST = r"b\.? ?c\.?(?: ?e\.?)?|v\. ?chr\.?|av\. ?j\.?-?c\.?|a\. ?c\.?"
_ERA_YEAR = re.compile(
    rf"(?<![\d.,])(\d{{1,4}}) ?(?:({_BEFORE_CHRIST})|a\.?d\.?|c\.?e\.?)(?!\w)|\ba\.?d\.? (\d{{1,4}})\b"
)
_ERA_MARK = re.compile(r"\d ?[abcv]|d\.? \d")  # In any match of _ERA_YEAR, and quicker to look for.
_SIGNED_DATE = re.compile(r"(-\d{4})-(\d\d)-(\d\d)(?:t.*)?")
# From 1000 to 2099. It looks behind only after the first digit, which makes the search faster.
_YEAR_IN_TEXT = re.compile(r"([12](?<![\w.,].)(?:(?<=1)\d|0)\d\d)(?![\w]|[.,]\d)")
_LONGEST_VALUE = 80
_DATE_LETTERS = 9  # A date may have this many letters beside it, as "Monday" or "circa".


class Values(NamedTuple):
    numbers: tuple[tuple[float, float], ...] = ()  # Each with the size of its last digit.
    dates: tuple[int, ...] = ()  # As in statements.
    point: tuple[float, float] | None = None
    is_date: bool = False  # Whether the cell is a date and little else.
    is_year: bool = False


NO_VALUES = Values()


def without_footnotes(text: str) -> str:
    return _FOOTNOTE.sub(" ", text)


def read_values(cell: str, header: str = "") -> Values:
    """A unit or multiplier in the header, as in "Area (km2)", applies to a bare number."""
    if _COUNT.fullmatch(cell) and _scales(header) == (1, 1):
        return Values(((float(cell), 1.0),))
    return _values(cell, header) if len(cell) <= _LONGEST_VALUE and _DIGIT.search(cell) else NO_VALUES


@lru_cache(maxsize=1 << 15)
def _values(cell: str, header: str) -> Values:
    text = " ".join(without_footnotes(cell).lower().split())
    text = (text if text.isascii() else _CJK_DATE.sub(r"\1-\2-\3", text.translate(_MARKS))).lstrip("'")
    if years := _YEARS.fullmatch(text):
        month = _ISO_MONTH.fullmatch(text)
        dates = [int(year) * 10000 + (int(month[2]) * 100 if month else 0) for year in years.groups() if year]
        numbers = _numbers(text, header)
        return Values(numbers, tuple(dates), is_date=True, is_year=bool(numbers))
    if numbers := _numbers(text, header):
        return Values(numbers, (int(text),) if _PACKED_DATE.fullmatch(text) else ())
    if point := _point(text):
        return Values(point=point)
    has_month = not _SHORT_MONTHS.keys().isdisjoint(map(fold, _LETTERS.findall(text)))
    text = _LETTERS.sub(lambda word: _SHORT_MONTHS.get(fold(word[0]), word[0]), text) if has_month else text
    dates, rest = _era_dates(text) or _dates(text, has_month)
    is_date = bool(dates and sum(map(str.isalpha, rest)) <= _DATE_LETTERS) or bool(_YEARLESS.fullmatch(text))
    return Values(dates=tuple(dates or years_in(text)), is_date=is_date)


def years_in(text: str) -> list[int]:
    """As dates: those of "French, 1821 - 1880" or "1997 film"."""
    return [int(year) * 10000 for year in _YEAR_IN_TEXT.findall(text)]


def _era_dates(text: str) -> tuple[list[int], str] | None:
    """The dates that name their era, and what is left of the text."""
    if signed := _SIGNED_DATE.fullmatch(text):
        return [int(signed[1]) * 10000 + int(signed[2]) * 100 + int(signed[3])], ""
    years = []
    for year, before_christ, anno_domini in _ERA_YEAR.findall(text) if _ERA_MARK.search(text) else ():
        # Graphs differ on whether there was a year 0.
        years += [-int(year), 1 - int(year)] if before_christ else [int(year or anno_domini)]
    return ([year * 10000 for year in years], _ERA_YEAR.sub("", text)) if years else None


def _full_years(year: str) -> list[int]:
    return [int(year)] if len(year) > 2 else [1900 + int(year), 2000 + int(year)]


def _numeric_dates(text: str) -> tuple[list[_Date], str]:
    found = [(int(y), int(m), int(d)) for y, _, m, d in _YEAR_FIRST.findall(text)]
    text = _YEAR_FIRST.sub("", text)
    for a, _, b, year in _YEAR_LAST.findall(text):
        found += [(y, int(m), int(d)) for y in _full_years(year) for d, m in ((a, b), (b, a))]
    return found, _YEAR_LAST.sub("", text)


def _worded_dates(text: str) -> tuple[list[_Date], str]:
    found = [(y, _MONTHS[m], int(d)) for d, m, year in _DAY_MONTH.findall(text) for y in _full_years(year)]
    found += [(int(y), _MONTHS[m], int(d)) for m, d, y in _MONTH_DAY.findall(text)]
    text = _MONTH_DAY.sub("", _DAY_MONTH.sub("", text))
    found += [(int(y), _MONTHS[m], 0) for m, y in _MONTH_YEAR.findall(text)]
    return found, _MONTH_YEAR.sub("", text)


def _dates(text: str, has_month: bool) -> tuple[list[int], str]:
    """The dates in a text, and what is left of it."""
    numeric, text = _numeric_dates(text) if _DATE_MARK.search(text) else ([], text)
    worded, text = _worded_dates(text) if has_month else ([], text)
    return sorted({y * 10000 + m * 100 + d for y, m, d in numeric + worded if m <= 12 and d <= 31}), text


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
    parses = set()
    for point, grouping in (".,", ",."):
        whole, _, fraction = digits.replace(" ", grouping).replace("'", grouping).partition(point)
        if _GROUPED[grouping].fullmatch(whole) and (not fraction or fraction.isdigit()):
            fraction = fraction.rstrip("0")
            number = float(f"{sign}{whole.replace(grouping, '') or 0}.{fraction}") * power
            step = power * 10.0 ** -len(fraction)
            parses |= {(number * scale, step * scale) for scale in scales}
    return tuple(sorted(parses))


def _angle(degrees: str, minutes: str | None, seconds: str | None, side: str | None) -> float:
    size = abs(float(degrees)) + float(minutes or 0) / 60 + float(seconds or 0) / 3600
    return -size if degrees.startswith("-") or side in ("s", "w") else size


def on_earth(latitude: float | None, longitude: float | None) -> tuple[float, float] | None:
    """The point, if it is one. Exports write 0, 0 where they have none."""
    if latitude is None or longitude is None or abs(latitude) > 90 or abs(longitude) > 180:
        return None
    return (latitude, longitude) if latitude or longitude else None


def _point(text: str) -> tuple[float, float] | None:
    if parts := _WKT.fullmatch(text):
        return on_earth(float(parts[2]), float(parts[1]))
    parts = _POINT.fullmatch(text.strip("()[] "))
    if not parts or not ("°" in text or ("." in parts[1] and "." in parts[5])):
        return None
    return on_earth(_angle(*parts.groups()[:4]), _angle(*parts.groups()[4:]))


def read_angle(cell: str) -> float | None:
    """A latitude or a longitude, in decimal degrees or with minutes and seconds."""
    if _DECIMAL_DEGREES.fullmatch(cell):
        return float(cell)
    parts = _ONE_ANGLE.fullmatch(" ".join(cell.lower().translate(_MARKS).replace(",", ".").split()))
    return _angle(parts[2], parts[3], parts[4], parts[1] or parts[5]) if parts else None
