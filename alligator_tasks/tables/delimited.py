"""CSV, TSV and their kin.

The standard library parses them, since CleverCSV's parser runs rows together at a stray inch mark. CleverCSV only
chooses between delimiters that fit equally well: it would split a column of "Smith, John", and is slow to import.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from alligator_tasks.errors import InputError
from alligator_tasks.settings.kinds import DELIMITERS
from alligator_tasks.settings.wording import called
from alligator_tasks.tables.encodings import encoding_of
from alligator_tasks.tables.headers import Sheet, heads
from alligator_tasks.tables.layout import lay_out
from alligator_tasks.tables.options import MOST_CELL_CHARACTERS, Lines, OpenedTable, ReadOptions
from alligator_tasks.tables.text import text_lines

_DELIMITERS = "\t,;|"
_ONE_COLUMN = "\x1e"  # A separator that no table has.
_HINT = re.compile(r'"?sep=([^"\r\n])"?[,;]*\s*', re.IGNORECASE)  # Excel's first line.
# What a failed download leaves under a table's name, by how it begins.
_OTHER_KINDS = {
    r"(?:<\?xml[^>]*>\s*)?<(?:!doctype html|!--|(?:html|head|body|meta|title|script|style|table|div|h1)[\s>])": (
        "is a web page, not a table; download the table itself, or save the page's table as CSV"
    ),
    r"<\?xml|<\w[\w:.-]*(?:\s+xmlns|>\s*<\w)": "is an XML document, not a table; save it as CSV or XLSX",
    r'(?:\[\s*)?\{\s*"[^"\n]*"\s*:': "holds JSON; if that is a table of objects, give it the suffix .jsonl",
}
_TABLE_NAME = re.compile(r"\.(?:csv|tsv|tab)(?:\.gz)?$", re.IGNORECASE)
_FENCE = re.compile(r"```\w*\s*")  # Around a table that was copied from Markdown.
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 200, 30_000


def _sample(lines: Iterator[str]) -> list[str]:
    sample, size = [], 0
    for line in islice(lines, _SAMPLE_LINES):
        sample.append(line[: MOST_CELL_CHARACTERS // 2])
        if (size := size + len(line)) > _SAMPLE_CHARACTERS:
            break
    return sample


def _refuse_other_kinds(name: str, sample: list[str]) -> None:
    start = "".join(sample).lstrip()[:_SAMPLE_CHARACTERS]
    for pattern, cause in _OTHER_KINDS.items():
        if re.match(pattern, start, re.IGNORECASE):
            raise InputError(f"{name} {cause}")


def _refuse_prose(path: Path, sample: list[str]) -> None:
    """Of a file whose name does not say that it is a table: sentences in paragraphs, which no delimiter lines up."""
    if _TABLE_NAME.search(path.name):
        return
    from alligator_tasks.linking.text.forms import is_sentence  # It loads NumPy, which a DAG file must not.

    lines = "".join(sample).strip().splitlines()
    worded = sum(len(line) for line in lines if is_sentence(line))
    is_even = any(
        len({line.count(each) for line in lines if line.strip()}) == 1 and each in lines[0] for each in _DELIMITERS
    )
    has_paragraphs = (
        len(lines) < 2 or not all(map(str.strip, lines)) or lines[0].rstrip().endswith((",", ".", "!", ":"))
    )
    if has_paragraphs and not is_even and worded * 2 > sum(map(len, lines)):
        raise InputError(
            f"{path.name} holds running text, not a table; if it is a table after all, set {called('delimiter')}"
        )


def _split(sample: list[str], delimiter: str) -> list[list[str]]:
    return [row for row in csv.reader(sample, delimiter=delimiter, skipinitialspace=True) if row not in ([], [""])]


def _is_spaced(sample: list[str], delimiter: str) -> bool:
    lines = [re.sub(r'"[^"]*"', '""', line).rstrip() for line in sample if not line.startswith("#")]
    followers = Counter(each[:1] for line in lines for each in line.split(delimiter)[1:])
    # Some leave the space out before a quoted cell.
    return followers.keys() <= {"", " ", '"'} and followers[" "] > 2 * followers['"']


def _is_list(sample: list[str], rows: list[list[str]], delimiter: str) -> bool:
    """Whether a lone first cell heads one column, such as "Smith, John", rather than being a title."""
    body = rows[next(index for index, row in enumerate(rows) if len(row) > 1) :]
    if len(rows[0]) > 1 or sample[0].startswith("#") or heads(body[0], body[1:]):
        return False
    regular = max(Counter(map(len, body)).values()) >= 0.8 * len(body)
    return not regular or (bool(sample[1].strip()) and _is_spaced(sample, delimiter))


def _delimiter(name: str, sample: list[str]) -> str:
    split = {
        each: rows for each in _DELIMITERS if any(each in line for line in sample) and (rows := _split(sample, each))
    }
    common = [
        each for each, rows in split.items() if len(rows[0]) > 1 or sum(len(r) > 1 for r in rows) * 2 >= len(rows)
    ]
    even = [each for each in common if len(set(map(len, split[each]))) == 1]
    choices = even or common
    if len(choices) > 1 and even[:1] != ["\t"]:
        from clevercsv import Detector

        found = Detector().detect("".join(sample)[:_SAMPLE_CHARACTERS], delimiters=choices)
        if not found or found.delimiter not in choices:
            raise InputError(f"{name} may be separated by {' or '.join(map(repr, choices))}; set {called('delimiter')}")
        choices = [found.delimiter]
    return choices[0] if choices and not _is_list(sample, split[choices[0]], choices[0]) else _ONE_COLUMN


def _with_bare_quotes(line: str, delimiter: str, spaced: bool) -> list[str]:
    """Splits a line in which a cell merely begins with a quotation mark, as "Weird Al" Yankovic does."""
    mark = re.escape(delimiter)
    cell = rf'{mark}{" *" * spaced}(?:"((?:[^"]|"")*+)" *(?={mark}|\Z)|([^{mark}]*))'
    return [quoted.replace('""', '"') or bare for quoted, bare in re.findall(cell, delimiter + line)]


def _records(name: str, lines: Iterator[str], delimiter: str, spaced: bool, first_line: int) -> Lines:
    """`spaced`: a space follows each delimiter."""
    current: list[str] = []  # The lines of the record being read.
    again: list[str] = []
    number, width = first_line, 0

    def feed() -> Iterator[str]:
        while line := again.pop() if again else next(lines, ""):
            current.append(line)
            yield line

    while True:
        try:
            for cells in csv.reader(feed(), delimiter=delimiter, skipinitialspace=spaced, strict=True):
                number += len(current)
                current.clear()
                width = len(cells) or width
                yield cells
            return
        except csv.Error as error:
            unclosed = len(current) > 1 or "end of data" in str(error)
            if "limit" in str(error) and not (unclosed and delimiter == "\t"):
                cause = f"a cell of over {MOST_CELL_CHARACTERS:,} characters, or a quotation mark that is never closed"
                raise InputError(f"{name}: line {number} has {cause}") from None
            cells = _with_bare_quotes(current[0].rstrip("\r\n"), delimiter, spaced)
            # Tab-separated files often have no quoting. In others, an open quote is a cut or broken file.
            if (unclosed and delimiter != "\t") or (width > 1 and len(cells) != width):
                raise InputError(
                    f'{name}: line {number} has a quotation mark that does not close its cell; write it as ""'
                ) from None
            again += current[:0:-1]
            current.clear()
            number += 1
            yield cells


def _unfenced(lines: Iterator[str]) -> Iterator[str]:
    """The fences become blank lines, so that the others keep their numbers."""
    first = next(lines, "")
    if _FENCE.fullmatch(first):
        return ("\n" if _FENCE.fullmatch(line) else line for line in chain([first], lines))
    return chain([first] if first else [], lines)


def open_delimited(path: Path, options: ReadOptions) -> OpenedTable:
    # The limit is the whole process's, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), MOST_CELL_CHARACTERS))
    encoding = encoding_of(path, options)
    lines = _unfenced(text_lines(path, encoding))
    first = next(lines, "")
    hint = _HINT.fullmatch(first)
    sample = _sample(islice(chain([] if hint else [first], lines), max((options.header_row or 1) - 1, 0), None))
    while sample and not sample[0].strip():
        del sample[0]
    _refuse_other_kinds(path.name, sample)
    given = DELIMITERS.get(options.delimiter or "", options.delimiter)
    if not (given or hint):
        _refuse_prose(path, sample)
    delimiter = given or (hint[1] if hint else _delimiter(path.name, sample))
    spaced = delimiter != " " and _is_spaced(sample, delimiter)
    notes = {"encoding": encoding} if encoding != "utf-8" else {}
    if delimiter not in (",", _ONE_COLUMN):
        notes["delimiter"] = delimiter
    skipped = int(bool(hint))

    def records() -> Lines:
        lines = islice(_unfenced(text_lines(path, encoding)), skipped, None)
        return _records(path.name, lines, delimiter, spaced, 1 + skipped)

    return lay_out(path.name, records, options, notes, Sheet(path.name))
