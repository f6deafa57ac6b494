"""Makes an index's finder from its records, also for an index of format 1, which has none."""

import functools
import logging
import os
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from alligator_tasks.errors import GraphError
from alligator_tasks.graphs.building.entity_list import is_list
from alligator_tasks.graphs.building.list_profile import infer_profile
from alligator_tasks.graphs.index import layout
from alligator_tasks.graphs.index.layout import ENTITY, FINDER, NAME, Card, Manifest, Record, Token, unpack_card
from alligator_tasks.graphs.index.postings import PostingsWriter, entries
from alligator_tasks.linking.arrays import Array, Ragged, distinct_texts, expand, factorize, ints, mix, pick
from alligator_tasks.linking.compare.parsed import value_keys
from alligator_tasks.linking.compare.records import statements, with_positions
from alligator_tasks.linking.entities import popularity
from alligator_tasks.linking.profile import Profile
from alligator_tasks.linking.text import tokens
from alligator_tasks.linking.text.folding import fold_once, head, initialled
from alligator_tasks.linking.text.mentions import LONGEST_NAME
from alligator_tasks.linking.text.terms import acronym
from alligator_tasks.plumbing.processes import streamed_map
from alligator_tasks.tables.write import write_bytes

_CHUNK = 10_000
_MOST_NAMES = 1 << 16
_FULL_RECORD = 50
_SAVED_EVERY = 10.0  # Seconds.
_SAVED = "saved.json"
_POSTINGS = (layout.WHOLES, layout.PIECES, layout.VALUES)
log = logging.getLogger(__name__)


class _Chunk(NamedTuple):
    """Entities and names are numbered from 0."""

    entities: Array
    names: Array
    properties: Array
    types: Array
    postings: tuple[Array, ...]  # As _POSTINGS.
    last_key: int


class _Done(msgspec.Struct):
    """How far the work has come."""

    last_key: int = -(1 << 63)
    entities: int = 0
    names: int = 0
    properties: set[int] = set()
    types: set[int] = set()
    spilled: tuple[int, ...] = (0,) * len(_POSTINGS)  # Bytes.


def _short_forms(card: Card, label: str, profile: Profile) -> Iterator[str]:
    """Under which a label is also found: without its qualifier, a person's with only the first initial, and in a list,
    which seldom has aliases, as an acronym."""
    if profile.is_list and (initials := acronym(label)):
        yield initials
    if short := fold_once(head(card.names[0])):
        yield short
    maybe_person = not set(profile.people).isdisjoint(card.types) or (not card.types and label.count(" ") < 3)
    if maybe_person and " " in label:
        yield initialled(label)


def _of(token: Token, found: Ragged, holders: Array) -> Array:
    return entries(token.keys(found.values), holders[found.owner])


def _names(cards: Sequence[Card]) -> tuple[list[str], Array]:
    """Each entity's distinct names: folded, and as NAME records."""
    written = [card.names[:_MOST_NAMES] for card in cards]
    entity, place = expand(np.zeros(len(cards), np.int64), ints(map(len, written)))
    text, folded = distinct_texts([fold_once(name[:LONGEST_NAME]) for own in written for name in own])
    first, length = factorize(mix(entity, text))[1], ints(map(len, folded))[text]
    first = first[length[first] > 0]
    listed = np.empty(len(first), NAME)
    listed["entity"], listed["place"], listed["length"] = entity[first], place[first], length[first]
    return pick(folded, text[first]), listed


def _shortened(cards: Sequence[Card], names: Sequence[str], listed: Array, profile: Profile) -> Array:
    """The postings of the labels' short forms. A single word has none."""
    labels = np.flatnonzero(listed["place"] == 0)
    short = [
        (at, each)
        for at, card in zip(labels.tolist(), pick(cards, listed["entity"][labels]), strict=True)
        if " " in names[at] or " " in card.names[0]
        for each in _short_forms(card, names[at], profile)
    ]
    return entries(Token.WHOLE.keys(tokens.wholes([each for _, each in short])), ints(at for at, _ in short))


