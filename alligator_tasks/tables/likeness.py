"""Whether two tables are one table at two times, judged by their headers and rows.

A table stays itself when rows are added, dropped, sorted or edited, when its figures are updated, and when columns
are added, dropped, moved or renamed.
"""

import functools
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

Read = Callable[[], tuple[list[str], Iterator[list[str]]]]  # Gives the header and the rows.
_SAMPLE = 4096
_ALL_HASHES = 1 << 32
_FIGURE = re.compile(r"\0(?:[^\w\0]|\d)+(?=\0)")  # A cell without a letter.
_SOME = 0.25  # The share of rows in common from which two tables may be one.
# How many cells in common are more than chance. Names alone say less than names with their figures.
_LEAST_CELLS = 2
_LEAST_NAMES = 8


class Likeness(IntEnum):
    OTHER = 0
    UNSURE = 1
    SAME = 2


class _Sample:
    """The distinct rows with the lowest hashes, so that two tables sample the same rows whatever their order."""

    def __init__(self) -> None:
        self.hashes: set[int] = set()
        self.limit = _ALL_HASHES  # Every row with a lower hash is in it.
        self.width = 0  # The most cells that a row has filled.

    def add(self, row: str) -> None:
        if row.strip("\0") and (code := zlib.crc32(row.encode(errors="replace"))) < self.limit:
            self.hashes.add(code)
            self.width = max(self.width, sum(map(bool, row.split("\0"))))
            if len(self.hashes) > 2 * _SAMPLE:
                *lowest, self.limit = sorted(self.hashes)[: _SAMPLE + 1]
                self.hashes = set(lowest)


class _Samples(NamedTuple):
    rows: _Sample
    names: _Sample  # The rows without their figures.


def _comparable(cells: Sequence[str]) -> str:
    """Without case and spaces, and with a NUL on both sides of each."""
    return "".join(unicodedata.normalize("NFC", "\0".join(["", *cells, ""])).casefold().split())


class Content:
    """A table to compare. It is read only when need be, and in flat memory."""

    def __init__(self, read: Read, header: Sequence[str] | None = None) -> None:
        self._read, self._header = read, header
        self.samples = functools.cache(self._samples)

    @functools.cached_property
    def header(self) -> Sequence[str]:
        return self._read()[0] if self._header is None else self._header

    def hashes(self) -> list[int]:
        """A sample of its cells and rows that does not depend on the order of either."""
        sample = _Sample()
        for row in self._read()[1]:
            cells = sorted(_comparable(row).split("\0"))
            for each in (*cells, "\0".join(cells)):
                sample.add(each)
        return sorted(sample.hashes)[:_SAMPLE]

    def _samples(self, columns: tuple[int, ...]) -> _Samples:
        samples = _Samples(_Sample(), _Sample())
        for row in self._read()[1]:
            text = _comparable([row[index] for index in columns])
            samples.rows.add(text)
            samples.names.add(_FIGURE.sub("\0", text))
        return samples


def header_key(name: str) -> str:
    """Equal for `Release year`, `release_year` and `RELEASE YEAR`."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


def _numbered(header: Sequence[str]) -> dict[tuple[str, int], int]:
    seen: Counter[str] = Counter()
    places = {}
    for index, key in enumerate(map(header_key, header)):
        places[key, seen[key]] = index
        seen[key] += 1
    return places


def _namesakes(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    places = _numbered(new)
    return {index: places[key] for key, index in _numbered(old).items() if key in places}


def paired_columns(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """Where each old column is now: by its header or, if as many came as went, by its order among those."""
    pairs = _namesakes(old, new)
    gone, come = sorted(set(range(len(old))) - pairs.keys()), sorted(set(range(len(new))) - set(pairs.values()))
    return dict(sorted((pairs | dict(zip(gone, come, strict=True)) if len(gone) == len(come) else pairs).items()))


def _by_rows(old: _Sample, new: _Sample, least_cells: int, same_place: bool) -> Likeness:
    limit = min(old.limit, new.limit)
    shared = len(old.hashes & new.hashes)
    fewer, more = sorted(sum(code < limit for code in each.hashes) for each in (old, new))
    # In its own place a table may have grown or shrunk by any amount. Elsewhere, that may be an extract of it.
    if 2 * shared > (fewer if same_place else more) and shared * min(old.width, new.width) >= least_cells:
        return Likeness.SAME
    return Likeness.UNSURE if shared > _SOME * fewer else Likeness.OTHER


def likeness(old: Content, new: Content, same_place: bool) -> Likeness:
    """`same_place`: the new table is where the old one was, or has its name.

    There, a table with the old columns and other rows is UNSURE: it may be the next export, or someone else's.
    """
    pairs, narrower = paired_columns(old.header, new.header), min(len(old.header), len(new.header))
    named_alike = 2 * len(_namesakes(old.header, new.header)) > narrower
    if len(pairs) < narrower and not named_alike:
        return Likeness.OTHER
    before, after = old.samples(tuple(pairs)), new.samples(tuple(pairs.values()))
    if len(old.header) == len(new.header) and before.rows.hashes == after.rows.hashes:
        found = Likeness.SAME if before.rows.hashes or (same_place and named_alike) else Likeness.OTHER
    else:
        found = max(
            _by_rows(before.rows, after.rows, _LEAST_CELLS, same_place),
            _by_rows(before.names, after.names, _LEAST_NAMES, same_place),
        )
    if len(pairs) < narrower:  # Each has columns that the other lacks, and those may be what it is about.
        found = min(found, Likeness.UNSURE)
    return max(found, Likeness.UNSURE) if same_place and named_alike else found
