"""Where tables come from and go to: paths, object-storage URLs, and the database itself."""

import errno
import io
import re
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, cast
from urllib.parse import quote, unquote, urlsplit

from alligator_tasks.errors import AlligatorError, InputError, SettingsError, StorageUnavailableError

NO_OUTPUT = "none"
_BUFFER_BYTES = 1 << 16
_STORED = "stored:"
_URL = re.compile(r"([A-Za-z][A-Za-z0-9+]*)://")
# Only stores in which an upload appears whole or not at all.
_OBJECT_STORES = ("s3", "s3a", "gs", "gcs", "az", "abfs", "abfss", "memory")
# What a file system says when it, or the network behind it, is in trouble.
_PASSING = frozenset(
    getattr(errno, name)
    for name in ("EAGAIN", "EHOSTDOWN", "EIO", "EMFILE", "ENFILE", "ENOTCONN", "ESTALE", "ETIMEDOUT")
)


def to_path(text: str, storage_options: Mapping[str, Any]) -> Path:
    """For a URL this is a UPath, which has the methods of a Path but cannot be given to `open` or `os`."""
    url = _URL.match(text)
    if not url:
        return Path(text).expanduser()
    if url[1] == "file":
        return Path(unquote(urlsplit(text).path))
    if url[1] not in _OBJECT_STORES:
        raise SettingsError(
            f"{url[0]} is no place that Alligator reads or writes; give a path, a URL of object storage "
            "(s3://, gs:// or az://), or a table's in a database (sqlite:// or postgresql://)"
        )
    from upath import UPath

    try:
        # A listing remembered from an earlier run would hide new objects.
        path = UPath(text, **{"use_listings_cache": False, **storage_options})
        _ = path.fs
    except (ImportError, TypeError, ValueError) as error:
        raise SettingsError(f"{text} cannot be opened: {error}") from None
    return cast(Path, path)


def is_local(path: Path) -> bool:
    return isinstance(path, Path)


def identity(path: Path) -> object:
    """Equal for two names of one file, also where the file system ignores case."""
    if is_local(path):
        with suppress(OSError):
            return (status := path.stat()).st_dev, status.st_ino
    return str(path).rstrip("/")


def is_folder(path: Path) -> bool:
    """An object store's `is_dir` may answer no when its request fails."""
    return path.is_dir() if is_local(path) else stat.S_ISDIR(path.stat().st_mode)


def _may_pass(error: BaseException, path: Path) -> bool:
    if is_local(path):
        return getattr(error, "errno", None) in _PASSING
    return not isinstance(error, PermissionError | IsADirectoryError)


@contextmanager
def failing_as(kind: type[AlligatorError], what: str, path: Path) -> Iterator[None]:
    """A failure of the storage, as one line. The clients of object stores share no class of error."""
    try:
        yield
    except (AlligatorError, InterruptedError):
        raise
    except FileNotFoundError:
        raise kind(f"Cannot {what} {path}: it does not exist") from None
    except OSError if is_local(path) else Exception as error:  # noqa: B030
        kind = StorageUnavailableError if kind is InputError and _may_pass(error, path) else kind
        raise kind(f"Cannot {what} {path}: {getattr(error, 'strerror', None) or error}") from None


class _Guarded(io.RawIOBase):
    """Raises the storage's failures as ours at once, before a parser can take them for a damaged file."""

    def __init__(self, file: Any, path: Path) -> None:
        self._file, self._path = file, path

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return int(self._file.seek(offset, whence))

    def readinto(self, buffer: Any) -> int:
        with failing_as(InputError, "read", self._path):
            return int(self._file.readinto(buffer))


@contextmanager
def reading(path: Path) -> Iterator[io.BufferedReader]:
    with failing_as(InputError, "read", path):
        file = path.open("rb")
    try:
        with file:
            yield io.BufferedReader(_Guarded(file, path), _BUFFER_BYTES)
    except InterruptedError:
        raise
    except OSError as error:  # The parser's, such as a seek to before the start.
        raise InputError(f"Cannot read {path}: {error.strerror or error}") from None


def stored_input(dataset: str, table: str) -> str:
    """The `input` that links a table again from its rows in the database."""
    return f"{_STORED}{quote(dataset, safe='')}/{quote(table, safe='')}"


def stored_table(text: str) -> tuple[str, str] | None:
    """The dataset and table that an `input` names, or None if it is a path or URL."""
    if not text.startswith(_STORED):
        return None
    names = text.removeprefix(_STORED).split("/")
    if len(names) != 2 or not all(names):
        raise SettingsError(f"The input {text} must have the form stored:<dataset>/<table>, both percent-encoded")
    return unquote(names[0]), unquote(names[1])
