"""Stores records, and merges those that are one entity: of one id in several sources, or joined by `owl:sameAs`."""

import functools
import sqlite3
from array import array
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter

import msgspec
import numpy as np

from alligator_tasks.graphs.building.entity_list import EntityLists
from alligator_tasks.graphs.building.rdf.vocabulary import SAME_AS
from alligator_tasks.graphs.facts import preferred_counts, with_preferred
from alligator_tasks.graphs.index.layout import Card, Record, pack_card, unpack_card
from alligator_tasks.linking.arrays import Array
from alligator_tasks.linking.entities import STATEMENT, TEXT_SEPARATOR, Kind, is_item_id, key_of, pack_link

_SAME_AS = key_of(SAME_AS)
_BATCH = 10_000  # Records.
_REPLACE = "replace into entities values (?,?,?,?,?)"
_CHAIN = """
    with recursive chain(key) as (select ? union select other from same join chain on one = key)
    select entities.* from chain cross join entities using (key)"""


def _merge_statements(old: bytes, new: bytes, new_texts: str = "") -> tuple[bytes, str]:
    """The old statements and those new ones that add something, with the added texts."""
    known = {record.tobytes() for record in np.frombuffer(old, STATEMENT)}
    texts, added, added_texts = iter(new_texts.split(TEXT_SEPARATOR)), b"", ""
    for record in np.frombuffer(new, STATEMENT):
        text = next(texts) + TEXT_SEPARATOR if record["kind"] == Kind.TEXT else ""
        if record.tobytes() not in known:
            added, added_texts = added + record.tobytes(), added_texts + text
    return old + added, added_texts


def merge(old: Record, new: Record) -> Record:
    """The earlier source keeps its label and description; everything else is pooled."""
    first, second = unpack_card(old[1]), unpack_card(new[1])
    cards = [card for card in (first, second) if card.names != [card.id] or card.searchable] or [first]
    card = Card(
        first.id,
        list(dict.fromkeys(name for card in cards for name in card.names)),
        first.description or second.description,
        tuple(dict.fromkeys(first.types + second.types)),
        max(first.sitelinks, second.sitelinks),
        first.searchable or second.searchable,
    )
    literals, added = _merge_statements(old[3], new[3], new[4])
    stated = {prop for packed in old[2:4] for prop in np.frombuffer(packed, STATEMENT)["property"].tolist()}
    preferred = {prop: count for prop, count in preferred_counts(new[4]).items() if prop not in stated}
    texts = with_preferred(with_preferred(old[4], {}) + added, preferred | preferred_counts(old[4]))
    return old[0], pack_card(card), _merge_statements(old[2], new[2])[0], literals, texts


def store(db: sqlite3.Connection, records: list[Record], lists: EntityLists) -> None:
    in_order = sorted(records, key=itemgetter(0))  # Neighbours share their pages.
    if db.executemany("insert or ignore into entities values (?,?,?,?,?)", in_order).rowcount < len(records):
        for record in records:
            stored = db.execute("select * from entities where key = ?", record[:1]).fetchone()
            if stored != record:
                lists.check_merged(unpack_card(stored[1]), unpack_card(record[1]))
                db.execute("replace into entities values (?,?,?,?,?)", merge(stored, record))


def _pairs(db: sqlite3.Connection) -> Iterator[tuple[int, int]]:
    """In both directions. An IRI that the graph does not describe is kept as text, and may still join two others."""
    query = "select key, objects, literals, texts from entities where instr(objects, ?1) or instr(literals, ?1)"
    for key, objects, literals, texts in db.execute(query, [_SAME_AS.to_bytes(8, "little")]):
        written = iter(texts.split(TEXT_SEPARATOR))
        for prop, kind, target, _ in np.frombuffer(objects + literals, STATEMENT).tolist():
            text = next(written) if kind == Kind.TEXT else ""
            if prop == _SAME_AS and (kind == Kind.ENTITY or ":" in text):
                other = key_of(text) if text else target
                yield from ((key, other), (other, key))


def _precedence(record: Record) -> tuple[bool, bool, str]:
    card = unpack_card(record[1])
    return not card.searchable, not is_item_id(card.id), card.id


def _groups(db: sqlite3.Connection) -> Iterator[list[Record]]:
    """Each begins with the twin that keeps its id. The pairs are kept on disk, as a graph may have many millions."""
    db.execute("create temp table same (one, other, primary key (one, other)) without rowid")
    db.execute("create temp table seen (key integer primary key)")
    db.executemany("insert or ignore into same values (?,?)", _pairs(db))
    for (key,) in db.execute("select distinct one from same where exists (select 1 from entities where key = one)"):
        if not db.execute("select 1 from seen where key = ?", [key]).fetchone():
            group = sorted(db.execute(_CHAIN, [key]), key=_precedence)
            db.executemany("insert into seen values (?)", [record[:1] for record in group])
            if len(group) > 1 and unpack_card(group[0][1]).searchable:
                yield group


def _hidden(record: Record) -> Record:
    """No name finds it, but a cell or a correction that gives its id still does."""
    card = msgspec.structs.replace(unpack_card(record[1]), searchable=False)
    return record[0], pack_card(card), *record[2:]


def _relinked(record: Record, kept_for: dict[int, int]) -> Record:
    """And without the statement that it is the same as itself."""
    card, stated = unpack_card(record[1]), np.frombuffer(record[2], STATEMENT).tolist()
    card.types = tuple(dict.fromkeys(kept_for.get(each, each) for each in card.types))
    links = dict.fromkeys(pack_link(prop, kept_for.get(target, target)) for prop, _, target, _ in stated)
    links.pop(pack_link(_SAME_AS, record[0]), None)
    return record[0], pack_card(card), b"".join(links), *record[3:]


def _relink_all(db: sqlite3.Connection, hidden: Array, kept: Array) -> None:
    """What led to a twin now leads to the one that is kept. `hidden` is sorted."""
    query = "select * from entities where key > ? and length(objects) order by key limit ?"
    last = np.iinfo(np.int64).min
    while records := db.execute(query, [last, _BATCH]).fetchall():
        owner = np.repeat(np.arange(len(records)), [len(each[2]) // STATEMENT.itemsize for each in records])
        targets = np.frombuffer(b"".join(each[2] for each in records), STATEMENT)["key"]
        place = np.minimum(np.searchsorted(hidden, targets), len(hidden) - 1)
        moved = hidden[place] == targets
        kept_for = dict(zip(targets[moved].tolist(), kept[place[moved]].tolist(), strict=True))
        db.executemany(_REPLACE, [_relinked(records[at], kept_for) for at in np.unique(owner[moved]).tolist()])
        last = records[-1][0]


def merge_groups(db: sqlite3.Connection, groups: Iterable[Sequence[Record]]) -> int:
    """Each into its first. Returns how many entities were merged into others."""
    hidden, kept = array("q"), array("q")
    for first, *others in groups:
        db.executemany(_REPLACE, [_relinked(functools.reduce(merge, others, first), {}), *map(_hidden, others)])
        hidden.extend(each[0] for each in others)
        kept.extend([first[0]] * len(others))
    if hidden:
        order = np.argsort(hidden)
        _relink_all(db, np.array(hidden)[order], np.array(kept)[order])
    return len(hidden)


def merge_twins(db: sqlite3.Connection) -> int:
    has_twins = db.execute("select 1 from entities where key = ?", [_SAME_AS]).fetchone()
    return merge_groups(db, _groups(db)) if has_twins else 0
