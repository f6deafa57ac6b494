"""Stores records, and merges those that several sources have for one id."""

import sqlite3
from operator import itemgetter

import numpy as np

from alligator_tasks.graphs.building.entity_list import EntityLists
from alligator_tasks.graphs.index.layout import Card, Record, pack_card, unpack_card
from alligator_tasks.graphs.ranks import preferred_counts, with_preferred
from alligator_tasks.linking.entities import STATEMENT, TEXT_SEPARATOR, Kind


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
