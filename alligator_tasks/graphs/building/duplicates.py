"""Finds the entries of an entity list that say the same, and so are one thing. Namesakes that differ stay apart."""

import csv
import math
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from alligator_tasks.graphs.building.merging import merge_groups
from alligator_tasks.graphs.index.layout import Card, Record, unpack_card
from alligator_tasks.linking.text import vocabulary
from alligator_tasks.linking.text.folding import fold
from alligator_tasks.linking.text.terms import terms
from alligator_tasks.tables.write import write_csv

_ODDS = 10  # By which equal entries must be likelier one thing than two.
_SAMPLED_NAMES = 20_000
_SHOWN = 3
_UNSEEN = 0.5  # As a count.
_SHARED_VALUES = """
    select group_concat(key), length(objects) + length(literals) > 0 from entities
    group by objects, literals having count(*) > 1"""
_SELECT = "select * from entities where key in (select value from json_each(?))"
Name = tuple[str, ...]


class _Equal(NamedTuple):
    """Entries with one name, description and values."""

    records: list[Record]
    name: Name
    has_values: bool
    sharing: int  # How many other names have those values.


def _name_of(card: Card) -> Name:
    """The same for "Acme Co." and "ACME COMPANY", but not for "Acme GmbH"."""
    label = card.names[0] if card.searchable and card.names else ""
    return tuple(vocabulary.SAME_FORMS.get(each, each) for each in terms(label.replace("+", " plus ")).split())


def _precedence(record: Record) -> tuple[int, str]:
    """The lowest id is kept, whatever the order of the rows. An entry that is added later seldom has it."""
    own = unpack_card(record[1]).id
    return len(own), own


def _equal_entries(db: sqlite3.Connection) -> Iterator[_Equal]:
    for keys, has_values in db.execute(_SHARED_VALUES).fetchall():
        groups = defaultdict(list)
        for record in db.execute(_SELECT, [f"[{keys}]"]):
            groups[_name_of(card := unpack_card(record[1])), fold(card.description)].append(record)
        for (name, description), own in groups.items():
            if len(own) > 1 and name:
                sharing = 0 if description else len(groups) - 1
                yield _Equal(sorted(own, key=_precedence), name, bool(has_values or description), sharing)


class _Chance:
    """That another thing has an entry's name and values, as two people or two towns may."""

    def __init__(self, db: sqlite3.Connection) -> None:
        (self.entries,) = db.execute("select count(*) from entities").fetchone()
        cards = db.execute("select card from entities order by key limit ?", [_SAMPLED_NAMES])
        self._names = {_name_of(unpack_card(card)) for (card,) in cards}
        self._words = Counter(word for name in self._names for word in set(name))

    def of(self, equal: _Equal) -> float:
        """A company's registered name is its own, and so are values that no other name has."""
        is_registered = len(equal.name) > 1 and equal.name[-1] in vocabulary.SAME_FORMS
        if is_registered or (equal.has_values and not equal.sharing):
            return 0.0
        own = equal.name in self._names
        shares = ((self._words[word] - own + _UNSEEN) / len(self._names) for word in equal.name)
        return (equal.sharing + 1) * math.prod(shares)


def _groups(db: sqlite3.Connection) -> list[list[Record]]:
    """Each begins with the entry that is kept. The more equal entries a list has, the likelier each is a duplicate."""
    if not (found := list(_equal_entries(db))):
        return []
    chance = _Chance(db)
    groups = (each.records for each in found if chance.of(each) * _ODDS < len(found) / chance.entries)
    return sorted(groups, key=lambda own: _precedence(own[0]))


def pool_duplicates(db: sqlite3.Connection, report: Path) -> int:
    """Merges each into the one that is kept, and lists them in the report. Returns how many they are."""
    if groups := _groups(db):
        cards = ([unpack_card(each[1]) for each in own] for own in groups)
        lines = ([e.id, e.names[0], kept.id, kept.names[0]] for kept, *others in cards for e in others)
        write_csv(report, [["id", "label", "kept_id", "kept_label"], *lines])
    return merge_groups(db, groups)


def duplicates_note(report: Path) -> str:
    """For whoever links to the list."""
    with report.open(encoding="utf-8", newline="") as file:
        lines = list(csv.DictReader(file))
    some = ", ".join(f"{each['id']} as {each['kept_id']} ({each['kept_label']})" for each in lines[:_SHOWN])
    more = f"; all {len(lines):,} are in {report}" * (len(lines) > _SHOWN)
    return f"The list has duplicates, which are linked under the lowest of their ids: {some}{more}"
