"""Where the SQLite files lie under ALLIGATOR_HOME, and how they come to be there: whole, or not at all."""

import errno
import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import psutil

from alligator_tasks.errors import AlligatorError
from alligator_tasks.plumbing.locks import locked
from alligator_tasks.store.database import Database
from alligator_tasks.store.formats import copy_format_1, format_1_databases, upgrade
from alligator_tasks.store.sqlite import SqliteDatabase

log = logging.getLogger(__name__)
_FOLDER = "store"
_FORMER_FOLDER = "database"  # Of format 1.
_NETWORK_FILE_SYSTEMS = ("nfs", "cifs", "smb", "afs", "afp", "ceph", "glusterfs", "gpfs", "lustre", "beegfs", "sshfs")


def database_path(home: Path, name: str) -> Path:
    return home.absolute() / _FOLDER / f"{quote(name, safe='')}.sqlite"


@contextmanager
def _new_database(path: Path) -> Iterator[Database]:
    path.touch(0o600)
    db = SqliteDatabase(path)
    try:
        db.prepare()
        yield db
        upgrade(db)
    finally:
        db.disconnect()


def _put_in_place(draft: Path, path: Path) -> None:
    draft.rename(path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def _create(home: Path, path: Path) -> None:
    """The folder begins with every database of format 1, so once it is there nothing is left to migrate."""
    draft = home / f"{_FOLDER}.draft"
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(0o700)
    try:
        if not path.parent.exists():
            (folder := draft / _FOLDER).mkdir(0o700)
            with format_1_databases(home / _FORMER_FOLDER, draft) as databases:
                for name, read in databases.items():
                    with _new_database(database_path(draft, name)) as db:
                        copy_format_1(read, db)
            _put_in_place(folder, path.parent)
        if not path.exists():
            with _new_database(draft / path.name):
                pass
            for suffix in ("-wal", "-shm", "-journal"):  # Those of a deleted database would be taken for this one's.
                path.with_name(path.name + suffix).unlink(missing_ok=True)
            _put_in_place(draft / path.name, path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _keep_private(folder: Path) -> None:
    if not folder.exists():
        return
    if (status := folder.stat()).st_uid != os.geteuid():
        raise PermissionError(errno.EACCES, "it belongs to another user")
    if status.st_mode & 0o077:
        folder.chmod(0o700)


def _is_on_a_network(path: Path) -> bool:
    kinds = {Path(each.mountpoint): each.fstype for each in psutil.disk_partitions(all=True)}
    kind = next((kinds[folder] for folder in path.resolve().parents if folder in kinds), "")
    return kind.removeprefix("fuse.").startswith(_NETWORK_FILE_SYSTEMS)


@contextmanager
def open_sqlite(home: Path, name: str) -> Iterator[Database]:
    path = database_path(home := home.absolute(), name)
    try:
        _keep_private(path.parent)
        if not path.exists():
            home.mkdir(parents=True, exist_ok=True)
            with locked(lock := home / f"{_FOLDER}.lock", wait=False, create=True) as free:
                if not free and (home / _FORMER_FOLDER).exists():
                    log.info("Waiting for another command to set up the database")
            with locked(lock, create=True):
                _create(home, path)
    except OSError as error:
        raise AlligatorError(
            f"Cannot keep the database in {path.parent}: {error.strerror or error}. "
            "Set ALLIGATOR_HOME to a folder of your own on a local disk."
        ) from error
    db = SqliteDatabase(path)
    try:
        if _is_on_a_network(path):
            db.use_rollback_journal()
        yield db
        db.tidy()
    finally:
        db.disconnect()
