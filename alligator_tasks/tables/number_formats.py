"""A workbook's number as text: what its format shows, but with every digit, its sign and no thousands separators."""

import functools
import re
from decimal import Decimal

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format  # type: ignore[import-untyped]
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel  # type: ignore[import-untyped]
from xlfmt import format_value  # type: ignore[import-untyped]

from alligator_tasks.tables.cells import cell_text

GENERAL = "General"
# East Asian versions of Excel have further built-in formats, which openpyxl would take for plain numbers.
BUILT_IN = (
    dict.fromkeys((*range(27, 32), 36, *range(50, 59)), "yyyy-mm-dd")
    | dict.fromkeys(range(32, 36), "h:mm:ss")
    | BUILTIN_FORMATS
)
_GROUPED = re.compile(r"(?<=[0-9]),(?=[0-9]{3})")
_NUMBER = re.compile(r"[0-9]*\.?[0-9]+")
_OTHER_NOTATION = re.compile(r"[0-9][Ee][-+]?[0-9]|[0-9] [0-9]+/[0-9]")
# A spreadsheet has no negative zero.
_PLAIN_NUMBER = re.compile(r"(?:-(?=.*[1-9]))?(?P<whole>0|[1-9][0-9]*)(?:\.(?=[0-9])|\Z)(?P<places>[0-9]*)")
_MOST_DIGITS = 15
_MOST_GENERAL = 11  # Characters. Without a format, a longer number is shown rounded.
_LEADING_DIGITS = re.compile(r"\A[^0-9.]*[1-9][0-9,]*(?=[0-9])")
_LITERAL = re.compile(r"[^#0.,%]+")  # In a number format, once its digits are zeros.
_DURATION = "[h]:mm:ss.000"


@functools.lru_cache(1024)
def is_date(style: str) -> bool:
    return bool(is_date_format(style)) and not is_timedelta_format(style)


def since_1904(value: float, style: str) -> float:
    """The usual value of a cell in a workbook that counts its days from 1904."""
    return value + (MAC_EPOCH - WINDOWS_EPOCH).days if is_date(style) and not 0 <= value < 1 else value


@functools.lru_cache(1024)
def _is_share(style: str) -> bool:
    """A percent sign multiplies by 100, unless it is quoted or escaped."""
    return "%" in style and "700" in format_value(7, style)


def _digits(value: float) -> str:
    # A spreadsheet shows 15 digits, and so 0.1 + 0.2 as 0.3.
    return cell_text(float(f"{value:.{_MOST_DIGITS}g}") if isinstance(value, float) else value)


def _in_full(value: float, style: str) -> str:
    shown = " ".join(_GROUPED.sub("", format_value(value, style)).split())
    meant = value * 100 if _is_share(style) else value
    plain, digits, numbers = _digits(meant) + "%" * ("%" in shown), _digits(abs(meant)), _NUMBER.findall(shown)
    # A format may show a sign as brackets or a colour, and a number as a word, a fraction or a power of ten.
    if not numbers or _OTHER_NOTATION.search(shown) or (value < 0 and "-" not in shown.partition(numbers[0])[0]):
        return plain
    in_groups = len(numbers) > 1 and digits in re.sub(r"\D", "", shown)  # As in 02134-1234.
    if in_groups or Decimal(digits) in map(Decimal, numbers):
        return shown
    rounded = len(numbers) == 1 and abs(float(numbers[0]) - abs(meant)) < 1
    return shown.replace(numbers[0], digits) if rounded else plain


def stored_number(text: str) -> tuple[float, str] | None:
    """The value and format that a spreadsheet shows as this text. None if there are none, as for 007 or 1e5."""
    if not (found := _PLAIN_NUMBER.fullmatch(text)) or len(found["whole"].lstrip("0") + found["places"]) > _MOST_DIGITS:
        return None
    if len(text) <= _MOST_GENERAL and _digits(float(text)) == text:
        return float(text), GENERAL
    return float(text), f"0.{'0' * len(found['places'])}".rstrip(".")


def format_showing(value: float, shown: str, is_share: bool) -> str:
    """A number format that shows the value as that text. Empty if the text has no digits, or another locale's marks."""
    if shown == _digits(value):
        return GENERAL
    unpadded = _LEADING_DIGITS.sub(lambda found: re.sub("[0-9]", "#", found[0]), shown.removeprefix("-"))
    style = _LITERAL.sub(lambda found: f'"{found[0]}"', re.sub("[0-9]", "0", unpadded))
    style = style if is_share else style.replace("%", "\\%")
    try:
        return style if "0" in style and format_value(value, style) == shown else ""
    except (ArithmeticError, ValueError, LookupError):
        return ""


def number_text(value: float, style: str) -> str:
    """Dates and times become ISO text, whatever their format, since 01/02/2024 could be either of two days."""
    try:
        if style == GENERAL:
            return _digits(value)
        if is_date(style):
            return cell_text(from_excel(value))
        if is_timedelta_format(style):
            return "-" * (value < 0) + str(format_value(abs(value), _DURATION)).removesuffix(".000")
        return _in_full(value, style)
    except (ArithmeticError, ValueError, LookupError):  # Beyond the calendar, or no format at all.
        return _digits(value)
