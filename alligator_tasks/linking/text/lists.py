"""Cells that list several names. The graph has the last word: "Earth, Wind & Fire" is one name."""

import re
from collections.abc import Container

import msgspec

from alligator_tasks.linking.text.folding import fold
from alligator_tasks.linking.text.vocabulary import CONJUNCTIONS, GENERATIONS

_MOST_PIECES = 200
_LONGEST_RUN = 4  # Pieces in one name.
_AND = "|".join(map(re.escape, CONJUNCTIONS))
# A cell with a separator that names seldom hold is split by that alone. None counts inside brackets.
_OUTSIDE = r"(?![^()]*\))"
_PLAIN = re.compile(rf"(\s*(?:[|;\n•·、，；]|<br ?/?>)\s*){_OUTSIDE}")
_COMMA = r"\s*,(?!\d)\s*|\s*/\s*"
_DOUBTFUL = re.compile(rf"(,? (?:{_AND}) (?![a-z])|{_COMMA}){_OUTSIDE}")
# Where no capital shows that a name follows, or that an "e" is an initial.
_DOUBTFUL_IN_ONE_CASE = re.compile(rf"(,? (?![a-z] )(?:{_AND}) (?!(?:the|his|her) )|{_COMMA}){_OUTSIDE}", re.IGNORECASE)
_BRACKETED = re.compile(r"\[\s*['\"].*['\"]\s*\]", re.DOTALL)
_QUOTED = re.compile(r"\"([^\"]*)\"|'([^']*)'")
_NO_NAMES = GENERATIONS | {"inc", "ltd", "llc", "co", "the"}


def _quoted(text: str) -> list[str]:
    """The members of a list as JSON or Python writes it."""
    try:
        return msgspec.json.decode(text, type=list[str])
    except msgspec.DecodeError:
        return [double or single for double, single in _QUOTED.findall(text)]


def _pieces(cell: str) -> list[str]:
    """Pieces and the separators between them, in turn."""
    text = cell.strip()
    if _BRACKETED.fullmatch(text):
        return _PLAIN.split("|".join(_quoted(text)), _MOST_PIECES)
    doubtful = _DOUBTFUL_IN_ONE_CASE if text.isupper() or text.islower() else _DOUBTFUL
    return (_PLAIN if _PLAIN.search(text) else doubtful).split(text, _MOST_PIECES)


def is_plainly_separated(cell: str) -> bool:
    return bool(_PLAIN.search(cell.strip()) or _BRACKETED.fullmatch(cell.strip()))


def has_only_commas(cell: str) -> bool:
    """Between its pieces."""
    return {each.strip() for each in _pieces(cell)[1::2]} == {","}


def _run(pieces: list[str], start: int, size: int) -> str:
    return "".join(pieces[2 * start : 2 * (start + size) - 1])


def _sizes(pieces: list[str], start: int) -> list[int]:
    """How many pieces from `start` on may be one name, the most first: the whole cell, or a run with an "and"."""
    count = len(pieces) // 2 + 1
    sizes = range(min(_LONGEST_RUN, count - start), 1, -1)
    joined = [size for size in sizes if pieces[2 * (start + size) - 3].strip(", ").lower() in (*CONJUNCTIONS, "/")]
    return [count, *joined] if not start and count > 1 else joined


def questions(cell: str) -> list[str]:
    """The texts of which `members` needs to know whether they are names."""
    pieces = _pieces(cell)
    return [_run(pieces, start, size) for start in range(len(pieces) // 2) for size in _sizes(pieces, start)]


def members(cell: str, names: Container[str] = ()) -> list[str]:
    """In order. `names` are those of `questions(cell)` that the graph has."""
    pieces, start = _pieces(cell), 0
    found: list[str] = []
    while 2 * start < len(pieces):
        size = next((size for size in _sizes(pieces, start) if _run(pieces, start, size) in names), 1)
        member = _run(pieces, start, size)
        if found and member.strip(".").lower() in _NO_NAMES:  # As in "Sammy Davis, Jr."
            found[-1] += pieces[2 * start - 1] + member
        elif fold(member):
            found.append(member)
        start += size
    return found
