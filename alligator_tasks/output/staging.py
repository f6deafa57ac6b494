"""Files that are written aside, and then put in place unless another writer has come between."""

import errno
import functools
import hashlib
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, cast

from alligator_tasks.errors import AlligatorError, OutputError
from alligator_tasks.tables.locations import failing_as, is_local
from alligator_tasks.tables.write import PARTIALS, keep_permissions, partial_in

_S3 = "s3"


class InterferenceError(AlligatorError):
    """Someone else has changed the file, or is about to. Look at it again."""


def stamp_of(path: Path) -> object:
    """Changes whenever the file does. None if there is no file."""
    try:
        if is_local(path):
            status = path.stat()
            return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        remote = cast(Any, path)
        info = remote.fs.info(remote.path)
        return info.get("ETag") or repr(info)
    except (FileNotFoundError, NotADirectoryError):
        return None


def sha256_of(path: Path) -> str:
    content = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            content.update(block)
    return content.hexdigest()


def _staged_name(path: Path) -> str:
    """The same for all writers. It has no suffix, so that nobody who searches the folder takes it for a result."""
    return hashlib.sha256(path.name.encode()).hexdigest()[:32]


class Staging(ExitStack):
    """One writer's files for a folder."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self._area: Path | None = None

    def _open_area(self) -> Path:
        if not is_local(self._folder):
            return Path(self.enter_context(tempfile.TemporaryDirectory()))
        area = self.enter_context(partial_in(self._folder))
        area.mkdir(mode=0o700)
        return area

    @contextmanager
    def file(self, path: Path) -> Iterator[Path]:
        """Where to write what is meant for `path`."""
        with failing_as(OutputError, "write", path):
            self._area = self._area or self._open_area()
            staged = self._area / _staged_name(path)
            try:
                yield staged
            except OutputError as error:
                raise OutputError(str(error).replace(str(staged), str(path))) from None
            except FileNotFoundError:
                raise InterferenceError from None

    def cancel_others(self, paths: Iterable[Path]) -> None:
        """Deletes what other writers have staged for these paths.

        A writer may be suspended just before its rename, and wake at any time. Only this can stop it, and unlike
        a lock it does not wait for it.
        """
        if is_local(self._folder):
            others = [area for area in self._folder.glob(PARTIALS) if area != self._area]
            for staged in (area / _staged_name(path) for path in paths for area in others):
                with suppress(OSError):
                    staged.unlink()

    def place(self, path: Path, stamp: object) -> None:
        """Puts the staged file at `path`, if what is there still has that stamp. `...` stands for any."""
        with self.file(path) as staged:
            if stamp is not ... and stamp_of(path) != stamp:
                raise InterferenceError
            if is_local(path):
                keep_permissions(path, staged)
                staged.replace(path)
                return
        with failing_as(OutputError, "write", path):
            self._upload(staged, path, stamp)

    @functools.cached_property
    def _own_client(self) -> Any:
        shared = cast(Any, self._folder).fs
        return type(shared)(**shared.storage_options | {"skip_instance_cache": True})

    def _upload(self, staged: Path, path: Any, stamp: object) -> None:
        if _S3 in path.fs.protocol and stamp is not ...:
            # As an option of the client, since only those reach the last request of an upload in parts.
            condition = {"IfMatch": stamp} if stamp else {"IfNoneMatch": "*"}
            self._own_client.s3_additional_kwargs = path.fs.s3_additional_kwargs | condition
            try:
                self._own_client.put_file(str(staged), path.path)
                return
            except OSError as error:
                if stamp_of(path) != stamp:
                    raise InterferenceError from None
                if error.errno != errno.ENOSYS:  # Some servers have no conditional writes.
                    raise
        path.fs.put_file(str(staged), path.path)
