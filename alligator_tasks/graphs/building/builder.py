"""Builds a local index from its sources, merged by entity id.

There are three stages: each source is read into a journal, the records are stored, and the finder is made. Their
work lies in DIR/.partial, where the next build finds it if this one is interrupted.
"""

import fcntl
import functools
import hashlib
import logging
import re
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import msgspec

from alligator_tasks.errors import InputError, OutputError, SettingsError
from alligator_tasks.graphs.building.duplicates import pool_duplicates
from alligator_tasks.graphs.building.entity_list import EntityLists, ListOptions, is_list
from alligator_tasks.graphs.building.finder import build_finder
from alligator_tasks.graphs.building.journal import Journal
from alligator_tasks.graphs.building.list_profile import infer_profile
from alligator_tasks.graphs.building.merging import merge_twins, store
from alligator_tasks.graphs.building.rdf.files import base_iris
from alligator_tasks.graphs.building.rdf.records import convert
from alligator_tasks.graphs.building.rdf.vocabulary import id_of
from alligator_tasks.graphs.building.selection import Progress, Selection, SourceOptions, select
from alligator_tasks.graphs.building.source_file import stamp_of
from alligator_tasks.graphs.building.sources import Source, read_source, source_name, source_of
from alligator_tasks.graphs.index import layout
from alligator_tasks.graphs.index.layout import FINDER, MANIFEST, Manifest, Record
from alligator_tasks.graphs.wikibase.profile import WIKIDATA_PROFILE, wikibase_profile
from alligator_tasks.linking.entities import is_item_id
from alligator_tasks.linking.profile import Profile
from alligator_tasks.settings import Settings
from alligator_tasks.tables.write import write_bytes

log = logging.getLogger(__name__)
_PARTIAL, _NEW, _STORED, _FINDING = ".partial", "build", "stored.json", "finding"
_BUILD = re.compile(r"[0-9a-f]{16}")
_RETIRED_BUILD_SECONDS = 24 * 3600


class _Sources(NamedTuple):
    given: Sequence[Source]
    lists: EntityLists
    list_options: ListOptions
    reading: SourceOptions
    settings: Settings


class _Stored(msgspec.Struct):
    """Written once all the records are in the database."""

    recipe: str  # Of what they were made.
    identity: str
    entities: int
    profile: Profile


def _is_list(source: Source) -> bool:
    return isinstance(source, Path) and is_list(source)


def _records(sources: _Sources, journals: dict[int, Journal], profile: Profile) -> Iterator[list[Record]]:
    """Entity lists are taken whole. The other sources are filtered together, where the first of them stands."""

    def all_read() -> Iterator[list[Record]]:
        return (records for _, journal in sorted(journals.items()) for records in journal.pieces(list[Record]))

    for number, source in enumerate(sources.given):
        if _is_list(source):
            yield from sources.lists.records(Path(source))
        elif number in journals and sources.reading.selection.is_all:
            yield from journals[number].pieces(list[Record])
        elif number == min(journals):
            yield from select(all_read, sources.reading.selection, profile)


def _as_records(
    sources: _Sources, journals: dict[int, Journal], scratch: Path, progress: Progress
) -> tuple[dict[int, Journal], Profile, list[bool]]:
    """All the triples are one graph, which stands where the first of them do. With what `infer_profile` needs."""
    triples = {number: journal for number, journal in journals.items() if journal.holds_triples}
    records = {number: journal for number, journal in journals.items() if number not in triples}
    like_lists = [_is_list(source) for number, source in enumerate(sources.given) if number not in triples]
    if not triples:
        return records, sources.reading.profile, like_lists
    graph = convert(list(triples.values()), scratch, sources.reading, not like_lists, progress)
    return records | {min(triples): graph.records}, graph.profile, like_lists + graph.like_lists


def _store_all(sources: _Sources, journals: dict[int, Journal], recipe: str, new: Path, progress: Progress) -> _Stored:
    journals, known, like_lists = _as_records(sources, journals, new.parent, progress)
    with closing(sqlite3.connect(new / layout.ENTITIES)) as db:
        db.executescript(f"pragma journal_mode=off; pragma cache_size=-200000; {layout.TABLE}")
        digest, count = hashlib.sha256(str(layout.FORMAT).encode()), 0
        for records in _records(sources, journals, known):
            store(db, records, sources.lists)
            digest.update(msgspec.msgpack.encode(records))
            progress("entities stored", count := count + len(records))
        if twins := merge_twins(db):
            log.info("Entities that owl:sameAs makes one with another: %s", f"{twins:,}")
            digest.update(f"{twins} twins".encode())
        if all(map(_is_list, sources.given)) and (pooled := pool_duplicates(db, new / layout.DUPLICATES)):
            digest.update(f"{pooled} duplicates".encode())
        db.commit()
        if known != WIKIDATA_PROFILE:
            digest.update(msgspec.msgpack.encode(known))
        profile = infer_profile(db, like_lists, known)
        (entities,) = db.execute("select count(*) from entities").fetchone()
    return _Stored(recipe, digest.hexdigest()[:16], entities, profile)


