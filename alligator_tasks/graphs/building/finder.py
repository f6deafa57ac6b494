"""Makes an index's finder from its records."""

import functools
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from alligator_tasks.graphs.index import finder_layout
from alligator_tasks.graphs.index.finder_layout import ENTITY, NAME, Token
from alligator_tasks.graphs.index.layout import Card, Record, unpack_card
from alligator_tasks.graphs.index.postings import PostingsWriter, entries
from alligator_tasks.linking import tokens
from alligator_tasks.linking.arrays import Array, Ragged, ints
from alligator_tasks.linking.entities import popularity
from alligator_tasks.linking.folding import fold, head, initialled
from alligator_tasks.linking.mentions import LONGEST_NAME
from alligator_tasks.linking.profile import Profile
from alligator_tasks.linking.records import statements, with_positions
from alligator_tasks.linking.said import value_keys
from alligator_tasks.plumbing.forking import streamed_map

_CHUNK = 10_000
_MOST_NAMES = 1 << 16
_FULL_RECORD = 50
_POSTINGS = (finder_layout.WHOLES, finder_layout.PIECES, finder_layout.VALUES)


class _Chunk(NamedTuple):
    """Entities and names are numbered from 0."""

    entities: Array
    names: Array
    properties: Array
    postings: tuple[Array, ...]  # As _POSTINGS.


def _short_forms(card: Card, label: str, profile: Profile) -> Iterator[str]:
    """Under which a label is also found: without its qualifier, and a person's with only the first initial."""
    if short := fold(head(card.names[0])):
        yield short
    maybe_person = not set(profile.people).isdisjoint(card.types) or (not card.types and label.count(" ") < 3)
    if maybe_person and " " in label:
        yield initialled(label)


def _of(token: Token, found: Ragged, holders: Array) -> Array:
    return entries(token.keys(found.values), holders[found.owner])


def _chunk(records: list[Record], profile: Profile, also_found: frozenset[int]) -> _Chunk:
    cards = [(record, unpack_card(record[1])) for record in records]
    cards = [(record, card) for record, card in cards if card.searchable or record[0] in also_found]
    rows: list[tuple[int, int, int]] = []
    names: list[str] = []
    short: list[tuple[int, str]] = []
    for number, (_, card) in enumerate(cards):
        folded = {
            fold(name[:LONGEST_NAME]): place for place, name in reversed(list(enumerate(card.names[:_MOST_NAMES])))
        }
        for name, place in sorted(folded.items(), key=lambda each: each[1]):
            if name:
                short += [(len(names), each) for each in _short_forms(card, name, profile)] if not place else []
                rows.append((number, place, len(name)))
                names.append(name)
    listed, itself, whole = np.array(rows, NAME), np.arange(len(names)), Token.WHOLE.keys(tokens.wholes(names))
    links, literals = (statements([record[field] for record, _ in cards]) for field in (2, 3))  # type: ignore[misc]
    properties = np.unique(np.append(links.values["property"], literals.values["property"]))
    stated = links.joined(with_positions(literals, profile))
    values, entities = value_keys(stated.values), np.empty(len(cards), ENTITY)
    entities["key"] = ints(record[0] for record, _ in cards)
    # Among equally good hits, the better known come first.
    fullness = np.minimum(stated.counts / _FULL_RECORD, 1)
    entities["prior"] = 0.9 * np.array([popularity(card.sitelinks) for _, card in cards]) + 0.1 * fullness
    shortened = entries(Token.WHOLE.keys(tokens.wholes([each for _, each in short])), ints(at for at, _ in short))
    postings = (
        [entries(whole, itself), shortened, _of(Token.TYPO, tokens.typos(names), itself)],
        [_of(Token.WORD, tokens.all_words(names), itself), _of(Token.GRAM, tokens.grams(names), itself)],
        [entries(whole, listed["entity"]), entries(values, stated.owner)[values != 0]],
    )
    return _Chunk(entities, listed, properties, tuple(map(np.concatenate, postings)))


def build_finder(
    db: sqlite3.Connection,
    folder: Path,
    profile: Profile,
    progress: Callable[[int], None] = lambda names: None,
    also_found: frozenset[int] = frozenset(),
) -> int:
    """Returns the number of names. `also_found` are entities to be found although their records say otherwise."""
    folder.mkdir()
    (folder / finder_layout.PROFILE).write_bytes(msgspec.json.encode(profile))
    rows, entities, names = db.execute("select * from entities"), 0, 0
    properties = np.empty(0, np.int64)
    writers = [PostingsWriter(folder / name) for name in _POSTINGS]
    work = functools.partial(_chunk, profile=profile, also_found=also_found)
    with (
        (folder / finder_layout.ENTITIES).open("wb") as entity_file,
        (folder / finder_layout.NAMES).open("wb") as name_file,
    ):
        for chunk in streamed_map(work, iter(lambda: rows.fetchmany(_CHUNK), [])):
            for writer, found, first in zip(writers, chunk.postings, (names, names, entities), strict=True):
                writer.add(found + np.uint64(first))
            chunk.names["entity"] += entities
            entity_file.write(chunk.entities.tobytes())
            name_file.write(chunk.names.tobytes())
            entities, names = entities + len(chunk.entities), names + len(chunk.names)
            properties = np.union1d(properties, chunk.properties)
            progress(names)
    properties.tofile(folder / finder_layout.PROPERTIES)
    for writer in writers:
        writer.finish()
    return names