def _opened(database: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{database.resolve().as_uri()}?immutable=1", uri=True))


def _chunk(database: Path, profile: Profile, also_found: frozenset[int], keys: tuple[int, int]) -> _Chunk:
    """Of the entities from one key to another. Reading them here is quicker than being sent them."""
    with _opened(database) as db:
        records: list[Record] = db.execute("select * from entities where key between ? and ?", keys).fetchall()
    cards = [unpack_card(each[1]) for each in records]
    is_found = [card.searchable or each[0] in also_found for each, card in zip(records, cards, strict=True)]
    records, cards = list(compress(records, is_found)), list(compress(cards, is_found))
    names, listed = _names(cards)
    itself, whole = np.arange(len(names)), Token.WHOLE.keys(tokens.wholes(names))
    links, literals = (statements([record[field] for record in records]) for field in (2, 3))  # type: ignore[misc]
    properties = np.unique(np.append(links.values["property"], literals.values["property"]))
    stated = links.joined(with_positions(literals, profile))
    values, entities = value_keys(stated.values), np.empty(len(cards), ENTITY)
    entities["key"] = ints(record[0] for record in records)
    # Among equally good hits, the better known come first.
    fullness = np.minimum(stated.counts / _FULL_RECORD, 1)
    entities["prior"] = 0.9 * np.array([popularity(card.sitelinks) for card in cards]) + 0.1 * fullness
    shortened = _shortened(cards, names, listed, profile)
    postings = (
        [entries(whole, itself), shortened, _of(Token.TYPO, tokens.typos(names), itself)],
        [_of(Token.WORD, tokens.all_words(names), itself), _of(Token.GRAM, tokens.grams(names), itself)],
        [entries(whole, listed["entity"]), entries(values, stated.owner)[values != 0]],
    )
    types = np.unique(ints(key for card in cards for key in card.types))
    return _Chunk(entities, listed, properties, types, tuple(map(np.concatenate, postings)), keys[1])


class _Writer:
    """Saves its state in `scratch` now and then, and begins with what it finds there."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        self._folder, self._saved, self._saved_at = folder, scratch / _SAVED, time.monotonic()
        self.done = msgspec.json.decode(self._saved.read_bytes(), type=_Done) if self._saved.exists() else _Done()
        self._postings = [
            PostingsWriter(folder / name, scratch / f"{name}.spilled", size)
            for name, size in zip(_POSTINGS, self.done.spilled, strict=True)
        ]
        self._files = [(folder / name).open("ab") for name in (layout.PRIORS, layout.NAMES)]
        self._files[0].truncate(self.done.entities * ENTITY.itemsize)
        self._files[1].truncate(self.done.names * NAME.itemsize)

    def add(self, chunk: _Chunk) -> None:
        done = self.done
        firsts = (done.names, done.names, done.entities)
        for writer, found, first in zip(self._postings, chunk.postings, firsts, strict=True):
            writer.add(found + np.uint64(first))
        chunk.names["entity"] += done.entities
        for file, listed in zip(self._files, (chunk.entities, chunk.names), strict=True):
            file.write(listed.tobytes())
        done.last_key = chunk.last_key
        done.entities += len(chunk.entities)
        done.names += len(chunk.names)
        done.properties.update(chunk.properties.tolist())
        done.types.update(chunk.types.tolist())
        if time.monotonic() > self._saved_at + _SAVED_EVERY:
            self._save()

    def _save(self) -> None:
        self.done.spilled = tuple(writer.save() for writer in self._postings)
        for file in self._files:
            file.flush()
            os.fsync(file.fileno())
        write_bytes(self._saved, msgspec.json.encode(self.done))
        self._saved_at = time.monotonic()

    def finish(self) -> None:
        if self._saved.exists():
            self._save()
        ints(sorted(self.done.properties)).tofile(self._folder / layout.PROPERTIES)
        ints(sorted(self.done.types)).tofile(self._folder / layout.TYPES)
        with ThreadPoolExecutor() as pool:  # NumPy sorts without the interpreter.
            list(pool.map(PostingsWriter.finish, self._postings))

    def close(self) -> None:
        for file in self._files:
            file.close()


def build_finder(
    database: Path,
    folder: Path,
    profile: Profile,
    scratch: Path,
    progress: Callable[[int], None] = lambda names: None,
    also_found: frozenset[int] = frozenset(),
) -> int:
    """Returns the number of names. `also_found` are entities to be found although their records say otherwise.

    Called again with the same records and folders, it goes on from where it was interrupted.
    """
    folder.mkdir(exist_ok=True)
    (folder / layout.PROFILE).write_bytes(msgspec.json.encode(profile))
    work = functools.partial(_chunk, database, profile, also_found)
    with _opened(database) as db, closing(_Writer(folder, scratch)) as writer:
        rows = db.execute("select key from entities where key > ? order by key", [writer.done.last_key])
        ranges = ((keys[0][0], keys[-1][0]) for keys in iter(lambda: rows.fetchmany(_CHUNK), []))
        for chunk in streamed_map(work, ranges):
            writer.add(chunk)
            progress(writer.done.names)
        writer.finish()
    return writer.done.names


def _taken_for_properties(db: sqlite3.Connection, profile: Profile) -> frozenset[int]:
    """Format 1 hid every row of a list whose id looks like a property's. These are used as none."""
    hidden = {
        key
        for key, card in db.execute("select key, card from entities where key < 0")
        if (own := unpack_card(card)).names != [own.id]
    }
    # A list's types are stated with this key, whatever else has it for an id.
    ordinary = set() if profile.wikibase_ids else hidden & {profile.instance_of}
    rows = db.execute("select objects, literals from entities")
    while hidden and (chunk := rows.fetchmany(10_000)):
        hidden -= set(statements([blob for row in chunk for blob in row]).values["property"].tolist())
    return frozenset(hidden | ordinary)


def upgraded(db: sqlite3.Connection, manifest: Manifest, build: Path, spare: Path | None) -> Path:
    """The finder's folder. Several commands may make it at once: the first to finish wins."""
    home = build if spare is None or os.access(build, os.W_OK) else spare / manifest.identity
    if (finder := home / FINDER).exists():
        return finder
    log.info("Adding to the index in %s what this release searches by; that is done once", build.parent)
    lists = [is_list(Path(name)) for name in manifest.sources]
    try:
        home.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".finder-", dir=home) as scratch:
            profile = infer_profile(db, lists)
            also_found = _taken_for_properties(db, profile) if all(lists) else frozenset()
            build_finder(build / layout.ENTITIES, Path(scratch) / FINDER, profile, Path(scratch), also_found=also_found)
            (Path(scratch) / FINDER).rename(finder)
    except OSError as error:
        if not finder.exists():
            raise GraphError(f"The index in {build.parent} has format 1, and cannot be upgraded: {error}") from None
    return finder
