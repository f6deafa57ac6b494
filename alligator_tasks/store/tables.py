"""Tables, their rows and their annotations: what stays after a run.

A document of `tables` is one version of a table, and never changes its rows. Its slices in `input_data`
have the ids "<version>:<number>".
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple

import msgspec

from alligator_tasks.errors import ReplacedError
from alligator_tasks.linking.links import Links
from alligator_tasks.linking.table import Rows, Table
from alligator_tasks.store.database import Database, Document, Where, among, now
from alligator_tasks.store.packing import T, as_document, pack, unpack
from alligator_tasks.store.registry_head import rename_part
from alligator_tasks.store.scratch import is_scratch

_SLICE_BYTES_PER_QUERY = 16_000_000
_ONBOARDING = timedelta(days=1)  # How long a new version may wait for the plan that will use it.


class TypeAnnotation(msgspec.Struct):
    column: int
    id: str
    name: str
    score: float


class RelationAnnotation(msgspec.Struct):
    subject: int
    object: int
    id: str
    name: str
    score: float


class WordAnnotation(msgspec.Struct):
    column: int
    of_cell: str
    of_name: str
    is_learnt: bool  # If not, it is only suspected to be a synonym.
    entities: int  # In the rows that vote.


class HeaderAnnotation(msgspec.Struct):
    position: int
    header: str
    id: str | None = None
    name: str | None = None
    desc: str | None = None
    score: float | None = None
    match: bool = False
    types: str | None = None
    predicates: str | None = None  # A header has no row to agree with.


class NewIdAnnotation(msgspec.Struct):
    column: int
    ids: int
    cells: int
    described_by: list[int]  # The columns that have told its things apart.


class ChangeCounts(msgspec.Struct):
    """Of the mentions, since the result that this one has replaced."""

    since: str  # That version.
    changed: int
    kept: int  # Matches that the linker would now decide otherwise.

    def __bool__(self) -> bool:
        return bool(self.changed or self.kept)


class Outcome(msgspec.Struct):
    matched: int
    suggested: int
    not_found: int
    cta: list[TypeAnnotation]
    cpa: list[RelationAnnotation]
    by_chance: list[tuple[int, int]] = []  # The subject and object of those relations that chance explains.
    words: list[WordAnnotation] = []
    headers: list[HeaderAnnotation] = []  # If they are names.
    ambiguous: float = 0.0  # Of the cells that are no match, the share that several entities fit,
    unknown: float = 0.0  # and the share that none does.
    new_ids: list[NewIdAnnotation] = []


class Withheld(msgspec.Struct):
    """Corrections that a run did not apply."""

    why: str
    remedy: dict[str, str | bool] = {}  # The setting with which it would have, if there is one.


class Increment(msgspec.Struct):
    """Of a version that has kept links of an earlier one. Its other rows are linked in extra slices."""

    earlier: str
    rows: int  # In the extra slices,
    slice_starts: list[int]  # which number them from `whole_rows` on.
    whole_rows: int  # That the table had when all were last linked,
    rows_since: int  # and how many have been linked since, these included.


class StoredTable(msgspec.Struct, kw_only=True):
    version: str = msgspec.field(name="_id")
    fingerprint: str  # Equal for versions with equal links.
    dataset_name: str
    table_name: str  # Distinct for each origin within the dataset.
    origin: str
    table: Table
    slice_starts: list[int]
    slice_bytes: int  # Of the largest, unpacked.
    produced_by: dict[str, Any]
    created_at: datetime
    status: Literal["DOING", "DONE", "FAILED"] = "DOING"
    error: str | None = None
    outcome: Outcome | None = None
    content: str = ""  # The digest of its source.
    corrections: list[str] = []  # The digests of those that it is linked with,
    applied: int | None = None  # and how many of them fit a cell, which release 0.1.0 did not count.
    withheld: list[Withheld] = []  # By its last run.
    hints: str = ""  # A digest of those that its columns were read with.
    filled: list[int] = []  # How many cells each column was read from, counted until they are enough.
    query: str = ""  # A digest of the query that gave its rows, if one did.
    increment: Increment | None = None
    revision: str = ""  # Of its table's corrections. Empty until they change.
    delivered: int | None = None  # Its place among its table's results, from 1; 0 until it has been put out.
    changes: ChangeCounts | None = None

    @property
    def rows_to_link(self) -> int:
        return self.increment.rows if self.increment else self.table.total_rows

    @property
    def slices_to_link(self) -> list[str]:
        if not self.increment:
            return self.slice_ids
        return [slice_id(self.version, n) for n, _ in enumerate(self.increment.slice_starts, len(self.slice_starts))]

    @property
    def slice_ids(self) -> list[str]:
        return [slice_id(self.version, number) for number in range(len(self.slice_starts))]


class Latest(NamedTuple):
    """Of a table's versions, the one that a run asked for last."""

    version: str
    origin: str
    content: str
    had_doubts: bool  # Whether that run withheld corrections.


