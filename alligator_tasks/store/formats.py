"""The version of what is stored, and the way here from formats 1 and 2, which releases 0.1.0 and 0.2.0 wrote."""

import logging
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from alligator_tasks.errors import AlligatorError, SettingsError
from alligator_tasks.plumbing.locks import locked
from alligator_tasks.store.database import LAYOUTS, Database, Document

log = logging.getLogger(__name__)
FORMAT = 3
Reader = Callable[[str], Iterator[Document]]  # All the documents of a collection.
_READER = "secantusdb==0.6.0b17"  # No other version can open the folder.
_SERVERS_OWN = ("admin", "config", "local")
_COPIED_AT_ONCE = 50


def upgrade(db: Database) -> None:
    """Makes a new or older database one of today's. Safe to cut short, and to run from several machines at once."""
    version = (db.meta.get("format") or {"version": 0})["version"]
    if version > FORMAT:
        raise SettingsError(f"Database {db.name} has format {version}; upgrade alligator-tasks to open it")
    if version == FORMAT:
        return
    db.prepare()
    # Format 1 kept the one line of a file that a correction came from, as JSON text.
    old = (each for each in db.corrections.find() if "in_file" in each and "filed" not in each)
    db.corrections.update_each(({"_id": each["_id"]}, {"filed": f'{{"lines":[{each["in_file"]}]}}'}) for each in old)
    db.meta.put([{"_id": "format", "version": FORMAT}])


def _documents(storage: Any, database: str, collection: str) -> Iterator[Document]:
    import bson

    def plain(value: object) -> object:
        return int(value) if isinstance(value, bson.Int64) else str(value)  # Or else it is an ObjectId.

    # Not public, but the version is fixed, and the public calls hold a whole collection in memory.
    for _, _, encoded in storage._scan_docs(database, collection):
        document = bson.decode(encoded, bson.CodecOptions[Document](tz_aware=True, tzinfo=UTC))
        yield msgspec.to_builtins(document, builtin_types=[bytes, datetime], enc_hook=plain)


@contextmanager
def format_1_databases(folder: Path, scratch: Path) -> Iterator[Mapping[str, Reader]]:
    """Those of the server that release 0.1.0 ran in `folder`. Opening its files writes to them, so we read a copy."""
    if not (folder / "data" / "WiredTiger").exists():
        yield {}
        return
    try:
        from secantus.storage import Storage  # type: ignore[import-untyped]
    except ImportError:
        raise AlligatorError(
            f"{folder} has the tables and corrections of release 0.1.0. To bring them over, "
            f'install the "migrate" extra (pip install {_READER}) and run this again'
        ) from None
    with ExitStack() as stack:
        if not stack.enter_context(locked(folder / "supervisor.lock", wait=False, create=True)):
            raise AlligatorError(
                f"Release 0.1.0 is still using {folder}. End its commands, and run this again 30 seconds later"
            )
        log.warning("Copying the database of release 0.1.0. %s stays as it is; delete it once all is well", folder)
        copy = shutil.copytree(folder / "data", scratch / "data")
        try:
            storage = Storage(str(copy), enable_oplog=False, ttl_sweep_seconds=0, cache_size="256M", durable=True)
        except Exception as error:  # Its engine's errors have no common class.
            raise AlligatorError(f"Cannot read {folder} with {_READER}: {error}") from error
        stack.enter_context(closing(storage))
        names = [each for each in storage.list_databases() if each not in _SERVERS_OWN]
        yield {name: partial(_documents, storage, name) for name in names}


def copy_format_1(read: Reader, db: Database) -> None:
    for name in LAYOUTS:
        documents = read(name)
        while part := list(islice(documents, _COPIED_AT_ONCE)):
            db[name].add(part)