def _stored(sources: _Sources, journals: dict[int, Journal], partial: Path, progress: Progress) -> _Stored:
    stamps = [stamp_of(Path(each)) if _is_list(each) else None for each in sources.given]
    recipe = repr(([each.digest for each in journals.values()], stamps, sources.list_options, sources.reading))
    note, new = partial / _STORED, partial / _NEW
    if journals and note.exists() and (new / layout.ENTITIES).exists():
        stored = msgspec.json.decode(note.read_bytes(), type=_Stored)
        if stored.recipe == recipe:
            log.info("All %s entities were stored before the interruption", f"{stored.entities:,}")
            return stored
    note.unlink(missing_ok=True)
    for folder in (new, partial / _FINDING):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
    stored = _store_all(sources, journals, recipe, new, progress)
    write_bytes(note, msgspec.json.encode(stored))
    return stored


def _build(sources: _Sources, partial: Path, progress: Progress) -> Manifest:
    bases = base_iris([each for each in sources.given if isinstance(each, Path) and not is_list(each)])
    journals = {
        number: read_source(
            source, number, partial, sources.reading, sources.settings, progress, bases.get(Path(source), "")
        )
        for number, source in enumerate(sources.given)
        if not _is_list(source)
    }
    stored, languages = _stored(sources, journals, partial, progress), list(sources.reading.languages)
    new, count_names = partial / _NEW, functools.partial(progress, "names")
    names = build_finder(new / layout.ENTITIES, new / FINDER, stored.profile, partial / _FINDING, count_names)
    if not names:
        raise InputError(f"The sources hold no entity with a name in {', '.join(languages)}")
    listed = list(map(source_name, sources.given))
    only = sources.lists.described(Path(sources.given[0])) if len(listed) == 1 and not journals else None
    return Manifest(layout.FORMAT, ".", stored.identity, stored.entities, names, languages, listed, only)


def _write_manifest(folder: Path, manifest: Manifest) -> None:
    write_bytes(folder / MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)))


def _swap_in(new: Path, output: Path, manifest: Manifest) -> None:
    build = output / manifest.identity
    if build.exists():  # The same content, unless it has been damaged since.
        for file in new.rglob("*"):
            if file.is_file():
                (build / file.relative_to(new)).parent.mkdir(exist_ok=True)
                file.replace(build / file.relative_to(new))
    else:
        new.rename(build)
    if (output / MANIFEST).exists():
        # Running links still use the build that retires now.
        retiring = output / layout.read_manifest(output).folder
        if retiring.exists():
            retiring.touch()
    _write_manifest(output, msgspec.structs.replace(manifest, folder=build.name))
    for old in output.iterdir():
        if _BUILD.fullmatch(old.name) and old != build and old.stat().st_mtime < time.time() - _RETIRED_BUILD_SECONDS:
            shutil.rmtree(old)


def _build_and_swap(
    sources: _Sources, output: Path, progress: Progress, validate: Callable[[Path], None] | None
) -> Manifest:
    (partial := output / _PARTIAL).mkdir(exist_ok=True)
    try:
        manifest = _build(sources, partial, progress)
    except BaseException:
        if any(each.stat().st_size for each in partial.glob("*.journal")):
            log.warning("What has been read is kept in %s, and the next build goes on from there", partial)
        else:
            shutil.rmtree(partial, ignore_errors=True)
        raise
    _write_manifest(partial / _NEW, manifest)
    try:
        if validate:
            validate(partial / _NEW)
    except Exception:
        shutil.rmtree(partial, ignore_errors=True)  # Or the next build would make the same of it.
        raise
    (partial / _STORED).unlink()
    _swap_in(partial / _NEW, output, manifest)
    shutil.rmtree(partial, ignore_errors=True)
    return manifest


def _type_id(given: str) -> str:
    if not (is_item_id(given.upper()) or ":" in given):
        raise SettingsError(f'"{given}" is not the id of a type; give one such as Q11424, or an IRI')
    return id_of(given) if ":" in given else given.upper()


def build_index(
    sources: Sequence[Source],
    output: Path,
    languages: Sequence[str] = ("en",),
    progress: Progress = lambda what, count: None,
    validate: Callable[[Path], None] | None = None,
    selection: Selection | None = None,
    list_options: ListOptions | None = None,
    settings: Settings | None = None,
    label_properties: Sequence[str] = (),
) -> Manifest:
    """Until the new build is whole, and `validate` has seen its folder and not raised, `output` stays what it was."""
    selection, list_options, settings = selection or Selection(), list_options or ListOptions(), settings or Settings()
    sources, selection = list(map(source_of, sources)), selection._replace(types=tuple(map(_type_id, selection.types)))
    if not next(each for each in (output, *output.absolute().parents) if each.exists()).is_dir():
        raise SettingsError(f"The index cannot be kept in {output}: it needs a folder, and a file is in the way")
    profile = wikibase_profile(settings.wikidata_type_property, settings.wikidata_subclass_property)
    # `mul` is the default name in every language.
    reading = SourceOptions(tuple(dict.fromkeys([*languages, "mul"])), selection, profile, tuple(label_properties))
    lists = EntityLists([Path(each) for each in sources if _is_list(each)], list_options)
    try:
        output.mkdir(parents=True, exist_ok=True)
        if (output / MANIFEST).exists():
            layout.read_manifest(output)  # Refuses to replace somebody else's file.
        with (output / ".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            return _build_and_swap(
                _Sources(sources, lists, list_options, reading, settings), output, progress, validate
            )
    except (OSError, sqlite3.OperationalError) as error:
        raise OutputError(f"Cannot write the index to {output}: {error}") from None
