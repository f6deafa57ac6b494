"""The encoding of a text file: chardet's choice, unless another reading of the bytes is nearly as likely."""

import codecs
import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from alligator_tasks.errors import InputError
from alligator_tasks.tables.options import ReadOptions, keys_of
from alligator_tasks.tables.text import bytes_of, text_lines

_BLOCK = 1 << 17
# What spreadsheets and editors save. Each further choice would only be one more way to guess wrong.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1258))),
    *("gb18030", "big5"),
)
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_WORD = re.compile(r"[^\x00-\x40]+")
_SIGNS = ("Sc", "Sm", "So", "No")
# benchmarks/encodings.py measures what these give.
_WEIGHTS = {"cp1252": 1.5}  # By far the commonest, and chardet scores it low on lists of names.
_LEAST_SCORE = 0.01
# The share of the best score that makes a rival. The fewer words there are to judge by, the less the scores mean.
_LEAST_RIVAL_SHARE, _SHARE_PER_WORD, _MOST_RIVAL_SHARE = 0.15, 0.08, 0.75
_MIXED_SHARE = 0.1  # Lines in a code page are hardly ever valid UTF-8 by chance.
_MOST_SHOWN = 4


class _Decoding(NamedTuple):
    score: float
    encoding: str
    words: list[str]  # Those with letters beyond ASCII.

    @property
    def signs_in_words(self) -> int:
        """As in £ódŸ and Wroc³aw."""
        pairs = (pair for word in self.words for pair in pairwise(word))
        return sum(
            unicodedata.category(sign) in _SIGNS and not sign.isascii() and after.islower() for sign, after in pairs
        )


def _survey(path: Path, options: ReadOptions) -> tuple[bytes, bool]:
    """The first bytes, and whether all are ASCII. A file that is too large is refused here, before it is parsed."""
    start, size, plain = b"", 0, True
    with bytes_of(path) as file:
        while block := file.read(_BLOCK):
            start, size, plain = start or block, size + len(block), plain and block.isascii()
            options.check_size(path.name, size)
    return start, plain


def _telling_lines(path: Path) -> list[bytes]:
    """The first lines with bytes beyond ASCII, wherever they come. The others would only blur the scores."""
    lines, size = [], 0
    for line in text_lines(path, "latin-1"):
        if not line.isascii():
            lines.append(line.encode("latin-1"))
            if (size := size + len(line)) > _BLOCK:
                break
    return lines


def _is_utf8(line: bytes) -> bool:
    return line.decode(errors="ignore").encode() == line


def _words(sample: bytes, encoding: str) -> list[str]:
    return [word for word in _WORD.findall(sample.decode(encoding, errors="replace")) if not word.isascii()]


def _decodings(name: str, sample: bytes) -> list[_Decoding]:
    """The likeliest first, and one for each text: encodings that agree on these bytes are no rivals."""
    import chardet

    found = chardet.detect_all(
        sample, ignore_threshold=True, max_bytes=len(sample), include_encodings=_ENCODINGS, compat_names=False
    )
    scores = [(each["confidence"] * _WEIGHTS.get(page, 1), page) for each in found if (page := each["encoding"])]
    if not scores:
        raise InputError(f"{name} holds binary data, not a table; if it is text after all, set encoding")
    distinct: list[_Decoding] = []
    for score, encoding in sorted(scores, reverse=True):
        words = _words(sample, encoding)
        if all(words != each.words for each in distinct):
            distinct.append(_Decoding(score, encoding, words))
    return distinct


def _doubt(name: str, rivals: Sequence[_Decoding]) -> InputError:
    def shown(decoding: _Decoding) -> str:
        others = [set(each.words) for each in rivals if each is not decoding]
        telling = sorted(dict.fromkeys(decoding.words), key=lambda word: sum(word in each for each in others))
        return f"{decoding.encoding} ({', '.join(repr(word[:30]) for word in telling[:2])})"

    return InputError(
        f"{name} does not say how its letters are encoded, and may be {' or '.join(map(shown, rivals))}; "
        "set encoding (--encoding) to the right one, or save the file as UTF-8"
    )


def _code_page(name: str, lines: Sequence[bytes]) -> str:
    decodings = _decodings(name, b"".join(lines))
    best = decodings[0]
    share = min(_LEAST_RIVAL_SHARE + _SHARE_PER_WORD * len(set(best.words)), _MOST_RIVAL_SHARE)
    if best.score < _LEAST_SCORE:
        raise _doubt(name, decodings[:_MOST_SHOWN])
    close = (each for each in decodings if each.score >= best.score * share)
    if len(rivals := [each for each in close if each.signs_in_words <= best.signs_in_words]) > 1:
        raise _doubt(name, rivals[:_MOST_SHOWN])
    return best.encoding


def encoding_of(path: Path, options: ReadOptions) -> str:
    """A file in Unicode says so itself. An `encoding` that was set for its neighbours must not garble it."""
    start, plain = _survey(path, options)
    if own := options.own(keys_of(path.name)).get("encoding"):
        return str(own)
    if start.startswith(_BYTE_ORDER_MARKS):
        return _decodings(path.name, start)[0].encoding
    if b"\0" in start:
        return options.encoding or _decodings(path.name, start)[0].encoding
    if plain:
        return options.encoding or "utf-8"
    lines = _telling_lines(path)
    others = [line for line in lines if not _is_utf8(line)]
    if not others:
        return "utf-8"
    if options.encoding:
        return options.encoding
    if len(lines) - len(others) > len(lines) * _MIXED_SHARE:
        raise InputError(
            f"{path.name} is not all utf-8, as in {others[0].strip()[:60]!r}, though other lines are; "
            "mend it and save it as UTF-8, or set encoding"
        )
    return _code_page(path.name, lines)