def last_used(version: Document) -> datetime:
    time: datetime = version.get("used_at") or version["created_at"]
    return time


def slice_id(version: str, number: int) -> str:
    return f"{version}:{number}"


def version_of(slice_id: str) -> str:
    return slice_id.partition(":")[0]


def slices_per_query(tables: Iterable[StoredTable]) -> int:
    largest = max((table.slice_bytes for table in tables), default=0)
    return max(min(_SLICE_BYTES_PER_QUERY // (20 * largest + 1), 500), 1)


class Tables:
    def __init__(self, db: Database) -> None:
        self._db = db

    def find(self, query: Where) -> list[StoredTable]:
        """Oldest first."""
        found = (msgspec.convert(document, StoredTable) for document in self._db.tables.find(query))
        return sorted(found, key=lambda table: (table.created_at, table.version))

    def by_version(self, versions: Collection[str]) -> dict[str, StoredTable]:
        found = {table.version: table for table in self.find({"_id": among(versions)})}
        if len(found) < len(set(versions)):
            raise ReplacedError
        return found

    def by_fingerprint(self, fingerprints: Collection[str]) -> dict[str, StoredTable]:
        """The newest version of each."""
        found = self.find({"fingerprint": among(fingerprints)})
        return {table.fingerprint: table for table in found if not is_scratch(table.version)}

    def latest(self, dataset: str) -> dict[str, Latest]:
        """By table name."""
        fields = ["table_name", "origin", "content", "withheld", "created_at", "used_at"]
        found = sorted(self._db.tables.find({"dataset_name": dataset}, fields), key=last_used)
        return {
            each["table_name"]: Latest(each["_id"], each["origin"], each.get("content", ""), bool(each.get("withheld")))
            for each in found
        }

    def origins(self, dataset: str) -> dict[str, str]:
        """Where each table name of a dataset came from."""
        return {name: each.origin for name, each in self.latest(dataset).items()}

    def rename(self, dataset: str, old: str, new: str) -> None:
        self._db.tables.update({"dataset_name": dataset, "table_name": old}, {"table_name": new})
        self._db.audits.update({"dataset_name": dataset, "table_name": old}, {"table_name": new})
        rename_part(self._db, dataset, old, new)

    def update(self, stored: StoredTable, **facts: Any) -> StoredTable:
        """For what a version's links do not depend on, such as where its file is now."""
        if changed := {name: value for name, value in facts.items() if getattr(stored, name) != value}:
            self._db.tables.update({"_id": stored.version}, as_document(changed))
        return msgspec.structs.replace(stored, **changed)

    def add_slices(self, slices: Iterable[tuple[str, bytes]]) -> None:
        """Each slice is its id and its packed Rows."""
        new = ({"_id": key, "table": version_of(key), "status": "TODO", "rows": rows} for key, rows in slices)
        self._db.input_data.add(new)

    def add(self, tables: Sequence[StoredTable]) -> None:
        """Call it after their slices are in: a table that is listed is whole."""
        datasets = {table.dataset_name for table in tables if not is_scratch(table.version)}
        self._db.datasets.add({"_id": dataset, "created_at": now()} for dataset in datasets)
        self._db.tables.add(map(as_document, tables))

    def is_unfetched(self, batch: Sequence[str]) -> bool:
        """Two tasks may both fetch it: they write the same candidates."""
        return bool(self._db.input_data.ids({"_id": among(batch), "status": {"$ne": "DONE"}}, limit=1))

    def mark_fetched(self, batch: Sequence[str]) -> None:
        self._db.input_data.update({"_id": among(batch)}, {"status": "DONE"})

    def unlinked(self, slice_ids: Sequence[str]) -> set[str]:
        return set(slice_ids).difference(self._db.input_data.ids({"_id": among(slice_ids), "counts": {"$ne": None}}))

    def _fields(self, slice_ids: Sequence[str], fields: Sequence[str], step: int) -> Iterator[Document]:
        for start in range(0, len(slice_ids), step):
            ids = slice_ids[start : start + step]
            found = {each["_id"]: each for each in self._db.input_data.find({"_id": among(ids)}, fields)}
            if any(field not in found.get(each, ()) for each in ids for field in fields):
                raise ReplacedError
            yield from (found[each] for each in ids)

    def rows(self, slice_ids: Sequence[str], step: int = 500) -> Iterator[Rows]:
        return (unpack(each["rows"], Rows) for each in self._fields(slice_ids, ["rows"], step))

    def links(self, slice_ids: Sequence[str], step: int) -> Iterator[Links]:
        return (unpack(each["cea"], Links) for each in self._fields(slice_ids, ["cea"], step))

    def counts(self, slice_ids: Sequence[str]) -> Iterator[list[int]]:
        return (each["counts"] for each in self._fields(slice_ids, ["counts"], 1000))

    def linked_rows(self, slice_ids: Sequence[str], step: int) -> Iterator[tuple[Rows, Links]]:
        return self.linked_rows_as(Links, slice_ids, step)

    def linked_rows_as(self, shape: type[T], slice_ids: Sequence[str], step: int) -> Iterator[tuple[Rows, T]]:
        """`shape` has as much of Links as is wanted."""
        for each in self._fields(slice_ids, ["rows", "cea"], step):
            yield unpack(each["rows"], Rows), unpack(each["cea"], shape)

    def save_links(self, slices: Iterable[tuple[str, Links, list[int]]]) -> None:
        """Each slice's id, links, and counts of matched, suggested and not found. The first writer wins."""
        self._db.input_data.update_each(
            ({"_id": key, "counts": None}, {"cea": pack(links), "counts": counts, "status": "DONE"})
            for key, links, counts in slices
        )

    def replace_links(self, slices: Iterable[tuple[str, Links, list[int]]]) -> None:
        """As `save_links`, for what is added to a table's links once it has them all."""
        self._db.input_data.update_each(({"_id": key}, {"cea": pack(links), "counts": n}) for key, links, n in slices)

    def mark_delivered(self, places: Mapping[str, int]) -> None:
        """By version."""
        self._db.tables.update_each(({"_id": version}, {"delivered": each}) for version, each in places.items())

    def save_outcomes(self, outcomes: dict[str, Outcome]) -> None:
        self._db.tables.update_each(
            ({"_id": version}, {"status": "DONE", "error": None, "outcome": as_document(each)})
            for version, each in outcomes.items()
        )

    def set_failure(self, versions: Collection[str], error: str | None) -> None:
        """Marks unfinished tables as failed or, with no error, as under way again."""
        unfinished = {"_id": among(versions), "status": {"$ne": "DONE"} if error else "FAILED"}
        self._db.tables.update(unfinished, {"status": "FAILED" if error else "DOING", "error": error})

    def delete(self, versions: Collection[str]) -> None:
        self._db.tables.delete({"_id": among(versions)})
        self._db.input_data.delete({"table": among(versions)})

    def mark_used(self, versions: Collection[str]) -> None:
        self._db.tables.update({"_id": among(versions)}, {"used_at": now()})

    def retire(self, current: Sequence[StoredTable], in_use: Collection[str]) -> None:
        """Deletes the earlier versions of these tables, except those that a run is still using.

        Earlier means last used earlier: a slow run must not delete what a later one has made.
        """
        query = {"dataset_name": among(table.dataset_name for table in current)}
        versions = self._db.tables.find(query, ["dataset_name", "table_name", "created_at", "used_at"])
        used = {each["_id"]: each.get("used_at") or each["created_at"] + _ONBOARDING for each in versions}
        latest = {(t.dataset_name, t.table_name): used[t.version] for t in current if t.version in used}
        kept = {table.version for table in current}.union(in_use)
        self.delete(
            [
                each["_id"]
                for each in versions
                if each["_id"] not in kept
                and (until := latest.get((each["dataset_name"], each["table_name"])))
                and used[each["_id"]] <= until
            ]
        )
