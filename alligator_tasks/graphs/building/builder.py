"""Builds a local index from dumps and entity lists, merged by entity id."""

import fcntl
import hashlib
import re
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from alligator_tasks.errors import InputError, OutputError, SettingsError
from alligator_tasks.graphs.building.dump import STANDARD_INPUT, read_dump
from alligator_tasks.graphs.building.entity_list import EntityLists, ListOptions, is_list
from alligator_tasks.graphs.building.finder import build_finder
from alligator_tasks.graphs.building.list_profile import infer_profile
from alligator_tasks.graphs.building.selection import Selection, select
from alligator_tasks.graphs.index import layout
from alligator_tasks.graphs.index.finder_layout import FINDER
from alligator_tasks.graphs.index.layout import MANIFEST, Card, Manifest, Record, pack_card, unpack_card
from alligator_tasks.graphs.ranks import preferred_counts, with_preferred
from alligator_tasks.linking.entities import STATEMENT, TEXT_SEPARATOR, Kind, is_item_id
from alligator_tasks.tables.write import write_bytes

Progress = Callable[[str, int], None]
_PARTIAL = ".partial"
_BUILD = re.compile(r"[0-9a-f]{16}")
_RETIRED_BUILD_SECONDS = 24 * 3600


class _Sources(NamedTuple):
    paths: Sequence[Path]
    lists: EntityLists
    languages: Sequence[str]
    selection: Selection


def _records(sources: _Sources, scratch: Path, progress: Progress) -> Iterator[list[Record]]:
    """Entity lists are taken whole. Dumps are filtered together, where the first of them stands."""
    dumps, count = [path for path in sources.paths if not is_list(path)], 0

    def read(paths: Sequence[Path]) -> Iterator[list[Record]]:
        nonlocal count
        for path in paths:
            for records in sources.lists.records(path) if is_list(path) else read_dump(path, sources.languages):
                count += len(records)
                progress("entities", count)
                yield records

    for path in sources.paths:
        if sources.selection.is_all or is_list(path):
            yield from read([path])
        elif path is dumps[0]:
            kept = 0
            for records in select(read(dumps), sources.selection, scratch):
                progress("entities kept", kept := kept + len(records))
                yield records


def _merge_statements(old: bytes, new: bytes, new_texts: str = "") -> tuple[bytes, str]:
    """The old statements and those new ones that add something, with the added texts."""
    known = {record.tobytes() for record in np.frombuffer(old, STATEMENT)}
    texts, added, added_texts = iter(new_texts.split(TEXT_SEPARATOR)), b"", ""
    for record in np.frombuffer(new, STATEMENT):
        text = next(texts) + TEXT_SEPARATOR if record["kind"] == Kind.TEXT else ""
        if record.tobytes() not in known:
            added, added_texts = added + record.tobytes(), added_texts + text
    return old + added, added_texts


def _merge(old: Record, new: Record) -> Record:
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


def _store(db: sqlite3.Connection, records: list[Record], lists: EntityLists) -> None:
    if db.executemany("insert or ignore into entities values (?,?,?,?,?)", records).rowcount < len(records):
        for record in records:
            stored = db.execute("select * from entities where key = ?", record[:1]).fetchone()
            if stored != record:
                lists.check_merged(unpack_card(stored[1]), unpack_card(record[1]))
                db.execute("replace into entities values (?,?,?,?,?)", _merge(stored, record))


def _build(sources: _Sources, folder: Path, progress: Progress) -> Manifest:
    with closing(sqlite3.connect(folder / layout.ENTITIES)) as db:
        db.executescript(f"pragma journal_mode=off; pragma cache_size=-200000; {layout.TABLE}")
        digest = hashlib.sha256(str(layout.FORMAT).encode())
        for records in _records(sources, folder, progress):
            _store(db, records, sources.lists)
            digest.update(msgspec.msgpack.encode(records))
        db.commit()
        profile = infer_profile(db, list(map(is_list, sources.paths)))
        names = build_finder(db, folder / FINDER, profile, lambda count: progress("names", count))
        (entities,) = db.execute("select count(*) from entities").fetchone()
    if not names:
        raise InputError(f"The sources hold no entity with a name in {', '.join(sources.languages)}")
    identity, listed = digest.hexdigest()[:16], [path.name for path in sources.paths]
    return Manifest(layout.FORMAT, ".", identity, entities, names, list(sources.languages), listed)


def _write_manifest(folder: Path, manifest: Manifest) -> None:
    write_bytes(folder / MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)))


def _swap_in(partial: Path, output: Path, manifest: Manifest) -> None:
    build = output / manifest.identity
    if build.exists():  # The same content, unless it has been damaged since.
        for file in partial.rglob("*"):
            if file.is_file():
                (build / file.relative_to(partial)).parent.mkdir(exist_ok=True)
                file.replace(build / file.relative_to(partial))
    else:
        partial.rename(build)
    if (output / MANIFEST).exists():
        # Running links still use the build that retires now.
        retiring = output / layout.read_manifest(output).folder
        if retiring.exists():
            retiring.touch()
    _write_manifest(output, msgspec.structs.replace(manifest, folder=build.name))
    for old in output.iterdir():
        if _BUILD.fullmatch(old.name) and old != build and old.stat().st_mtime < time.time() - _RETIRED_BUILD_SECONDS:
            shutil.rmtree(old)


def build_index(
    sources: Sequence[Path],
    output: Path,
    languages: Sequence[str] = ("en",),
    progress: Progress = lambda what, count: None,
    validate: Callable[[Path], None] | None = None,
    selection: Selection | None = None,
    list_options: ListOptions | None = None,
) -> Manifest:
    """Until the new build is whole, and `validate` has seen its folder and not raised, `output` stays what it was."""
    if missing := [path for path in sources if path != STANDARD_INPUT and not path.exists()]:
        raise InputError(f"{missing[0]} does not exist")
    if wrong := [each for each in (selection or Selection()).types if not is_item_id(each)]:
        raise SettingsError(f'"{wrong[0]}" is not the id of a type; give one such as Q11424')
    # `mul` is the default name in every language.
    languages = list(dict.fromkeys([*languages, "mul"]))
    lists = EntityLists(list(filter(is_list, sources)), list_options or ListOptions())
    partial = output / _PARTIAL
    try:
        output.mkdir(parents=True, exist_ok=True)
        if (output / MANIFEST).exists():
            layout.read_manifest(output)  # Refuses to replace somebody else's file.
        with (output / ".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            try:
                manifest = _build(_Sources(sources, lists, languages, selection or Selection()), partial, progress)
                _write_manifest(partial, manifest)
                if validate:
                    validate(partial)
                _swap_in(partial, output, manifest)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    except (OSError, sqlite3.OperationalError) as error:
        raise OutputError(f"Cannot write the index to {output}: {error}") from None
    return manifest
