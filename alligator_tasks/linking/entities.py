"""Entities and their statements, in the one form that every graph source gives them."""

import hashlib
import re
import struct
from collections.abc import Iterable, Sequence
from enum import IntEnum

import msgspec
import numpy as np

from alligator_tasks.linking.arrays import Array
from alligator_tasks.linking.table import ID_NUMBER
from alligator_tasks.linking.text.folding import compact, fold

_WIKIBASE_ID = re.compile(f"[QP]{ID_NUMBER}")
_COORDINATES = re.compile(r"(-?\d{1,2}\.\d+), ?(-?\d{1,3}\.\d+)")
_TIME = re.compile(r"([+-]?\d+)-(\d\d)-(\d\d)")
_HASHED = 1 << 62
_MOST_ALIASES = 12
MOST_SITELINKS = 400
NEW_ID = "new-"  # How our own ids begin, for what the graph lacks.
_NEW_ID_DIGITS = 12


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode("utf-8", "replace"), digest_size=8).digest()


def text_key(text: str) -> int:
    return int.from_bytes(_digest(text)) >> 2 | _HASHED


def text_keys(texts: Iterable[str]) -> Array:
    return (np.frombuffer(b"".join(map(_digest, texts)), ">u8") >> np.uint64(2)).astype(np.int64) | _HASHED


def key_of(entity_id: str) -> int:
    """The integer that stands for an id: n for Qn, -n for Pn, and a hash for any other.

    The sign says nothing of what an id stands for: in somebody's own list, an id with a P may be a product.
    """
    if _WIKIBASE_ID.fullmatch(entity_id):
        return int(entity_id[1:]) if entity_id[0] == "Q" else -int(entity_id[1:])
    return text_key(entity_id)


def is_wikibase_id(text: str) -> bool:
    return bool(_WIKIBASE_ID.fullmatch(text))


def new_id(text: str) -> str:
    return NEW_ID + f"{text_key(text):x}"[-_NEW_ID_DIGITS:]


def is_new_id(text: str) -> bool:
    return text.startswith(NEW_ID)


def is_item_id(text: str) -> bool:
    return text.startswith("Q") and is_wikibase_id(text)


def wikibase_id(key: int) -> str:
    """The id behind a key; empty for a hashed one, which only its graph can name."""
    return "" if key >= _HASHED else f"Q{key}" if key > 0 else f"P{-key}"


def popularity(sitelinks: int) -> float:
    """On LamAPI's scale, where the best-known items, with about 400 sitelinks, have 1."""
    return sitelinks / MOST_SITELINKS if sitelinks < MOST_SITELINKS else 1.0


class Entity(msgspec.Struct, array_like=True, gc=False):
    """An entity as a search finds it."""

    id: str
    key: int
    name: str  # The label or alias that matched.
    label: str  # Empty if the source does not give it with a hit.
    description: str = ""
    types: tuple[int, ...] = ()  # Classes and occupations.
    popularity: float = 0.0
    longer_names: tuple[str, ...] = ()  # Aliases that add to the label, as "Paris, Texas" does. Not kept with links.


def longer_names(names: Sequence[str]) -> tuple[str, ...]:
    """Of a label and its aliases."""
    return tuple([name for name in names[1:_MOST_ALIASES] if names[0] in name])


def value_key(text: str) -> int:
    """Equal for texts that differ only in case, accents, spaces and punctuation."""
    return text_key(compact(fold(text)))


class Kind(IntEnum):
    """What a statement's value is, and so what its `key` and `value` fields hold."""

    ENTITY = 0  # key: the target
    NUMBER = 1  # key: the unit, or 0; value: the amount
    DATE = 2  # value: year * 10000 + month * 100 + day, with zeros beyond its precision
    TEXT = 3  # key: its `value_key`, or 0 if it is not to be compared
    COORDINATES = 4  # key: the longitude in millionths of a degree; value: the latitude


STATEMENT = np.dtype([("property", "<i8"), ("kind", "i1"), ("key", "<i8"), ("value", "<f8")])
TEXT_SEPARATOR = "\x1f"
pack_statement = struct.Struct("<qbqd").pack
# Packed STATEMENT records, and the texts of the TEXT ones in the same order, each ended by TEXT_SEPARATOR.
Statements = tuple[bytes, str]
NO_STATEMENTS: Statements = (b"", "")


def pack_link(prop: int, target: int) -> bytes:
    return pack_statement(prop, 0, target, 0.0)


def written_number(prop: int, text: str, number: float) -> Statements:
    """It is shown as the text, and compared as the number."""
    shown = text.replace(TEXT_SEPARATOR, " ") + TEXT_SEPARATOR
    return pack_statement(prop, 3, 0, 0.0) + pack_statement(prop, 1, 0, number), shown


class Literals:
    """Packs the literal statements of one entity."""

    __slots__ = ("records", "texts")

    def __init__(self) -> None:
        self.records = b""
        self.texts = ""

    def number(self, prop: int, amount: float, unit: int = 0) -> None:
        self.records += pack_statement(prop, 1, unit, amount)

    def date(self, prop: int, year: int, month: int = 0, day: int = 0) -> None:
        self.records += pack_statement(prop, 2, 0, year * 10000 + month * 100 + day)

    def time(self, prop: int, time: str, precision: int = 11) -> None:
        """A Wikibase time value. Decades and coarser ones are left out: they equal no cell."""
        if precision >= 9 and (parts := _TIME.match(time)):
            self.date(prop, *map(int, parts.groups()[: precision - 8]))

    def coordinates(self, prop: int, latitude: float, longitude: float) -> None:
        self.records += pack_statement(prop, 4, round(longitude * 1e6), latitude)

    def text(self, prop: int, text: str) -> None:
        if point := _COORDINATES.fullmatch(text):
            self.coordinates(prop, float(point[1]), float(point[2]))
        else:
            self.written(prop, text, value_key(text))

    def written(self, prop: int, text: str, key: int = 0) -> None:
        """Without a key, a text that is only shown: the spelling of a point that is compared as a point."""
        self.records += pack_statement(prop, 3, key, 0.0)
        self.texts += text.replace(TEXT_SEPARATOR, " ") + TEXT_SEPARATOR

    def packed(self) -> Statements:
        return self.records, self.texts
