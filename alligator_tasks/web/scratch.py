"""Folders for the server's copies of tables, which do not outlast even a server that is killed."""

import os
import re
import shutil
import tempfile
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from alligator_tasks.plumbing.locks import locked

_PREFIX = "alligator-serve-copy-"
_FORMER = re.compile(r"alligator-[a-z0-9_]{8}")  # Those of release 0.1.0, which a user's own folder may resemble.


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """It is locked while in use."""
    with tempfile.TemporaryDirectory(prefix=_PREFIX) as name, locked(Path(name)):
        # One of its own, because a writer locks the folder that it writes to.
        (folder := Path(name) / "files").mkdir()
        yield folder


def _is_ours(folder: Path, unfinished_uploads: Container[str]) -> bool:
    """One that is still empty may be just about to be locked."""
    status, files = folder.lstat(), [each.name for each in folder.iterdir()]
    is_upload = len(files) == 1 and files[0] in unfinished_uploads and not status.st_mode & 0o077
    named = folder.name.startswith(_PREFIX) or (is_upload and _FORMER.fullmatch(folder.name))
    return bool(named and files) and status.st_uid == os.getuid() and not folder.is_symlink()


def remove_leftovers(unfinished_uploads: Container[str]) -> None:
    """Spares the folders of servers that are running."""
    for folder in Path(tempfile.gettempdir()).glob("alligator-*"):
        with suppress(OSError):
            if _is_ours(folder, unfinished_uploads):
                with locked(folder, wait=False) as unused:
                    if unused:
                        shutil.rmtree(folder)
