"""Stored corrections, by dataset and table name, each with what it meant in the graph that it was made for."""

import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime

import msgspec

from alligator_tasks.linking.corrections import Correction
from alligator_tasks.linking.links import Links
from alligator_tasks.store.database import Database, Document, among, now
from alligator_tasks.store.packing import digest, pack, unpack

REVIEW = "the review page"  # Among the files that a line is from.
_NOTE = "line:"


class Meaning(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a graph said when a decision was made. An id alone means something else in each list."""

    graph: str  # Its identity.
    name: str = ""
    types: tuple[int, ...] = ()
    facts: tuple[int, ...] = ()  # Hashes of the entity's description and statements.
    shared: int = -1  # The most of these facts that a namesake had too, if it had a namesake.
    wikibase: bool = False  # Whether the id is of a graph that never gives an id to a second thing.
    # Without an entity to go by, as for "none": the ids and names of others, by which to know the graph again.
    landmarks: tuple[tuple[str, str], ...] = ()
    absent: bool = False  # Whether no entity had the cell's text for a name,
    mention: str = ""  # and that text, which for a name in parts is more than the correction's.
    name_digest: str = ""  # In place of the name, where no text may be kept.


class Filed(msgspec.Struct, frozen=True, omit_defaults=True):
    """The lines of a corrections file that a stored correction came from, or that it has overruled."""

    lines: tuple[Correction, ...] = ()
    file: str = ""  # The last that had them. Release 0.1.0 did not say.
    table: str = ""  # As the file calls it.
    others: tuple[str, ...] = ()  # Where else the same was said.

    @property
    def files(self) -> tuple[str, ...]:
        return self.file, *self.others


class Kept(msgspec.Struct, frozen=True):
    correction: Correction
    meaning: Meaning | None = None  # None if release 0.1.0 stored it.
    filed: Filed = Filed()
    time: datetime = msgspec.field(default_factory=now)
    line: int = 0  # Its place among those of the same time.
    request: str = ""  # Of a decision on many cells at once, to know it by if it is sent again.
    key: str = ""  # Of the document that it was read from.

    @property
    def is_line(self) -> bool:
        return self.correction in self.filed.lines


def cells_of(each: Correction) -> str:
    """Equal for corrections of the same cells."""
    return digest(each.column, each.occurrence, each.value, each.where)


def oldest_first(kept: Iterable[Kept]) -> list[Kept]:
    return sorted(kept, key=lambda each: (each.time, each.line, cells_of(each.correction)))


def _document(dataset: str, table: str, each: Kept) -> Document:
    key = digest(dataset, table, cells_of(each.correction), each.meaning and each.meaning.graph)
    # As JSON text, because headers may not be valid field names.
    parts = {name: msgspec.json.encode(getattr(each, name)).decode() for name in ("correction", "meaning", "filed")}
    parts |= {"request": each.request} if each.request else {}
    return {"_id": key, "dataset_name": dataset, "table_name": table, "time": each.time, "line": each.line} | parts


def _kept(document: Document) -> Kept:
    decode = msgspec.json.decode
    filed = decode(document.get("filed", "{}"), type=Filed)
    correction = decode(document["correction"], type=Correction)
    meaning = decode(document.get("meaning", "null"), type=Meaning | None)
    line, request = document.get("line", 0), document.get("request", "")
    return Kept(correction, meaning, filed, document["time"], line, request, document["_id"])


class Corrections:
    def __init__(self, db: Database) -> None:
        self._collection, self._tables, self._meta = db.corrections, db.tables, db.meta

    def everywhere(self) -> Iterator[Kept]:
        return map(_kept, self._collection.find())

    def notes(self, keys: Iterable[str]) -> dict[str, list[Meaning]]:
        """What the ids in lines of corrections files have meant. These belong to no table."""
        found = self._meta.find({"_id": among(_NOTE + key for key in keys)})
        return {
            each["_id"].removeprefix(_NOTE): msgspec.json.decode(each["meanings"], type=list[Meaning]) for each in found
        }

    def keep_notes(self, notes: Mapping[str, Sequence[Meaning]]) -> None:
        self._meta.put(
            {"_id": _NOTE + key, "meanings": msgspec.json.encode(each).decode()} for key, each in notes.items()
        )

    def of_dataset(self, dataset: str) -> dict[str, list[Kept]]:
        """By table name, oldest first."""
        found = defaultdict(list)
        for each in self._collection.find({"dataset_name": dataset}):
            found[each["table_name"]].append(_kept(each))
        return {name: oldest_first(kept) for name, kept in found.items()}

    def of_table(self, dataset: str, table: str) -> list[Kept]:
        return oldest_first(map(_kept, self._collection.find({"dataset_name": dataset, "table_name": table})))

    def revision(self, version: str) -> str:
        """Changes whenever the corrections of that version's table have. Read it before them."""
        return str(next(iter(self._tables.find({"_id": version}, ["revision"])), {}).get("revision", ""))

    def change(self, dataset: str, table: str, before: Sequence[Kept], after: Sequence[Kept]) -> None:
        """Writes the difference alone, so that what others have decided meanwhile stays."""
        read = {each.key: each for each in before}
        same = {each.key for each in after if read.get(each.key) == each}
        documents = [_document(dataset, table, each) for each in after if read.get(each.key) != each]
        gone = read.keys() - same - {each["_id"] for each in documents}
        # In this order, so that nothing is lost if it is cut short.
        self._collection.put(documents)
        self._collection.delete({"_id": among(gone)})
        if documents or gone:
            self.mark_changed(dataset, table)

    def mark_changed(self, dataset: str, table: str) -> None:
        self._tables.update({"dataset_name": dataset, "table_name": table}, {"revision": uuid.uuid4().hex})


class Undecided:
    """They are kept in the documents of their slices, and go with them."""

    def __init__(self, db: Database) -> None:
        self._slices = db.input_data

    def find(self, slice_ids: Sequence[str]) -> dict[str, Links]:
        found = self._slices.find({"_id": among(slice_ids)}, ["undecided"])
        return {each["_id"]: unpack(each["undecided"], Links) for each in found if "undecided" in each}

    def keep(self, slices: Iterable[tuple[str, Links]]) -> None:
        self._slices.update_each(({"_id": key}, {"undecided": pack(links)}) for key, links in slices)
