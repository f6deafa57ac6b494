"""Where tables come from and go to: paths, object-storage URLs, and the database itself."""

import io
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, cast
from urllib.parse import quote, unquote, urlsplit

from alligator_tasks.errors import AlligatorError, InputError, SettingsError

NO_OUTPUT = "none"
_STORED = "stored:"
_URL = re.compile(r"([A-Za-z][A-Za-z0-9+]*)://")
# Only stores in which an upload appears whole or not at all.
_OBJECT_STORES = ("s3", "s3a", "gs", "gcs", "az", "abfs", "abfss", "memory")


def to_path(text: str, storage_options: Mapping[str, Any]) -> Path:
    """For a URL this is a UPath, which has the methods of a Path but cannot be given to `open` or `os`."""
    url = _URL.match(text)
    if not url:
        return Path(text).expanduser()
    if url[1] == "file":
        return Path(unquote(urlsplit(text).path))
    if url[1] not in _OBJECT_STORES:
        raise SettingsError(f"{url[0]} is not object storage; give a path, or a URL of s3://, gs:// or az://")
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
        raise kind(f"Cannot {what} {path}: {getattr(error, 'strerror', None) or error}") from None


@contextmanager
def reading(path: Path) -> Iterator[io.BufferedReader]:
    with failing_as(InputError, "read", path), path.open("rb") as file:
        # An object store's file has only part of a file's methods.
        yield file if is_local(path) else io.BufferedReader(file, 1 << 20)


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
