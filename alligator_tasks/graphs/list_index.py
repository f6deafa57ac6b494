"""An entity list as a graph. Its index is built on first use, and kept under a name that says what it was built from.

HOME/indexes/lists/<digest of the file's path>-<digest of its content and options>/
"""

import functools
import hashlib
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from alligator_tasks import __version__
from alligator_tasks.errors import GraphError, InputError
from alligator_tasks.graphs.building.builder import build_index
from alligator_tasks.graphs.building.entity_list import ListOptions, is_list
from alligator_tasks.graphs.index.layout import FORMAT, MANIFEST
from alligator_tasks.graphs.index.reader import LocalIndex
from alligator_tasks.graphs.protocol import Graph
from alligator_tasks.settings import Settings
from alligator_tasks.tables.locations import failing_as, reading
from alligator_tasks.tables.options import ReadOptions, for_one

_PINNED = re.compile(r"(.+)@([0-9a-f]{16}-[0-9a-f]{16})", re.DOTALL)
_SHEET = re.compile(r"(.+?\.(?:xls[xm]?|ods))#(.+)", re.IGNORECASE | re.DOTALL)
_READ_AS = {"encoding": "cp1252", "header_row": 2, "keep_long_rows": True}  # With a value for an example.
_DAY = 24 * 3600
# For how long an unused index stays: that of an earlier version of a list, which a run may still have open, and others.
_REPLACED_SECONDS, _UNUSED_SECONDS = _DAY, 30 * _DAY


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


@functools.lru_cache(maxsize=64)
def _checksum(path: Path, *stamp: int) -> str:
    with reading(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _content(path: Path) -> str:
    """A server asks at every request, so the file is read again only after it has been touched."""
    with failing_as(InputError, "read the graph", path):
        status = path.stat()
    return _checksum(path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _index_name(path: Path, options: ListOptions, origin: str) -> str:
    sheet = options.reading.sheet
    how = options.id_column, options.label_column, sheet, msgspec.to_builtins(options.reading.read_as)
    return f"{_digest(origin, sheet)}-{_digest(__version__, FORMAT, path.name, _content(path), how)}"


def _kept_indexes(settings: Settings) -> Path:
    return settings.home_path / "indexes" / "lists"


def _remove_unused(kept: Path) -> None:
    origin = kept.name.partition("-")[0]
    for other in kept.parent.iterdir():
        patience = _REPLACED_SECONDS if other.name.startswith(origin) else _UNUSED_SECONDS
        with suppress(OSError):  # Another run may be removing it too.
            if other.stat().st_mtime < time.time() - patience:
                (other / MANIFEST).unlink(missing_ok=True)  # First, so that half an index never passes for one.
                shutil.rmtree(other)


def _build(path: Path, folder: Path, options: ListOptions) -> None:
    content = _content(path)

    def check_unchanged(_: Path) -> None:
        if _content(path) != content:
            raise InputError(f"{path.name} changed while it was being read; run again when it is complete")

    # For its owner alone, like the database: the list may be private.
    with failing_as(GraphError, "keep an index in", folder.parent):
        folder.parent.mkdir(0o700, parents=True, exist_ok=True)
    build_index([path], folder, validate=check_unchanged, list_options=options._replace(is_announced=True))
    _remove_unused(folder)


def kept_index(path: Path, options: ListOptions, settings: Settings, origin: str) -> Path:
    """The folder of the list's index. Lists of one `origin` are versions of each other."""
    folder = _kept_indexes(settings) / _index_name(path, options, origin)
    if not (folder / MANIFEST).exists():
        _build(path, folder, options)
    return folder


def _parts(location: str) -> tuple[Path, str | None, str | None]:
    """The file, its sheet, and the index that a run has pinned."""
    named, pinned = found.groups() if (found := _PINNED.fullmatch(location)) else (location, None)
    file, sheet = found.groups() if (found := _SHEET.fullmatch(named)) else (named, None)
    return Path(file).expanduser(), sheet, pinned


def list_file(location: str) -> Path | None:
    """The entity list that a `graph` setting names, if it names one."""
    path = _parts(location)[0]
    return path if is_list(path) and not path.is_dir() else None


def _options(path: Path, sheet: str | None, settings: Settings) -> ListOptions:
    """The settings for reading files are about the input. Only what `read_as` says of this file reaches it."""
    own = {key: each for key, each in settings.read_as.items() if key.partition("#")[0] == path.name}
    how = ReadOptions(sheet=sheet, max_table_bytes=settings.max_table_bytes, read_as=own)
    return ListOptions(id_column=settings.id_column, label_column=settings.label_column, reading=how)


@contextmanager
def _advising_read_as(path: Path) -> Iterator[None]:
    """A reader's advice names a setting that would reach only the input."""
    try:
        yield
    except InputError as error:
        if not (option := next((name for name in _READ_AS if name in str(error)), None)) or "read_as" in str(error):
            raise
        example = for_one(path.name, **{option: _READ_AS[option]})
        raise InputError(f"{error}. For a graph, {option} goes into read_as, as in {example}") from None


class ListIndex(LocalIndex):
    @classmethod
    def open(cls, location: str, settings: Settings) -> Graph:
        """Its `location` pins the index, so that a run keeps its graph while the file is edited. A worker on another
        machine builds the same index for itself."""
        path, sheet, pinned = _parts(location)
        path = path.absolute()
        folder = _kept_indexes(settings) / (pinned or "")
        if not (folder / MANIFEST).exists():
            with _advising_read_as(path):
                folder = kept_index(path, _options(path, sheet, settings), settings, str(path))
        if pinned not in (None, folder.name):
            raise GraphError(f"{path} has changed since this run began; run it again from its onboard stage")
        with suppress(OSError):
            folder.touch()
        index = cls(folder)
        index.file, index.location = path, f"{path}{f'#{sheet}' if sheet else ''}@{folder.name}"
        return index
