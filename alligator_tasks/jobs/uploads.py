"""From what a client sent to the tables in it, in the same way when it arrives and when its turn comes."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import msgspec

from alligator_tasks.errors import InputError
from alligator_tasks.plumbing.locks import locked
from alligator_tasks.settings import Settings
from alligator_tasks.tables.json_lines import cells_of
from alligator_tasks.tables.options import ReadOptions
from alligator_tasks.tables.sources import Source, from_file, from_rows

_PREFIX = "alligator-serve-copy-"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """It is locked while in use."""
    with tempfile.TemporaryDirectory(prefix=_PREFIX) as name, locked(Path(name)):
        # One of its own, because a writer locks the folder that it writes to.
        (folder := Path(name) / "files").mkdir()
        yield folder


def _is_ours(folder: Path) -> bool:
    """One that is still empty may be just about to be locked."""
    return any(folder.iterdir()) and folder.lstat().st_uid == os.getuid() and not folder.is_symlink()


def remove_leftovers() -> None:
    """Those of killed servers. It spares the folders of servers that are running."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if _is_ours(folder):
                with locked(folder, wait=False) as unused:
                    if unused:
                        shutil.rmtree(folder)


class _JsonRows(msgspec.Struct):
    data: list[msgspec.Raw]


def safe_file_name(given: str | None) -> str:
    """Like the client's, since messages quote it and its suffix may name the format."""
    return re.sub(r"[^\w .()-]", "_", re.split(r"[/\\]", given or "")[-1])[-50:].lstrip(".") or "upload.csv"


def packed_rows(header: list[str], body: bytes) -> bytes:
    """Of a JSON upload. Its cells are taken from its text, since a parsed 1.10 is 1.1."""
    rows, known = [], set(header)
    for number, text in enumerate(msgspec.json.decode(body, type=_JsonRows).data):
        cells = cells_of(f"Row {number}", bytes(text).decode())
        if stray := cells.keys() - known:
            raise InputError(f'Row {number} has a cell "{min(stray)}", which is not in the header')
        rows.append([cells.get(name, "") for name in header])
    return msgspec.msgpack.encode((header, rows))


@contextmanager
def sources_in(content: BinaryIO, file_name: str | None, settings: Settings) -> Iterator[list[Source]]:
    """Without a file name, the content is `packed_rows`."""
    if file_name is None:
        yield [from_rows("the table", *msgspec.msgpack.decode(content.read()))]
        return
    with scratch_folder() as folder:
        path = folder / file_name
        with path.open("wb") as file:
            shutil.copyfileobj(content, file)
        yield from_file(path, ReadOptions.of(settings))
