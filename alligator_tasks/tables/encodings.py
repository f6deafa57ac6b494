"""The encoding of a text file: chardet's choice, unless another reading of the bytes is nearly as likely."""

import codecs
import math
import re
from pathlib import Path

from alligator_tasks.errors import InputError
from alligator_tasks.settings.wording import called, worded
from alligator_tasks.tables.options import ReadOptions, keys_of
from alligator_tasks.tables.text import bytes_of, excerpt, text_lines

_BLOCK = 1 << 17
# What spreadsheets and editors save. Each further choice would only be one more way to guess wrong.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1258))),
    *("gb18030", "big5"),
)
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_WORD = re.compile(r"[^\x00-\x40]+")
_SIGN_IN_WORD = re.compile(r"[£¥©®±²³¹¼½¾×÷][a-zà-öø-ÿ]")  # As in £ódŸ and Wroc³aw, which nobody writes.
_USUAL, _USUAL_WEIGHT = "cp1252", 1.5  # By far the commonest, and chardet scores it low on lists of names.
_NOISE, _LEAST_LEAD = 0.01, 1.1  # A score, and a log ratio of two. benchmarks/encodings.py measures what they give.
_MIXED_SHARE = 0.1  # Lines in a code page are hardly ever valid UTF-8 by chance.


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


def _detected(name: str, sample: bytes) -> list[tuple[float, str]]:
    """Each encoding that fits, with its score. The likeliest comes first."""
    import chardet

    found = chardet.detect_all(
        sample, ignore_threshold=True, max_bytes=len(sample), include_encodings=_ENCODINGS, compat_names=False
    )
    if not (scores := {page: each["confidence"] for each in found if (page := each["encoding"])}):
        raise InputError(f"{name} holds binary data, not a table; if it is text after all, set {called('encoding')}")
    return sorted(
        ((score * (_USUAL_WEIGHT if page == _USUAL else 1), page) for page, score in scores.items()), reverse=True
    )


def _code_page(name: str, sample: bytes) -> str:
    """Raises unless it clearly leads the best one that gives other letters. The more words, the less lead it takes."""

    def words(page: str) -> list[str]:
        return list(dict.fromkeys(each for each in _WORD.findall(sample.decode(page, "replace")) if not each.isascii()))

    (score, page), *others = _detected(name, sample)
    own = words(page)
    plausible = (each for each in others if not _SIGN_IN_WORD.search(sample.decode(each[1], "replace")))
    rival_score, rival = next((each for each in plausible if words(each[1]) != own), (0, page))
    if math.log((score + _NOISE) / (rival_score + _NOISE)) * math.sqrt(len(own)) >= _LEAST_LEAD:
        return page
    shared = set(own).intersection(words(rival))
    telling = {each: sorted(words(each), key=shared.__contains__)[:2] for each in (page, rival)}
    shown = " or ".join(f"{each} ({', '.join(repr(word[:30]) for word in some)})" for each, some in telling.items())
    raise InputError(
        f"{name} does not say how its letters are encoded, and may be {shown}; "
        f"set {worded('encoding (--encoding)', *[called('encoding')] * 2)} to the right one, or save the file as UTF-8"
    )


def encoding_of(path: Path, options: ReadOptions) -> str:
    """A file in Unicode says so itself. An `encoding` that was set for its neighbours must not garble it."""
    start, plain = _survey(path, options)
    if own := options.own(keys_of(path.name)).get("encoding"):
        return str(own)
    if start.startswith(_BYTE_ORDER_MARKS):
        return _detected(path.name, start)[0][1]
    if b"\0" in start:
        return options.encoding or _detected(path.name, start)[0][1]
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
            f"{path.name} is not all utf-8, as in {excerpt(others[0][:60])}, though other lines are; "
            f"mend it and save it as UTF-8, or set {called('encoding')}"
        )
    return _code_page(path.name, b"".join(lines))
